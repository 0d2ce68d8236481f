/* Chooses between the whole input and a window of it, by the options and by the free memory. */
#include "window.h"

#include "gpugantt/input/call_chain.h"

#include <assert.h>
#include <errno.h>
#include <sys/stat.h>

/* Frames and spans that straddle an edge are whole within this. */
#define LEAST_MARGIN (50 * MILLISECOND)

/* The screen holds two windows while it pages, and a window that nobody chose should open at once. */
enum { WINDOWS_IN_MEMORY = 3, MOST_CHOSEN_BYTES = 256 << 20 };

/* This much is read in a few tenths of a second. Only a whole read finds all that lasts across a window. */
enum { READ_WHOLE_BYTES = 256 << 20 };

/* Of one digit, 1, 2 or 5, and at most `length`. */
static Nanos round_down(Nanos length)
{
    Nanos unit = 1;
    while (unit <= length / 10)
        unit *= 10;
    return unit * (length >= 5 * unit ? 5 : length >= 2 * unit ? 2 : 1);
}

static Nanos fitting_length(const Loading *loading, Nanos begin)
{
    Nanos most = time_of_bytes(loading, MOST_CHOSEN_BYTES);
    return round_down(MAX(MIN((loading->reached - begin) / WINDOWS_IN_MEMORY, most), MILLISECOND));
}

static Label option_label(Nanos time)
{
    return seconds_label(time, time % SECOND == 0 ? 0 : time % MILLISECOND == 0 ? 3 : 9);
}

static bool refuse_size(const Loading *loading, Nanos begin, Nanos length)
{
    Nanos from = begin - loading->whole.begin;
    return FAIL(
        loading->error,
        "%s: too big for the free memory; load a part of its %s s with --window, such as --window %s,%s",
        capture_name(loading->recording->capture), seconds_label(interval_length(loading->whole), 3).text,
        option_label(from).text, option_label(from + length).text);
}

static bool describe_window(const Loading *loading, bool was_shrunk)
{
    Trace *trace = &loading->recording->trace;
    Interval whole = loading->whole;
    Interval shown = interval_overlap(loading->window, whole);
    Label length = seconds_label(interval_length(whole), 3);
    if (shown.begin > whole.end)
        trace_note(trace, NOTE_WARNING, "the window is past the end of the trace, which lasts %s s",
                   length.text);
    else
        trace_note(trace, was_shrunk ? NOTE_WARNING : NOTE_INFO,
                   "%sthis is the window from %s s to %s s of a trace that lasts %s s",
                   was_shrunk ? "too big for the free memory: " : "",
                   seconds_label(shown.begin - whole.begin, 3).text,
                   seconds_label(shown.end - whole.begin, 3).text, length.text);
    if (loading->is_cut)
        trace_note(trace, NOTE_WARNING,
                   "some jobs reach far beyond this window, or never end; they are flagged 'partial'");
    if (trace->lacks_surroundings)
        trace_note(
            trace, NOTE_WARNING,
            "may be incomplete: only %s s to %s s was read, so a job, frame, span or thread state that lasts "
            "across the window can be missing; --from and --to read the whole trace",
            seconds_label(trace->range.begin - whole.begin, 3).text,
            seconds_label(trace->range.end - whole.begin, 3).text);
    return trace->lacks_surroundings ||
           capture_count_window(loading->recording->capture, trace, loading->error);
}

static LinkResult link_window(Loading *loading)
{
    enum { NEGLIGIBLE_MARGINS = 8 };
    LinkResult result = window_link_wide(loading);
    Nanos asked = interval_length(interval_overlap(loading->window, loading->whole));
    Nanos margins = interval_length(interval_overlap(loading->stretch, loading->whole)) - asked;
    if (result != LINKED || margins <= asked / NEGLIGIBLE_MARGINS)
        return result;
    const Trace *trace = &loading->recording->trace;
    Interval reach = jobs_reach(trace, trace->window);
    /* How long a job has been hanging is the point of it. */
    Interval kept = {reach.begin,
                     late_edge(trace, trace->window) == EDGE_CUT ? loading->stretch.end : reach.end};
    Likeness likeness;
    return window_link_narrow(
        loading,
        (Narrowing){job_digest_of(trace, reach), reach, kept, loading->stretch, LEAST_MARGIN, TIME_LIMIT},
        &likeness);
}

/* `result` is that of an attempt to load more, or LINKED when there was none. */
static bool load_window(Loading *loading, LinkResult result)
{
    bool was_shrunk = false;
    if (result == LINKED)
        result = link_window(loading);
    while (result == LINK_TOO_BIG) {
        Nanos begin = MAX(loading->window.begin, loading->whole.begin);
        Nanos length = fitting_length(loading, begin);
        if (!loading->options->shrink_to_fit || length >= loading->window.end - begin)
            return refuse_size(loading, begin, length);
        loading->window = (Interval){begin, begin + length};
        was_shrunk = true;
        result = link_window(loading);
    }
    return result == LINKED && describe_window(loading, was_shrunk);
}

