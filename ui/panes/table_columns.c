#include "table_columns.h"

#include "ui/state/matching.h"

enum { ROOMY_WIDTH = 66, NAME_WIDTH = 15, LONG_NAME_WIDTH = 48, LAST_RANK = 27 };

typedef enum { SIZED_BY_KIND, SIZED_BY_TYPES, SIZED_BY_BLOCKS, SIZED_BY_THREADS, SIZED_BY_COUNT } Sizing;

typedef struct {
    const char *name; /* NULL ends a list */
    int rank;
    int width; /* or where it is sized by names, the most; 0 for what is usual */
    Sizing sizing;
    bool names_group;
} Spec;

static const Spec job_specs[] = {{"id", 0, .sizing = SIZED_BY_COUNT},
                                 {"type", 4, NAME_WIDTH, .sizing = SIZED_BY_TYPES},
                                 {"comm", 6, NAME_WIDTH, SIZED_BY_THREADS, true},
                                 {"block", 7, NAME_WIDTH, .sizing = SIZED_BY_BLOCKS},
                                 {"enqueue", .rank = 5},
                                 {"begin", .rank = 5},
                                 {"wait", .rank = 3},
                                 {"exec", .rank = 2},
                                 {"total", .rank = 1},
                                 {"fence", .rank = 8},
                                 {"preempted", .rank = 11},
                                 {"own", .rank = 10},
                                 {"others", .rank = 9},
                                 {"idle", .rank = 12},
                                 {"unknown", .rank = 13},
                                 {"queue", .rank = 15},
                                 {"ring", .rank = 16},
                                 {"prio", 17, .width = 4},
                                 {"slices", 19, .width = 6},
                                 {"job_id", .rank = 18},
                                 {"pid", .rank = 20},
                                 {"ctx", 21, .width = 5},
                                 {"flags", 14, .width = 16},
                                 {"submit", .rank = 22},
                                 {"end", .rank = 23},
                                 {"source", 24, .width = 9},
                                 {"waits_on", 25, .width = 20},
                                 {"signals", 26, .width = 20},
                                 {0}};

static const Spec frame_specs[] = {{"frame", 0, .sizing = SIZED_BY_COUNT},
                                   {"series", 5, NAME_WIDTH, SIZED_BY_TYPES, true},
                                   {"begin", .rank = 6},
                                   {"interval", .rank = 1},
                                   {"duration", .rank = 3},
                                   {"gpu", .rank = 7},
                                   {"cause", 2, .width = 9},
                                   {"culprit", 4, .width = 12},
                                   {"thread", .rank = 8},
                                   {0}};

static const Spec span_specs[] = {{"id", 9, .sizing = SIZED_BY_COUNT},
                                  {"name", 0, LONG_NAME_WIDTH, .sizing = SIZED_BY_TYPES},
                                  {"comm", 4, NAME_WIDTH, SIZED_BY_THREADS, true},
                                  {"begin", .rank = 5},
                                  {"duration", .rank = 1},
                                  {"running", .rank = 2},
                                  {"runnable", .rank = 3},
                                  {"sleeping", .rank = 6},
                                  {"blocked", .rank = 7},
                                  {"unknown", .rank = 8},
                                  {"depth", 10, .width = 5},
                                  {"flags", 11, .width = 10},
                                  {0}};

static const Spec thread_specs[] = {
    {"comm", .rank = 0},    {"tid", .rank = 3},      {"process", 6, .names_group = true},
    {"running", .rank = 1}, {"runnable", .rank = 2}, {"sleeping", .rank = 5},
    {"blocked", .rank = 4}, {"unknown", .rank = 7},  {0}};

static const Spec *const specs[LISTED_KINDS] = {[ITEM_JOB] = job_specs,
                                                [ITEM_FRAME] = frame_specs,
                                                [ITEM_SPAN] = span_specs,
                                                [ITEM_THREAD] = thread_specs};

static int widest_name(const View *view, Sizing sizing)
{
    const Trace *trace = view->window.trace;
    Rows rows = listed_rows(view);
    size_t count = sizing == SIZED_BY_TYPES    ? rows.kind->type_count(rows.analysis)
                   : sizing == SIZED_BY_BLOCKS ? trace->blocks.count
                                               : trace->threads.count;
    int widest = 0;
    for (uint32_t i = 0; i < count; i++)
        widest = MAX(widest, string_columns(sizing == SIZED_BY_TYPES ? rows.kind->type_name(rows.analysis, i)
                                            : sizing == SIZED_BY_BLOCKS ? block_name(trace, i)
                                                                        : thread_comm(trace, i)));
    return widest;
}

