/* Tells a trace what a read has found: its span, its counts, and what was wrong with the files. */
#include "losses.h"

#include "gpugantt/base/sort.h"

#include <inttypes.h>

/* A read that starts in the middle of a file does not know its lines' numbers. */
static void describe_lines(const Capture *capture, const Buffer *buffer, Trace *trace)
{
    const Facts *facts = &buffer->facts;
    const char *file = buffer->source->name;
    bool numbered = true;
    VEC_EACH(const Stream, stream, capture->streams)
        numbered &= stream->buffer != buffer || stream->start == stream->begin;
    if (numbered) {
        trace_note_unread(trace, file, facts->unread.count, facts->unread.first);
    } else if (facts->unread.count) {
        trace->unread_lines += facts->unread.count;
        trace_note(trace, NOTE_WARNING, "%s: %s line%s in or near the window could not be read", file,
                   count_label(facts->unread.count).text, plural(facts->unread.count));
    }
    if (facts->cut_line && numbered)
        trace_note(trace, NOTE_WARNING,
                   "%s: line %" PRIu64 " has no newline and may be truncated, so no job starts from it", file,
                   facts->cut_line);
    else if (facts->cut_line)
        trace_note(trace, NOTE_WARNING,
                   "%s: the last line has no newline and may be truncated, so no job starts from it", file);
    if (facts->has_log_times)
        trace_note(trace, NOTE_CLOCK, "%s: timestamps are from the kernel log, and include printk's delay",
                   file);
}

static void describe_faults(const Capture *capture, const Buffer *buffer, Trace *trace)
{
    const Facts *facts = &buffer->facts;
    const char *file = buffer->source->name;
    if (facts->damage_count)
        trace_note(trace, NOTE_WARNING, "%s: offset %" PRIu64 ": %s; skipped %s damaged part%s", file,
                   facts->damage_offset, facts->damage, count_label(facts->damage_count).text,
                   plural(facts->damage_count));
    if (buffer->is_text)
        describe_lines(capture, buffer, trace);
    if (facts->unknown_variant)
        trace_note(trace, NOTE_WARNING, "%s: some %s events lack a required field, and were ignored", file,
                   facts->unknown_variant);
    if (facts->counts_ticks && capture->options.clock_rate)
        trace_note(trace, NOTE_CLOCK, "%s: trace clock ticks were converted at %s Hz", file,
                   count_label(capture->options.clock_rate).text);
    else if (facts->counts_ticks)
        trace_note(trace, NOTE_WARNING,
                   "%s: the trace clock counts ticks, which are shown as nanoseconds; give its rate with "
                   "--clock-rate",
                   file);
}

static int compare_counts(const void *a, const void *b)
{
    const EventCount *left = a;
    const EventCount *right = b;
    return left->count != right->count ? COMPARE(right->count, left->count) : strcmp(left->name, right->name);
}

static bool check_is_trace(const Buffer *buffer, Error *error)
{
    const Facts *facts = &buffer->facts;
    if (!buffer->is_text || range_has_events(buffer->overview.range) || facts->has_header)
        return true;
    if (facts->has_untimed_events)
        return FAIL(error,
                    "%s: a kernel log without the kernel's [seconds] timestamps; save it with plain dmesg, "
                    "or journalctl -k -o short-monotonic",
                    buffer->source->name);
    return FAIL(error, "%s: not a trace: no ftrace event with a timestamp in %s line%s", buffer->source->name,
                count_label(facts->lines).text, plural(facts->lines));
}

static const char *complete_name(const void *capture, int32_t pid, const char *comm)
{
    return capture_thread_name(capture, pid, comm, TIME_LIMIT);
}

bool capture_describe(Capture *capture, Trace *trace, Error *error)
{
    trace->capture = capture;
    trace->clock = capture->findings.clock;
    trace->asked_for_all = capture->findings.asked_for_all;
    VEC_EACH(OpenFile *const, file, capture->files)
        if ((*file)->format)
            VEC_PUSH(trace->files, (InputFile){(*file)->source.name, (*file)->format});
    VEC_EACH(const Note, note, capture->findings.notes)
        VEC_PUSH(trace->notes, *note);
    VEC_EACH(const char *const, warning, capture->file_warnings)
        trace_note(trace, NOTE_WARNING, "%s", *warning);
    bool any_ticks = false;
    Interval span = NO_TIME;
    VEC_EACH(Buffer *const, entry, capture->buffers) {
        const Buffer *buffer = *entry;
        if (!check_is_trace(buffer, error))
            return false;
        span = range_joined(span, buffer_extent(buffer));
        trace->events += buffer->facts.events;
        any_ticks |= buffer->facts.counts_ticks;
        describe_faults(capture, buffer, trace);
    }
    span = interval_overlap(span, (Interval){capture->stretch.begin, capture->stretch.end - 1});
    if (range_has_events(span))
        trace->range = range_joined(trace->range, span);
    if (capture->options.clock_rate && !any_ticks)
        trace_note(trace, NOTE_WARNING, "--clock-rate was ignored: the trace clock counts nanoseconds");
    losses_settle(capture);
    losses_describe(capture, trace);
    VEC_EACH(const EventCount, count, capture->counts)
        VEC_PUSH(trace->event_counts, *count);
    VEC_SORT(trace->event_counts, compare_counts);
    /* So that the table of threads is the same whether or not their states were read. */
    VEC_EACH(const KnownName, name, capture->thread_names)
        if (thread_find(trace, name->first_seen.pid, TIME_LIMIT) == NONE)
            thread_seen(trace, name->first_seen.pid, NULL, name->first_seen.time);
    VEC_EACH(OpenFile *const, file, capture->files)
        if ((*file)->container && (*file)->container->describe)
            (*file)->container->describe(capture, *file, trace);
    threads_complete_names(trace, complete_name, capture);
    return true;
}

bool capture_count_window(Capture *capture, Trace *trace, Error *error)
{
    /* A capture of its own, so that this one stays indexed for the whole. */
    Capture *counting = capture_new(capture->catalog, capture->strings, capture->options);
    bool counted = capture_add_same(counting, capture, error);
    if (counted)
        capture_seek(counting, trace->window);
    counted = counted && capture_tally(counting, error);
    VEC_EACH(const EventCount, count, counting->counts)
        VEC_PUSH(trace->window_counts, *count);
    VEC_SORT(trace->window_counts, compare_counts);
    capture_free(counting);
    return counted;
}
