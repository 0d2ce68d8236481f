#include "gpugantt/model/spans.h"

#include "gpugantt/base/sort.h"

bool lane_holds_spans(const Lane *lane)
{
    return lane->kind == LANE_MARKER && !lane->unit && lane->layer != LAYER_INSTANTS;
}

const Lane *thread_marker_lane(const Trace *trace, uint32_t thread, uint32_t depth)
{
    return trace_find_lane(trace, (Lane){.kind = LANE_MARKER, .thread = thread, .depth = depth});
}

#define HEX_DIGITS "0123456789abcdefABCDEF"

/* The length of a whole word of hexadecimal digits that starts here, or 0. An underscore parts words too. */
static size_t hex_word_length(const char *name, const char *at)
{
    if (at > name && is_identifier_char(at[-1]) && at[-1] != '_')
        return 0;
    size_t prefix = starts_with(at, "0x") ? 2 : 0;
    size_t length = prefix + strspn(at + prefix, HEX_DIGITS);
    return length > prefix && (at[length] == '_' || !is_identifier_char(at[length])) ? length : 0;
}

/*
 * Digits and letters together are a number if it is long, is given as a value, or has a letter after a digit.
 * Others, such as fc1 and bf16, are names until their siblings say otherwise; so are 2D and 3D.
 */
static bool is_plain_hex(const char *name, const char *word, size_t length)
{
    enum { SHORTEST_HANDLE = 6 };
    size_t letters = strcspn(word, "0123456789");
    if (letters >= length || strspn(word, "0123456789") == length ||
        (length == 2 && (word[1] | ' ') == 'd' && word[0] <= '3' && (word == name || word[-1] != '=')))
        return false;
    return length >= SHORTEST_HANDLE || (word > name && strchr("=@#", word[-1])) ||
           letters + strspn(word + letters, "0123456789") < length;
}

/* How long the number is that starts here, or 0. */
static size_t number_length(const char *name, const char *at, bool *is_hex)
{
    static const char decimal[] = "0123456789";
    size_t hex_length = hex_word_length(name, at);
    if (hex_length && is_plain_hex(name, at, hex_length)) {
        *is_hex = true;
        return hex_length;
    }
    bool starts_word = at == name || !is_identifier_char(at[-1]);
    size_t sign = starts_word && *at == '-';
    size_t length = sign + strspn(at + sign, decimal);
    if (length == sign)
        return 0;
    return at[length] == '.' && is_digit(at[length + 1]) ? length + 1 + strspn(at + length + 1, decimal)
                                                         : length;
}

/* Returns whether one of the numbers is plainly hexadecimal. The word at `also`, unless NULL, is one too, and
 * so is every later value. */
static bool add_pattern(Text *out, const char *name, const char *also)
{
    bool has_hex = false;
    for (const char *at = name; *at;) {
        size_t length = also && (at == also || (at > also && at[-1] == '=')) ? hex_word_length(name, at) : 0;
        length = length ? length : number_length(name, at, &has_hex);
        text_append(out, length ? "#" : at, 1);
        at += MAX(length, 1);
    }
    return has_hex;
}

void span_pattern(Text *out, const char *name)
{
    add_pattern(out, name, NULL);
}

typedef enum { KEY_NAME, KEY_PATTERN, KEY_HEX_PATTERN } TypeKey;

/* "tail=ff" could be a word. It is a number if other names have hexadecimal ones in its place. */
static const char *hex_sibling(StringPool *strings, const Map *type_of, const char *name, Text *text)
{
    for (const char *at = name; *at; at++) {
        if (!hex_word_length(name, at))
            continue;
        text->count = 0;
        add_pattern(text, name, at);
        const char *pattern =
            pool_holds(strings, text->items, text->count) ? intern(strings, text->items, text->count) : NULL;
        if (map_get(type_of, key_of_address(pattern), KEY_HEX_PATTERN) != NONE)
            return pattern;
    }
    return NULL;
}

/* Types are few, so it is they that are compared. Those that are left keep their order. */
static void join_hex_types(Spans *spans, Map *type_of, Text *text)
{
    IndexVec numbers = {0};
    Map kept = {0};
    size_t count = 0;
    for (size_t i = 0; i < spans->types.count; i++) {
        SpanType type = spans->types.items[i];
        const char *sibling = hex_sibling(spans->trace->strings, type_of, type.first_name, text);
        type.pattern = sibling ? sibling : type.pattern;
        uint32_t *number = map_slot(&kept, key_of_address(type.pattern), 0);
        if (*number == NONE) {
            spans->types.items[ *number = (uint32_t)count++] = type;
        } else {
            spans->types.items[*number].count += type.count;
            spans->types.items[*number].name = type.pattern;
        }
        VEC_PUSH(numbers, *number);
    }
    spans->types.count = count;
    VEC_EACH(Span, span, spans->rows)
        span->type = span->type < numbers.count ? numbers.items[span->type] : NONE;
    VEC_FREE(numbers);
    map_free(&kept);
}

static void give_types(Spans *spans)
{
    Map type_of = {0}; /* by a string and its TypeKey */
    Text text = {0};
    bool any_hex = false;
    VEC_EACH(Span, span, spans->rows) {
        span->type = map_get(&type_of, key_of_address(span->name), KEY_NAME);
        if (span->type == NONE) {
            text.count = 0;
            bool has_hex = add_pattern(&text, span->name, NULL);
            const char *pattern = intern(spans->trace->strings, text_string(&text), text.count);
            if (has_hex)
                map_put(&type_of, key_of_address(pattern), KEY_HEX_PATTERN, 0);
            any_hex |= has_hex;
            uint32_t *type = map_slot(&type_of, key_of_address(pattern), KEY_PATTERN);
            if (*type == NONE) {
                span->type = *type = (uint32_t)spans->types.count;
                VEC_PUSH(spans->types, (SpanType){pattern, span->name, span->name, 0});
                /* Only a type's first name is remembered: the others mostly come once each. */
                map_put(&type_of, key_of_address(span->name), KEY_NAME, span->type);
            } else {
                span->type = *type;
                spans->types.items[span->type].name = pattern;
            }
        }
        spans->types.items[span->type].count++;
    }
    if (any_hex)
        join_hex_types(spans, &type_of, &text);
    VEC_FREE(text);
    map_free(&type_of);
}

