#include "sources/util/errno_text.h"

#include "sources/util/parse.h"

#include <pthread.h>
#include <string.h>

enum { ERRNO_LIMIT = 544, TEXT_SIZE = 64 }; /* the kernel's highest is 531 */

const char *errno_text(int error) {
  static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
  static char texts[ERRNO_LIMIT][TEXT_SIZE]; /* only used pages take memory */

  if (error < 0 || error >= ERRNO_LIMIT)
    return "Unknown error";
  pthread_mutex_lock(&lock);
  if (!texts[error][0])
    text_copy(texts[error], TEXT_SIZE, strerror(error));
  pthread_mutex_unlock(&lock);
  return texts[error];
}
