/* What a trace holds, and how far it can be trusted. */
#include "findings.h"

#include "gpugantt/analysis/contention.h"
#include "gpugantt/analysis/stats.h"
#include "gpugantt/base/async.h"
#include "gpugantt/base/sort.h"

enum { MOST_ROWS = 20, MOST_EVENT_ROWS = 8 };
/* The columns that rank a table which is too long to show. */
enum { JOBS_COLUMN = 1, BUSY_COLUMN = 2, LOST_TIME_COLUMN = 5 };

/* A window that was selected from the whole is described by itself. */
static bool is_selected_window(const Trace *trace)
{
    return trace_is_window(trace) && !trace->lacks_surroundings;
}

static const EventCounts *counts_to_show(const Trace *trace)
{
    return is_selected_window(trace) ? &trace->window_counts : &trace->event_counts;
}

static void add_overview(Document *document, const Selection *selection)
{
    static const Heading headings[] = {{NULL, ""}, {"path", NULL}, {"format", NULL}};
    const Trace *trace = document->trace;
    DOCUMENT_SECTION(document, SECTION_PROSE, "files", "", headings, MOST_ROWS);
    VEC_EACH(const InputFile, file, trace->files)
        DOCUMENT_ROW(document, NO_TARGET,
                     TEXT_CELL(DOCUMENT_FORMAT(document, "%s: %s", file->path, file->format)),
                     TEXT_CELL(file->path), TEXT_CELL(file->format));
    Interval span = trace->range;
    size_t jobs = trace->jobs.count;
    if (is_selected_window(trace)) {
        span = (Interval){CLAMP(trace->window.begin, span.begin, span.end),
                          CLAMP(trace->window.end, span.begin, span.end)};
        Selection within = {0};
        select_rows(rows_of(selection), NULL, ALL_TIME, &within, &(Error){0});
        jobs = within.jobs.count;
        selection_free(&within);
    }
    uint64_t events = 0;
    VEC_EACH(const EventCount, kind, *counts_to_show(trace))
        events += kind->count;
    Text line = {0};
    text_format(&line, "%s, %s event%s, %s job%s", duration_label(interval_length(span)).text,
                count_label(events).text, plural(events), count_label(jobs).text, plural(jobs));
    if (selection->jobs.count < jobs)
        text_format(&line, ", of which %s selected", count_label(selection->jobs.count).text);
    Text sources = {0};
    VEC_EACH(const char *const, source, trace->sources) {
        bool used = false;
        for (size_t i = 0; i < trace->jobs.count && !used; i++)
            used = &trace->sources.items[trace->jobs.items[i].source] == source;
        if (used) {
            text_separate(&sources, ", ");
            text_add(&sources, *source);
        }
    }
    if (trace->profiles.count == 0 || trace->events || trace->jobs.count)
        document_say(document, sources.count ? "%s (%s)" : "%s%s", text_string(&line), text_string(&sources));
    VEC_FREE(sources);
    VEC_FREE(line);
    document_field(document, "start_ns", INSTANT_CELL(span.begin));
    document_field(document, "end_ns", INSTANT_CELL(span.end));
    document_field(document, "duration_ns", DURATION_CELL(interval_length(span)));
    document_field(document, "file_start_ns", INSTANT_CELL(trace->whole.begin));
    document_field(document, "file_end_ns", INSTANT_CELL(trace->whole.end));
    document_field(document, "events", COUNT_CELL(events));
    document_field(document, "jobs", COUNT_CELL(selection->jobs.count));
    document_field(document, "all_jobs", COUNT_CELL(jobs));
    document_field(document, "lost_events", COUNT_CELL(trace->lost_events));
    document_field(document, "incomplete_ns", DURATION_CELL(coverage_within(&trace->lost, ALL_TIME)));
    document_field(document, "unread_lines", COUNT_CELL(trace->unread_lines));
}

static void add_notes(Document *document, NoteKind kind, const char *key, const char *title)
{
    static const Heading headings[] = {{"text", ""}};
    DOCUMENT_SECTION(document, SECTION_PROSE, key, title, headings, MOST_ROWS);
    VEC_EACH(const Note, note, document->trace->notes)
        if (note->kind == kind)
            DOCUMENT_ROW(document, NO_TARGET, TEXT_CELL(note->text));
}

