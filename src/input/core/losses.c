#include "losses.h"

#include "tally.h"

#include "gpugantt/base/sort.h"

/*
 * With no counters to go by, a CPU starts late only if it looks like a buffer that wrapped: about as full as
 * the fullest, and silent for a good part of the trace while the first CPU was not, as it never is after.
 */
enum { FULL_CPU_EVENTS = 500, FULL_CPU_SHARE = 3, SILENT_SHARE = 20, SILENT_GAPS = 4 };

static bool starts_late(const Buffer *buffer, const CpuRange *cpu, CpuClaim claim, uint64_t busiest,
                        const CpuRange *earliest)
{
    Nanos silence = cpu->first - buffer->facts.range.begin;
    if (claim.known)
        return claim.overwritten > 0 || (claim.read > cpu->events && silence > cpu->longest_gap);
    if (buffer->overview.never_wrapped)
        return false;
    Interval span = buffer->facts.range;
    Nanos longest_gap =
        MAX(MAX(cpu->longest_gap, earliest->longest_gap), span.end - MIN(cpu->last, earliest->last));
    if (buffer->facts.has_totals)
        return silence > longest_gap;
    return MIN(cpu->events, earliest->events) >= MAX(FULL_CPU_EVENTS, busiest / FULL_CPU_SHARE) &&
           silence > interval_length(span) / SILENT_SHARE && silence / SILENT_GAPS > longest_gap;
}

static int64_t as_count(uint64_t claimed)
{
    return (int64_t)MIN(claimed, (uint64_t)INT64_MAX);
}

static void add_late_start(Facts *facts, const CpuRange *cpu, CpuClaim claim)
{
    int64_t events = claim.overwritten ? as_count(claim.overwritten) : UNKNOWN;
    VEC_PUSH(facts->losses, (Loss){{UNKNOWN, cpu->first}, LOSS_LATE_START, (int32_t)cpu->cpu, events});
}

static CpuClaim claim_of(const Buffer *buffer, uint32_t cpu)
{
    return cpu < buffer->claims.count ? buffer->claims.items[cpu] : (CpuClaim){0};
}

static bool *cpus_with_losses(const Facts *facts)
{
    bool *marked = allocate(facts->cpus.count, sizeof *marked);
    VEC_EACH(const Loss, loss, facts->losses)
        marked[loss->cpu] = true;
    return marked;
}

/* Late starts that no page or line marks, but that the recorder's counters or the data's shape give away. */
static void add_late_starts(Buffer *buffer)
{
    Facts *facts = &buffer->facts;
    bool *marked = cpus_with_losses(facts);
    uint64_t busiest = 0;
    const CpuRange *earliest = facts->cpus.items;
    VEC_EACH(const CpuRange, cpu, facts->cpus) {
        busiest = MAX(busiest, cpu->events);
        earliest = cpu->events && cpu->first == facts->range.begin ? cpu : earliest;
    }
    VEC_EACH(const CpuRange, cpu, facts->cpus) {
        CpuClaim claim = claim_of(buffer, cpu->cpu);
        if (cpu->events && !marked[cpu->cpu] && starts_late(buffer, cpu, claim, busiest, earliest))
            add_late_start(facts, cpu, claim);
    }
    free(marked);
}

/* Of a part of the data the shape proves nothing, and a counter applies only to a stream's first page. */
static void add_counted_late_starts(const Capture *capture, Buffer *buffer)
{
    Facts *facts = &buffer->facts;
    bool *marked = cpus_with_losses(facts);
    VEC_EACH(const Stream, stream, capture->streams) {
        if (stream->buffer != buffer || stream->start != stream->begin || stream->cpu >= facts->cpus.count)
            continue;
        const CpuRange *cpu = &facts->cpus.items[stream->cpu];
        CpuClaim claim = claim_of(buffer, stream->cpu);
        if (cpu->events && !marked[cpu->cpu] && claim.overwritten)
            add_late_start(facts, cpu, claim);
    }
    free(marked);
}

static void add_early_ends(const Capture *capture, Buffer *buffer)
{
    Facts *facts = &buffer->facts;
    VEC_EACH(const Stream, stream, capture->streams) {
        if (stream->buffer != buffer || stream->stop != stream->end)
            continue;
        const CpuRange *cpu = tally_cpu(facts, stream->cpu);
        Interval when = {cpu->events ? cpu->last : UNKNOWN, UNKNOWN};
        uint64_t refused = claim_of(buffer, stream->cpu).refused;
        if (stream->ends_early)
            VEC_PUSH(facts->losses, (Loss){when, LOSS_DAMAGE, (int32_t)cpu->cpu, UNKNOWN});
        if (cpu->events && refused)
            VEC_PUSH(facts->losses, (Loss){when, LOSS_DROPPED, (int32_t)cpu->cpu, as_count(refused)});
    }
}

static bool was_all_read(const Capture *capture, const Buffer *buffer)
{
    VEC_EACH(const Stream, stream, capture->streams)
        if (stream->buffer == buffer && (stream->start != stream->begin || stream->stop != stream->end))
            return false;
    return true;
}

