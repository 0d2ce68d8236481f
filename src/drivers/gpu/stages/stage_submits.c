/*
 * A stage and its submit share a process and an id. But Intel and radeonsi count for each queue, so a process
 * may have one id in flight twice, and only the submit says which VkQueue it is for.
 */
#include "stage_submits.h"

/* A submit that is this much older than another with its id is taken to be long done. */
#define RIVAL_AGE SECOND
enum { MOST_RIVALS = 64 };

void submits_add(Submits *submits, Linker *linker, uint32_t id, uint64_t handle)
{
    const Record *record = linker->record;
    uint32_t process = (uint32_t)(record->tgid > 0 ? record->tgid : record->pid);
    map_put(&submits->processes, process, 0, true);
    VEC_PUSH(submits->calls, (Submit){.time = record->time,
                                      .key = key_of_pair(process, id),
                                      .handle = handle,
                                      .thread = link_thread(linker),
                                      .place = link_place(linker),
                                      .timeline = NONE});
}

static int compare_submits(const void *a, const void *b)
{
    const Submit *left = a;
    const Submit *right = b;
    int order = COMPARE(left->key, right->key);
    order = order ? order : COMPARE(left->time, right->time);
    return order ? order : COMPARE(left->handle, right->handle);
}

void submits_index(Submits *submits)
{
    VEC_SORT(submits->calls, compare_submits);
}

bool submits_are_traced(const Submits *submits, int32_t process)
{
    return map_get(&submits->processes, (uint32_t)process, 0) != NONE;
}

static size_t count_until(const Submits *submits, Submit last)
{
    size_t low = 0;
    for (size_t high = submits->calls.count; low < high;) {
        size_t middle = low + (high - low) / 2;
        if (compare_submits(&submits->calls.items[middle], &last) <= 0)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

const Submit *submits_take(Submits *submits, int32_t process, uint32_t id, uint32_t timeline, Nanos begin)
{
    uint64_t key = key_of_pair((uint32_t)process, id);
    size_t end =
        count_until(submits, (Submit){.time = begin + TOLERATED_SKEW, .key = key, .handle = UINT64_MAX});
    uint32_t sure = map_get(&submits->last_submit, timeline, 0);
    Submit *chosen = NULL;
    bool is_guessed = false;
    for (size_t i = end; i-- > 0 && submits->calls.items[i].key == key;) {
        Submit *call = &submits->calls.items[i];
        if (sure != NONE && call->handle == submits->calls.items[sure].handle) {
            chosen = call;
            is_guessed = false;
            break;
        }
        if (chosen && (call->handle == chosen->handle || chosen->time - call->time > RIVAL_AGE))
            break;
        if (end - i > MOST_RIVALS) {
            is_guessed = true;
            break;
        }
        /* Of those that are left, the work that begins first gets the oldest. */
        if (call->handle && call->timeline != NONE && call->timeline != timeline) {
            is_guessed |= call->is_guessed;
        } else {
            is_guessed |= chosen && chosen->time <= begin;
            chosen = call;
        }
    }
    if (!chosen)
        return NULL;
    chosen->timeline = timeline;
    chosen->is_guessed = is_guessed;
    if (!is_guessed)
        map_put(&submits->last_submit, timeline, 0, (uint32_t)(chosen - submits->calls.items));
    return chosen;
}

void submits_free(Submits *submits)
{
    VEC_FREE(submits->calls);
    map_free(&submits->processes);
    map_free(&submits->last_submit);
}
