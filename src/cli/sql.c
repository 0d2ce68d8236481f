/* A query, and the tables as a file. */
#include "cli.h"

#include "gpugantt/report/sql_reports.h"

#include <unistd.h>

/* With the query's line, and a mark under the fault. */
static ExitStatus complain_about_query(const char *query, const Error *error)
{
    if (error->column == SQL_NO_PLACE) {
        complain("sql: %s", error->message);
        return EXIT_USAGE;
    }
    const char *fault = query + MIN(error->column, strlen(query));
    const char *start = query;
    size_t number = 1;
    for (const char *at = query; at < fault; at++)
        if (*at == '\n') {
            start = at + 1;
            number++;
        }
    Text line = {0};
    text_append(&line, start, (size_t)(fault - start));
    int column = string_columns(text_string(&line));
    text_append(&line, fault, strcspn(fault, "\r\n"));
    VEC_EACH(char, each, line)
        *each = (char)(*each == '\t' ? ' ' : *each);
    complain("  %s", text_string(&line));
    complain("  %*s^", column, "");
    complain("sql: line %zu, column %d: %s", number, column + 1, error->message);
    VEC_FREE(line);
    return EXIT_USAGE;
}

static SqlScope scope_of(const Session *session)
{
    const Selection *jobs = &session->selection;
    return (SqlScope){.trace = jobs->analysis->trace,
                      .frame_options = jobs->analysis->frame_options,
                      .range = jobs->range,
                      .jobs = &jobs->chosen};
}

static ExitStatus write_result(Session *session, void *context)
{
    (void)context;
    const Options *options = session->options;
    Output *output = &session->output;
    Sql *sql = sql_open(scope_of(session));
    Error error;
    bool is_written = sql_prepare(sql, options->query, &error) &&
                      (options->json ? write_sql_json(output, sql, &error)
                       : options->csv || !isatty(output->fd)
                           ? write_sql_csv(output, sql, &error)
                           : write_sql_table(output, sql, session_width(session), &error));
    sql_close(sql);
    return is_written ? EXIT_OK : complain_about_query(options->query, &error);
}

ExitStatus run_sql(const Options *options)
{
    SqlNeeds needs;
    Error error;
    if (!sql_check(options->query, &needs, &error))
        return complain_about_query(options->query, &error);
    return run_session((Session){options, .needs_states = needs.states, .needs_events = needs.events},
                       write_result, NULL);
}

static ExitStatus write_database(Session *session, void *context)
{
    (void)context;
    Error error;
    if (sql_export(scope_of(session), &session->output, &error))
        return EXIT_OK;
    complain("%s", error.message);
    return EXIT_INPUT_OUTPUT;
}

ExitStatus run_export(const Options *options)
{
    return names_sql_database(options->output)
               ? run_session((Session){options, .needs_events = true}, write_database, NULL)
               : run_jobs(options);
}
