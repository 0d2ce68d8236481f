/* Event formats and name tables. libtraceevent parses the formats, and sees only text that we checked. */
#include "formats.h"

#include <event-parse.h>

enum { MAX_EVENT_ID = 0xffff, MAX_DECLARATION = 200, MAX_FORMAT_FIELDS = 512, MAX_FIELD_END = 1 << 25 };

static bool next_line(StrView *text, StrView *line)
{
    if (text->length == 0)
        return false;
    const char *newline = memchr(text->start, '\n', text->length);
    const char *end = text->start + text->length;
    *line = str_between(text->start, newline ? newline : end);
    *text = str_between(newline ? newline + 1 : end, end);
    return true;
}

static bool number_after(StrView line, const char *key, uint64_t *value)
{
    const char *at = str_find(line, key);
    if (!at)
        return false;
    at += strlen(key);
    *value = strtoull(at, NULL, 10);
    return is_digit(*at) && *value < MAX_FIELD_END;
}

/* Keeps words and stars, and empties brackets: their expressions are what libtraceevent trips on. */
static bool add_declaration(Text *out, StrView declaration)
{
    size_t start = out->count;
    int words = 0;
    int nesting = 0;
    bool is_array = false;
    for (size_t i = 0; i < declaration.length; i++) {
        char c = declaration.start[i];
        nesting += (c == '[' || c == '(') - (c == ']' || c == ')');
        is_array |= c == '[';
        if (nesting || c == ']' || c == ')' || c == ' ')
            continue;
        bool starts_word = is_identifier_char(c) && (i == 0 || !is_identifier_char(declaration.start[i - 1]));
        if ((c != '*' && !is_identifier_char(c)) || (c == '*' && words == 0) || (starts_word && is_digit(c)))
            return false;
        if (starts_word &&
            str_starts_with((StrView){declaration.start + i, declaration.length - i}, "__attribute__")) {
            i += strlen("__attribute__") - 1;
            continue;
        }
        text_add(out, (starts_word || c == '*') && out->count > start ? " " : "");
        words += starts_word;
        text_add_char(out, c);
    }
    /* The library reads LOCAL_PR_FMT and its like as strings, wherever they stand. */
    if (words < 2 || !is_identifier_char(VEC_LAST(*out)) || str_find(declaration, "_PR_FMT"))
        return false;
    text_add(out, is_array ? "[1]" : "");
    return true;
}

/* A format with only its well-formed field lines, and no print format. */
static void add_checked_format(Text *out, const char *format)
{
    text_add(out, "name: event\nID: 1\nformat:\n");
    StrView text = {format, strlen(format)};
    int fields = 0;
    for (StrView line;
         next_line(&text, &line) && !str_starts_with(line, "print fmt:") && fields < MAX_FORMAT_FIELDS;) {
        const char *start = str_find(line, "field:");
        const char *stop = str_find(line, ";");
        uint64_t offset;
        uint64_t size;
        if (!start || !stop || stop < start || stop - start > MAX_DECLARATION ||
            !number_after(line, "offset:", &offset) || !number_after(line, "\tsize:", &size))
            continue;
        size_t before = out->count;
        text_add(out, "\tfield:");
        if (add_declaration(out, str_between(start + strlen("field:"), stop)))
            text_format(out, ";\toffset:%u;\tsize:%u;\tsigned:%d;\n", (unsigned)offset, (unsigned)size,
                        str_find(line, "signed:1") != NULL);
        else
            out->count = before;
        fields++;
    }
    text_add(out, "\n\nprint fmt: \"\"\n");
}

static uint32_t known_type_bytes(const Formats *formats, StrView type)
{
    if (str_find(type, "long") && !str_find(type, "long long") && formats->layout.commit_size)
        return formats->layout.commit_size;
    if (str_find(type, "64") || str_find(type, "long"))
        return 8;
    if (str_find(type, "16") || str_find(type, "short"))
        return 2;
    if (str_find(type, "8") || str_find(type, "char"))
        return 1;
    return str_find(type, "32") || str_find(type, "int") || str_find(type, "unsigned") ? 4 : 0;
}

uint32_t type_bytes(const Formats *formats, StrView type)
{
    uint32_t bytes = known_type_bytes(formats, type);
    return bytes ? bytes : 8;
}

static Field field_from(const Formats *formats, const struct tep_format_field *parsed)
{
    Field field = {.name = intern_format(formats->pool, "%s", parsed->name),
                   .offset = (uint32_t)parsed->offset,
                   .size = (uint32_t)parsed->size,
                   .element_size = MAX(known_type_bytes(formats, str_of(parsed->type)), 1),
                   .is_signed = (parsed->flags & TEP_FIELD_IS_SIGNED) != 0,
                   .relative = starts_with(parsed->type, "__rel_loc")};
    bool chars = strstr(parsed->type, "char") && !strstr(parsed->type, "unsigned");
    bool scalar = field.size && field.size <= 8 && (field.size & (field.size - 1)) == 0;
    if ((field.relative || starts_with(parsed->type, "__data_loc")) && field.size == 4)
        field.shape = chars ? SHAPE_LOCATED_CHARS : SHAPE_LOCATED_BYTES;
    else if (parsed->flags & TEP_FIELD_IS_ARRAY || !scalar)
        field.shape = chars ? SHAPE_CHARS : SHAPE_BYTES;
    else if (parsed->flags & TEP_FIELD_IS_POINTER)
        field.shape = SHAPE_ADDRESS;
    field.is_signed &= field.shape == SHAPE_NUMBER;
    return field;
}

