/* Reads a board's text: its lines and its header. The text may have been pasted
 * from a mail or a web page. */
#ifndef GPU_BOARD_TEXT_H
#define GPU_BOARD_TEXT_H

#include "plugin/board/script.h"

#include <stdio.h>

/* Reads the whole file into an empty script, one line at a time. */
bool board_text_read(FILE *file, struct script *script,
                     char error_text[ERROR_TEXT_SIZE]);

#endif
