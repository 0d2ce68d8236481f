/* An entry as text: for a list of events, and for a cut. */
#include "file.h"

#include "input/formats/json/window.h"

static StrView read_own_text(const Source *source, uint64_t offset, const Entry *entry, Bytes *room)
{
    if (entry->text_length < UINT16_MAX)
        return read_padded(source, offset, entry->text_length, room);
    JsonWindow window = {.source = source, .room = *room};
    JsonValue value;
    window_move(&window, offset);
    bool is_read = window_read_value(&window, &value);
    *room = window.room;
    return is_read ? value.text : read_padded(source, offset, 0, room);
}

StrView entry_text(const SortedFile *file, const EntryRun *run, const Entry *entry, Bytes *room)
{
    return read_own_text(file->source, run->text_offset + entry->text_offset, entry, room);
}

/* Its name has no blanks, so that a filter can use it. */
static void add_field(Text *out, JsonValue key, JsonValue value, bool *is_first)
{
    text_add(out, *is_first ? "" : " ");
    *is_first = false;
    size_t start = out->count;
    json_unescape(out, key.text, false);
    for (size_t i = start; i < out->count; i++)
        if (out->items[i] == ' ')
            out->items[i] = '_';
    text_add_char(out, '=');
    size_t kept = out->count;
    json_unescape(out, (StrView){value.text.start, MIN(value.text.length, LONGEST_NAME_BYTES)}, false);
    /* An array or an object loses the lines and the indent that it was written with. */
    for (size_t i = kept; i < out->count; i++) {
        char c = out->items[i];
        bool is_layout = value.type >= JSON_OBJECT && (uint8_t)c <= ' ' &&
                         (c != ' ' || strchr("[{,:", out->items[kept - 1]));
        if (c && !is_layout)
            out->items[kept++] = c;
    }
    out->count = kept;
}

void entry_list_fields(Text *out, StrView json)
{
    JsonValue event = {json, json.length && *json.start == '{' ? JSON_OBJECT : JSON_ABSENT, false};
    JsonValue key = {.text = str_of("name")};
    JsonValue value = json_find(event, "name");
    JsonValue args = {0};
    bool is_first = true;
    if (value.type)
        add_field(out, key, value, &is_first);
    JsonCursor cursor = json_enter(event, JSON_OBJECT);
    while (json_next_member(&cursor, &key, &value)) {
        if (JSON_IS(key, "args"))
            args = value;
        else if (!JSON_IS(key, "name") && !JSON_IS(key, "cat") && !JSON_IS(key, "ts") &&
                 !JSON_IS(key, "pid") && !JSON_IS(key, "tid"))
            add_field(out, key, value, &is_first);
    }
    for (cursor = json_enter(args, JSON_OBJECT); json_next_member(&cursor, &key, &value);)
        add_field(out, key, value, &is_first);
}
