#include "gpugantt/link/serial_queue.h"

/* Another driver may have reported the end of a job whose own is missing. */
static const Job *unended_job(const Linker *linker, const SerialQueue *queue)
{
    const Job *job = queue->running ? link_job(linker, queue->running - 1) : NULL;
    return job && !known(job->end) ? job : NULL;
}

void serial_begin(Linker *linker, SerialQueue *queue, uint32_t job, uint64_t seqno)
{
    const Job *before = unended_job(linker, queue);
    if (before)
        trace_add_unseen(linker->trace, queue->block, (Interval){before->begin, linker->record->time});
    queue->is_seen = true;
    queue->last_seen = linker->record->time;
    queue->running = job + 1;
    queue->seqno = seqno;
    link_job(linker, job)->block = queue->block;
    link_job(linker, job)->begin = linker->record->time;
    link_submitted(linker, job);
}

void serial_end(Linker *linker, SerialQueue *queue, uint64_t seqno)
{
    Nanos now = linker->record->time;
    if (queue->running && queue->seqno == seqno) {
        uint32_t job = queue->running - 1;
        link_touch(linker, job);
        link_ran(linker, job, (Interval){link_job(linker, job)->begin, now});
    } else { /* its begin was before the capture, or was lost */
        trace_add_unseen(linker->trace, queue->block,
                         (Interval){queue->is_seen ? queue->last_seen : ALL_TIME.begin, now});
    }
    queue->is_seen = true;
    queue->last_seen = now;
    queue->running = 0;
}

void serial_finish(Linker *linker, const SerialQueue *queue, bool ends_are_logged)
{
    const Job *job = unended_job(linker, queue);
    if (!job)
        return;
    Interval since = {job->begin, ALL_TIME.end};
    if (!ends_are_logged || coverage_touches(&linker->trace->lost, since))
        trace_add_unseen(linker->trace, queue->block, since);
    else
        link_ran(linker, queue->running - 1, (Interval){job->begin, UNKNOWN});
}
