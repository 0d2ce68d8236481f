/* The series of two traces side by side: their rates, frame times and causes. */
#include "gpugantt/analysis/diff.h"
#include "gpugantt/analysis/stats.h"
#include "gpugantt/report/reports.h"

#include <math.h>

typedef struct {
    const SeriesSummary *summary; /* NULL where this trace lacks the series */
    Nanos p50, p99;
    size_t causes[PATH_CAUSE_COUNT];
} Version;

typedef struct {
    const char *name;
    Version old, new;
} Pair;

static Version version_of(const Selection *selection, const SeriesSummary *summary)
{
    Version version = {.summary = summary, .p50 = UNKNOWN, .p99 = UNKNOWN};
    if (!summary)
        return version;
    IndexVec chosen = frames_of_series(selection, summary->series);
    Int64Vec intervals = {0};
    gather(rows_of(selection), chosen.items, chosen.count,
           summary->series->is_steps ? FRAME_COLUMN_DURATION : FRAME_COLUMN_INTERVAL, &intervals);
    version.p50 = unsorted_percentile(&intervals, 50 * PERCENT);
    version.p99 = unsorted_percentile(&intervals, 99 * PERCENT);
    VEC_FREE(intervals);
    VEC_EACH(const LateGroup, group, summary->groups)
        version.causes[group->cause] += group->frames;
    return version;
}

/* By the process's name, since ids differ between runs. The match is then used up. */
static const SeriesSummary *take_namesake(const SeriesSummaries *summaries, bool *taken,
                                          const FrameSeries *series)
{
    for (size_t i = 0; i < summaries->count; i++) {
        const FrameSeries *other = summaries->items[i].series;
        if (!taken[i] && strcmp(*series->comm ? series->comm : series->name,
                                *other->comm ? other->comm : other->name) == 0) {
            taken[i] = true;
            return &summaries->items[i];
        }
    }
    return NULL;
}

static Cell late_share(const Version *version, size_t late)
{
    return version->summary && !version->summary->series->is_iterative
               ? SHARE_CELL((int64_t)late, (int64_t)version->summary->frames)
               : SHARE_CELL(UNKNOWN, 0);
}

static const char *lateness_change(const Pair *pair, size_t old_late, size_t new_late, size_t tests)
{
    if (!pair->old.summary || !pair->new.summary)
        return pair->old.summary ? "only in old" : "only in new";
    size_t old_frames = pair->old.summary->frames;
    size_t new_frames = pair->new.summary->frames;
    double old_share = (double)old_late / (double)old_frames;
    double new_share = (double)new_late / (double)new_frames;
    if (fisher_p(old_late, old_frames, new_late, new_frames) < SIGNIFICANCE / (double)tests)
        return new_share > old_share ? "more late" : "fewer late";
    return fmax(old_share, new_share) > 2 * fmin(old_share, new_share) ? "too few frames to tell" : "";
}

static void add_rates(Document *document, const Pair *pairs, size_t count)
{
    static const Heading headings[] = {
        {"series", "series"},      {"old_fps", "old fps"},           {"new_fps", "new fps"},
        {"old_p50_ns", "old p50"}, {"new_p50_ns", "new p50"},        {"old_p99_ns", "old p99"},
        {"new_p99_ns", "new p99"}, {"old_late_percent", "old late"}, {"new_late_percent", "new late"},
        {"change", "change"}};
    bool are_steps = count && (pairs->old.summary ? pairs->old : pairs->new).summary->series->is_steps;
    DOCUMENT_SECTION(document, SECTION_TABLE, "series", are_steps ? "Steps" : "Frames", headings, 0);
    for (const Pair *pair = pairs; pair < pairs + count; pair++) {
        size_t old_late = pair->old.summary ? pair->old.summary->late : 0;
        size_t new_late = pair->new.summary ? pair->new.summary->late : 0;
        DOCUMENT_ROW(document, NO_TARGET, TEXT_CELL(pair->name),
                     REAL_CELL(pair->old.summary && !are_steps ? series_rate(pair->old.summary) : NAN),
                     REAL_CELL(pair->new.summary && !are_steps ? series_rate(pair->new.summary) : NAN),
                     DURATION_CELL(pair->old.p50), DURATION_CELL(pair->new.p50), DURATION_CELL(pair->old.p99),
                     DURATION_CELL(pair->new.p99), late_share(&pair->old, old_late),
                     late_share(&pair->new, new_late),
                     TEXT_CELL(lateness_change(pair, old_late, new_late, count)));
    }
}

