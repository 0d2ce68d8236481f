#include "syntax.h"

typedef struct {
    uint64_t head, head_mask; /* the key's first eight bytes, which settle nearly every comparison */
    char key[32];
    uint8_t length;
    uint8_t field;
    char conversion;
    bool fills_next;
    uint8_t suffix_length; /* of a unit after the number */
    uint16_t fields;       /* the mask of those that it fills */
} Spelling;

typedef struct {
    VEC(Spelling) spellings;
    const EventSpec *spec;
    size_t field_count;
    uint16_t all, needed; /* masks of fields */
} EventSyntax;

struct TextSyntax {
    VEC(EventSyntax) events;
};

static void add_spelling(EventSyntax *syntax, size_t field, StrView key, const char *suffix,
                         StrView conversion)
{
    Spelling spelling = {.field = (uint8_t)field,
                         .conversion = conversion.start[1],
                         .fills_next = str_is(conversion, "%u:%u")};
    spelling.suffix_length = spelling.fills_next ? 0 : (uint8_t)(conversion.length - 2);
    spelling.fields = (uint16_t)((spelling.fills_next ? 3U : 1U) << field);
    memcpy(spelling.key, key.start, key.length);
    memcpy(spelling.key + key.length, suffix, strlen(suffix) + 1);
    spelling.length = (uint8_t)strlen(spelling.key);
    spelling.head = load_number((const uint8_t *)spelling.key, 8, false);
    spelling.head_mask = spelling.length < 8 ? (UINT64_C(1) << 8 * spelling.length) - 1 : UINT64_MAX;
    VEC_PUSH(syntax->spellings, spelling);
}

static EventSyntax bind_event(const EventSpec *spec)
{
    static const char *const conversions[] = {
        [FIELD_NUMBER] = "%u", [FIELD_POINTER] = "%p", [FIELD_TIME] = "%u",
        [FIELD_NAME] = "%s",   [FIELD_MESSAGE] = "%m", [FIELD_FLAGS] = "%w"};
    EventSyntax syntax = {.spec = spec, .field_count = spec_field_count(spec)};
    for (size_t i = 0; i < syntax.field_count; i++) {
        const FieldSpec *field = &spec->fields[i];
        StrView text;
        for (const char *list = field->spellings; next_alternative(&list, &text);) {
            const char *percent = str_find(text, "%");
            add_spelling(&syntax, i, str_between(text.start, percent), "",
                         str_between(percent, text.start + text.length));
        }
        for (const char *list = field->name; next_alternative(&list, &text);)
            add_spelling(&syntax, i, text, "=", (StrView){conversions[field->type], 2});
        syntax.all |= (uint16_t)(1U << i);
        syntax.needed |= (uint16_t)(field->optional ? 0 : 1U << i);
    }
    return syntax;
}

TextSyntax *text_syntax_new(const Catalog *catalog)
{
    TextSyntax *syntax = allocate(1, sizeof *syntax);
    VEC_EACH(const EventSpec *const, spec, catalog->events)
        VEC_PUSH(syntax->events, bind_event(*spec));
    return syntax;
}

void text_syntax_free(TextSyntax *syntax)
{
    if (!syntax)
        return;
    VEC_EACH(EventSyntax, event, syntax->events)
        VEC_FREE(event->spellings);
    VEC_FREE(syntax->events);
    free(syntax);
}

static ALWAYS_INLINE const char *scan_number(const char *at, uint64_t *value)
{
    enum { UINT64_DIGITS = 20 };
    if (at[0] == '0' && at[1] == 'x')
        return scan_hex(at, value);
    const char *start = at + (*at == '-');
    const char *end = scan_decimal(start, value);
    if (end == start || end - start > UINT64_DIGITS ||
        (end - start == UINT64_DIGITS && memcmp(start, "18446744073709551615", UINT64_DIGITS) > 0))
        return NULL;
    *value = *at == '-' ? 0 - *value : *value;
    return end;
}

static ALWAYS_INLINE const char *scan_pointer(const char *at, const char *end, uint64_t *value)
{
    at = skip_blanks(at);
    if (*at != '(' || at >= end) {
        const char *stop = scan_hex(at, value);
        return stop ? stop : scan_number(at, value); /* Perfetto's converter prints pointers in decimal */
    }
    const char *close = memchr(at, ')', (size_t)(end - at)); /* (____ptrval____), (null) */
    *value = 0;
    return close ? close + 1 : NULL;
}

static const char *name_end(const char *at, const char *end, char conversion)
{
    if (conversion == 's') {
        for (; (at = skip_to_separator(at)) < end; at++)
            if ((*at == ',' && at[1] == ' ') || (*at == ' ' && is_key(at + 1)))
                return at;
    } else if (conversion == 'w') {
        return MIN(skip_word(at), end);
    } else if (conversion == 'c') {
        for (const char *blank = end; blank-- > at;)
            if (*blank == ' ' && is_key(blank + 1))
                return blank;
    }
    return end;
}

static bool ends_value(char c)
{
    static const bool ends[UINT8_MAX + 1] = {[' '] = true, ['\t'] = true, [','] = true, [')'] = true};
    return ends[(uint8_t)c];
}

