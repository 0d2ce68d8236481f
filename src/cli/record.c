/* Records until the time is up, the command ends or a signal comes; then saves the trace, and opens it. */
#include "cli.h"

#include "gpugantt/base/clock.h"
#include "gpugantt/recorder/page_spool.h"

#include <inttypes.h>
#include <poll.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#define READ_PERIOD (50 * MILLISECOND)

enum { PAGES_PER_READ = 64, ADVISED_GROWTH = 4 };

typedef struct {
    const Options *options;
    Text *own_name; /* of the file, unless the user gave one */
    Output output;
    Signals signals;
    Child child;
    Tracing *tracing;
    PageSpool *spool;
    Bytes pages;
    bool command_ended_it;
    uint64_t events, lost;
    uint64_t advised_kb; /* a buffer that might have lost none */
} Recorder;

static void tell_warnings(Tracing *tracing)
{
    for (const char *warning; (warning = tracing_next_warning(tracing)) != NULL;)
        complain("warning: %s", warning);
}

/* A little from each CPU in turn, so that a busy one starves no other. `more` says whether pages may be left.
 */
static bool read_round(Recorder *recorder, bool *more, Error *error)
{
    const TracingFacts *facts = tracing_facts(recorder->tracing);
    tracing_check(recorder->tracing);
    *more = false;
    for (size_t reader = 0; reader < facts->readers.count; reader++) {
        recorder->pages.count = 0;
        if (!tracing_read(recorder->tracing, reader, PAGES_PER_READ, &recorder->pages, error) ||
            !page_spool_add(recorder->spool, reader, &recorder->pages, error))
            return false;
        *more |= recorder->pages.count / facts->page_size >= PAGES_PER_READ;
    }
    tell_warnings(recorder->tracing);
    return true;
}

/* When ssh drops, a command with no terminal gets no signal: only its output closes. */
static bool record_to_the_end(Recorder *recorder, Error *error)
{
    const Options *options = recorder->options;
    Nanos end = known(options->duration) ? saturating_add(monotonic_now(), options->duration) : INT64_MAX;
    struct pollfd watched[] = {{recorder->signals.fd, POLLIN, 0}, {recorder->output.fd, 0, 0}};
    bool more = false;
    for (Nanos left; (left = end - monotonic_now()) > 0;) {
        struct timespec pause = {.tv_nsec = more ? 0 : (long)MIN(left, READ_PERIOD)};
        if (ppoll(watched, COUNT_OF(watched), &pause, NULL) > 0 && watched[1].revents)
            return FAIL(error, "%s: cannot write: broken pipe", recorder->output.name);
        if (signals_ended(&recorder->signals))
            break;
        recorder->command_ended_it = options->operands.count && child_ended(&recorder->child);
        if (recorder->command_ended_it)
            break;
        if (!read_round(recorder, &more, error))
            return false;
    }
    return true;
}

static bool is_standard_output(int fd)
{
    struct stat file;
    struct stat standard;
    return fstat(fd, &file) == 0 && fstat(STDOUT_FILENO, &standard) == 0 && file.st_dev == standard.st_dev &&
           file.st_ino == standard.st_ino;
}

/* What it prints must not get into the trace. */
static bool start_command(Recorder *recorder, Error *error)
{
    const Strings *command = &recorder->options->operands;
    ChildFiles files = {STDIN_FILENO, is_standard_output(recorder->output.fd) ? STDERR_FILENO : STDOUT_FILENO,
                        STDERR_FILENO};
    return command->count == 0 || child_start(&recorder->child, command, files, &recorder->signals, error);
}

static bool capture(Recorder *recorder, Error *error)
{
    const Options *options = recorder->options;
    tell_warnings(recorder->tracing);
    if (!tracing_start(recorder->tracing, error))
        return false;
    if (!known(options->duration) && options->operands.count == 0)
        complain("recording to %s; Ctrl-C stops and saves", recorder->output.name);
    /* An ending that came while setting up spares the command its start. */
    bool going = signals_ended(&recorder->signals) ||
                 (start_command(recorder, error) && record_to_the_end(recorder, error));
    tracing_stop(recorder->tracing);
    child_interrupt(&recorder->child, &recorder->signals);
    for (bool more = true; going && more;)
        going = read_round(recorder, &more, error);
    return going;
}

static const char *unused_file_name(Text *name)
{
    text_set(name, "trace.dat");
    for (unsigned number = 2; access(text_string(name), F_OK) == 0; number++) {
        name->count = 0;
        text_format(name, "trace-%u.dat", number);
    }
    return text_string(name);
}

/* Another recording may have taken our name meanwhile. */
static void renew_name(Recorder *recorder)
{
    Output *output = &recorder->output;
    if (!recorder->own_name || access(output->name, F_OK) != 0)
        return;
    Text path = {0};
    output->name = unused_file_name(recorder->own_name);
    text_add(&path, output->name);
    text_string(&path);
    free(output->path);
    output->path = path.items;
}

/*
 * Signals stay held while a file is written, since a hang-up sends more than one. A pipe can stall for ever,
 * so there the next signal ends us.
 */
