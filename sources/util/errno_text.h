#ifndef GPU_UTIL_ERRNO_TEXT_H
#define GPU_UTIL_ERRNO_TEXT_H

/* The kernel's own "not supported", which some drivers let through. */
enum { KERNEL_ENOTSUPP = 524 };

/* Like strerror(), but the text lasts as long as the process. glibc frees the
 * text of an errno that it does not know at the next call, or when the thread
 * ends. So use this for a text that is kept, such as a cause's reason. */
const char *errno_text(int error);

#endif