static void add_blocks(Document *document, const Loads *loads)
{
    static const Heading headings[] = {{"name", "block"},        {"jobs", "jobs"}, {"busy_ns", "busy"},
                                       {"load_percent", "load"}, {"note", ""},     {"unseen_ns", NULL},
                                       {"at_least", NULL}};
    const Trace *trace = document->trace;
    DOCUMENT_SECTION(document, SECTION_TABLE, "blocks", "Blocks", headings, 4 * (size_t)MOST_ROWS);
    for (uint32_t i = 0; i < trace->blocks.count; i++) {
        const Load *load = &loads->blocks[i];
        bool is_bound = known(load->busy) && load_is_lower_bound(loads, load);
        const char *note =
            is_bound ? DOCUMENT_FORMAT(document, "%s is not traced", duration_label(load->unseen).text) : "";
        if (trace->blocks.items[i].opaque)
            note = known(load->busy) ? "some jobs have latency only" : "latency only";
        if (load->jobs || load->busy > 0)
            DOCUMENT_ROW(document, NO_TARGET, TEXT_CELL(block_name(trace, i)), COUNT_CELL(load->jobs),
                         DURATION_CELL(load->busy),
                         at_least_if(is_bound, SHARE_CELL(load->busy, loads->observed)), TEXT_CELL(note),
                         DURATION_CELL(load->unseen), FLAG_CELL(is_bound));
    }
    document_rank_rows(document, BUSY_COLUMN);
}

static void add_contexts(Document *document, const Loads *loads, const TypeTimes *times)
{
    static const Heading headings[] = {
        {"name", "context"},    {"ctx", NULL},       {"comm", NULL},           {"pid", "pid"},
        {"jobs", "jobs"},       {"busy_ns", "busy"}, {"load_percent", "load"}, {"total_p50_ns", "total p50"},
        {"total_p99_ns", "p99"}};
    const Trace *trace = document->trace;
    KeyedVec busiest = {0};
    for (uint32_t i = 0; i < trace->contexts.count; i++)
        if (loads->contexts[i].jobs)
            VEC_PUSH(busiest, (Keyed){-MAX(loads->contexts[i].busy, (int64_t)loads->contexts[i].jobs), i});
    sort_keyed(busiest.items, busiest.count);
    DOCUMENT_SECTION(document, SECTION_TABLE, "contexts", "Contexts", headings, MOST_ROWS);
    VEC_EACH(const Keyed, entry, busiest) {
        const Load *load = &loads->contexts[entry->index];
        uint32_t thread = trace->contexts.items[entry->index].thread;
        DOCUMENT_ROW(document, NO_TARGET, TEXT_CELL(context_label(trace, entry->index)),
                     TEXT_CELL(context_id(trace, entry->index)),
                     TEXT_CELL(thread == NONE ? NULL : trace->threads.items[thread].comm),
                     ID_CELL(thread == NONE ? UNKNOWN : trace->threads.items[thread].pid),
                     COUNT_CELL(load->jobs), DURATION_CELL(load->busy),
                     SHARE_CELL(load->busy, loads->observed),
                     DURATION_CELL(times[entry->index].p50[TYPE_TOTAL]),
                     DURATION_CELL(times[entry->index].p99[TYPE_TOTAL]));
    }
    VEC_FREE(busiest);
}

/* Waits say little where queues are deep by design, so the text has the kernels by their time. */
static void add_kernels(Document *document, const TypeTimes *types)
{
    static const Heading headings[] = {{"name", "type"},     {"jobs", "jobs"},       {"exec_ns", "sum"},
                                       {"percent", "share"}, {"exec_p50_ns", "p50"}, {"exec_p99_ns", "p99"}};
    KeyedVec order = {0};
    Nanos all = 0;
    for (uint32_t type = 0; type < document->trace->types.count; type++) {
        all = saturating_add(all, types[type].exec);
        if (types[type].jobs)
            VEC_PUSH(order, (Keyed){-types[type].exec, type});
    }
    sort_keyed(order.items, order.count);
    DOCUMENT_SECTION(document, SECTION_TABLE, "kernels", "Kernels, copies and fills, by GPU time", headings,
                     MOST_ROWS);
    VEC_EACH(const Keyed, entry, order) {
        const TypeTimes *type = &types[entry->index];
        DOCUMENT_ROW(document, NO_TARGET, TEXT_CELL(type_name(document->trace, entry->index)),
                     COUNT_CELL(type->jobs), DURATION_CELL(type->exec), SHARE_CELL(type->exec, all),
                     DURATION_CELL(type->p50[TYPE_EXEC]), DURATION_CELL(type->p99[TYPE_EXEC]));
    }
    VEC_FREE(order);
}

