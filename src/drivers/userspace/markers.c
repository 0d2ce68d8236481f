/*
 * What applications write to trace_marker: atrace's markers, gpuvis's "(duration=1.5)" and its kin, and plain
 * text, which is an instant.
 */
#include "atrace.h"

#include "gpugantt/link/driver.h"

enum { MESSAGE, VENDOR_TYPE, VENDOR_BEGINS, VENDOR_NAME, VENDOR_VALUE, VENDOR_PID, VENDOR_FLAG };

/* An end_ctx with no begin_ctx before it. */
typedef struct {
    Nanos time;
    const char *label;
    uint32_t follower; /* the span that the next begin_ctx of its id opened, or NONE */
} EarlyEnd;

/* The open spans' maps lead to their places among the linker's async spans. */
typedef struct {
    Atrace atrace;
    Map numbered;   /* (writer or NONE, id): opened by begin_ctx */
    Map early_ends; /* the same key -> place in `ends` */
    VEC(EarlyEnd) ends;
} Markers;

static const char *label_of(Linker *linker, StrView text)
{
    return intern(linker->trace->strings, text.start, text.length);
}

typedef enum {
    TOKEN_BEGIN,
    TOKEN_END,
    TOKEN_GLOBAL_BEGIN,
    TOKEN_GLOBAL_END,
    TOKEN_MILLISECONDS,
    TOKEN_NANOSECONDS,
    TOKEN_OFFSET,
    TOKEN_TIME_DELTA,
    TOKEN_TIME,
    TOKEN_THREAD,
    TOKEN_COUNT,
} Token;

/* Fills in the tokens' values, and copies what is left of the text. Returns the label's length. */
static size_t take_tokens(const char *text, int64_t *values, char *label)
{
    static const char *const keys[TOKEN_COUNT] = {
        "begin_ctx=", "end_ctx=", "begin_gctx=", "end_gctx=", "duration=",
        "lduration=", "offset=",  "dtime=",      "ltime=",    "tid="};
    size_t length = 0;
    for (size_t i = 0; i < TOKEN_COUNT; i++)
        values[i] = UNKNOWN;
    bool has_tokens = strchr(text, '=') != NULL;
    for (const char *at = text; *at;) {
        const char *after = NULL;
        for (size_t i = 0; has_tokens && (at == text || strchr(" \t(", at[-1])) && i < TOKEN_COUNT && !after;
             i++)
            if (strncasecmp(at, keys[i], strlen(keys[i])) == 0)
                after = parse_decimal(at + strlen(keys[i]), i == TOKEN_MILLISECONDS ? MILLISECOND : 1,
                                      &values[i]);
        if (!after) {
            label[length++] = *at++;
            continue;
        }
        at = after + strspn(after, " ,");
        if (*at == ')' && length && label[length - 1] == '(') {
            length--;
            at++;
        }
    }
    while (length && label[length - 1] == ' ')
        length--;
    return length;
}

/*
 * A pair may be written end first. But so does a capture look that opens inside a span whose id is used again
 * and again. So an early end only gets the next begin if no later end claims that: see finish().
 */
static void take_half(Linker *linker, Markers *markers, uint32_t scope, uint32_t id, AsyncSpan half,
                      bool begins)
{
    if (begins) {
        uint32_t place = link_async_begins(linker, map_slot(&markers->numbered, scope, id), half);
        uint32_t early = map_take(&markers->early_ends, scope, id);
        if (early != NONE)
            markers->ends.items[early].follower = place;
        return;
    }
    uint32_t place = map_take(&markers->numbered, scope, id);
    if (place != NONE) {
        link_async_ends(linker, place, half.when.begin, half.label);
        return;
    }
    map_put(&markers->early_ends, scope, id, (uint32_t)markers->ends.count);
    VEC_PUSH(markers->ends, (EarlyEnd){half.when.begin, half.label, NONE});
}

static void take_text(Linker *linker, Markers *markers, uint32_t thread, const char *text)
{
    int64_t values[TOKEN_COUNT];
    char stripped[MAX_MESSAGE_BYTES + 1];
    const char *label = label_of(linker, (StrView){stripped, take_tokens(text, values, stripped)});
    uint32_t writer = thread;
    Nanos time = known(values[TOKEN_TIME]) ? values[TOKEN_TIME] : linker->record->time;
    for (Token shift = TOKEN_OFFSET; shift <= TOKEN_TIME_DELTA; shift++)
        time = time_shifted(time, known(values[shift]) ? values[shift] : 0);
    if (known(values[TOKEN_THREAD]))
        thread = marker_thread(linker, writer, (int32_t)(values[TOKEN_THREAD] & INT32_MAX));
    for (Token token = TOKEN_BEGIN; token <= TOKEN_NANOSECONDS; token++) {
        if (!known(values[token]))
            continue;
        AsyncSpan span = {.when = {time, UNKNOWN}, .label = label, .thread = thread};
        if (token >= TOKEN_MILLISECONDS)
            link_async_ends(linker, link_async_span(linker, span), time_shifted(time, values[token]), label);
        else
            take_half(linker, markers, token >= TOKEN_GLOBAL_BEGIN ? NONE : writer, (uint32_t)values[token],
                      span, token == TOKEN_BEGIN || token == TOKEN_GLOBAL_BEGIN);
        return;
    }
    link_instant(linker, thread, time, label);
}

