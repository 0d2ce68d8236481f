/* The spans with which Android's runtime and libraries mark calls, locks, garbage collection and waits for
 * the GPU. */
#include "android.h"

static const char *kept(Trace *trace, const char *start, const char *end)
{
    return end > start ? intern(trace->strings, start, (size_t)(end - start)) : NULL;
}

/* "AIDL::java::IStore::lookUp::server" and "HIDL::IMapper::free::client" are IStore::lookUp and
 * IMapper::free. */
static bool read_call(Trace *trace, const char *name, SpanMeaning *meaning)
{
    const char *parts[3] = {NULL};
    for (const char *at = name; (at = strstr(at, "::")) != NULL; at += 2) {
        parts[0] = parts[1];
        parts[1] = parts[2];
        parts[2] = at;
    }
    bool serves = parts[2] && (strstr(parts[2], "server") || strstr(parts[2], "Server"));
    *meaning = (SpanMeaning){serves ? SPAN_SERVES_CALL : SPAN_MAKES_CALL,
                             .what = parts[0] ? kept(trace, parts[0] + 2, parts[2]) : NULL};
    return meaning->what && strcmp(parts[2], "::passthrough") != 0;
}

/* "NAME (17) at void a.b.Store.scan(int)(Store.java:10) waiters=0 blocking from ...", where "at" may be
 * missing. */
static bool read_monitor(Trace *trace, const char *owner, SpanMeaning *meaning)
{
    const char *end = strstr(owner, " waiters=");
    StrView text = end ? str_between(owner, end) : str_of(owner);
    const char *method = str_find(text, ") at ");
    const char *number = memrchr(owner, '(', method ? (size_t)(method - owner) : text.length);
    *meaning =
        (SpanMeaning){SPAN_AWAITS_MONITOR, .owner_name = number ? kept(trace, owner, number - 1) : NULL,
                      .owner_tid = number ? (int32_t)strtol(number + 1, NULL, 10) : 0};
    const char *arguments = method ? strchr(method, '(') : NULL;
    const char *start = arguments;
    for (int dots = 0; start && start[-1] != ' ' && (start[-1] != '.' || ++dots < 2);)
        start--;
    meaning->what = start ? kept(trace, start, arguments) : NULL;
    return true;
}

/* "thread list lock (owner tid: 17)". A monitor's own span, around this one, says more. */
static bool read_lock(Trace *trace, const char *lock, SpanMeaning *meaning)
{
    const char *owner = strstr(lock, " (owner tid: ");
    bool is_monitor = starts_with(lock, "a monitor lock");
    lock += starts_with(lock, "a ") ? strlen("a ") : 0;
    *meaning =
        (SpanMeaning){is_monitor ? SPAN_AWAITS_MONITOR : SPAN_AWAITS_LOCK,
                      .what = is_monitor ? NULL : kept(trace, lock, owner ? owner : strchr(lock, '\0')),
                      .owner_tid = owner ? (int32_t)strtol(owner + strlen(" (owner tid: "), NULL, 10) : 0};
    return is_monitor || meaning->what;
}

/* As in "Background young concurrent copying GC". */
static bool is_collection(const char *name)
{
    size_t length = strlen(name);
    return length > strlen(" GC") && strcmp(name + length - strlen(" GC"), " GC") == 0 &&
           (strstr(name, " concurrent ") || strstr(name, " mark ") || strstr(name, " semispace"));
}

static bool read_meaning(Trace *trace, const char *name, SpanMeaning *meaning)
{
    static const char monitor[] = "monitor contention with owner ";
    static const char lock[] = "Lock contention on ";
    if (starts_with(name, "AIDL::") || starts_with(name, "HIDL::"))
        return read_call(trace, name, meaning);
    if (starts_with(name, monitor))
        return read_monitor(trace, name + strlen(monitor), meaning);
    if (starts_with(name, lock))
        return read_lock(trace, name + strlen(lock), meaning);
    if (starts_with(name, "Contending for pthread mutex"))
        return read_lock(trace, "pthread mutex", meaning);
    if (starts_with(name, "GC: Wait For Completion"))
        return read_lock(trace, "end of garbage collection", meaning);
    bool awaits_gpu =
        trace->platform.marks_gpu_waits &&
        starts_with_any(name,
                        "waitForever|waitForFence|waiting for |dequeueBuffer|" QUEUES_BUFFER
                        "|eglSwapBuffers|eglClientWait|glFinish|QueueSubmit|QueuePresent|AcquireNextImage|"
                        "DrawFrame|HWC|present");
    *meaning = (SpanMeaning){.kind = awaits_gpu ? SPAN_MAY_AWAIT_GPU : SPAN_COLLECTS_GARBAGE};
    return awaits_gpu || is_collection(name);
}

static void annotate(Trace *trace)
{
    Platform *platform = &trace->platform;
    VEC_EACH(const Lane, lane, trace->lanes)
        for (size_t i = 0; lane_holds_spans(lane) && lane->depth == 0 && i < lane->marks.count &&
                           !platform->marks_gpu_waits;
             i++)
            platform->marks_gpu_waits = *lane->marks.items[i].label == 'C' &&
                                        starts_with(lane->marks.items[i].label, "Choreographer#doFrame");
    Map seen = {0};
    VEC_EACH(const Lane, lane, trace->lanes)
        for (size_t i = 0; lane_holds_spans(lane) && i < lane->marks.count; i++) {
            const char *name = lane->marks.items[i].label;
            SpanMeaning meaning;
            if ((i && name == lane->marks.items[i - 1].label) ||
                map_get(&seen, key_of_address(name), 0) != NONE)
                continue;
            /* Names with numbers can be millions, and the first few are what recurs. */
            if (seen.count < UINT16_MAX)
                map_put(&seen, key_of_address(name), 0, 0);
            if (!span_meaning(trace, name) && read_meaning(trace, name, &meaning))
                platform_add_meaning(platform, name, meaning);
        }
    map_free(&seen);
}

const Driver android_runtime_driver = {.name = "android_runtime", .annotate = annotate};
