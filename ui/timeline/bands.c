/*
 * Pinned lanes come first, then the rest by rank and by tier. While all fit, that is all. Otherwise lanes
 * with nothing in view give way: to the end of a folder that the user opened, else to the end of the list. If
 * that is not enough, only the selection's lane keeps its details, and the lanes of a frame's path go to the
 * top.
 */
#include "bands.h"

#include "rank_folders.h"

#include "gpugantt/base/sort.h"

static const BandType *const band_types[] = {&frame_bands,   &job_bands,    &stage_bands, &mark_bands,
                                             &counter_bands, &thread_bands, &cpu_bands};

static uint32_t place_in_tier(Choices *choices, const Band *band)
{
    if (band->tier != TIER_GPU)
        return 0;
    uint32_t *place = map_slot(&choices->block_order, key_of_address(band->key), 0);
    *place = MIN(*place, (uint32_t)choices->block_order.count);
    return *place;
}

/* Ranks come before the tiers, and in each a step's lane comes first. */
static int64_t place_of(Choices *choices, const Band *band, uint32_t first_rank)
{
    enum { TIER_BITS = 4, PAST_ALL_RANKS = 1 << 24 };
    bool is_of_rank = band->folder != NONE && band->folder >= first_rank;
    uint64_t rank = is_of_rank ? band->folder - first_rank : PAST_ALL_RANKS;
    Tier tier = is_of_rank && band->type == &frame_bands ? TIER_FRAMES : band->tier;
    return (int64_t)key_of_pair(rank << TIER_BITS | tier, place_in_tier(choices, band));
}

Bands bands_list(View *view)
{
    Bands listed = {0};
    for (size_t i = 0; i < COUNT_OF(band_types); i++)
        band_types[i]->list(view, &listed);
    uint32_t first_rank = gather_ranks(view, &listed);
    KeyedVec order = {0};
    for (uint32_t i = 0; i < listed.all.count; i++) {
        const Band *band = &listed.all.items[i];
        if (band->parts)
            VEC_PUSH(order, (Keyed){place_of(&view->choices, band, first_rank), i});
        else if (band->folder != NONE)
            listed.folders.items[band->folder].size--;
    }
    sort_keyed(order.items, order.count);
    Bands bands = {.folders = listed.folders};
    VEC_EACH(const Keyed, entry, order) {
        VEC_PUSH(bands.all, listed.all.items[entry->index]);
        VEC_LAST(bands.all).first_sighting = bands.sightings.count;
        VEC_COVER(bands.sightings, bands.sightings.count + VEC_LAST(bands.all).parts - 1);
    }
    VEC_FREE(order);
    VEC_FREE(listed.all);
    return bands;
}

void bands_free(Bands *bands)
{
    VEC_FREE(bands->all);
    VEC_FREE(bands->folders);
    VEC_FREE(bands->sightings);
}

Fold folder_fold(const View *view, const Folder *folder)
{
    uint32_t fold = map_get(&view->choices.lane_folds, key_of_address(folder->key), 0);
    return fold == NONE ? FOLD_AS_OPENED : (Fold)fold;
}

typedef enum { KEEP_ALL, KEEP_FULL, KEEP_MAIN } Thrift;

typedef struct {
    View *view;
    Bands *bands;
    RowRequest request;
    Interval visible;
    Thrift thrift;
    bool lifts_path;
    size_t most; /* rows, beyond which this thrift is of no use */
    LaneRows *rows;
    LaneRows last; /* those that gave way */
} Listing;

static bool has_any(Listing *listing, const Band *band, uint32_t part)
{
    Sighting *last = &listing->bands->sightings.items[band->first_sighting + part];
    Interval visible = listing->visible;
    bool still_holds = last->has_any ? interval_length(interval_overlap(last->proof, visible)) > 0
                                     : last->proof.begin <= visible.begin && visible.end <= last->proof.end;
    if (!still_holds)
        *last = band->type->look(listing->view, band, part, visible);
    return last->has_any;
}

/* False, with nothing added, when the band has nothing in view and is free to give way. */
static bool add_band(Listing *listing, uint32_t index, bool keeps_place)
{
    const Band *band = &listing->bands->all.items[index];
    bool keeps_all = listing->thrift == KEEP_ALL;
    uint32_t wanted =
        listing->thrift == KEEP_MAIN && index != listing->request.detailed ? band->main_parts : band->parts;
    size_t first = listing->rows->count;
    VEC_PUSH(*listing->rows, (LaneRow){.band = index});
    for (uint32_t part = 1; part < wanted; part++)
        if (keeps_all || has_any(listing, band, part))
            VEC_PUSH(*listing->rows, (LaneRow){.band = index, .part = part});
    bool stays = keeps_all || keeps_place || index == listing->request.kept ||
                 listing->rows->count > first + 1 || has_any(listing, band, 0);
    for (uint32_t part = MAX(wanted, 1); !stays && part < band->parts; part++)
        stays = has_any(listing, band, part);
    if (!stays)
        listing->rows->count = first;
    return stays;
}

static bool is_listed_freely(const Choices *choices, const Band *band)
{
    return !key_is_in(&choices->hidden_lanes, band->key) && !key_is_in(&choices->pinned_lanes, band->key);
}

static bool is_on_path(const Listing *listing, const Band *band)
{
    return key_is_in(listing->request.on_path, band->key) && is_listed_freely(&listing->view->choices, band);
}

