/* Jobs. The id in a key is the driver's, and the name is the block's. */
#include "items.h"

#include "gpugantt/report/reports.h"

static Interval when_of_job(const Window *window, Item item)
{
    return job_life(&window->trace->jobs.items[item.index]);
}

static ItemKey key_of_job(const Window *window, Item item)
{
    const Job *job = &window->trace->jobs.items[item.index];
    return (ItemKey){ITEM_JOB, job_life(job), job_driver_id(window->trace, job),
                     block_name(window->trace, job->block), .hint = item.index};
}

/* Another window may have only the job's beginning, or only its end. */
static bool is_job(const Trace *trace, uint32_t index, ItemKey key)
{
    const Job *job = &trace->jobs.items[index];
    return job_driver_id(trace, job) == key.id &&
           (job_life(job).begin == key.when.begin || job_life(job).end == key.when.end) &&
           strcmp(block_name(trace, job->block), key.name) == 0;
}

uint32_t find_job_in(const Trace *trace, ItemKey key)
{
    if (key.hint < trace->jobs.count && is_job(trace, key.hint, key))
        return key.hint;
    for (uint32_t job = 0; job < trace->jobs.count; job++)
        if (is_job(trace, job, key))
            return job;
    return NONE;
}

static Item find_job(const Window *window, ItemKey key)
{
    return job_item(find_job_in(window->trace, key));
}

static const char *label_job(const Window *window, Item item)
{
    return job_label(window->trace, item.index);
}

/* It would seem to outlast the trace, or to hang. */
static bool ends_past_head(const Window *window, Item item)
{
    return window->is_head && !known(window->trace->jobs.items[item.index].end);
}

static void describe_job_item(const Window *window, Item item, Text *sentence)
{
    if (ends_past_head(window, item)) {
        text_format(sentence, "job %lu has no end in what is loaded so far", (unsigned long)item.index + 1);
        return;
    }
    uint16_t flags = window->trace->jobs.items[item.index].flags % (1U << JOB_FLAG_COUNT);
    describe_job(sentence, window->workspace->analysis, item.index);
    if (strstr(text_string(sentence), "(guessed)"))
        flags &= (uint16_t)~JOB_GUESSED;
    text_add(sentence, flags ? " [" : "");
    describe_flags(sentence, flags);
    text_add(sentence, flags ? "]" : "");
}

static void explain_job(const Window *window, Item item, Document *document)
{
    if (!ends_past_head(window, item))
        report_row(document, job_rows(window->workspace->analysis), item.index);
}

static uint32_t owner_of_job(const Window *window, Item item)
{
    const Job *job = &window->trace->jobs.items[item.index];
    return job->thread;
}

const ItemType job_items = {.when = when_of_job,
                            .thread = owner_of_job,
                            .key = key_of_job,
                            .find = find_job,
                            .label = label_job,
                            .describe = describe_job_item,
                            .explain = explain_job};
