/* The drivers' field declarations, bound to the keys that text uses for them. */
#ifndef GPUGANTT_INPUT_FORMATS_TEXT_SYNTAX_H
#define GPUGANTT_INPUT_FORMATS_TEXT_SYNTAX_H

#include "line.h"

#include "input/core/state.h"

typedef struct TextSyntax TextSyntax;

TextSyntax *text_syntax_new(const Catalog *catalog);
void text_syntax_free(TextSyntax *syntax);

/*
 * Decodes a declared event's fields into a record that is begun and not yet kept. NULL when one that is
 * needed is missing. `unterminated` says that the input ends with this line, with no line end.
 */
Record *text_decode_fields(Worker *worker, Batch *batch, uint8_t event, const EventLine *line,
                           bool unterminated);

#endif