static bool save(Recorder *recorder, Error *error)
{
    const TracingFacts *facts = tracing_facts(recorder->tracing);
    uint64_t *lost = allocate(facts->readers.count, sizeof *lost);
    recorder->advised_kb = (uint64_t)facts->buffer_kb * ADVISED_GROWTH;
    for (size_t reader = 0; reader < facts->readers.count; reader++) {
        lost[reader] = tracing_lost(recorder->tracing, reader);
        recorder->lost += lost[reader];
        /* The markers' buffer only grows once ours is large. */
        if (lost[reader] && facts->readers.items[reader].of_markers)
            recorder->advised_kb = MAX(recorder->advised_kb, (uint64_t)atol(RECORD_BUFFER_KB));
    }
    Text names = {0};
    tracing_task_names(recorder->tracing, &names);
    TaskTable tasks = {0};
    tracing_processes(recorder->tracing, ALL_TIME.begin, &tasks);
    tracing_list_stacks(recorder->tracing, ALL_TIME.begin);
    struct stat status;
    if (fstat(recorder->output.fd, &status) == 0 && !S_ISREG(status.st_mode))
        signals_release(&recorder->signals);
    bool saved = page_spool_save(recorder->spool, lost, (StrView){text_string(&names), names.count}, &tasks,
                                 &recorder->events, error);
    VEC_FREE(names);
    VEC_FREE(tasks);
    free(lost);
    renew_name(recorder);
    return saved && output_finish(&recorder->output, error);
}

static void report(const Recorder *recorder)
{
    complain("recorded %s: %s event%s", recorder->output.name, count_label(recorder->events).text,
             plural(recorder->events));
    if (recorder->lost)
        complain("warning: %s more %s lost when a buffer was full; try --buffer %" PRIu64 "%s",
                 count_label(recorder->lost).text, recorder->lost == 1 ? "was" : "were",
                 MIN(recorder->advised_kb, MAX_BUFFER_KB),
                 recorder->options->tracing.without_cpu ? "" : ", or --no-cpu");
}

static void see_command_out(Recorder *recorder)
{
    int status = recorder->child.status;
    const Strings *command = &recorder->options->operands;
    if (!child_wait(&recorder->child))
        complain("warning: %s (pid %ld) is still running after the signal to stop", command->items[0],
                 (long)recorder->child.pid);
    else if (recorder->command_ended_it && WIFSIGNALED(status))
        complain("warning: %s ended with signal %d (%s)", command->items[0], WTERMSIG(status),
                 strsignal(WTERMSIG(status)));
    else if (recorder->command_ended_it && WEXITSTATUS(status))
        complain("warning: %s ended with status %d", command->items[0], WEXITSTATUS(status));
}

static bool record(Recorder *recorder)
{
    Error error;
    bool saved = signals_hold(&recorder->signals, &error) &&
                 (recorder->tracing = tracing_open(&recorder->options->tracing, &error)) != NULL &&
                 (recorder->spool =
                      page_spool_new(tracing_facts(recorder->tracing), &recorder->output, &error)) != NULL &&
                 capture(recorder, &error) && save(recorder, &error);
    if (saved)
        report(recorder);
    else
        complain("%s", error.message);
    output_abandon(&recorder->output);
    page_spool_free(recorder->spool);
    VEC_FREE(recorder->pages);
    if (recorder->tracing && !tracing_close(recorder->tracing, &error))
        complain("warning: %s", error.message);
    see_command_out(recorder);
    signals_release(&recorder->signals);
    return saved;
}

static ExitStatus record_and_open(const Options *options, Text *own_name)
{
    Recorder recorder = {.options = options,
                         .own_name = options->output ? NULL : own_name,
                         .output = output_to_descriptor(STDOUT_FILENO, "standard output")};
    const char *file = options->output ? options->output : unused_file_name(own_name);
    Error error;
    /* tracefs is tried first, since sudo is then the remedy for both. */
    if (!find_tracefs(&options->tracing, true, &error) ||
        (strcmp(file, "-") != 0 && !output_to_file(&recorder.output, file, NULL, 0, &error))) {
        complain("%s", error.message);
        return EXIT_INPUT_OUTPUT;
    }
    if (isatty(recorder.output.fd)) {
        complain("-o %s: a trace is not written to a terminal", file);
        output_abandon(&recorder.output);
        return EXIT_USAGE;
    }
    bool is_a_file = recorder.output.path != NULL;
    if (!record(&recorder))
        return EXIT_INPUT_OUTPUT;
    /* Any signal but Ctrl-C asks us to go, and a command that lingers may still be using the terminal. */
    int ending = recorder.signals.ending;
    if (options->no_open || !is_a_file || recorder.child.pid || (ending && ending != SIGINT))
        return EXIT_OK;
    file = recorder.output.name;
    Options view = {
        .kind = &job_kind, .operands = {&file, 1, 1}, .load = options->load, .view = options->view};
    return run_view(&view);
}

ExitStatus run_record(const Options *options)
{
    if (options->dry_run)
        return print_record_line(options);
    Text name = {0};
    ExitStatus status = record_and_open(options, &name);
    VEC_FREE(name);
    return status;
}
