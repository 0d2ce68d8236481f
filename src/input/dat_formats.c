/* Event formats and name tables. libtraceevent parses the formats, and sees only text that we checked. */
#include "dat.h"

#include <event-parse.h>

enum { MAX_EVENT_ID = 0xffff, MAX_DECLARATION = 200, MAX_FORMAT_FIELDS = 512, MAX_FIELD_END = 1 << 25 };

static bool next_line(Span *text, Span *line)
{
    if (text->length == 0)
        return false;
    const char *newline = memchr(text->start, '\n', text->length);
    const char *end = text->start + text->length;
    *line = span_between(text->start, newline ? newline : end);
    *text = span_between(newline ? newline + 1 : end, end);
    return true;
}

static bool number_after(Span line, const char *key, uint64_t *value)
{
    const char *at = span_find(line, key);
    if (!at)
        return false;
    at += strlen(key);
    *value = strtoull(at, NULL, 10);
    return is_digit(*at) && *value < MAX_FIELD_END;
}

/* Keeps words and stars, and empties brackets: their expressions are what libtraceevent trips on. */
static bool add_declaration(Text *out, Span declaration)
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
            span_starts_with((Span){declaration.start + i, declaration.length - i}, "__attribute__")) {
            i += strlen("__attribute__") - 1;
            continue;
        }
        text_add(out, (starts_word || c == '*') && out->count > start ? " " : "");
        words += starts_word;
        text_add_char(out, c);
    }
    if (words < 2 || !is_identifier_char(VEC_LAST(*out)))
        return false;
    text_add(out, is_array ? "[1]" : "");
    return true;
}

/* A format with only its well-formed field lines, and no print format. */
static void add_checked_format(Text *out, const char *format)
{
    text_add(out, "name: event\nID: 1\nformat:\n");
    Span text = {format, strlen(format)};
    int fields = 0;
    for (Span line;
         next_line(&text, &line) && !span_starts_with(line, "print fmt:") && fields < MAX_FORMAT_FIELDS;) {
        const char *start = span_find(line, "field:");
        const char *stop = span_find(line, ";");
        uint64_t offset;
        uint64_t size;
        if (!start || !stop || stop < start || stop - start > MAX_DECLARATION ||
            !number_after(line, "offset:", &offset) || !number_after(line, "\tsize:", &size))
            continue;
        size_t before = out->count;
        text_add(out, "\tfield:");
        if (add_declaration(out, span_between(start + strlen("field:"), stop)))
            text_format(out, ";\toffset:%u;\tsize:%u;\tsigned:%d;\n", (unsigned)offset, (unsigned)size,
                        span_find(line, "signed:1") != NULL);
        else
            out->count = before;
        fields++;
    }
    text_add(out, "\n\nprint fmt: \"\"\n");
}

static uint32_t element_size(const char *type)
{
    if (strstr(type, "64") || strstr(type, "long"))
        return 8;
    if (strstr(type, "32") || (strstr(type, "int") && !strstr(type, "int8") && !strstr(type, "int16")))
        return 4;
    return strstr(type, "16") || strstr(type, "short") ? 2 : 1;
}

static DatField field_from(const DatFile *dat, const struct tep_format_field *parsed)
{
    DatField field = {.name = intern_format(dat->capture->strings, "%s", parsed->name),
                      .offset = (uint32_t)parsed->offset,
                      .size = (uint32_t)parsed->size,
                      .element_size = element_size(parsed->type),
                      .is_signed = (parsed->flags & TEP_FIELD_IS_SIGNED) != 0,
                      .relative = starts_with(parsed->type, "__rel_loc")};
    if (strstr(parsed->type, "long") && !strstr(parsed->type, "long long") && dat->layout.commit_size)
        field.element_size = dat->layout.commit_size;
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

void dat_parse_format(DatFile *dat, DatFormat *format)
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
            VEC_PUSH(format->fields, field_from(dat, field));
    tep_free(tep);
    VEC_FREE(checked);
}

static const DatField *find_field(const DatFormat *format, const char *names)
{
    for (Span name; next_alternative(&names, &name);)
        VEC_EACH(const DatField, field, format->fields)
            if (span_is(name, field->name))
                return field;
    return NULL;
}

bool dat_read_page_layout(DatFile *dat, Span header_page)
{
    DatFormat format = {.text = arena_copy(&dat->format_texts, header_page.start, header_page.length)};
    dat_parse_format(dat, &format);
    const DatField *commit = find_field(&format, "commit");
    const DatField *data = find_field(&format, "data");
    bool valid = commit && data && (commit->size == 4 || commit->size == 8) && commit->offset >= 8 &&
                 commit->offset + commit->size <= data->offset && data->offset < MIN_PAGE_BYTES;
    if (valid) {
        dat->layout = (PageLayout){dat->layout.big_endian, commit->offset, commit->size, data->offset};
        /* Sub-buffers can be larger than the machine's page, which is what the file's header gives. */
        uint32_t sub_buffer = data->offset + data->size;
        if (sub_buffer > dat->page_size && (sub_buffer & (sub_buffer - 1)) == 0)
            dat->page_size = sub_buffer;
    }
    VEC_FREE(format.fields);
    return valid;
}

