/* A bridge's side of the protocol in ../bridge.h.
 *
 *   int main(int argc, char **argv) {
 *     const char *address = serve_begin(argc, argv);
 *     while (serve_wait(FOREVER) != REQUEST_END) {
 *       serve_value(...);
 *       serve_done();
 *     }
 *   }
 */
#ifndef GPU_BRIDGE_SERVE_SERVE_H
#define GPU_BRIDGE_SERVE_SERVE_H

enum { FOREVER = -1 };

enum request { REQUEST_NONE, REQUEST_SAMPLE, REQUEST_READ, REQUEST_END };

/* Returns the GPU's bus address. From here on, what a library prints on the
 * standard output cannot be mistaken for an answer. */
const char *serve_begin(int argc, char **argv);

/* Waits for a request on the standard input. Returns REQUEST_NONE if none came
 * in time. */
enum request serve_wait(int milliseconds);

/* Adds a value to the answer. NAN says that it is not known. */
void serve_value(const char *identifier, double number);

/* Adds the reason for missing values. The same text is logged only once. */
void serve_complaint(const char *format, ...)
    __attribute__((format(printf, 1, 2)));

void serve_done(void);

/* Answers the current request with the reason for a failure, and exits without
 * clean-up. If there is no current request, it waits for the next one. The
 * plugin starts the bridge again after a while. */
_Noreturn void serve_fail(const char *format, ...)
    __attribute__((format(printf, 1, 2)));

#endif
