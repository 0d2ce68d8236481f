/* The one place that knows the categories and arguments of PyTorch's profiler, of Chrome and of our own
 * files. */
#include "event.h"

EntryKind schema_kind_of(StrView category)
{
    /* The capitals are those of PyTorch before 1.13. */
    static const struct {
        const char *categories;
        EntryKind kind;
    } kinds[] = {
        {"cpu_op|Operator", ENTRY_OPERATOR},
        {"python_function", ENTRY_PYTHON},
        {"cuda_runtime|cuda_driver|xpu_runtime|xpu_driver|Runtime", ENTRY_CALL},
        {"kernel|Kernel", ENTRY_KERNEL},
        {"gpu_memcpy|Memcpy", ENTRY_COPY},
        {"gpu_memset|Memset", ENTRY_FILL},
        {"cuda_sync", ENTRY_STREAM_WAIT},
        {"gpu_user_annotation|Trace", ENTRY_LISTED}, /* a copy of a thread's range, and the profiler's own */
    };
    for (size_t i = 0; i < COUNT_OF(kinds); i++) {
        StrView name;
        for (const char *list = kinds[i].categories; next_alternative(&list, &name);)
            if (name.length == category.length && memcmp(name.start, category.start, name.length) == 0)
                return kinds[i].kind;
    }
    return ENTRY_SPAN;
}

static EntryKind sync_kind(JsonValue name)
{
    return JSON_IS(name, "Stream Wait Event") ? ENTRY_STREAM_WAIT
           : JSON_IS(name, "Event Sync")      ? ENTRY_EVENT_SYNC
           : JSON_IS(name, "Stream Sync")     ? ENTRY_STREAM_SYNC
           : JSON_IS(name, "Context Sync")    ? ENTRY_DEVICE_SYNC
                                              : ENTRY_LISTED;
}

/* The profiler writes -1, or that as an unsigned number, for what it does not know. */
static uint32_t small_id(JsonValue value)
{
    int64_t number;
    return json_read_integer(value, &number) && number >= 0 && number <= INT32_MAX ? (uint32_t)number : NONE;
}

static void read_count(JsonValue value, uint64_t *count, EntryFlag flag, Entry *entry)
{
    int64_t number;
    if (!json_read_integer(value, &number) || number < 0)
        return;
    *count = (uint64_t)number;
    entry->flags |= (uint8_t)flag;
}

/* `cut` and `export` write this member first. */
static void read_our_flags(JsonValue args, Entry *entry)
{
    if (args.type != JSON_OBJECT || memcmp(json_skip_blanks(args.text.start + 1), "\"flags\"", 7) != 0)
        return;
    JsonValue flags = json_find(args, "flags");
    if (JSON_IS(flags, "clipped") || JSON_IS(flags, "clipped unfinished"))
        entry->flags |= ENTRY_LACKS_BEGIN;
    if (JSON_IS(flags, "unfinished") || JSON_IS(flags, "clipped unfinished"))
        entry->flags |= ENTRY_LACKS_END;
}

void schema_read_complete(EventReader *reader, const JsonEvent *event, Entry *entry)
{
    read_our_flags(event->args, entry);
    if (entry->kind < ENTRY_CALL)
        return;
    if (entry->kind == ENTRY_STREAM_WAIT)
        entry->kind = (uint8_t)sync_kind(event->name);
    JsonValue device = event->process;
    JsonValue stream = {0};
    JsonCursor args = json_enter(event->args, JSON_OBJECT);
    for (JsonValue key, value; json_next_member(&args, &key, &value);) {
        if (JSON_IS(key, "correlation"))
            read_count(value, &entry->id, ENTRY_HAS_ID, entry);
        else if (JSON_IS(key, "device"))
            device = value;
        else if (JSON_IS(key, "stream"))
            stream = value;
        else if (JSON_IS(key, "bytes") || JSON_IS(key, "size") ||
                 JSON_IS(key, "wait_on_cuda_event_record_corr_id"))
            read_count(value, &entry->value, ENTRY_HAS_VALUE, entry);
        else if (JSON_IS(key, "wait_on_stream"))
            entry->extra = small_id(value);
    }
    /* Other tools use these categories too, for spans. */
    if (entry->kind == ENTRY_CALL && !(entry->flags & ENTRY_HAS_ID))
        entry->kind = ENTRY_SPAN;
    if (!entry_is_on_stream(entry))
        return;
    if (small_id(device) == NONE || (entry->kind <= ENTRY_FILL && !stream.type))
        entry->kind = ENTRY_SPAN;
    else
        entry->track =
            tables_stream(&reader->writer.tables, entry->track, small_id(device), small_id(stream));
}

void schema_read_async(const JsonEvent *event, Entry *entry)
{
    static const char *const states[] = {"STATE_NO_UPDATE_DESIRED", "STATE_PRESENTED_ALL",
                                         "STATE_PRESENTED_PARTIAL", "STATE_DROPPED"};
    if (!JSON_IS(event->name, "PipelineReporter"))
        return;
    JsonValue report = json_find(event->args, "chrome_frame_reporter");
    if (!report.type)
        report = json_find(event->args, "frame_reporter");
    JsonValue state = json_find(report, "state");
    for (uint32_t i = 0; i < COUNT_OF(states); i++)
        if (state.type && str_is(state.text, states[i]))
            entry->extra = i;
    read_count(json_find(report, "layer_tree_host_id"), &entry->value, ENTRY_HAS_VALUE, entry);
    JsonValue affects = json_find(report, "affects_smoothness");
    if (JSON_IS(affects, "true"))
        entry->flags |= ENTRY_HARMS_SMOOTHNESS;
}

bool schema_is_bookkeeping(const JsonEvent *event)
{
    return JSON_IS(event->process, "Traces") ||
           (event->process.type == JSON_STRING && !event->process.text.length);
}

/* PyTorch writes "thread 812 (pt_autograd_0)". */
StrView schema_thread_name(StrView name)
{
    const char *open = name.length ? memchr(name.start, '(', name.length) : NULL;
    bool is_wrapped =
        open && str_starts_with(name, "thread ") && name.start[name.length - 1] == ')' &&
        name.start + strlen("thread ") + strspn(name.start + strlen("thread "), "-0123456789") + 1 == open;
    return is_wrapped ? str_between(open + 1, name.start + name.length - 1) : name;
}
