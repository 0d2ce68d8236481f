#include "gpugantt/model/samples.h"

/* Two recorders of one switch run one after the other, and each reads the clock. */
#define SAME_SWITCH (500 * MICROSECOND)

void sample_list_add(SampleList *list, StackSample sample)
{
    if (sample.thread != NONE) {
        VEC_COVER(list->of_thread, sample.thread);
        VEC_PUSH(list->of_thread.items[sample.thread], (uint32_t)list->count);
    }
    VEC_PUSH(*list, sample);
}

void sample_list_forget_threads(SampleList *list)
{
    VEC_EACH(IndexVec, places, list->of_thread)
        VEC_FREE(*places);
    VEC_FREE(list->of_thread);
}

void sample_list_free(SampleList *list)
{
    sample_list_forget_threads(list);
    VEC_FREE(*list);
}

void samples_free(SampleSet *samples)
{
    VEC_FREE(samples->functions);
    VEC_FREE(samples->stacks);
    sample_list_free(&samples->running);
    sample_list_free(&samples->switches);
}

static size_t count_before(const SampleList *list, const IndexVec *places, Nanos time)
{
    size_t low = 0;
    for (size_t high = places->count; low < high;) {
        size_t middle = low + (high - low) / 2;
        if (list->items[places->items[middle]].time < time)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

SampleRun thread_samples(const SampleList *list, uint32_t thread, Interval range)
{
    if (thread >= list->of_thread.count || list->of_thread.items[thread].count == 0)
        return (SampleRun){0};
    const IndexVec *places = &list->of_thread.items[thread];
    size_t first = count_before(list, places, range.begin);
    size_t end = count_before(list, places, range.end);
    return (SampleRun){places->items + first, MAX(end, first) - first};
}

uint32_t sleep_switch(const SampleSet *samples, uint32_t thread, Nanos begin)
{
    SampleRun near =
        thread_samples(&samples->switches, thread,
                       (Interval){time_shifted(begin, -SAME_SWITCH), time_shifted(begin, SAME_SWITCH)});
    const StackSample *nearest = NULL;
    for (size_t i = 0; i < near.count; i++) {
        const StackSample *sample = &samples->switches.items[near.items[i]];
        if (!nearest || llabs(sample->time - begin) <= llabs(nearest->time - begin))
            nearest = sample;
    }
    return nearest ? (uint32_t)(nearest - samples->switches.items) : NONE;
}

uint32_t sleep_stack(const SampleSet *samples, uint32_t thread, Nanos begin)
{
    uint32_t place = sleep_switch(samples, thread, begin);
    return place == NONE ? NONE : samples->switches.items[place].stack;
}

void stack_add_folded(Text *out, const SampleSet *samples, uint32_t stack)
{
    size_t length = 0;
    for (uint32_t at = stack; at != NONE; at = stack_caller(samples, at))
        length += strlen(stack_function(samples, at)->name) + (at != stack);
    VEC_RESERVE(*out, out->count + length + 1);
    out->count += length;
    char *end = out->items + out->count;
    for (uint32_t at = stack; at != NONE; at = stack_caller(samples, at)) {
        const char *name = stack_function(samples, at)->name;
        if (at != stack)
            *--end = ';';
        size_t bytes = strlen(name);
        end -= bytes;
        memcpy(end, name, bytes); /* NOLINT(bugprone-not-null-terminated-result): it is part of a line */
    }
}
