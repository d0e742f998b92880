/* Finds values in JSON text, without copying or allocating. */
#ifndef GPU_CLIENTS_JSON_H
#define GPU_CLIENTS_JSON_H

#include <stdbool.h>

enum { JSON_STRING_SIZE = 512 };

/* Where the value of one of the object's own keys begins. Keys of nested
 * objects, and text inside strings, never match. Returns NULL if there is no
 * such key, or if `object` is NULL or no object. So calls can be nested. */
const char *json_member(const char *object, const char *key);

/* Copies such a value. Fails unless it is a string that is not empty, has no
 * escapes, and fits. */
bool json_string(const char *object, const char *key,
                 char text[JSON_STRING_SIZE]);

#endif