/* Returns where the value ends, or NULL when it is not of this spelling's kind. */
static const char *convert(Worker *worker, Batch *batch, Record *record, const Spelling *spelling,
                           const char *at, const EventLine *line)
{
    const char *end = line->fields.start + line->fields.length;
    Value *value = &record->values[spelling->field];
    Nanos time = 0;
    switch (spelling->conversion) {
    case 'u':
        at = scan_number(at, &value->number);
        if (at && spelling->fills_next)
            at = *at == ':' ? scan_number(at + 1, &value[1].number) : NULL;
        break;
    case 'x':
        at = scan_hex(at, &value->number);
        break;
    case 'p':
        at = scan_pointer(at, end, &value->number);
        break;
    case 't':
        at = scan_seconds(at, &time);
        value->number = (uint64_t)time;
        break;
    case '0':
    case '1':
    case '2':
        value->number = (uint64_t)(spelling->conversion - '0');
        break;
    case 'm':
        batch_add_message(batch, record, spelling->field, str_between(marker_start(line, at), end));
        return end;
    default:
        end = name_end(at, end, spelling->conversion);
        value->name = worker_name(worker, str_between(at, end))->text;
        return end;
    }
    at = at && spelling->suffix_length ? at + MIN(spelling->suffix_length, MAX(end - at, 0)) : at;
    /* "12x4" is damage, not 12. */
    return at && (at == end || (at < end && ends_value(*at))) ? at : NULL;
}

/* False when a value that is needed is absent, or is not of its field's type. */
static bool convert_values(Worker *worker, Batch *batch, Record *record, const EventSyntax *syntax,
                           const StrView *values)
{
    for (unsigned i = 0; i < syntax->field_count; i++) {
        FieldType type = syntax->spec->fields[i].type;
        StrView text = values[i];
        if (!text.start)
            continue;
        const char *end = text.start + text.length;
        if (type == FIELD_NAME || type == FIELD_FLAGS)
            record->values[i].name = worker_name(worker, text)->text;
        else if (type == FIELD_MESSAGE)
            batch_add_message(batch, record, i, text);
        else if ((type == FIELD_POINTER ? scan_pointer(text.start, end, &record->values[i].number)
                                        : scan_number(text.start, &record->values[i].number)) != end)
            continue;
        record->present |= (uint16_t)(1U << i);
    }
    return (record->present & syntax->needed) == syntax->needed;
}

static bool key_is_at(const Spelling *spelling, const char *at, uint64_t head, const char *end)
{
    return (head & spelling->head_mask) == spelling->head && end - at >= spelling->length &&
           (spelling->length <= 8 || memcmp(at + 8, spelling->key + 8, spelling->length - 8U) == 0);
}

/* Whether a value that runs up to the end of the input is whole all the same. */
static bool is_surely_whole(const Worker *worker, const Spelling *spelling, StrView value)
{
    if (spelling->conversion == 'r')
        return pool_holds(worker->capture->strings, value.start, value.length);
    return spelling->conversion == 'm' || (spelling->conversion == 'u' && str_is(value, "0"));
}

Record *text_decode_fields(Worker *worker, Batch *batch, uint8_t event, const EventLine *line,
                           bool unterminated)
{
    const EventSyntax *syntax = &worker->capture->syntax->events.items[event];
    Record *record = batch_begin_record(batch, line->time, line->cpu, event, syntax->field_count);
    const char *at = line->fields.start;
    const char *end = at + line->fields.length;
    StrView values[MAX_FIELDS];
    if (syntax->spec->fields[0].is_stack)
        return convert_values(worker, batch, record, syntax, &line->fields) ? record : NULL;
    if (syntax->spec->fields[0].split &&
        syntax->spec->fields[0].split(line->fields, memset(values, 0, sizeof values))) {
        record->maybe_cut = unterminated;
        return convert_values(worker, batch, record, syntax, values) ? record : NULL;
    }
    if (!syntax->all)
        return record;
    const Spelling *first = syntax->spellings.items;
    const Spelling *last = first + syntax->spellings.count - 1;
    const Spelling *next = first; /* keys mostly come in the order of the declaration */
    unsigned present = 0;
    do {
        uint64_t head = load_number((const uint8_t *)at, 8, false);
        const Spelling *first_tried = next;
        const char *stop = NULL;
        do {
            const Spelling *spelling = next;
            next = next < last ? next + 1 : first;
            if (!key_is_at(spelling, at, head, end) || present >> spelling->field & 1)
                continue;
            const char *value = at + spelling->length;
            bool whole = !unterminated || is_surely_whole(worker, spelling, str_between(value, end));
            stop = convert(worker, batch, record, spelling, value, line);
            present |= stop ? spelling->fields : 0;
            if (!whole && stop == end)
                record->maybe_cut = true;
        } while (!stop && next != first_tried);
        at = stop ? stop : skip_word(at + 1);
        while (at < end && ends_value(*at))
            at++;
    } while (at < end && present != syntax->all);
    record->present = (uint16_t)present;
    record->maybe_cut |= unterminated && present != syntax->all && syntax->needed;
    return (present & syntax->needed) == syntax->needed ? record : NULL;
}