static void add_causes(Document *document, const Pair *pairs, size_t count)
{
    static const Heading headings[] = {{"series", "series"},         {"cause", "cause"},
                                       {"old_frames", "old frames"}, {"new_frames", "new frames"},
                                       {"old_percent", "of old"},    {"new_percent", "of new"}};
    DOCUMENT_SECTION(document, SECTION_TABLE, "frame_causes", "Late frames, by cause", headings, 0);
    for (const Pair *pair = pairs; pair < pairs + count; pair++)
        for (PathCause cause = 0; pair->old.summary && pair->new.summary &&cause < PATH_CAUSE_COUNT; cause++)
            if (pair->old.causes[cause] || pair->new.causes[cause])
                DOCUMENT_ROW(document, NO_TARGET, TEXT_CELL(pair->name), TEXT_CELL(path_cause_names[cause]),
                             COUNT_CELL(pair->old.causes[cause]), COUNT_CELL(pair->new.causes[cause]),
                             late_share(&pair->old, pair->old.causes[cause]),
                             late_share(&pair->new, pair->new.causes[cause]));
}

/* Rates are means of many intervals, so one that has moved by this much is worth a sentence. */
static void say_changes(Document *document, const Pair *pairs, size_t count)
{
    for (const Pair *pair = pairs; pair < pairs + count; pair++) {
        if (!pair->old.summary || !pair->new.summary)
            continue;
        double old_rate = series_rate(pair->old.summary);
        double new_rate = series_rate(pair->new.summary);
        bool are_steps = pair->new.summary->series->is_steps;
        if (are_steps && known(pair->old.p50) && known(pair->new.p50) &&
            llabs(pair->new.p50 - pair->old.p50) > scale(pair->old.p50, LEAST_CHANGE_PERCENT, 100))
            document_say(document, "The median step of %s went from %s (of %s) to %s (of %s).", pair->name,
                         duration_label(pair->old.p50).text, count_label(pair->old.summary->frames).text,
                         duration_label(pair->new.p50).text, count_label(pair->new.summary->frames).text);
        if (are_steps)
            continue;
        if (fabs(new_rate / old_rate - 1) * 100 > LEAST_CHANGE_PERCENT ||
            *lateness_change(pair, pair->old.summary->late, pair->new.summary->late, count))
            document_say(document, "%s went from %s to %s %s, and from %s late frame%s in %s to %s in %s.",
                         pair->name, rate_label(old_rate).text, rate_label(new_rate).text,
                         rate_unit(pair->new.summary->series), count_label(pair->old.summary->late).text,
                         plural(pair->old.summary->late), count_label(pair->old.summary->frames).text,
                         count_label(pair->new.summary->late).text,
                         count_label(pair->new.summary->frames).text);
    }
}

static bool draws(const SeriesSummary *summary)
{
    return !summary->series->is_minor && summary->series->evidence != EVIDENCE_VBLANKS;
}

void report_series_diff(Document *document, const Selection *old, const Selection *new)
{
    SeriesSummaries before = summarise_series(old);
    SeriesSummaries after = summarise_series(new);
    bool *taken = allocate(after.count, sizeof *taken);
    VEC(Pair) pairs = {0};
    VEC_RESERVE(pairs, before.count + after.count); /* so that it is never NULL */
    VEC_EACH(const SeriesSummary, summary, before) {
        const SeriesSummary *namesake = take_namesake(&after, taken, summary->series);
        if (draws(summary) || (namesake && draws(namesake)))
            VEC_PUSH(pairs,
                     (Pair){summary->series->name, version_of(old, summary), version_of(new, namesake)});
    }
    for (size_t i = 0; i < after.count; i++)
        if (!taken[i] && draws(&after.items[i]))
            VEC_PUSH(pairs, (Pair){after.items[i].series->name, version_of(old, NULL),
                                   version_of(new, &after.items[i])});
    say_changes(document, pairs.items, pairs.count);
    add_rates(document, pairs.items, pairs.count);
    add_causes(document, pairs.items, pairs.count);
    VEC_FREE(pairs);
    free(taken);
    series_summaries_free(&before);
    series_summaries_free(&after);
}
