#include "window.h"

#include "input/core/worker.h"

enum { WINDOW_BYTES = 256 << 10 };

static void fill(JsonWindow *window, uint64_t offset, size_t length)
{
    window->text = read_padded(window->source, offset, length, &window->room);
    window->offset = offset;
    window->cursor = json_cursor(window->text);
}

void window_move(JsonWindow *window, uint64_t offset)
{
    if (offset < window->offset || offset >= window->offset + window->text.length) {
        fill(window, offset, WINDOW_BYTES);
        return;
    }
    window->cursor = json_cursor(window->text);
    window->cursor.at += offset - window->offset;
}

bool window_retries(JsonWindow *window, const char *start)
{
    size_t had = (size_t)(window->cursor.end - start);
    uint64_t offset = window_offset_of(window, start);
    if (window->cursor.fault != JSON_ENDS || offset + had >= window->source->size)
        return false;
    if (had > JSON_MOST_BYTES) {
        window->cursor.fault = JSON_TOO_LONG;
        return false;
    }
    fill(window, offset, CLAMP(4 * had, WINDOW_BYTES, JSON_MOST_BYTES + 1));
    if (window->text.length > had)
        return true;
    window->cursor.at = window->cursor.end; /* the file has shrunk */
    return json_fail(&window->cursor);
}

char window_peek(JsonWindow *window)
{
    while (json_peek(&window->cursor) == '\0' && window_is_at_end(window) && window->text.length)
        fill(window, window_offset(window), WINDOW_BYTES);
    return *window->cursor.at;
}

bool window_read_value(JsonWindow *window, JsonValue *value)
{
    window_peek(window);
    for (const char *start = window->cursor.at; !json_read_value(&window->cursor, value);
         start = window->cursor.at)
        if (!window_retries(window, start))
            return false;
    return true;
}

bool window_skip_value(JsonWindow *window)
{
    JsonValue value;
    if ((window_peek(window) | 0x20) != '{')
        return window_read_value(window, &value);
    window->cursor.at++;
    uint32_t depth = 1;
    do
        json_skip_nested(&window->cursor, &depth);
    while (window_retries(window, window->cursor.at));
    return !window->cursor.fault;
}
