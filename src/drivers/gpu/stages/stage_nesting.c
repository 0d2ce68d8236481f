#include "stage_nesting.h"

#include "stage_hosts.h"

enum { DEEPEST_STAGE = 64 };

/* The keys of the facts are (name, Fact). */
typedef enum { OUTERMOST_COUNT, NESTED_COUNT, FIRST_OUTERMOST, ON_MANY_ENGINES } Fact;

/* A stage is written when it ends, so of two that are alike the later holds the earlier. */
static int compare_drafts(const void *a, const void *b)
{
    const Draft *left = a;
    const Draft *right = b;
    int order = COMPARE(left->stage.when.begin, right->stage.when.begin);
    order = order ? order : COMPARE(right->stage.when.end, left->stage.when.end);
    order = order ? order : COMPARE(left->queue.role, right->queue.role);
    return order ? order
                 : COMPARE(key_of_pair(right->place.chunk, right->place.ordinal),
                           key_of_pair(left->place.chunk, left->place.ordinal));
}

/* Two snapshots of a clock may place a stage a little outside its parent. Work that goes on longer is its
 * own. */
static bool holds(const Draft *outer, const Draft *inner)
{
    Interval when = inner->stage.when;
    if (when.begin + interval_length(when) / 2 >= outer->reach ||
        interval_length(when) > interval_length(outer->stage.when) || outer->stage.depth >= DEEPEST_STAGE)
        return false;
    bool may_be_one_submission = inner->submission == NO_SUBMISSION || outer->submission == NO_SUBMISSION ||
                                 inner->submission == outer->submission;
    return !draft_is_work(inner) || (may_be_one_submission && when.end - outer->reach <= STAGE_CLOCK_ERROR);
}

static void count_nesting(Nestings *nestings, const Draft *drafts, uint32_t index)
{
    const Draft *draft = &drafts[index];
    uint64_t name = key_of_address(draft->stage.name);
    uint32_t *count =
        map_slot(&nestings->facts, name, draft->parent != NONE ? NESTED_COUNT : OUTERMOST_COUNT);
    *count = *count == NONE ? 1 : *count + 1;
    if (draft->parent != NONE)
        return;
    uint32_t *first = map_slot(&nestings->facts, name, FIRST_OUTERMOST);
    *first = MIN(*first, index);
    if (drafts[*first].stage.engine != draft->stage.engine)
        map_put(&nestings->facts, name, ON_MANY_ENGINES, true);
}

void nest_stages(Drafts *drafts, Nestings *nestings)
{
    Map latest = {0}; /* (owner, engine), and with no engine the latest outermost */
    VEC_SORT(*drafts, compare_drafts);
    Draft *all = drafts->items;
    for (uint32_t i = 0; i < drafts->count; i++) {
        Draft *draft = &all[i];
        uint32_t outermost = map_get(&latest, draft->owner, 0);
        bool borrows_engine = draft->queue.role == QUEUE_COMMENTS && outermost != NONE;
        draft->stage.engine = borrows_engine ? all[outermost].stage.engine : draft->queue.engine;
        draft->reach = draft->stage.when.end;
        uint64_t engine = key_of_address(draft->stage.engine);
        draft->parent = map_get(&latest, draft->owner, engine);
        while (draft->parent != NONE && !holds(&all[draft->parent], draft))
            draft->parent = all[draft->parent].parent;
        if (draft->parent != NONE) {
            draft->stage.depth = all[draft->parent].stage.depth + 1;
            draft->reach = MIN(draft->reach, all[draft->parent].reach);
        } else if (draft_is_work(draft)) {
            map_put(&latest, draft->owner, 0, i);
        } else {
            continue;
        }
        map_put(&latest, draft->owner, engine, i);
        count_nesting(nestings, all, i);
    }
    map_free(&latest);
}

bool is_orphan(const Nestings *nestings, const Draft *draft)
{
    enum { NESTED_PER_ORPHAN = 4 };
    uint64_t name = key_of_address(draft->stage.name);
    uint32_t nested = map_get(&nestings->facts, name, NESTED_COUNT);
    return nested != NONE && nested / NESTED_PER_ORPHAN >= map_get(&nestings->facts, name, OUTERMOST_COUNT);
}

bool is_outermost_on_many_engines(const Nestings *nestings, const Draft *draft)
{
    return map_get(&nestings->facts, key_of_address(draft->stage.name), ON_MANY_ENGINES) != NONE;
}