static bool reads_whole(const Loading *loading)
{
    const Recording *recording = loading->recording;
    return !recording->is_too_big &&
           (loading->options->needs_whole || capture_bytes(recording->capture) <= READ_WHOLE_BYTES);
}

static LinkResult link_whole(Loading *loading)
{
    LinkResult result = link_stretch(loading, ALL_TIME);
    loading->recording->is_too_big = result == LINK_TOO_BIG;
    return result;
}

/* The whole is loaded, and the window only selects from it. */
static bool select_window(Loading *loading)
{
    loading->recording->trace.window = loading->window;
    return describe_window(loading, false);
}

static Interval window_asked_for(const Loading *loading)
{
    Interval asked = loading->options->window;
    return (Interval){time_shifted(loading->whole.begin, MAX(asked.begin, 0)),
                      known(asked.end) ? time_shifted(loading->whole.begin, asked.end)
                                       : loading->whole.end + 1};
}

static bool load(Loading *loading)
{
    Recording *recording = loading->recording;
    bool wants_window = known(loading->options->window.begin) || known(loading->options->window.end);
    if (wants_window && !capture_spool_to_file(recording->capture, loading->error))
        return false;
    LinkResult result = !wants_window || reads_whole(loading) ? link_whole(loading) : LINK_TOO_BIG;
    if (result == LINKED && wants_window) {
        loading->whole = recording->trace.whole;
        loading->window = window_asked_for(loading);
        return select_window(loading);
    }
    if (result != LINK_TOO_BIG)
        return result == LINKED;
    if (!window_survey(loading))
        return false;
    if (wants_window)
        loading->window = window_asked_for(loading);
    return load_window(loading, wants_window ? LINKED : LINK_TOO_BIG);
}

static Recording *hand_over(Recording *recording, bool loaded)
{
    capture_forget_progress(recording->capture);
    if (!loaded)
        recording_free(recording);
    return loaded ? recording : NULL;
}

static Loading first_loading(const LoadOptions *options, Error *error)
{
    return (Loading){.recording = recording_new(options),
                     .options = options,
                     .error = error,
                     .whole = {UNKNOWN, UNKNOWN},
                     .window = ALL_TIME};
}

Recording *recording_load_source(Source source, const Calibration *calibration, const LoadOptions *options,
                                 Error *error)
{
    Loading loading = first_loading(options, error);
    calibration_merge(&loading.recording->calibration, calibration);
    return hand_over(loading.recording,
                     capture_add_source(loading.recording->capture, source, error) && load(&loading));
}

static bool check_symbols(const CaptureOptions *options, Error *error)
{
    struct stat status;
    if (options->symfs &&
        (stat(options->symfs, &status) != 0 || (!S_ISDIR(status.st_mode) && (errno = ENOTDIR))))
        return FAIL(error, "--symfs %s: %s", options->symfs, strerror(errno));
    return !options->kallsyms || check_kallsyms(options->kallsyms, error);
}

Recording *recording_load(const char *const *paths, size_t count, const LoadOptions *options, Error *error)
{
    assert(count > 0);
    LoadOptions chosen = *options;
    Loading loading = first_loading(&chosen, error);
    bool opened = check_symbols(&options->capture, error);
    for (size_t i = 0; i < count && opened; i++)
        opened = capture_add(loading.recording->capture, paths[i], error);
    chosen.with_states |= opened && options->rereads_states && capture_read_once(loading.recording->capture);
    return hand_over(loading.recording, opened && load(&loading));
}

Recording *recording_load_head(const char *path, uint64_t bytes, const LoadOptions *options)
{
    struct stat status;
    /* What is taken from a pipe would be missing from the whole. */
    if (strcmp(path, "-") == 0 || stat(path, &status) != 0 || !S_ISREG(status.st_mode) || !status.st_size)
        return NULL;
    Error error;
    LoadOptions of_head = *options;
    of_head.capture.head_bytes = bytes;
    of_head.capture.progress = NULL;
    Loading loading = first_loading(&of_head, &error);
    Recording *recording = loading.recording;
    bool loaded = capture_add(recording->capture, path, &error) &&
                  capture_has_long_rest(recording->capture) && window_link_head(&loading, bytes);
    recording->trace.notes.count = 0; /* they would tell of a file that is cut short */
    return hand_over(recording, loaded);
}

Recording *recording_load_window(const Recording *from, Interval window, const LoadOptions *options,
                                 Error *error)
{
    Loading loading;
    if (!window_begin(&loading, from, window, options, error))
        return hand_over(loading.recording, false);
    LinkResult result = reads_whole(&loading) ? link_whole(&loading) : LINK_TOO_BIG;
    return hand_over(loading.recording, result == LINK_TOO_BIG ? load_window(&loading, LINKED)
                                                               : result == LINKED && select_window(&loading));
}
