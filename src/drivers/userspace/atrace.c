#include "atrace.h"

/* What follows a marker's pid. */
typedef struct {
    StrView name;
    const char *number; /* a cookie or a value; NULL where there is none */
} Body;

static Body atrace_body(char kind, const char *text)
{
    const char *bar = strchr("BIN", kind) ? NULL : kind == 'C' ? strchr(text, '|') : strrchr(text, '|');
    return (Body){bar ? str_between(text, bar) : (StrView){text, strlen(text)}, bar ? bar + 1 : NULL};
}

static Body hitrace_body(char kind, const char *text)
{
    const char *end = strchrnul(text, '|');
    if (kind == 'B')
        return (Body){str_between(text, end), NULL};
    const char *parting = *end ? end : strrchr(text, ' ');
    return (Body){str_between(text, parting ? parting : end), parting ? parting + 1 : NULL};
}

/* HiTraceChain puts "[chain,span,parent]#" before a name. It may differ between a span's two ends. */
static const char *label_of(Linker *linker, StrView name)
{
    const char *chain_end = str_starts_with(name, "H:[") ? str_find(name, "]#") : NULL;
    if (!chain_end)
        return intern(linker->trace->strings, name.start, name.length);
    StrView rest = str_between(chain_end + strlen("]#"), name.start + name.length);
    return intern_format(linker->trace->strings, "H:%.*s", (int)rest.length, rest.start);
}

void atrace_count(Linker *linker, Atrace *atrace, uint32_t pid_use, const char *name, double value)
{
    uint32_t *place = map_slot(&atrace->counter_places, pid_use, key_of_address(name));
    if (*place == NONE) {
        *place = (uint32_t)atrace->counters.count;
        VEC_PUSH(atrace->counters, (AtraceCounter){.name = name, .pid_use = pid_use});
    }
    VEC_PUSH(atrace->counters.items[*place].values,
             (Mark){.begin = linker->record->time, .end = UNKNOWN, .value = value});
}

static void add_edge(Linker *linker, Atrace *atrace, uint32_t pid_use, char kind, Body body)
{
    bool is_on_track = kind == 'G' || kind == 'H';
    const char *bar = is_on_track ? memchr(body.name.start, '|', body.name.length) : NULL;
    const char *key = label_of(linker, bar ? str_between(body.name.start, bar) : body.name);
    VEC_PUSH(
        atrace->edges,
        (AtraceEdge){.time = linker->record->time,
                     .key = key,
                     .label = bar ? label_of(linker, str_between(bar + 1, body.name.start + body.name.length))
                                  : key,
                     .cookie = strtoull(body.number, NULL, 10),
                     .pid_use = pid_use,
                     .begins = kind == 'S' || kind == 'G',
                     .is_on_track = is_on_track});
}

bool atrace_take(Linker *linker, Atrace *atrace, uint32_t writer, const char *text)
{
    char kind = text[0];
    if (kind == 'E' && (text[1] == '\0' || text[1] == '|')) {
        link_span_ends(linker, writer);
        return true;
    }
    if (!kind || text[1] != '|' || !is_digit(text[2]) || !strchr("BCSFGHIN", kind))
        return false;
    char *rest;
    int32_t pid = (int32_t)(strtoull(text + 2, &rest, 10) & INT32_MAX);
    if (*rest++ != '|')
        return false;
    Body body = (starts_with(rest, "H:") && strchr("BCSF", kind) ? hitrace_body : atrace_body)(kind, rest);
    if (kind == 'I' || kind == 'N') {
        link_instant(linker, writer, linker->record->time, label_of(linker, body.name));
        return true;
    }
    int64_t thousandths = 0;
    if (kind == 'C' && !(body.number && parse_decimal(body.number, 1000, &thousandths)))
        return false;
    uint8_t traits = record_in_interrupt(linker->record) ? PID_FROM_KERNEL : kind == 'B' ? PID_OF_WRITER : 0;
    uint32_t pid_use = marker_pid_use(linker, &atrace->pids, writer, pid, traits);
    if (kind == 'B')
        link_span_begins(linker, writer, label_of(linker, body.name));
    else if (kind == 'C')
        atrace_count(linker, atrace, pid_use, label_of(linker, body.name), (double)thousandths / 1000);
    else if (body.number)
        add_edge(linker, atrace, pid_use, kind, body);
    return true;
}