static void add_types(Document *document, const TypeTimes *types)
{
    static const Heading headings[] = {{"name", "type"},
                                       {"jobs", "jobs"},
                                       {"wait_p50_ns", "wait p50"},
                                       {"wait_p99_ns", "p99"},
                                       {"exec_p50_ns", "exec p50"},
                                       {"exec_p99_ns", "p99"},
                                       {"total_p50_ns", "total p50"},
                                       {"total_p99_ns", "p99"}};
    const Trace *trace = document->trace;
    if (has_streams(trace))
        add_kernels(document, types);
    DOCUMENT_SECTION(document, SECTION_TABLE, "types", has_streams(trace) ? NULL : "Job types", headings,
                     MOST_ROWS);
    for (uint32_t type = 0; type < trace->types.count; type++) {
        Cell cells[COUNT_OF(headings)] = {TEXT_CELL(type_name(trace, type)), COUNT_CELL(types[type].jobs)};
        for (TypeMeasure measure = 0; measure < TYPE_MEASURE_COUNT; measure++) {
            cells[2 + 2 * measure] = DURATION_CELL(types[type].p50[measure]);
            cells[3 + 2 * measure] = DURATION_CELL(types[type].p99[measure]);
        }
        if (types[type].jobs)
            document_add_row(document, NO_TARGET, cells, COUNT_OF(cells));
    }
    document_rank_rows(document, JOBS_COLUMN);
}

static void add_profiles(Document *document)
{
    static const Heading headings[] = {{"profile", "profile"}, {"checkpoint", "checkpoint"},
                                       {"samples", "samples"}, {"p50_ns", "p50"},
                                       {"p99_ns", "p99"},      {"max_ns", "max"}};
    Int64Vec values = {0};
    DOCUMENT_SECTION(document, SECTION_TABLE, "checkpoints", "Checkpoints, from each sample's start",
                     headings, 0);
    VEC_EACH(const Profile, profile, document->trace->profiles)
        for (size_t i = 0; i < profile->checkpoints.count; i++) {
            gather_checkpoint(profile, i, false, &values);
            DOCUMENT_ROW(document, NO_TARGET, TEXT_CELL(profile->name),
                         TEXT_CELL(profile->checkpoints.items[i]), COUNT_CELL(values.count),
                         DURATION_CELL(unsorted_percentile(&values, 50 * PERCENT)),
                         DURATION_CELL(unsorted_percentile(&values, 99 * PERCENT)),
                         DURATION_CELL(unsorted_percentile(&values, 100 * PERCENT)));
        }
    VEC_FREE(values);
}

static void add_flags(Document *document, const Selection *selection)
{
    static const Heading headings[] = {{NULL, ""}, {"flag", NULL}, {"jobs", NULL}, {"meaning", NULL}};
    enum { COMBINATIONS = 1 << JOB_FLAG_COUNT };
    size_t counts[COMBINATIONS] = {0};
    VEC_EACH(const uint32_t, job, selection->jobs)
        counts[document->trace->jobs.items[*job].flags % COMBINATIONS]++;
    DOCUMENT_SECTION(document, SECTION_PROSE, "flags", "Flagged jobs", headings, 0);
    for (unsigned flag = 1; flag < COMBINATIONS; flag *= 2) {
        size_t count = 0;
        for (unsigned flags = 0; flags < COMBINATIONS; flags++)
            count += flags & flag ? counts[flags] : 0;
        Text word = {0};
        describe_flags(&word, (uint16_t)flag);
        const char *name = DOCUMENT_FORMAT(document, "%s", text_string(&word));
        const char *meaning = flag_meaning((JobFlag)flag);
        if (count)
            DOCUMENT_ROW(
                document, NO_TARGET,
                TEXT_CELL(DOCUMENT_FORMAT(document, "%s %s: %s", count_label(count).text, name, meaning)),
                TEXT_CELL(name), COUNT_CELL(count), TEXT_CELL(meaning));
        VEC_FREE(word);
    }
}

