/* `live` with no screen: a line and a file for each catch. */
#include "live.h"

#include "gpugantt/report/frame_reports.h"

#include <errno.h>
#include <poll.h>
#include <sys/stat.h>
#include <unistd.h>

enum { DEFAULT_CATCHES = 10 };

/* Under a lasting overload, one word in this long is enough. */
#define LOSS_WARNING_PERIOD (10 * SECOND)

typedef struct {
    LiveRun *run;
    uint32_t most_catches;
    Nanos loss_told_until;
    bool has_no_reader; /* of standard output */
    Error error;
} Flight;

typedef struct {
    LiveLook look;
    Watched watched;
} Examined;

static bool open_next_file(LiveRun *run, Output *output, Error *error)
{
    const char *const *replayed = &run->options->replay;
    return output_to_file(output, name_next_file(run), replayed, *replayed != NULL, error);
}

/* Rather than after the wait for a catch. Opening a pipe would wait for its reader, and then end its input.
 */
bool check_flight_output(LiveRun *run, Error *error)
{
    struct stat status;
    Output output;
    if (stat(name_next_file(run), &status) == 0 && S_ISFIFO(status.st_mode))
        return FAIL(error, "%s: is a pipe, and each catch needs a file", name_next_file(run));
    if (!open_next_file(run, &output, error))
        return false;
    output_abandon(&output);
    return true;
}

static bool examine(Flight *flight, bool takes_all, Examined *examined)
{
    LiveRun *run = flight->run;
    *examined = (Examined){0};
    LiveLook look = takes_all ? live_load_all(&run->live, &run->load, &flight->error)
                              : live_load_recent(&run->live, trigger_needs_from(run->trigger), &run->load,
                                                 &flight->error);
    if (!look.recording)
        return false;
    Analysis *analysis = analysis_new(&look.recording->trace);
    analysis_use_frames(analysis, (FrameOptions){run->marker, run->options->target}, NULL);
    examined->look = look;
    examined->watched = (Watched){analysis, look.state.stretch, look.state.has_ended};
    return true;
}

static void forget(Examined *examined)
{
    analysis_free(examined->watched.analysis);
    live_look_free(&examined->look);
}

static void warn(Flight *flight, const LiveLook *look)
{
    LiveRun *run = flight->run;
    const Trace *trace = &look->recording->trace;
    bool has_lost = false;
    VEC_EACH(const Loss, loss, trace->losses)
        has_lost |= loss->when.end >= flight->loss_told_until;
    if (has_lost) {
        complain("warning: events were lost before %s s, so the trigger may have missed something%s",
                 seconds_label(look->state.stretch.end - look->state.start, 1).text,
                 run->tracing ? "; a larger --buffer may help" : "");
        flight->loss_told_until = look->state.stretch.end + LOSS_WARNING_PERIOD;
    }
    Nanos unwatched = trigger_take_unwatched(run->trigger);
    if (unwatched)
        complain("warning: the trigger fell behind and skipped %s", duration_label(unwatched).text);
    for (const char *warning; (warning = live_buffer_next_warning(run->live.kept)) != NULL;)
        complain("warning: %s", warning);
}

static void explain(const Flight *flight, Analysis *analysis, Catch caught, Text *out)
{
    const RowSchema *kind = trigger_kind(flight->run->trigger);
    (kind == &frame_kind ? describe_frame : describe_job)(out, analysis, caught.row);
    if (caught.followers)
        text_format(out, " (and %s more %s%s right after)", count_label(caught.followers).text, kind->noun,
                    plural(caught.followers));
}

/* The line comes once its file is whole. It is worth having even if that cannot be written. */
static bool report_catch(Flight *flight, const Examined *all, Catch caught)
{
    Output file;
    Text line = {0};
    bool is_saved = open_next_file(flight->run, &file, &flight->error);
    if (is_saved) {
        const char *format;
        is_saved =
            capture_cut(all->look.recording->capture, &(CarriedList){0}, &file, &format, &flight->error) &&
            output_finish(&file, &flight->error);
        output_abandon(&file);
    }
    text_format(&line, "%s: ", is_saved ? file.name : "not saved");
    explain(flight, all->watched.analysis, caught, &line);
    flight->run->catches++;

    Output output = output_to_descriptor(STDOUT_FILENO, "standard output");
    text_add_clean(&output.text, text_string(&line));
    text_add_char(&output.text, '\n');
    VEC_FREE(line);
    Error unprinted;
    bool is_printed = output_finish(&output, is_saved ? &flight->error : &unprinted);
    flight->has_no_reader = output.fault == EPIPE;
    return is_saved && (is_printed || flight->has_no_reader);
}

static bool wants_more(const Flight *flight)
{
    return flight->run->catches < flight->most_catches && !flight->has_no_reader;
}

static bool report_catches(Flight *flight, bool *has_ended)
{
    Examined all;
    bool going = examine(flight, true, &all);
    for (TriggerResult result = TRIGGER_FIRED; going && result == TRIGGER_FIRED && wants_more(flight);) {
        Catch caught;
        result = trigger_catch(flight->run->trigger, all.watched, &caught, &flight->error);
        going = result == TRIGGER_FIRED ? report_catch(flight, &all, caught) : result == TRIGGER_QUIET;
    }
    if (going)
        warn(flight, &all.look);
    *has_ended = all.look.state.has_ended;
    if (going && all.look.state.failure)
        going = FAIL(&flight->error, "%s", all.look.state.failure);
    forget(&all);
    return going;
}

static TriggerResult recent(Flight *flight)
{
    Examined recent;
    TriggerResult result = TRIGGER_FAILED;
    if (examine(flight, false, &recent)) {
        result = trigger_suspect(flight->run->trigger, recent.watched, &flight->error);
        warn(flight, &recent.look);
    }
    forget(&recent);
    return result;
}

ExitStatus run_flight_recorder(LiveRun *run)
{
    const Options *options = run->options;
    Flight flight = {.run = run,
                     .most_catches = options->count ? options->count : DEFAULT_CATCHES,
                     .loss_told_until = ALL_TIME.begin};
    if (isatty(STDERR_FILENO))
        complain("watching for '%s'; Ctrl-C stops", options->trigger ? options->trigger : "late");
    bool going = true;
    for (bool has_ended = false; going && !has_ended && wants_more(&flight);) {
        int rest = (int)((live_rest(&run->live) + MILLISECOND - 1) / MILLISECOND);
        if (poll(&(struct pollfd){.fd = run->signals.fd, .events = POLLIN}, 1, rest) > 0)
            attend_to_signals(run);
        TriggerResult result = live_buffer_state(run->live.kept).has_ended ? TRIGGER_FIRED : recent(&flight);
        going = result == TRIGGER_FIRED ? report_catches(&flight, &has_ended) : result == TRIGGER_QUIET;
    }
    if (!going)
        complain("%s", flight.error.message);
    else if (run->catches == 0)
        complain("nothing was caught in %s", duration_label(live_buffer_state(run->live.kept).stretch.end -
                                                            live_buffer_state(run->live.kept).start)
                                                 .text);
    return going ? EXIT_OK : EXIT_INPUT_OUTPUT;
}