/*
 * Android names an application's main thread by the last 15 bytes of its package. Each of its windows has the
 * counter "aq:pending:PACKAGE/ACTIVITY", which gives the rest.
 */
static void name_package(Trace *trace, uint32_t process, const char *counter)
{
    static const char prefix[] = "aq:pending:";
    const char *slash = process != NONE && starts_with(counter, prefix) ? strchr(counter, '/') : NULL;
    Thread *main = slash ? &trace->threads.items[process] : NULL;
    if (!main || main->command || strlen(main->comm) != COMM_LENGTH)
        return;
    StrView package = str_between(counter + strlen(prefix), slash);
    if (package.length > COMM_LENGTH && starts_with(slash - COMM_LENGTH, main->comm))
        main->command = intern(trace->strings, package.start, package.length);
}

static void add_counter(Trace *trace, AtraceCounter *counter, uint32_t owner)
{
    name_package(trace, owner, counter->name);
    Lane *lane =
        trace_lane(trace, (Lane){.kind = LANE_MARKER, .name = counter->name, .unit = "", .thread = owner});
    if (lane->marks.count == 0) {
        lane->marks = counter->values;
        counter->values = (Marks){0};
    }
    VEC_EACH(const Mark, value, counter->values)
        VEC_PUSH(lane->marks, *value);
    VEC_FREE(counter->values);
}

typedef struct {
    Map topics; /* (key, cookie) -> a small number */
    Map open;   /* (topic and form, owner) -> place among the linker's async spans */
    Map by_pid; /* (topic and form, pid) -> the writer that last began one, where the process is unknown */
} Pairing;

static void pair_edge(Linker *linker, Pairing *pairing, const AtraceEdge *edge, const MarkerPid *use)
{
    uint32_t *number = map_slot(&pairing->topics, key_of_address(edge->key), edge->cookie);
    *number = MIN(*number, (uint32_t)pairing->topics.count);
    uint64_t topic = key_of_pair(*number, edge->is_on_track);
    if (edge->begins) {
        link_async_begins(
            linker, map_slot(&pairing->open, topic, use->owner),
            (AsyncSpan){.when = {edge->time, UNKNOWN}, .label = edge->label, .thread = use->owner});
        if (use->is_unplaced)
            map_put(&pairing->by_pid, topic, (uint32_t)use->pid, use->owner);
        return;
    }
    uint32_t span = map_take(&pairing->open, topic, use->owner);
    /* Another thread of a process may end it. */
    if (span == NONE && use->is_unplaced)
        span = map_take(&pairing->open, topic, map_get(&pairing->by_pid, topic, (uint32_t)use->pid));
    if (span != NONE)
        link_async_ends(linker, span, edge->time, edge->label);
}

void atrace_finish(Linker *linker, Atrace *atrace)
{
    marker_pids_settle(linker->trace, &atrace->pids);
    const MarkerPid *uses = atrace->pids.uses.items;
    VEC_EACH(AtraceCounter, counter, atrace->counters)
        add_counter(linker->trace, counter, uses[counter->pid_use].owner);
    Pairing pairing = {0};
    VEC_EACH(const AtraceEdge, edge, atrace->edges)
        pair_edge(linker, &pairing, edge, &uses[edge->pid_use]);
    map_free(&pairing.topics);
    map_free(&pairing.open);
    map_free(&pairing.by_pid);
}

void atrace_free(Atrace *atrace)
{
    marker_pids_free(&atrace->pids);
    VEC_EACH(AtraceCounter, counter, atrace->counters)
        VEC_FREE(counter->values);
    VEC_FREE(atrace->counters);
    map_free(&atrace->counter_places);
    VEC_FREE(atrace->edges);
}
