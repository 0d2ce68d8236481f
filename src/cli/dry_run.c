/* record --dry-run: the trace-cmd line that records the same events, for a machine that has no gpugantt. */
#include "cli.h"

#include <inttypes.h>
#include <unistd.h>

static void add_words(Text *line, const char *first, const char *second)
{
    text_add_argument(line, first);
    text_add_argument(line, second);
}

static void add_command(Text *line, const Options *options)
{
    Nanos duration = options->duration;
    if (known(duration)) {
        int decimals = duration % SECOND == 0 ? 0 : duration % MILLISECOND == 0 ? 3 : 9;
        add_words(line, options->operands.count ? "timeout" : "sleep",
                  seconds_label(duration, decimals).text);
    } else if (options->operands.count && options->operands.items[0][0] == '-') {
        text_add_argument(line, "--");
    }
    VEC_EACH(const char *const, word, options->operands)
        text_add_argument(line, *word);
}

/* With no `tracefs` the line is for any kernel. */
static void write_line(Text *line, const Options *options, const char *tracefs, const EventChoice *choice,
                       StringPool *pool)
{
    uint32_t buffer_kb = options->tracing.buffer_kb;
    add_words(line, "trace-cmd", "record");
    if (!tracefs)
        text_add_argument(line, "-i"); /* events that the kernel lacks are skipped */
    if (!tracefs || offers_record_clock(tracefs))
        add_words(line, "-C", RECORD_CLOCK);
    add_words(line, "-b", buffer_kb ? intern_format(pool, "%" PRIu32, buffer_kb) : RECORD_BUFFER_KB);
    /* To trace-cmd, - is a file's name. */
    add_words(line, "-o",
              options->output && strcmp(options->output, "-") != 0 ? options->output : "trace.dat");
    VEC_EACH(const TracedEvent, event, choice->events) {
        add_words(line, "-e",
                  event->system ? intern_format(pool, "%s:%s", event->system, event->name) : event->name);
        if (choice->has_stacks && event->system && strcmp(event->name, "sched_switch") == 0)
            add_words(line, "-R", STACK_TRIGGER);
    }
    add_command(line, options);
    text_add_char(line, '\n');
}

ExitStatus print_record_line(const Options *options)
{
    StringPool *pool = pool_new();
    EventChoice choice = {0};
    Error error;
    const char *tracefs = find_tracefs(&options->tracing, false, &error);
    bool chosen = choose_events(&choice, tracefs, &options->tracing, pool, &error);
    if (!tracefs || !choice.has_jobs) {
        tracefs = NULL;
        choice.events.count = 0;
        chosen = choose_events(&choice, NULL, &options->tracing, pool, &error);
        complain("no GPU tracepoints were found here, so this command has every driver's");
    }
    if (options->tracing.profiles)
        complain(
            "trace-cmd cannot sample stacks; run 'perf record -a -g -k mono' beside it, and open both files");
    Session session = {.output = output_to_descriptor(STDOUT_FILENO, "standard output")};
    if (chosen)
        write_line(&session.output.text, options, tracefs, &choice, pool);
    else
        complain("%s", error.message);
    VEC_FREE(choice.events);
    pool_free(pool);
    return session_close(&session, chosen ? EXIT_OK : EXIT_INPUT_OUTPUT);
}
