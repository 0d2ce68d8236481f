/*
 * Mesa puts the process in a queue's name, and some of its drivers a kind of stage too. A process may be
 * called anything, so names are read from their end.
 *
 *   anv, hasvk       vkcube-render0-02-cmd-buffer    a queue for each kind; older ones have one digit
 *   iris, radeonsi   glxgears-render-2-draw          radeonsi has none for the whole submission
 *   Turnip           vkcube-01-GPU Queue 0           older ones have the last part alone
 *   V3D, V3DV        vkcube-CL
 *   PanVK            vkcube-queue-1
 *
 * Freedreno, Panfrost and the vendors' own drivers give an engine's name alone.
 */
#include "stage_queues.h"

#include "gpugantt/input/source.h"

typedef struct {
    StrView engine;
    QueueRole role;
    bool counts_alone;
} Reading;

/* Each of these takes something off the end of `rest`, or returns false. */

static bool take_text(StrView *rest, const char *text)
{
    size_t length = strlen(text);
    bool fits = rest->length >= length && has_magic(*rest, rest->length - length, text, length);
    rest->length -= fits ? length : 0;
    return fits;
}

static bool take_digits(StrView *rest)
{
    size_t length = rest->length;
    while (rest->length && is_digit(rest->start[rest->length - 1]))
        rest->length--;
    return rest->length < length;
}

static StrView after(StrView rest, StrView whole)
{
    return str_between(rest.start + rest.length, whole.start + whole.length);
}

static bool read_turnip(StrView name, Reading *reading)
{
    StrView rest = name;
    bool is_comments = take_text(&rest, "Annotations") || take_text(&rest, "Performance Warnings");
    if (!is_comments && !(take_digits(&rest) && take_text(&rest, "GPU Queue ")))
        return false;
    *reading = (Reading){.engine = after(rest, name), .role = is_comments ? QUEUE_COMMENTS : QUEUE_WORK};
    return rest.length == 0 || (take_text(&rest, "-") && take_digits(&rest) && take_text(&rest, "-"));
}

static bool take_intel_engine(StrView *rest)
{
    static const char *const classes[] = {"render", "compute",   "copy",   "blitter",
                                          "video",  "video-enh", "unknown"};
    take_digits(rest);
    for (size_t i = 0; i < COUNT_OF(classes); i++)
        if (take_text(rest, classes[i]))
            return rest->length == 0 || rest->start[rest->length - 1] == '-';
    return false;
}

/* A kind has dashes too, and releases add kinds, so each dash is tried as the one before it. */
static bool read_intel(StrView name, Reading *reading)
{
    for (size_t dash = name.length; dash-- > 0;) {
        StrView rest = {name.start, dash};
        if (name.start[dash] != '-' || !take_digits(&rest) || !take_text(&rest, "-"))
            continue;
        StrView with_engine = rest;
        if (!take_intel_engine(&rest))
            continue;
        StrView kind = after((StrView){name.start, dash + 1}, name);
        *reading = (Reading){.engine = after(rest, with_engine),
                             .role = str_is(kind, "frame") || str_is(kind, "queue") ? QUEUE_LABELS
                                     : str_is(kind, "cmd-buffer")                   ? QUEUE_WORK
                                                                                    : QUEUE_PARTS,
                             .counts_alone = true};
        /* There is one render engine, which OpenGL's programs share with Vulkan's. */
        if (str_is(reading->engine, "render"))
            reading->engine = str_of("render0");
        return true;
    }
    return false;
}

/* "_Driver" spans the jobs of a command buffer, and "CPU" has those that the kernel does on a CPU. */
static bool read_v3d(StrView name, Reading *reading)
{
    static const struct {
        const char *ending;
        QueueRole role;
    } queues[] = {{"-CL", QUEUE_WORK},
                  {"-CSD", QUEUE_WORK},
                  {"-TFU", QUEUE_WORK},
                  {"-CPU", QUEUE_LABELS},
                  {"-_Driver", QUEUE_COMMENTS}};
    for (size_t i = 0; i < COUNT_OF(queues); i++)
        if (take_text(&name, queues[i].ending)) {
            *reading = (Reading){.engine = str_of(queues[i].ending + 1), .role = queues[i].role};
            return true;
        }
    return false;
}

static bool read_panvk(StrView name, Reading *reading)
{
    StrView rest = name;
    if (!take_digits(&rest) || !take_text(&rest, "queue-"))
        return false;
    *reading = (Reading){.engine = after(rest, name), .role = QUEUE_WORK};
    return take_text(&rest, "-");
}

StageQueue stage_queue_named(StringPool *strings, const char *name, uint32_t gpu)
{
    StrView whole = str_of(name);
    Reading reading;
    if (whole.length == 0)
        reading = (Reading){.engine = str_of("unknown"), .role = QUEUE_NAMELESS};
    else if (!read_turnip(whole, &reading) && !read_v3d(whole, &reading) && !read_panvk(whole, &reading) &&
             !read_intel(whole, &reading))
        reading = (Reading){.engine = whole, .role = QUEUE_WORK};
    StrView engine = reading.engine;
    return (StageQueue){
        gpu ? intern_format(strings, "GPU%u %.*s", (unsigned)gpu, (int)engine.length, engine.start)
            : intern(strings, engine.start, engine.length),
        reading.role, reading.counts_alone};
}

/* Turnip puts these on "GPU Queue 1" whether or not they ran apart from the command buffer that holds them.
 */
bool is_helper_stage(const char *name)
{
    return starts_with(name, "Concurrent Binning");
}
