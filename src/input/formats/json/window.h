/* A piece of a JSON file in memory, which moves on and grows as what is being read needs. */
#ifndef GPUGANTT_INPUT_FORMATS_JSON_WINDOW_H
#define GPUGANTT_INPUT_FORMATS_JSON_WINDOW_H

#include "scan.h"

typedef struct {
    const Source *source;
    Bytes room;
    StrView text;
    uint64_t offset; /* of the text */
    JsonCursor cursor;
} JsonWindow;

void window_move(JsonWindow *window, uint64_t offset); /* and forgets any fault */
/*
 * After a read from `start` that failed. True when it only ran out of text, and is to be tried again on more,
 * from the cursor. Else the cursor's fault stands.
 */
bool window_retries(JsonWindow *window, const char *start);
char window_peek(JsonWindow *window); /* as json_peek(), however many blanks there are */
bool window_read_value(JsonWindow *window, JsonValue *value);
bool window_skip_value(JsonWindow *window); /* of any size but for a string's */

static inline uint64_t window_offset_of(const JsonWindow *window, const char *at)
{
    return window->offset + (uint64_t)(at - window->text.start);
}

static inline uint64_t window_offset(const JsonWindow *window)
{
    return window_offset_of(window, window->cursor.at);
}

static inline bool window_is_at_end(const JsonWindow *window)
{
    return window->cursor.at >= window->cursor.end;
}

#endif
