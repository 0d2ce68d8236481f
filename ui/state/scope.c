#include "scope.h"

#include "matching.h"

static ChosenGroups group_matches(const Selection *matches, Listing listing)
{
    ChosenGroups chosen = {listing.grouping, .kind = listing.kind};
    if (!grouping_parse(matches->kind, listing.grouping, &chosen.grouping, &(Error){0}))
        chosen.grouping.count = 0;
    uint32_t *group_of =
        number_groups(rows_of(matches), &matches->chosen, &chosen.grouping, &chosen.examples);
    VEC_COVER(chosen.group_of, matches->member.count);
    for (size_t i = 0; i < matches->chosen.count; i++)
        chosen.group_of.items[matches->chosen.items[i]] = group_of[i];
    free(group_of);
    return chosen;
}

static bool has_groups(const Workspace *workspace, Listing listing)
{
    return !listing.grouping ||
           (workspace->groups.fields == listing.grouping && workspace->groups.kind == listing.kind);
}

static const ChosenGroups *chosen_groups(Workspace *workspace, Listing listing)
{
    if (!has_groups(workspace, listing)) {
        chosen_groups_free(&workspace->groups);
        workspace->groups = group_matches(&workspace->matches[listing.kind], listing);
    }
    return &workspace->groups;
}

uint32_t count_groups(Workspace *workspace, Listing listing)
{
    return listing.grouping
               ? (uint32_t)chosen_groups(workspace, listing)->examples.count
               : rows_in(workspace->analysis, listing.kind).kind->group_count(workspace->analysis);
}

void read_groups(Workspace *workspace, Listing listing, const uint32_t *rows, size_t count, int64_t *groups)
{
    const ChosenGroups *chosen = listing.grouping ? chosen_groups(workspace, listing) : NULL;
    if (!chosen)
        rows_read(rows_in(workspace->analysis, listing.kind), FACET_GROUP, 0, rows, count, groups);
    for (size_t i = 0; chosen && i < count; i++)
        groups[i] = chosen->group_of.items[rows[i]];
}

static const char *name_of_chosen(Rows rows, const ChosenGroups *chosen, uint32_t group)
{
    Text label = {0};
    add_group_label(&label, rows, &chosen->grouping, chosen->examples.items[group]);
    const char *name = intern(rows.analysis->trace->strings, text_string(&label), label.count);
    VEC_FREE(label);
    return name;
}

const char *group_name(Workspace *workspace, Listing listing, uint32_t group)
{
    Rows rows = rows_in(workspace->analysis, listing.kind);
    return listing.grouping ? name_of_chosen(rows, chosen_groups(workspace, listing), group)
                            : rows.kind->group_label(rows.analysis, group);
}

static void run_grouping(Workspace *workspace, void *listing)
{
    chosen_groups(workspace, *(const Listing *)listing);
}

bool view_find_groups(View *view)
{
    static const WorkType type = {"Grouping", run_grouping, free};
    if (has_groups(view->window.workspace, view_listing(view)))
        return true;
    Listing *listing = allocate(1, sizeof *listing);
    *listing = view_listing(view);
    if (!window_work(&view->window, &view->tasks, &type, listing))
        return false;
    free(listing);
    return true;
}

bool same_scope(Scope a, Scope b)
{
    return a.listing.kind == b.listing.kind && a.listing.grouping == b.listing.grouping &&
           a.has_type == b.has_type && a.has_group == b.has_group && (!a.has_type || a.type == b.type) &&
           (!a.has_group || a.group == b.group);
}

/* Such a type says nothing of the work, so that like is only found within one context. */
static bool type_is_block(const Trace *trace, uint32_t index)
{
    const Job *job = &trace->jobs.items[index];
    return strcmp(type_name(trace, job->type), block_name(trace, job->block)) == 0;
}

