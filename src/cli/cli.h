#ifndef GPUGANTT_CLI_CLI_H
#define GPUGANTT_CLI_CLI_H

#include "gpugantt/analysis/counter_rows.h"
#include "gpugantt/analysis/stage_rows.h"
#include "gpugantt/recorder/tracing.h"
#include "gpugantt/report/reports.h"
#include "gpugantt/ui/ui.h"

typedef enum { EXIT_OK, EXIT_BUDGET_MISSED, EXIT_USAGE, EXIT_INPUT_OUTPUT } ExitStatus;

typedef enum {
    COMMAND_VIEW,
    COMMAND_SUMMARY,
    COMMAND_JOBS,
    COMMAND_STATS,
    COMMAND_SQL,
    COMMAND_EVENTS,
    COMMAND_WHY,
    COMMAND_DELAYS,
    COMMAND_GAPS,
    COMMAND_FRAMES,
    COMMAND_THREADS,
    COMMAND_SPANS,
    COMMAND_STAGES,
    COMMAND_COUNTERS,
    COMMAND_STACKS,
    COMMAND_DIFF,
    COMMAND_CHECK,
    COMMAND_EXPORT,
    COMMAND_CUT,
    COMMAND_RECORD,
    COMMAND_LIVE,
    COMMAND_COUNT,
} CommandId;

typedef struct {
    CommandId command;
    Strings operands; /* files; for record and live, the command to run */
    Strings budgets;
    Strings commands; /* for the view's prompt */
    const char *output, *series, *query;
    bool json, csv, slices, dry_run, no_open, require_measured, help, version;
    bool asleep, svg, late; /* of stacks */
    Nanos duration;
    Nanos target;              /* of frames; 0 when not given */
    uint32_t frame, span, tid; /* ids; 0 when not given */
    const char *trigger, *replay;
    Nanos keep;
    uint32_t count; /* of catches; 0 when not given */
    StatsTable table;
    bool has_table;
    const RowSchema *kind; /* what the command is about */
    TracingOptions tracing;
    LoadOptions load;
    ViewOptions view;
} Options;

typedef struct {
    const char *name, *operands, *purpose;
    const char *example; /* its arguments, for --help */
    ExitStatus (*run)(const Options *options);
} Command;

extern const Command commands[COMMAND_COUNT];

ExitStatus run_view(const Options *options);
ExitStatus run_summary(const Options *options);
ExitStatus run_jobs(const Options *options);
ExitStatus run_stats(const Options *options);
ExitStatus run_sql(const Options *options);
ExitStatus run_export(const Options *options); /* in sql.c */
ExitStatus run_events(const Options *options);
ExitStatus run_why(const Options *options);
ExitStatus run_delays(const Options *options);
ExitStatus run_gaps(const Options *options);
ExitStatus run_frames(const Options *options);
ExitStatus run_threads(const Options *options);
ExitStatus run_spans(const Options *options);
ExitStatus run_stacks(const Options *options);
ExitStatus run_diff(const Options *options);
ExitStatus run_check(const Options *options);
ExitStatus run_live(const Options *options);
ExitStatus run_cut(const Options *options);
ExitStatus run_record(const Options *options);
ExitStatus print_record_line(const Options *options); /* in dry_run.c */

/* view.c */
ViewOptions view_options_of(const Options *options);
ExitStatus check_view_expressions(const ViewOptions *view);

/* options.c */
bool parse_options(int argc, char **argv, Options *options, Error *error);
void options_free(Options *options);                        /* also after a failure */
void write_help(CommandId id, Text *out);                   /* in help.c */
void write_completions(int count, char **words, Text *out); /* in complete.c */

/* console.c: everything that goes to standard error, and what must be undone when a signal ends us. */
void console_start(void);
void complain(const char *format, ...) PRINTF_LIKE(1, 2);
ExitStatus complain_about_expression(const char *option, const char *text, const Error *error);
bool show_progress(void *context, const char *stage, uint64_t done, uint64_t total);
void clear_progress(void);
void remove_if_interrupted(const char *path); /* NULL for none */

/* session.c: the steps that every command shares. Each complains by itself. */
typedef struct {
    const Options *options;
    Recording *recording;
    bool needs_states, needs_events; /* beyond the commands that always do */
    Pattern *marker, *series;
    Selection selection;
    Output output;
} Session;

Recording *load_files(const char *const *paths, size_t count, const LoadOptions *options);
ExitStatus session_load(Session *session, const char *const *paths, size_t count); /* and selects */
ExitStatus session_read_states(Session *session,
                               const Coverage *stretches); /* for a command that needs only a part */
ExitStatus session_select_frames(Session *session,
                                 Selection *frames); /* by the filter, --series and the range */
ExitStatus session_open_output(Session *session);
/* Finishes the output, or abandons it after a failure, and frees everything. */
ExitStatus session_close(Session *session, ExitStatus status);
/* All of the above around `write`. */
ExitStatus with_session(const Options *options, ExitStatus (*write)(Session *session, void *context),
                        void *context);
int session_width(const Session *session);                /* of text */
void session_write(Session *session, Document *document); /* as text or JSON; frees it */
ExitStatus run_session(Session session, ExitStatus (*write)(Session *session, void *context),
                       void *context); /* of one that is set up */
ExitStatus with_report(const Options *options,
                       void (*report)(Document *document, const Selection *selection));
/* with_session around an option's regex, which fails the command if it is invalid or gets cut off. */
typedef ExitStatus (*PatternWriter)(Session *session, Pattern *pattern);
ExitStatus with_pattern(const Options *options, const char *option, const char *text, PatternWriter write);
void warn_about_states(const Session *session); /* in threads.c; silent where the rows are jobs */
ExitStatus check_job_exists(const Trace *trace, uint32_t job);
ExitStatus check_measure_of(const RowSchema *kind, const Trace *trace, const char *name); /* in stats.c */
ExitStatus compile_pattern(const char *option, const char *text, Pattern **pattern); /* NULL gives NULL */

#endif