static bool is_in_its_place(const Listing *listing, const Band *band)
{
    return is_listed_freely(&listing->view->choices, band) &&
           !(listing->lifts_path && is_on_path(listing, band));
}

/* A row for each, and what room is left to the one with the step in hand. */
static void lift_path(Listing *listing)
{
    const Bands *bands = listing->bands;
    size_t waiting = 0;
    VEC_EACH(const Band, band, bands->all)
        waiting += is_on_path(listing, band);
    for (uint32_t i = 0; i < bands->all.count; i++) {
        if (!is_on_path(listing, &bands->all.items[i]))
            continue;
        size_t first = listing->rows->count;
        add_band(listing, i, true);
        waiting--;
        size_t room =
            i == listing->request.detailed ? listing->request.room - MIN(listing->request.room, waiting) : 0;
        listing->rows->count = CLAMP(room, first + 1, listing->rows->count);
    }
}

static void add_folder(Listing *listing, uint32_t first)
{
    const Band *bands = listing->bands->all.items;
    const Folder *folder = &listing->bands->folders.items[bands[first].folder];
    Fold fold = folder_fold(listing->view, folder);
    LaneRows *rows = listing->rows;
    size_t heading = rows->count;
    VEC_PUSH(*rows, (LaneRow){.band = NONE, .part = bands[first].folder});
    IndexVec empty = {0};
    uint32_t present = 0;
    uint32_t listed = 0;
    for (uint32_t i = first; i < first + folder->size && rows->count <= listing->most; i++) {
        if (!is_in_its_place(listing, &bands[i]))
            continue;
        present++;
        bool leads = bands[i].leads || key_is_in(listing->request.visited, bands[i].key) ||
                     is_on_path(listing, &bands[i]);
        if (fold == FOLD_SHUT || (fold == FOLD_AS_OPENED && !leads))
            continue;
        if (add_band(listing, i, false))
            listed++;
        else
            VEC_PUSH(empty, i);
    }
    for (size_t i = 0; fold == FOLD_OPEN && i < empty.count; i++, listed++)
        VEC_PUSH(*rows, (LaneRow){.band = empty.items[i], .gave_way = true});
    rows->items[heading].members_listed = listed;
    if (listed == 0 && empty.count) {
        rows->items[heading].gave_way = true;
        VEC_PUSH(listing->last, rows->items[heading]);
    }
    if (present == 0 || rows->items[heading].gave_way)
        rows->count = heading;
    VEC_FREE(empty);
}

/* False, with the rows unfinished, once those of bands up to the tier are too many for the room. */
static bool list_with(Listing *listing, Thrift thrift, Tier must_fit)
{
    const Choices *choices = &listing->view->choices;
    const Bands *bands = listing->bands;
    LaneRows *rows = listing->rows;
    listing->thrift = thrift;
    rows->count = listing->last.count = 0;
    for (uint32_t i = 0; choices->pinned_lanes.count && i < bands->all.count; i++)
        if (key_is_in(&choices->pinned_lanes, bands->all.items[i].key))
            add_band(listing, i, true);
    rows->pinned = rows->count;
    if (listing->lifts_path)
        lift_path(listing);
    for (uint32_t i = 0; i < bands->all.count;) {
        const Band *band = &bands->all.items[i];
        listing->most = thrift != KEEP_MAIN && band->tier <= must_fit ? listing->request.room : SIZE_MAX;
        if (band->folder != NONE)
            add_folder(listing, i);
        else if (is_in_its_place(listing, band) && !add_band(listing, i, false))
            VEC_PUSH(listing->last, (LaneRow){.band = i, .gave_way = true});
        if (rows->count > listing->most)
            return false;
        i += band->folder == NONE ? 1 : bands->folders.items[band->folder].size;
    }
    VEC_EACH(const LaneRow, row, listing->last)
        VEC_PUSH(*rows, *row);
    return true;
}

size_t count_rows(View *view, Bands *bands, RowRequest request)
{
    LaneRows rows = {0};
    Listing listing = {.view = view, .bands = bands, .request = request, .rows = &rows};
    list_with(&listing, KEEP_ALL, TIER_OTHER_THREADS);
    free(rows.items);
    return rows.count;
}

static bool path_is_in_sight(const Listing *listing)
{
    size_t wanted = 0;
    VEC_EACH(const Band, band, listing->bands->all)
        wanted += is_on_path(listing, band);
    for (size_t i = 0; i < MIN(listing->rows->count, listing->request.room); i++) {
        const LaneRow *row = &listing->rows->items[i];
        wanted -=
            row->band != NONE && row->part == 0 && is_on_path(listing, &listing->bands->all.items[row->band]);
    }
    return wanted == 0;
}

void list_rows(View *view, Bands *bands, RowRequest request, LaneRows *rows)
{
    Listing listing = {view, bands, request, viewport_visible(&view->choices.viewport), .rows = rows};
    if (!list_with(&listing, KEEP_ALL, TIER_OTHER_THREADS) &&
        !list_with(&listing, KEEP_FULL, TIER_LEADING_THREADS))
        list_with(&listing, KEEP_MAIN, TIER_GPU);
    listing.lifts_path = request.on_path->count && !path_is_in_sight(&listing);
    if (listing.lifts_path)
        list_with(&listing, KEEP_MAIN, TIER_GPU);
    VEC_FREE(listing.last);
}