static void add_losses(Document *document)
{
    static const Heading headings[] = {{"kind", "what"}, {"cpu", "CPU"},       {"begin_ns", "from"},
                                       {"end_ns", "to"}, {"events", "events"}, {"length_ns", NULL}};
    const Trace *trace = document->trace;
    DOCUMENT_SECTION(document, SECTION_TABLE, "losses", "Data loss", headings, MOST_EVENT_ROWS);
    VEC_EACH(const Loss, loss, trace->losses)
        DOCUMENT_ROW(document, ((Target){NONE, loss->when}), TEXT_CELL(loss_label(loss->kind)),
                     ID_CELL(loss->cpu < 0 ? UNKNOWN : loss->cpu), INSTANT_CELL(loss->when.begin),
                     INSTANT_CELL(loss->when.end), COUNT_CELL(loss->events),
                     DURATION_CELL(interval_length(loss->when)));
    document_rank_rows(document, LOST_TIME_COLUMN);
    if (trace->lost.count == 0 && loss_sentence(trace))
        document_say(document, "%s.", loss_sentence(trace));
}

static void add_contents(Document *document)
{
    static const Heading event_headings[] = {{"name", "event"}, {"count", "count"}};
    static const Heading lane_headings[] = {{"name", NULL}, {"kind", NULL}, {"marks", NULL}};
    const Trace *trace = document->trace;
    DOCUMENT_SECTION(document, SECTION_TABLE, "event_counts", "Events", event_headings, MOST_EVENT_ROWS);
    VEC_EACH(const EventCount, event, *counts_to_show(trace))
        DOCUMENT_ROW(document, NO_TARGET, TEXT_CELL(event->name), COUNT_CELL(event->count));
    DOCUMENT_SECTION(document, SECTION_TABLE, "lanes", NULL, lane_headings, 0);
    VEC_EACH(const Lane, lane, trace->lanes)
        DOCUMENT_ROW(document, NO_TARGET, TEXT_CELL(lane_label(trace, lane)),
                     TEXT_CELL(lane_kind_names[lane->kind]), COUNT_CELL(lane->marks.count));
}

static void take_sections(Document *document, Document *from)
{
    VEC_EACH(const Section, section, from->sections)
        document_add_section(document, *section);
    VEC_FREE(from->sections);
}

static void add_devices(Document *document, const Selection *selection)
{
    Ranks ranks = {.strings = document->trace->strings};
    ranks_add(&ranks, selection);
    ranks_finish(&ranks);
    report_devices(document, &ranks);
    ranks_free(&ranks);
}

static void add_tables(Document *document, const Selection *selection, const JobSurvey *survey)
{
    Loads loads = measure_loads(selection);
    report_starts(document, selection->analysis, selection->range, false);
    add_notes(document, NOTE_WARNING, "warnings", "Warnings");
    add_notes(document, NOTE_MISSING, "missing", "Missing");
    if (has_streams(document->trace))
        add_devices(document, selection);
    add_blocks(document, &loads);
    add_types(document, survey->types);
    report_stage_types(document, selection);
    add_contexts(document, &loads, survey->contexts);
    add_profiles(document);
    add_flags(document, selection);
    add_losses(document);
    add_notes(document, NOTE_CLOCK, "clocks", "Clocks");
    add_contents(document);
    add_notes(document, NOTE_INFO, "notes", "Notes");
    loads_free(&loads);
}

typedef struct {
    const Selection *selection;
    const JobSurvey *survey;
    FindingList findings;
    Document tables;
} JobSearch;

static void *search_jobs(void *argument)
{
    JobSearch *search = argument;
    add_tables(&search->tables, search->selection, search->survey);
    search->findings = findings_of_jobs(search->selection, &search->survey->outliers);
    return NULL;
}

static FindingList add_verdicts(Document *document, const Selection *jobs)
{
    report_verdicts_of_series(document, jobs);
    return findings_of_frames(jobs);
}

void report_summary(Document *document, const Selection *selection)
{
    JobSurvey survey = survey_jobs(selection);
    report_summary_beside(document, selection, selection->analysis, &survey);
    job_survey_free(&survey);
}

void report_summary_beside(Document *document, const Selection *selection, Analysis *of_frames,
                           const JobSurvey *survey)
{
    Selection jobs = *selection;
    jobs.analysis = of_frames;
    JobSearch search = {selection, survey, .tables.trace = document->trace};
    AsyncCall beside = {0};
    if (of_frames == selection->analysis)
        search_jobs(&search);
    else
        beside = async_call(search_jobs, &search);
    FindingList late = add_verdicts(document, &jobs);
    async_join(beside);
    add_overview(document, selection);
    write_findings(document, selection, search.findings, late);
    take_sections(document, &search.tables);
}