void format_parse(const Formats *formats, Format *format)
{
    if (format->parsed)
        return;
    format->parsed = true;
    Text checked = {0};
    add_checked_format(&checked, format->text);
    struct tep_handle *tep = tep_alloc();
    struct tep_event *event = NULL;
    if (!tep)
        out_of_memory();

    /* With no blank line among the fields, libtraceevent lists them all as common ones. */
    if (tep_parse_format(tep, &event, text_string(&checked), checked.count, "trace") == 0 && event)
        for (const struct tep_format_field *field = event->format.common_fields; field; field = field->next)
            VEC_PUSH(format->fields, field_from(formats, field));
    tep_free(tep);
    VEC_FREE(checked);
}

const Field *format_field(const Format *format, StrView name)
{
    VEC_EACH(const Field, field, format->fields)
        if (str_is(name, field->name))
            return field;
    return NULL;
}

void formats_init(Formats *formats, StringPool *pool, bool big_endian)
{
    *formats = (Formats){.pool = pool, .layout.big_endian = big_endian, .flags_offset = NONE};
    VEC_PUSH(formats->events, (Format){.name = intern_format(pool, "unknown"), .text = "", .parsed = true});
}

void formats_free(Formats *formats)
{
    VEC_EACH(Format, format, formats->events) {
        VEC_FREE(format->fields);
        VEC_FREE(format->numbers);
        VEC_EACH(BoundText, bound, format->texts)
            VEC_FREE(bound->symbols.names);
        VEC_FREE(format->texts);
    }
    VEC_FREE(formats->events);
    VEC_FREE(formats->index_of_id);
    VEC_FREE(formats->strings);
    map_free(&formats->comm_of_pid);
    map_free(&formats->string_of_address);
    arena_free(&formats->texts);
    kallsyms_free(formats->kallsyms);
}

bool formats_read_page_layout(Formats *formats, StrView header_page)
{
    Format format = {.text = arena_copy(&formats->texts, header_page.start, header_page.length)};
    format_parse(formats, &format);
    const Field *commit = format_field(&format, str_of("commit"));
    const Field *data = format_field(&format, str_of("data"));
    bool valid = commit && data && (commit->size == 4 || commit->size == 8) && commit->offset >= 8 &&
                 commit->offset + commit->size <= data->offset && data->offset < MIN_PAGE_BYTES;
    if (valid) {
        formats->layout =
            (PageLayout){formats->layout.big_endian, commit->offset, commit->size, data->offset};
        formats->page_size = data->offset + data->size;
    }
    VEC_FREE(format.fields);
    return valid;
}

void formats_add(Formats *formats, const char *system, StrView text)
{
    const char *copy = arena_copy(&formats->texts, text.start, text.length);
    StrView rest = {copy, text.length};
    StrView name;
    StrView id_line;
    uint64_t id;
    if (!next_line(&rest, &name) || !str_starts_with(name, "name: ") || !next_line(&rest, &id_line) ||
        !number_after(id_line, "ID: ", &id) || id > MAX_EVENT_ID)
        return;
    size_t skipped = strlen("name: ");
    const char *interned =
        intern(formats->pool, name.start + skipped, MIN(name.length - skipped, MAX_NAME_BYTES));
    VEC_PUSH(formats->events, (Format){.name = interned, .system = system, .text = copy, .id = (uint16_t)id});
    VEC_COVER(formats->index_of_id, id);
    formats->index_of_id.items[id] = (uint32_t)formats->events.count - 1;
}

static void add_string(Formats *formats, Map *map, uint64_t key, StrView string)
{
    map_put(map, key, 0, (uint32_t)formats->strings.count);
    VEC_PUSH(formats->strings, intern(formats->pool, string.start, MIN(string.length, MAX_MESSAGE_BYTES)));
}

void formats_add_comms(Formats *formats, StrView text)
{
    text.start = arena_copy(&formats->texts, text.start, text.length);
    for (StrView line; next_line(&text, &line);) {
        char *blank;
        uint64_t pid = strtoull(line.start, &blank, 10);
        if (is_digit(*line.start) && *blank == ' ' && !starts_with(blank, " <...>"))
            add_string(formats, &formats->comm_of_pid, pid, str_between(blank + 1, line.start + line.length));
    }
}

/* Lines of: 0xffffffff81234567 : "text" */
void formats_add_strings(Formats *formats, StrView text)
{
    text.start = arena_copy(&formats->texts, text.start, text.length);
    for (StrView line; next_line(&text, &line);) {
        const char *open = str_find(line, " : \"");
        const char *close = line.start + line.length - 1;
        if (open && open + 4 <= close)
            add_string(formats, &formats->string_of_address, strtoull(line.start, NULL, 16),
                       str_between(open + 4, close));
    }
}

const char *formats_lookup(const Formats *formats, const Map *map, uint64_t key)
{
    uint32_t index = map_get(map, key, 0);
    return index == NONE ? NULL : formats->strings.items[index];
}