static void learn_losses(const Capture *capture, Buffer *buffer)
{
    const Facts *facts = &buffer->facts;
    Overview *overview = &buffer->overview;
    overview->has_all_losses = was_all_read(capture, buffer);
    overview->losses.count = 0;
    if (!range_has_events(overview->range))
        return;
    if (overview->has_all_losses)
        add_late_starts(buffer);
    else
        add_counted_late_starts(capture, buffer);
    add_early_ends(capture, buffer);
    VEC_EACH(const Loss, found, facts->losses) {
        Loss loss = *found;
        /* Old kernels mark where each CPU's buffer starts whether or not it wrapped. */
        if (loss.kind == LOSS_LATE_START && overview->never_wrapped)
            continue;
        bool bounded = known(loss.when.begin) && known(loss.when.end);
        loss.when.begin = known(loss.when.begin) ? loss.when.begin : overview->range.begin;
        loss.when.end = known(loss.when.end) ? loss.when.end : overview->range.end;
        loss.when.end = MAX(loss.when.end, loss.when.begin + bounded);
        VEC_PUSH(overview->losses, loss);
    }
}

static void add_if_within(Losses *losses, Loss loss, Interval stretch)
{
    if (loss.when.end < stretch.begin || loss.when.begin >= stretch.end)
        return;
    loss.when = interval_overlap(loss.when, stretch);
    VEC_PUSH(*losses, loss);
}

void losses_settle(Capture *capture)
{
    VEC_EACH(Buffer *const, entry, capture->buffers) {
        Buffer *buffer = *entry;
        if (!buffer->overview.has_all_losses)
            learn_losses(capture, buffer);
        buffer->losses.count = 0;
        VEC_EACH(const Loss, loss, buffer->overview.losses)
            add_if_within(&buffer->losses, *loss, capture->stretch);
    }
}

/* Where no buffer holds job events, any of them may have lost some. */
static bool bears_on_jobs(const Capture *capture, const Buffer *buffer)
{
    if (buffer->overview.has_job_events)
        return true;
    VEC_EACH(Buffer *const, other, capture->buffers)
        if ((*other)->overview.has_job_events)
            return false;
    return true;
}

static int64_t lost_events(const Capture *capture, const Buffer *buffer)
{
    int64_t counted = 0;
    VEC_EACH(const Loss, loss, buffer->losses)
        counted = saturating_add(counted, known(loss->events) ? loss->events : 0);
    int64_t claimed = as_count(buffer->facts.overwritten);
    VEC_EACH(const CpuClaim, claim, buffer->claims)
        claimed = saturating_add(claimed, as_count(claim->overwritten));
    return capture_is_whole(capture) ? MAX(counted, claimed) : counted;
}

/* Files recorded one after another say nothing about the time between them. */
static void add_gaps_between_files(const Capture *capture, Losses *losses)
{
    KeyedVec spans = {0};
    for (uint32_t i = 0; i < capture->buffers.count; i++)
        if (range_has_events(capture->buffers.items[i]->overview.range))
            VEC_PUSH(spans, (Keyed){capture->buffers.items[i]->overview.range.begin, i});
    sort_keyed(spans.items, spans.count);
    const Buffer *furthest = NULL;
    VEC_EACH(const Keyed, entry, spans) {
        const Buffer *buffer = capture->buffers.items[entry->index];
        if (furthest && furthest->source != buffer->source && buffer_extent(furthest).end + 1 < entry->key)
            add_if_within(
                losses,
                (Loss){{buffer_extent(furthest).end + 1, entry->key}, LOSS_BETWEEN_FILES, -1, UNKNOWN},
                capture->stretch);
        if (!furthest || buffer_extent(buffer).end > buffer_extent(furthest).end)
            furthest = buffer;
    }
    VEC_FREE(spans);
}

static void add_all(Losses *losses, const Losses *added)
{
    VEC_EACH(const Loss, loss, *added)
        VEC_PUSH(*losses, *loss);
}

void losses_describe(const Capture *capture, Trace *trace)
{
    Losses losses = {0};
    VEC_EACH(Buffer *const, entry, capture->buffers) {
        const Buffer *buffer = *entry;
        if (bears_on_jobs(capture, buffer)) {
            add_all(&losses, &buffer->losses);
            trace->lost_events = saturating_add(trace->lost_events, lost_events(capture, buffer));
        } else if (buffer->losses.count) {
            trace_note(trace, NOTE_INFO, "%s: buffer '%s' lost events, but has no GPU events",
                       buffer->source->name, *buffer->name ? buffer->name : "top");
        }
    }
    add_gaps_between_files(capture, &losses);
    VEC_EACH(const Loss, loss, losses)
        VEC_PUSH(trace->losses, *loss);
    VEC_FREE(losses);
    trace_index_losses(trace);
}

Losses capture_background_losses(const Capture *capture)
{
    Losses losses = {0};
    VEC_EACH(Buffer *const, buffer, capture->buffers)
        if (!bears_on_jobs(capture, *buffer))
            add_all(&losses, &(*buffer)->losses);
    return losses;
}