/* Some vendors' drivers have an event of their own, which prints as atrace does. */
static void on_vendor_marker(Linker *linker, void *state, const Record *record)
{
    enum { FLAG_BEGINS = 1, FLAG_ENDS = 2, FLAG_COUNTS = 4 };
    Atrace *atrace = &((Markers *)state)->atrace;
    uint32_t thread = link_thread(linker);
    if (thread == NONE)
        return;
    const char *name = record_has(record, VENDOR_NAME) ? record_name(record, VENDOR_NAME)
                                                       : label_of(linker, (StrView){"", 0});
    uint32_t type = record_u32(record, VENDOR_TYPE);
    uint32_t flag = record_u32(record, VENDOR_FLAG);
    if (record_has(record, VENDOR_FLAG))
        type = flag & FLAG_BEGINS ? 'B' : flag & FLAG_ENDS ? 'E' : flag & FLAG_COUNTS ? 'C' : '?';
    else if (type == 0)
        type = record_u32(record, VENDOR_BEGINS) ? 'B' : 'E';
    int32_t pid = record_has(record, VENDOR_PID) ? record_i32(record, VENDOR_PID) & INT32_MAX : record->pid;
    if (type == 'B')
        link_span_begins(linker, thread, name);
    else if (type == 'E')
        link_span_ends(linker, thread);
    else if (type == 'C')
        atrace_count(linker, atrace, marker_pid_use(linker, &atrace->pids, thread, pid, PID_FROM_KERNEL),
                     name, (double)(int64_t)record_u64(record, VENDOR_VALUE));
}

static INLINE_CALLS void on_marker(Linker *linker, void *state, const Record *record)
{
    if (!record_has(record, MESSAGE)) {
        on_vendor_marker(linker, state, record);
        return;
    }
    uint32_t thread = link_thread(linker);
    const char *text = record_message(record, MESSAGE);
    if (thread != NONE && !starts_with(text, "trace_event_clock_sync:") &&
        !atrace_take(linker, &((Markers *)state)->atrace, thread, text))
        take_text(linker, state, thread, text);
}

/* A lost "E" would leave every later span one level too deep. */
static void on_loss(Linker *linker, void *state)
{
    (void)state;
    link_abandon_spans(linker);
}

static void finish(Linker *linker, void *state)
{
    Markers *markers = state;
    atrace_finish(linker, &markers->atrace);
    VEC_EACH(const EarlyEnd, end, markers->ends) {
        AsyncSpan *span = end->follower == NONE ? NULL : &linker->marks.async.items[end->follower];
        if (span && (span->unfinished || !known(span->when.end))) {
            span->unfinished = false;
            link_async_ends(linker, end->follower, end->time, end->label);
        }
    }
}

static void release(void *state)
{
    Markers *markers = state;
    atrace_free(&markers->atrace);
    map_free(&markers->numbered);
    map_free(&markers->early_ends);
    VEC_FREE(markers->ends);
}

#define VENDOR_FIELDS                                                                                        \
    [VENDOR_TYPE] = {.name = "type|trace_type", .optional = true},                                           \
    [VENDOR_BEGINS] = {.name = "trace_begin", .optional = true},                                             \
    [VENDOR_NAME] = {.name = "name|trace_name|func_name", .type = FIELD_NAME, .optional = true},             \
    [VENDOR_VALUE] = {.name = "value", .optional = true}, [VENDOR_PID] = {.name = "pid", .optional = true},  \
    [VENDOR_FLAG] = {.name = "flag", .optional = true}

/* Markers need no enabling, so no system is named. Old kernels print "0" for the event's name. */
static const EventSpec events[] = {
    {.names = "print|tracing_mark_write|0|samsung_tracing_mark_write|dpu_tracing_mark_write|g2d_tracing_mark_"
              "write",
     .role = ROLE_BACKGROUND,
     .handle = on_marker,
     .fields = {[MESSAGE] = {.name = "buf", .type = FIELD_MESSAGE, .spellings = "%m", .optional = true},
                VENDOR_FIELDS}},
    /* Perfetto puts the system before the name, and its converter writes these ones' fields as they are. */
    {.names = "mali_tracing_mark_write|sde_tracing_mark_write|lwis_tracing_mark_write|panel_write_generic",
     .role = ROLE_BACKGROUND,
     .handle = on_marker,
     .fields = {[MESSAGE] = {.name = "buf", .type = FIELD_MESSAGE, .optional = true}, VENDOR_FIELDS}},
};

const Driver marker_driver = {
    .name = "markers",
    DRIVER_EVENTS(events),
    .state_size = sizeof(Markers),
    .on_loss = on_loss,
    .finish = finish,
    .release = release,
};