/* Shallow lanes first, so that sorting by begin leaves a parent before a child that begins with it. */
static KeyedVec lanes_by_depth(const Trace *trace)
{
    KeyedVec lanes = {0};
    for (uint32_t i = 0; i < trace->lanes.count; i++)
        if (lane_holds_spans(&trace->lanes.items[i]))
            VEC_PUSH(lanes, (Keyed){trace->lanes.items[i].depth, i});
    sort_keyed(lanes.items, lanes.count);
    return lanes;
}

static void number_rows(Spans *spans, const KeyedVec *lanes)
{
    const Trace *trace = spans->trace;
    size_t count = 0;
    VEC_EACH(const Keyed, entry, *lanes)
        count += trace->lanes.items[entry->index].marks.count;
    KeyedVec order = {0};
    VEC_RESERVE(order, count);
    for (size_t i = 0; i < trace->lanes.count; i++)
        VEC_PUSH(spans->first_mark, NONE);
    VEC_EACH(const Keyed, entry, *lanes) {
        spans->first_mark.items[entry->index] = (uint32_t)order.count;
        VEC_EACH(const Mark, mark, trace->lanes.items[entry->index].marks)
            VEC_PUSH(order, (Keyed){mark->begin, (uint32_t)order.count});
    }
    sort_keyed(order.items, order.count);
    VEC_RESERVE(spans->row_of_mark, order.count);
    VEC_RESERVE(spans->rows, order.count);
    spans->row_of_mark.count = spans->rows.count = order.count;
    for (uint32_t row = 0; row < order.count; row++)
        spans->row_of_mark.items[order.items[row].index] = row;
    VEC_FREE(order);
}

static void add_rows(Spans *spans, const Lane *lane)
{
    enum { DEPTH_MASK = (1 << 29) - 1 };
    const Trace *trace = spans->trace;
    bool nests = lane->layer == LAYER_NESTED;
    const Lane *above =
        nests && lane->depth ? thread_marker_lane(trace, lane->thread, lane->depth - 1) : NULL;
    for (size_t i = 0; i < lane->marks.count; i++) {
        const Mark *mark = &lane->marks.items[i];
        Span span = {.when = {mark->begin, mark->end},
                     .name = mark->label,
                     .thread = lane->thread,
                     .parent = NONE,
                     .depth = nests ? lane->depth & DEPTH_MASK : 0,
                     .flags = nests ? 0 : SPAN_ASYNC};
        size_t begun = above ? VEC_COUNT_BELOW(above->marks, mark->begin + 1) : 0;
        if (begun)
            span.parent = span_of_mark(spans, above, begun - 1);
        if (lane_is_unfinished(lane, i))
            span.flags |= SPAN_UNFINISHED;
        if (coverage_within(&trace->lost, span.when) > 0)
            span.flags |= SPAN_LOSS;
        spans->rows.items[span_of_mark(spans, lane, i)] = span;
    }
}

Spans spans_build(const Trace *trace)
{
    Spans spans = {.trace = trace};
    KeyedVec lanes = lanes_by_depth(trace);
    number_rows(&spans, &lanes);
    VEC_EACH(const Keyed, entry, lanes)
        add_rows(&spans, &trace->lanes.items[entry->index]);
    VEC_FREE(lanes);
    give_types(&spans);
    return spans;
}

void spans_free(Spans *spans)
{
    VEC_FREE(spans->rows);
    VEC_FREE(spans->types);
    VEC_FREE(spans->first_mark);
    VEC_FREE(spans->row_of_mark);
}

uint32_t span_of_mark(const Spans *spans, const Lane *lane, size_t mark)
{
    uint32_t first = spans->first_mark.items[lane - spans->trace->lanes.items];
    return first == NONE ? NONE : spans->row_of_mark.items[first + mark];
}

uint32_t span_at(const Spans *spans, uint32_t thread, uint32_t depth, Nanos time)
{
    const Lane *lane = thread_marker_lane(spans->trace, thread, depth);
    uint32_t mark = lane ? lane_mark_at(lane, time) : NONE;
    return mark == NONE ? NONE : span_of_mark(spans, lane, mark);
}

static uint32_t nested_span_at(const Spans *spans, uint32_t thread, uint32_t depth, Nanos time)
{
    uint32_t row = span_at(spans, thread, depth, time);
    return row == NONE || spans->rows.items[row].flags & SPAN_ASYNC ? NONE : row;
}

/* A program that forgets to end its spans can be thousands deep, so the depth is bisected too. */
uint32_t innermost_span_at(const Spans *spans, uint32_t thread, Nanos time)
{
    uint32_t open = 0;
    uint32_t closed = 1;
    for (; nested_span_at(spans, thread, closed, time) != NONE; closed *= 2)
        open = closed;
    while (closed - open > 1) {
        uint32_t middle = open + (closed - open) / 2;
        if (nested_span_at(spans, thread, middle, time) != NONE)
            open = middle;
        else
            closed = middle;
    }
    return nested_span_at(spans, thread, open, time);
}
