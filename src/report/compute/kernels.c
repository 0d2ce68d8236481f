/* One kernel or copy, and those that are slow. */
#include "gpugantt/report/reports.h"

static Nanos excess_of(Analysis *analysis, uint32_t job)
{
    return job_exec(analysis->trace, &analysis->trace->jobs.items[job]) - kernel_norm(analysis, job)->median;
}

static int compare_slow(const void *a, const void *b)
{
    const SlowKernels *left = a;
    const SlowKernels *right = b;
    return left->excess != right->excess ? COMPARE(right->excess, left->excess)
                                         : COMPARE(left->worst, right->worst);
}

SlowKernelList find_slow_kernels(const Selection *jobs)
{
    Analysis *analysis = jobs->analysis;
    SlowKernelList list = {0};
    Map places = {0};
    for (size_t i = 0; has_streams(analysis->trace) && i < jobs->jobs.count; i++) {
        uint32_t job = jobs->jobs.items[i];
        if (!kernel_norm(analysis, job)->is_slow)
            continue;
        uint32_t *place = map_slot(&places, analysis->trace->jobs.items[job].type, 0);
        *place = MIN(*place, (uint32_t)list.count);
        VEC_COVER(list, *place);
        SlowKernels *slow = &list.items[*place];
        Nanos excess = excess_of(analysis, job);
        slow->worst = slow->jobs++ == 0 || excess > excess_of(analysis, slow->worst) ? job : slow->worst;
        slow->excess = saturating_add(slow->excess, excess);
        slow->is_notable |= excess > MAX(kernel_norm(analysis, job)->median, NOTABLE_EXCESS);
    }
    map_free(&places);
    VEC_SORT(list, compare_slow);
    return list;
}

static void add_run(Text *out, Analysis *analysis, uint32_t job)
{
    const KernelNorm *norm = kernel_norm(analysis, job);
    text_format(out, "ran for %s",
                duration_label(job_exec(analysis->trace, &analysis->trace->jobs.items[job])).text);
    if (known(norm->median))
        text_format(out,
                    norm->is_by_step ? " (median %s for the same call in %s steps)"
                                     : " (median %s in %s similar calls)",
                    duration_label(norm->median).text, count_label(norm->peers).text);
}

const char *slow_kernels_sentence(Analysis *analysis, const SlowKernels *slow)
{
    const Trace *trace = analysis->trace;
    uint32_t step = analysis_frames(analysis)->frame_of_job.items[slow->worst];
    const char *launcher = job_detail(trace, slow->worst)->operator_name;
    Text text = {0};
    text_format(&text, "%s was slow",
                name_in_prose(trace, type_name(trace, trace->jobs.items[slow->worst].type)));
    if (slow->jobs > 1)
        text_format(&text, " %s times, by %s in all. Worst:", count_label(slow->jobs).text,
                    duration_label(slow->excess).text);
    text_format(&text, "%s job %lu", slow->jobs > 1 ? "" : ":", (unsigned long)slow->worst + 1);
    if (launcher)
        text_format(&text, " of %s", name_in_prose(trace, launcher));
    if (step != NONE)
        text_format(&text, " in step %lu", (unsigned long)step + 1);
    text_add_char(&text, ' ');
    add_run(&text, analysis, slow->worst);
    const char *sentence = intern_format(trace->strings, "%s.", text_string(&text));
    VEC_FREE(text);
    return sentence;
}

void describe_stream_job(Text *out, Analysis *analysis, uint32_t index)
{
    const Trace *trace = analysis->trace;
    const Job *job = &trace->jobs.items[index];
    text_format(out, "(%s) ", name_in_prose(trace, type_name(trace, job->type)));
    add_run(out, analysis, index);
    if (!known(job->enqueue)) {
        text_add(out, "; its launch is not in the trace");
        return;
    }
    Nanos wait = job_wait(job);
    Nanos most = scale(wait, MAIN_PART_PERCENT, 100);
    const Fence *fence = last_awaited_fence(trace, job);
    text_format(out, ", %s after its launch", duration_label(wait).text);
    if (fence && fence_release(trace, fence) - job->enqueue > most)
        text_format(out, ", having waited for %s", job_label(trace, fence->producer));
    else if (coverage_within(&trace->blocks.items[job->block].busy, (Interval){job->enqueue, job->begin}) >
             most)
        text_add(out, ", behind earlier jobs of its stream");
}

void report_kernel(Document *document, uint32_t job)
{
    const Trace *trace = document->trace;
    const JobDetail *detail = job_detail(trace, job);
    if (detail->operator_name)
        document_say(document, "Launched by %s", detail->operator_name);
    if (known(detail->bytes))
        document_say(document, "%s byte%s", count_label((uint64_t)detail->bytes).text,
                     plural((uint64_t)detail->bytes));
    if (detail->name && detail->name != type_name(trace, trace->jobs.items[job].type))
        document_say(document, "Full name: %s", detail->name);
}