static int width_of(const View *view, const Spec *spec, ColumnKind kind)
{
    enum { NUMBER_WIDTH = 7 };
    Rows rows = listed_rows(view);
    if (spec->sizing == SIZED_BY_COUNT)
        return (int)strlen(count_label(rows.kind->count(rows.analysis)).text);
    if (spec->sizing != SIZED_BY_KIND) {
        int widest = widest_name(view, spec->sizing);
        return MIN(widest, spec->width);
    }
    if (kind == KIND_INSTANT)
        return (int)strlen(seconds_label(view->window.trace->range.end - view->window.origin, 4).text);
    return spec->width ? spec->width : kind == KIND_TEXT ? NAME_WIDTH : NUMBER_WIDTH;
}

static bool types_are_blocks(const Trace *trace)
{
    VEC_EACH(const Job, job, trace->jobs)
        if (job->block != NONE && type_name(trace, job->type) != block_name(trace, job->block))
            return false;
    return true;
}

static void add_column(View *view, const Spec *spec, ColumnIndex column, TableColumns *all)
{
    const ColumnInfo *info = &listed_rows(view).kind->columns[column];
    int width = width_of(view, spec, info->kind);
    TableColumn added = {.column = column,
                         .width = MAX(width, (int)strlen(info->name)),
                         .rank = spec->rank,
                         .is_offered = view_has_column(view, column),
                         .names_group = spec->names_group,
                         .is_elastic = spec->sizing != SIZED_BY_KIND && width > NAME_WIDTH};
    if (view->choices.listed == ITEM_JOB && column == COLUMN_BEGIN && view_has_column(view, COLUMN_ENQUEUE))
        added.rank = LAST_RANK - 1;
    if (spec->sizing == SIZED_BY_BLOCKS && types_are_blocks(view->window.trace))
        added.is_offered = false;
    VEC_PUSH(*all, added);
}

/* A column that has no spec comes last. */
void list_columns(View *view, TableColumns *all)
{
    const RowSchema *kind = listed_rows(view).kind;
    uint64_t listed = 0;
    ColumnIndex column;
    all->count = 0;
    for (const Spec *spec = specs[view->choices.listed]; spec->name; spec++)
        if (find_column(kind, str_of(spec->name), &column)) {
            add_column(view, spec, column, all);
            listed |= UINT64_C(1) << column;
        }
    for (column = 0; column < kind->column_count; column++)
        if (!(listed >> column & 1))
            add_column(view, &(Spec){.rank = LAST_RANK}, column, all);
}

bool column_is_offered(const TableColumn *column, bool is_flat)
{
    return column->is_offered && (is_flat || !column->names_group);
}

/* Leaves each width 0 where there is no room, and returns the room that is left. */
static int hand_out_room(TableColumns *shown, const RowSchema *kind, ColumnIndex sort, bool is_flat, int room)
{
    bool roomy = room > ROOMY_WIDTH;
    bool full = false;
    int elastic_width = MAX(room / 3, NAME_WIDTH);
    room -= TABLE_GUTTER;
    for (int rank = -1; rank <= LAST_RANK; rank++)
        VEC_EACH(TableColumn, column, *shown) {
            if ((column->column == sort && sort > 0 ? -1 : column->rank) != rank)
                continue;
            int width = column->is_elastic ? MIN(column->width, elastic_width) : column->width;
            width += roomy && kind->columns[column->column].kind != KIND_TEXT && column->column > 0;
            bool is_wanted = column->column == sort || column_is_offered(column, is_flat);
            full |= is_wanted && width + 1 > room && rank > 0;
            column->width = is_wanted && !full ? width : 0;
            room -= column->width ? width + 1 : 0;
        }
    return roomy ? 0 : room;
}

void fit_columns(const TableColumns *all, const RowSchema *kind, ColumnIndex sort, bool is_flat, int room,
                 TableColumns *shown)
{
    shown->count = 0;
    VEC_EACH(const TableColumn, column, *all)
        VEC_PUSH(*shown, *column);
    int spare = hand_out_room(shown, kind, sort, is_flat, room);
    size_t kept = 0;
    VEC_EACH(TableColumn, column, *shown) {
        if (spare > 0 && column->width && kind->columns[column->column].kind == KIND_DURATION) {
            column->width++;
            spare--;
        }
        if (column->width)
            shown->items[kept++] = *column;
    }
    shown->count = kept;
}