static Scope scope_of_row(View *view, uint32_t row)
{
    Rows rows = listed_rows(view);
    Listing listing = view_listing(view);
    bool is_match = view_matches(view, listing.kind)->member.items[row];
    bool is_narrow = listing.grouping || (listing.kind == ITEM_JOB && type_is_block(view->window.trace, row));
    Scope scope = {listing, true, is_narrow != view->choices.is_widened,
                   .type = rows.kind->type(rows.analysis, row)};
    scope.has_group &= is_match || !listing.grouping;
    scope.has_type = !scope.has_group || !listing.grouping;
    int64_t group;
    read_groups(view->window.workspace, listing, &row, 1, &group);
    scope.group = (uint32_t)group;
    return scope;
}

static const char *stable_name(View *view, Scope scope)
{
    Text name = {0};
    add_scope_name(view, scope, &name);
    const char *key = stable_key(&view->choices, text_string(&name));
    VEC_FREE(name);
    return key;
}

/* A row of the scope that was shown last, else the longest. */
static uint32_t steady_row(View *view, const IndexVec *matches, const char *last_name)
{
    Rows rows = listed_rows(view);
    Keyed longest = {-1, NONE};
    Map tried = {0};
    VEC_EACH(const uint32_t, row, *matches) {
        Scope scope = scope_of_row(view, *row);
        uint32_t *is_tried = map_slot(&tried, scope.type, scope.group);
        bool is_last = *is_tried == NONE && stable_name(view, scope) == last_name;
        Nanos length = is_last ? INT64_MAX : interval_length(rows.kind->when(rows.analysis, *row));
        longest = length > longest.key ? (Keyed){length, *row} : longest;
        *is_tried = true;
    }
    map_free(&tried);
    return longest.index;
}

bool follow_cursor(View *view, ScopeFollower *follower)
{
    if (!view_find_groups(view))
        return false;
    const IndexVec *matches = &view_matches(view, view->choices.listed)->chosen;
    uint32_t row = related_row(view);
    if (row == NONE && !follower->has_scope && matches->count)
        row = view->is_fleeting ? steady_row(view, matches, follower->last_name) : matches->items[0];
    if (view->is_on_heading)
        follower->scope = (Scope){view_listing(view), .has_group = true, .group = view->heading_group};
    else if (row != NONE)
        follower->scope = scope_of_row(view, row);
    else if (!follower->has_scope)
        follower->scope = (Scope){.listing = view_listing(view)};
    follower->has_scope = true;
    if (matches->count)
        follower->last_name = stable_name(view, follower->scope);
    return true;
}

void add_scope_name(View *view, Scope scope, Text *out)
{
    Rows rows = listed_rows(view);
    const char *type = scope.has_type ? rows.kind->type_name(rows.analysis, scope.type) : NULL;
    const char *group =
        scope.has_group ? group_name(view->window.workspace, scope.listing, scope.group) : NULL;
    text_add(out, group ? group : type ? type : "all");
    if (group && type && strcmp(group, type) != 0)
        text_format(out, ", %s", type);
}

Bucket bucket_of_scope(View *view, Scope scope)
{
    Rows rows = listed_rows(view);
    Choices *choices = &view->choices;
    return (Bucket){
        true, scope.has_type ? stable_key(choices, rows.kind->type_name(rows.analysis, scope.type)) : NULL,
        .group = scope.has_group
                     ? stable_key(choices, group_name(view->window.workspace, scope.listing, scope.group))
                     : NULL};
}

bool scope_of_bucket(View *view, const Bucket *bucket, Scope *scope)
{
    Workspace *workspace = view->window.workspace;
    Listing listing = view_listing(view);
    *scope = (Scope){listing, bucket->type, bucket->group,
                     bucket->type ? find_type(listed_rows(view), bucket->type) : 0, NONE};
    bool is_found = !bucket->group || (!listing.grouping && listing.kind == ITEM_JOB &&
                                       strcmp(group_name(workspace, listing, NONE), bucket->group) == 0);
    uint32_t groups = is_found ? 0 : count_groups(workspace, listing);
    for (uint32_t group = 0; group < groups && !is_found; group++) {
        is_found = strcmp(group_name(workspace, listing, group), bucket->group) == 0;
        scope->group = is_found ? group : NONE;
    }
    return scope->type != NONE && (is_found || !listing.grouping);
}

