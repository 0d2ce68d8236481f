#include "cli.h"

#include <sys/ioctl.h>

ExitStatus check_measure_of(const RowSchema *kind, const Trace *trace, const char *name)
{
    bool exists = !name || strcmp(name, "all") == 0;
    Text names = {0};
    for (size_t i = 0; name && i < kind->measure_count; i++) {
        exists |= strcmp(name, kind->columns[kind->measures[i]].name) == 0;
        text_format(&names, " %s", kind->columns[kind->measures[i]].name);
    }
    VEC_EACH(const Profile, profile, trace->profiles)
        VEC_EACH(const char *const, checkpoint, profile->checkpoints) {
            exists |= name && strcmp(name, *checkpoint) == 0;
            text_format(&names, " %s", *checkpoint);
        }
    if (!exists)
        complain("--measure '%s': needs one of: all%s", name, text_string(&names));
    VEC_FREE(names);
    return exists ? EXIT_OK : EXIT_USAGE;
}

static ExitStatus write_tables(Session *session, void *context)
{
    (void)context;
    const Options *options = session->options;
    if (check_measure_of(options->kind, &session->recording->trace, options->view.measure) != EXIT_OK)
        return EXIT_USAGE;
    warn_about_states(session);
    struct winsize size;
    bool on_terminal = ioctl(session->output.fd, TIOCGWINSZ, &size) == 0;
    StatsOptions stats = {.table = options->table,
                          .format = options->csv    ? STATS_CSV
                                    : options->json ? STATS_JSON
                                                    : STATS_TEXT,
                          .measure = options->view.measure,
                          .logarithmic = options->view.logarithmic,
                          .per_stage = options->view.per_stage,
                          .width = on_terminal ? size.ws_col : 0};
    if (options->view.group)
        grouping_parse(options->kind, options->view.group, &stats.grouping, &(Error){0});
    bool is_one_table = options->view.group && stats.format == STATS_TEXT && !options->has_table;
    if ((is_one_table ? write_group_table : write_stats)(&session->output, &session->selection, stats) == 0)
        complain("warning: no selected %s has %s", row_noun(options->kind),
                 stats.measure ? "that measure" : "a known duration");
    return EXIT_OK;
}

ExitStatus run_stats(const Options *options)
{
    return with_session(options, write_tables, NULL);
}
