#include "choices.h"

Choices choices_new(void)
{
    StringPool *keys = pool_new();
    return (Choices){.keys = keys,
                     .viewport = {.step = 1, .cells = 1},
                     .selected.kind = ITEM_NONE,
                     .range = ALL_TIME,
                     .groupings[ITEM_STAGE] = intern_format(keys, "type"),
                     .frames = {.marker = "", .series = ""}};
}

void choices_free(Choices *choices)
{
    pool_free(choices->keys);
    VEC_FREE(choices->trail);
    VEC_FREE(choices->marks);
    for (size_t kind = 0; kind < LISTED_KINDS; kind++)
        VEC_FREE(choices->filters[kind]);
    map_free(&choices->group_order);
    map_free(&choices->block_order);
    map_free(&choices->context_order);
    map_free(&choices->hidden_lanes);
    map_free(&choices->pinned_lanes);
    map_free(&choices->lane_folds);
    map_free(&choices->folded_groups);
}

const char *stable_key(Choices *choices, const char *text)
{
    return intern(choices->keys, text, strlen(text));
}

bool key_is_in(const Map *set, const char *key)
{
    return set->count && map_get(set, key_of_address(key), 0) != NONE;
}

void key_put_in(Map *set, const char *key, bool is_in)
{
    if (is_in)
        map_put(set, key_of_address(key), 0, 0);
    else
        map_take(set, key_of_address(key), 0);
}

bool group_is_folded(const Choices *choices, const char *key)
{
    return key_is_in(&choices->folded_groups, key) != (choices->groupings[choices->listed] != NULL);
}

void fold_group(Choices *choices, const char *key, bool is_folded)
{
    key_put_in(&choices->folded_groups, key, is_folded != (choices->groupings[choices->listed] != NULL));
}

bool choices_have_range(const Choices *choices)
{
    return choices->range.begin > ALL_TIME.begin || choices->range.end < ALL_TIME.end;
}

/* A range takes in the whole of what is at its ends; the ruler runs between their beginnings. */
Interval choices_stretch(const Choices *choices)
{
    Interval from = choices->anchor;
    Interval to = choices->point;
    return (Interval){MIN(from.begin, to.begin),
                      choices->stretch == STRETCH_RULER ? MAX(from.begin, to.begin) : MAX(from.end, to.end)};
}