static size_t keep_equal(uint32_t *rows, const int64_t *cells, size_t count, uint32_t wanted)
{
    size_t kept = 0;
    for (size_t i = 0; i < count; i++) {
        rows[kept] = rows[i];
        kept += (uint32_t)cells[i] == wanted;
    }
    return kept;
}

void rows_of_scope(Workspace *workspace, Scope scope, IndexVec *rows)
{
    const Selection *matches = &workspace->matches[scope.listing.kind];
    int64_t cells[ROW_BATCH];
    VEC_RESERVE(*rows, rows->count + matches->chosen.count);
    for (size_t first = 0; first < matches->chosen.count; first += ROW_BATCH) {
        uint32_t *batch = rows->items + rows->count;
        size_t count = MIN(matches->chosen.count - first, ROW_BATCH);
        memcpy(batch, matches->chosen.items + first, count * sizeof *batch);
        if (scope.has_type) {
            rows_read(rows_of(matches), FACET_TYPE, 0, batch, count, cells);
            count = keep_equal(batch, cells, count, scope.type);
        }
        if (scope.has_group) {
            read_groups(workspace, scope.listing, batch, count, cells);
            count = keep_equal(batch, cells, count, scope.group);
        }
        rows->count += count;
    }
}

/* Ids differ between runs, so where no context has its name, those of a thread of that name stand for it. */
static void find_old_groups(Workspace *workspace, Scope scope, const ChosenGroups *chosen, Map *found)
{
    Rows old = rows_of(&workspace->old_matches[scope.listing.kind]);
    const char *name = group_name(workspace, scope.listing, scope.group);
    uint32_t count = chosen->fields ? (uint32_t)chosen->examples.count : old.kind->group_count(old.analysis);
    if (scope.group == NONE)
        map_put(found, NONE, 0, 0);
    for (uint32_t group = 0; group < count; group++)
        if (strcmp(chosen->fields ? name_of_chosen(old, chosen, group)
                                  : old.kind->group_label(old.analysis, group),
                   name) == 0)
            map_put(found, group, 0, 0);
    bool goes_by_owner = found->count == 0 && !chosen->fields && scope.listing.kind == ITEM_JOB;
    for (uint32_t group = 0; goes_by_owner && group < count; group++)
        if (strcmp(context_owner(old.analysis->trace, group),
                   context_owner(workspace->analysis->trace, scope.group)) == 0)
            map_put(found, group, 0, 0);
}

void old_rows_of_scope(Workspace *workspace, Scope scope, IndexVec *rows)
{
    const Selection *matches = &workspace->old_matches[scope.listing.kind];
    if (!matches->kind)
        return;
    Rows old = rows_of(matches);
    uint32_t type =
        scope.has_type ? find_type(old, old.kind->type_name(workspace->analysis, scope.type)) : NONE;
    ChosenGroups chosen =
        scope.has_group && scope.listing.grouping ? group_matches(matches, scope.listing) : (ChosenGroups){0};
    Map groups = {0};
    if (scope.has_group)
        find_old_groups(workspace, scope, &chosen, &groups);
    VEC_EACH(const uint32_t, row, matches->chosen) {
        uint32_t group = chosen.fields ? chosen.group_of.items[*row] : old.kind->group(old.analysis, *row);
        if ((!scope.has_type || old.kind->type(old.analysis, *row) == type) &&
            (!scope.has_group || map_get(&groups, group, 0) != NONE))
            VEC_PUSH(*rows, *row);
    }
    map_free(&groups);
    chosen_groups_free(&chosen);
}
