/* When blocks stand idle. */
#include "gpugantt/analysis/gaps.h"
#include "gpugantt/report/reports.h"

enum { GAPS_PER_BLOCK = 5 };

void note_opaque_blocks(Document *document)
{
    VEC_EACH(const Block, block, document->trace->blocks)
        if (block->opaque)
            document_say(
                document,
                "%s: idle time is unknown, since the driver does not report when all of its jobs run.",
                block->name);
}

static bool is_notable(const Gap *gap)
{
    return gap->waited > interval_length(gap->when) / 10;
}

static const char *gap_reason(Document *document, const Gap *gap)
{
    const Trace *trace = document->trace;
    if (gap->job == NONE)
        return gap->kind == GAP_UNKNOWN ? "unknown: no enqueues are traced" : "nothing queued";
    unsigned long job = (unsigned long)gap->job + 1;
    switch (gap->kind) {
    case GAP_UNKNOWN:
        return DOCUMENT_FORMAT(document, "unknown: job %lu's enqueue is not traced", job);
    case GAP_STARVED:
        if (is_stream_job(trace, gap->job) && launcher_phrase(trace, gap->job, gap->when))
            return DOCUMENT_FORMAT(document, "until %s launched job %lu: %s",
                                   job_owner(trace, &trace->jobs.items[gap->job]), job,
                                   launcher_phrase(trace, gap->job, gap->when));
        return DOCUMENT_FORMAT(document, "nothing queued until %s's job %lu%s%s",
                               job_owner(trace, &trace->jobs.items[gap->job]), job,
                               is_notable(gap) ? ", which waited " : "",
                               is_notable(gap) ? duration_label(gap->waited).text : "");
    case GAP_STALLED:
        if (untraced_fence_phrase(trace, gap->job, gap->waited))
            return DOCUMENT_FORMAT(document, "job %lu waited, %s", job,
                                   untraced_fence_phrase(trace, gap->job, gap->waited));
        return DOCUMENT_FORMAT(document, "job %lu waited: driver, firmware or untraced fence", job);
    default:
        return DOCUMENT_FORMAT(document, "job %lu waited for %s", job,
                               gap->producer == NONE ? "a dependency (not named)"
                                                     : job_label(trace, gap->producer));
    }
}

void report_gaps(Document *document, const Selection *selection)
{
    static const Heading total_headings[] = {{"block", "block"},
                                             {"idle_ns", "idle"},
                                             {"starved_ns", "nothing queued"},
                                             {"waiting_ns", "work waiting"},
                                             {"fence_ns", "of that, on fences"},
                                             {"unknown_ns", "unknown"}};
    static const Heading gap_headings[] = {{"block", "block"},    {"begin_ns", "from"}, {"end_ns", NULL},
                                           {"length_ns", "idle"}, {"kind", NULL},       {"waiting_ns", NULL},
                                           {"job", NULL},         {"producer", NULL},   {"reason", "why"}};
    static const Heading overlap_headings[] = {{"first", "block"},
                                               {"second", "with"},
                                               {"both_ns", "both busy"},
                                               {"first_percent", "of the first"},
                                               {"second_percent", "of the second"}};
    static const char *const kinds[] = {[GAP_STARVED] = "starved",
                                        [GAP_FENCE] = "fence",
                                        [GAP_STALLED] = "stalled",
                                        [GAP_UNKNOWN] = "unknown"};
    const Trace *trace = document->trace;
    if (has_streams(trace))
        report_device_gaps(document, selection);
    Gaps gaps = find_gaps(selection, GAPS_PER_BLOCK);
    DOCUMENT_SECTION(document, SECTION_TABLE, "blocks", "Idle time between each block's first and last job",
                     total_headings, 0);
    VEC_EACH(const IdleTotal, total, gaps.totals)
        DOCUMENT_ROW(document, NO_TARGET, TEXT_CELL(block_name(trace, total->block)),
                     DURATION_CELL(total->idle),
                     DURATION_CELL(elapsed(total->with_work_waiting, total->idle)),
                     DURATION_CELL(total->with_work_waiting), DURATION_CELL(total->with_work_blocked),
                     DURATION_CELL(total->unknown));
    /* A side stream is idle for most of its life, so the text has only its device's gaps. */
    DOCUMENT_SECTION(document, SECTION_TABLE, "gaps", has_streams(trace) ? NULL : "Longest idle periods",
                     gap_headings, 0);
    VEC_EACH(const Gap, gap, gaps.longest)
        DOCUMENT_ROW(document, ((Target){.job = gap->job, .when = gap->when}),
                     TEXT_CELL(block_name(trace, gap->block)), INSTANT_CELL(gap->when.begin),
                     INSTANT_CELL(gap->when.end), DURATION_CELL(interval_length(gap->when)),
                     TEXT_CELL(kinds[gap->kind]),
                     DURATION_CELL(gap->kind == GAP_UNKNOWN ? UNKNOWN : gap->waited), JOB_CELL(gap->job),
                     JOB_CELL(gap->producer), TEXT_CELL(gap_reason(document, gap)));
    DOCUMENT_SECTION(document, SECTION_TABLE, "overlaps", "Overlap", overlap_headings, 0);
    VEC_EACH(const Overlap, overlap, gaps.overlaps)
        DOCUMENT_ROW(document, NO_TARGET, TEXT_CELL(block_name(trace, overlap->first)),
                     TEXT_CELL(block_name(trace, overlap->second)), DURATION_CELL(overlap->both),
                     SHARE_CELL(overlap->both, overlap->first_busy),
                     SHARE_CELL(overlap->both, overlap->second_busy));
    if (gaps.blocks_not_compared)
        document_say(document, "Overlap is shown for the %d busiest blocks; %zu more are not shown.",
                     MOST_OVERLAPPING_BLOCKS, gaps.blocks_not_compared);
    if (gaps.totals.count == 0)
        document_say(document, "No selected job has a known GPU time.");
    note_opaque_blocks(document);
    gaps_free(&gaps);
}