void dat_add_format(DatFile *dat, Span text)
{
    const char *print_format = span_find(text, "\nprint fmt:");
    text.length = print_format ? (size_t)(print_format - text.start) : text.length;
    const char *copy = arena_copy(&dat->format_texts, text.start, text.length);
    Span rest = {copy, text.length};
    Span name;
    Span id_line;
    uint64_t id;
    if (!next_line(&rest, &name) || !span_starts_with(name, "name: ") || !next_line(&rest, &id_line) ||
        !number_after(id_line, "ID: ", &id) || id > MAX_EVENT_ID)
        return;
    size_t skipped = strlen("name: ");
    const char *interned =
        intern(dat->capture->strings, name.start + skipped, MIN(name.length - skipped, MAX_NAME_BYTES));
    VEC_PUSH(dat->formats, (DatFormat){.name = interned, .text = copy, .event = NONE});
    VEC_COVER(dat->format_of_id, id);
    dat->format_of_id.items[id] = (uint32_t)dat->formats.count - 1;
}

static void add_string(DatFile *dat, Map *map, uint64_t key, Span string)
{
    map_put(map, key, 0, (uint32_t)dat->strings.count);
    VEC_PUSH(dat->strings,
             intern(dat->capture->strings, string.start, MIN(string.length, MAX_MESSAGE_BYTES)));
}

void dat_add_comms(DatFile *dat, Span text)
{
    text.start = arena_copy(&dat->format_texts, text.start, text.length);
    for (Span line; next_line(&text, &line);) {
        char *blank;
        uint64_t pid = strtoull(line.start, &blank, 10);
        if (is_digit(*line.start) && *blank == ' ' && !starts_with(blank, " <...>"))
            add_string(dat, &dat->comm_of_pid, pid, span_between(blank + 1, line.start + line.length));
    }
}

/* Lines of: 0xffffffff81234567 : "text" */
void dat_add_strings(DatFile *dat, Span text)
{
    text.start = arena_copy(&dat->format_texts, text.start, text.length);
    for (Span line; next_line(&text, &line);) {
        const char *open = span_find(line, " : \"");
        const char *close = line.start + line.length - 1;
        if (open && open + 4 <= close)
            add_string(dat, &dat->string_of_address, strtoull(line.start, NULL, 16),
                       span_between(open + 4, close));
    }
}

const char *dat_lookup(const DatFile *dat, const Map *map, uint64_t key)
{
    uint32_t index = map_get(map, key, 0);
    return index == NONE ? NULL : dat->strings.items[index];
}

static bool is_scalar(const DatField *field)
{
    return field && field->shape <= SHAPE_ADDRESS;
}

static void bind_fields(const DatFile *dat, DatFormat *format, const EventSpec *spec, uint32_t event)
{
    format->declared_fields = (uint16_t)spec_field_count(spec);
    for (uint8_t i = 0; i < (uint8_t)format->declared_fields; i++) {
        const FieldSpec *wanted = &spec->fields[i];
        const DatField *field = find_field(format, wanted->name);
        bool textual = wanted->type == FIELD_NAME || wanted->type == FIELD_MESSAGE;
        if (field && (textual || is_scalar(field))) {
            if (textual)
                VEC_PUSH(format->texts, (BoundText){*field, wanted->type, i});
            else
                VEC_PUSH(format->numbers,
                         (BoundNumber){field->offset, i, (uint8_t)(64 - 8 * field->size),
                                       dat_field_sign(field),
                                       wanted->type == FIELD_TIME ? (uint64_t)dat->time_offset : 0});
            format->present_fields |= (uint16_t)(1U << i);
            format->fixed_size = MAX(format->fixed_size, field->offset + field->size);
        } else if (!wanted->optional) {
            format->is_unknown_variant = true;
            return;
        }
    }
    format->event = event;
    format->role = spec->role;
}

bool dat_bind_formats(DatFile *dat)
{
    Capture *capture = dat->capture;
    dat->first_format = (uint32_t)capture->format_names.count;
    VEC_EACH(DatFormat, format, dat->formats) {
        VEC_PUSH(capture->format_names, format->name);
        uint32_t event = map_get(&capture->event_of_name, key_of_address(format->name), 0);
        bool is_switch = format->name == capture->sched_switch;
        if (event == NONE && !is_switch && dat->common_size)
            continue;
        dat_parse_format(dat, format);
        const DatField *type = find_field(format, "common_type");
        const DatField *pid = find_field(format, "common_pid");
        if (!dat->common_size && is_scalar(type) && type->size == 2 && is_scalar(pid) && pid->size == 4) {
            dat->type_offset = type->offset;
            dat->common_size = MAX(type->offset + type->size, pid->offset + pid->size);
            dat->pid_offset = pid->offset;
        }
        if (event != NONE)
            bind_fields(dat, format, capture->catalog->events.items[event], event);
        if (is_switch)
            format->prev_comm = find_field(format, "prev_comm");
    }
    return dat->common_size != 0;
}
