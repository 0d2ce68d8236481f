#include "table_columns.h"

#include "ui/state/matching.h"

#include "gpugantt/analysis/compute.h"

enum {
    ROOMY_WIDTH = 66,
    NAME_WIDTH = 15,
    LONG_NAME_WIDTH = 48,
    FENCE_WIDTH = 24,
    OPERATOR_WIDTH = 28,
    REAL_WIDTH = 12,
    FIRST_TIME_RANK = 5,
    LAST_RANK = 27
};

typedef enum {
    SIZED_BY_KIND,
    SIZED_BY_TYPES,
    SIZED_BY_BLOCKS,
    SIZED_BY_THREADS,
    SIZED_BY_COUNT,
    SIZED_BY_CELLS
} Sizing;

typedef struct {
    const char *name; /* NULL ends a list */
    int rank;
    int width; /* or where it is sized by names, the most; 0 for what is usual */
    Sizing sizing;
    bool names_group;
} Spec;

static const Spec job_specs[] = {{"id", 0, .sizing = SIZED_BY_COUNT},
                                 {"type", 4, LONG_NAME_WIDTH, .sizing = SIZED_BY_TYPES},
                                 {"comm", 6, NAME_WIDTH, SIZED_BY_THREADS, true},
                                 {"block", 7, LONG_NAME_WIDTH, .sizing = SIZED_BY_BLOCKS},
                                 {"enqueue", .rank = FIRST_TIME_RANK},
                                 {"begin", .rank = 12},
                                 {"end", .rank = 13},
                                 {"wait", .rank = 3},
                                 {"exec", .rank = 2},
                                 {"total", .rank = 1},
                                 {"fence", .rank = 8},
                                 {"preempted", .rank = 11},
                                 {"own", .rank = 10},
                                 {"others", .rank = 9},
                                 {"idle", .rank = 16},
                                 {"unknown", .rank = 17},
                                 {"queue", .rank = 19},
                                 {"ring", .rank = 20},
                                 {"waits_on", 14, FENCE_WIDTH, .sizing = SIZED_BY_CELLS},
                                 {"signals", 15, FENCE_WIDTH, .sizing = SIZED_BY_CELLS},
                                 {"prio", 21, .width = 4},
                                 {"slices", 23, .width = 6},
                                 {"job_id", .rank = 22},
                                 {"pid", .rank = 24},
                                 {"ctx", 25, .width = 5},
                                 {"flags", 18, .width = 16},
                                 {"submit", .rank = 26},
                                 {"source", 26, .width = 9},
                                 {0}};

/* A kernel's name needs the room more than its time in the queue does. */
static const Spec stream_specs[] = {{"id", 0, .sizing = SIZED_BY_COUNT},
                                    {"type", 2, LONG_NAME_WIDTH, .sizing = SIZED_BY_TYPES},
                                    {"operator", 4, OPERATOR_WIDTH, .sizing = SIZED_BY_CELLS},
                                    {"block", 7, LONG_NAME_WIDTH, .sizing = SIZED_BY_BLOCKS},
                                    {"begin", .rank = 3},
                                    {"wait", .rank = 5},
                                    {"exec", .rank = 1},
                                    {"bytes", 8, NAME_WIDTH, .sizing = SIZED_BY_CELLS},
                                    {"waits_on", 9, FENCE_WIDTH, .sizing = SIZED_BY_CELLS},
                                    {"comm", 10, NAME_WIDTH, SIZED_BY_THREADS, true},
                                    {0}};

static const Spec frame_specs[] = {{"frame", 0, .sizing = SIZED_BY_COUNT},
                                   {"number", 5, NAME_WIDTH, .sizing = SIZED_BY_CELLS},
                                   {"series", 6, NAME_WIDTH, SIZED_BY_TYPES, true},
                                   {"begin", .rank = 7},
                                   {"interval", .rank = 1},
                                   {"duration", .rank = 3},
                                   {"gpu", .rank = 8},
                                   {"cause", 2, .width = 9},
                                   {"culprit", 4, .width = 12},
                                   {"thread", .rank = 9},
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

static const Spec stage_specs[] = {{"id", 8, .sizing = SIZED_BY_COUNT},
                                   {"name", 0, LONG_NAME_WIDTH, .sizing = SIZED_BY_TYPES},
                                   {"job", .rank = 3},
                                   {"comm", 7, NAME_WIDTH, SIZED_BY_THREADS, true},
                                   {"begin", .rank = 4},
                                   {"duration", .rank = 2},
                                   {"self", .rank = 1},
                                   {"depth", 5, .width = 5},
                                   {"engine", 6, NAME_WIDTH, .sizing = SIZED_BY_CELLS},
                                   {0}};

static const Spec counter_specs[] = {{"name", 3, LONG_NAME_WIDTH, SIZED_BY_TYPES, true},
                                     {"time", .rank = 0},
                                     {"value", 1, .width = REAL_WIDTH},
                                     {"unit", 2, NAME_WIDTH, .sizing = SIZED_BY_CELLS},
                                     {"duration", .rank = 4},
                                     {0}};

static const Spec no_specs[] = {{0}};

static const Spec *const specs[LISTED_KINDS] = {
    [ITEM_JOB] = job_specs,       [ITEM_FRAME] = frame_specs, [ITEM_SPAN] = span_specs,
    [ITEM_THREAD] = thread_specs, [ITEM_STAGE] = stage_specs, [ITEM_COUNTER] = counter_specs,
    [ITEM_RESULT] = no_specs};

static const Spec *specs_of(const View *view)
{
    return view->choices.listed == ITEM_JOB && has_streams(view->window.trace) ? stream_specs
                                                                               : specs[view->choices.listed];
}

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

void add_cell(const View *view, uint32_t row, ColumnIndex column, Text *out)
{
    Rows rows = listed_rows(view);
    ColumnKind kind = rows.kind->columns[column].kind;
    int64_t value = kind >= KIND_REAL ? row_value(rows, row, column) : UNKNOWN;
    if (kind == KIND_DURATION)
        text_add(out, duration_label(value).text);
    else if (kind == KIND_INSTANT)
        text_add(out, seconds_label(elapsed(view->window.origin, value), 4).text);
    else if (kind == KIND_REAL && known(value))
        text_format(out, "%.6g", real_of_key(value));
    else
        row_text(rows, row, column, out);
}

/* Of rows spread over the table. A number may be longer in one between them, so the largest is looked at too.
 */
static int widest_cell(const View *view, ColumnIndex column)
{
    enum { MOST_LOOKED_AT = 2000 };
    Rows rows = listed_rows(view);
    uint32_t count = rows.kind->count(rows.analysis);
    uint32_t step = count / MOST_LOOKED_AT + 1;
    bool is_text = rows.kind->columns[column].kind == KIND_TEXT;
    Keyed largest = {0, 0};
    for (uint32_t row = 0; !is_text && row < count; row++) {
        int64_t value = row_value(rows, row, column);
        largest = known(value) && llabs(value) > largest.key ? (Keyed){llabs(value), row} : largest;
    }
    Text cell = {0};
    int widest = 0;
    for (uint32_t row = 0; count && row < count + step; row += step) {
        cell.count = 0;
        add_cell(view, row < count ? row : largest.index, column, &cell);
        widest = MAX(widest, string_columns(text_string(&cell)));
    }
    VEC_FREE(cell);
    return widest;
}

static int width_of(const View *view, const Spec *spec, ColumnIndex column)
{
    enum { NUMBER_WIDTH = 7 };
    Rows rows = listed_rows(view);
    ColumnKind kind = rows.kind->columns[column].kind;
    if (spec->sizing == SIZED_BY_COUNT)
        return (int)strlen(count_label(rows.kind->count(rows.analysis)).text);
    if (spec->sizing != SIZED_BY_KIND) {
        int widest =
            spec->sizing == SIZED_BY_CELLS ? widest_cell(view, column) : widest_name(view, spec->sizing);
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
    int width = width_of(view, spec, column);
    TableColumn added = {.column = column,
                         .width = MAX(width, (int)strlen(info->name)),
                         .rank = spec->rank,
                         .is_offered = view_has_column(view, column),
                         .names_group = spec->names_group,
                         .is_elastic = info->kind == KIND_TEXT && width > NAME_WIDTH};
    if (view->choices.listed == ITEM_JOB && column == COLUMN_BEGIN && spec->rank > FIRST_TIME_RANK &&
        !view_has_column(view, COLUMN_ENQUEUE))
        added.rank = FIRST_TIME_RANK;
    if (spec->sizing == SIZED_BY_BLOCKS && types_are_blocks(view->window.trace))
        added.is_offered = false;
    VEC_PUSH(*all, added);
}

static bool holds_column(const TableColumns *all, ColumnIndex column)
{
    VEC_EACH(const TableColumn, each, *all)
        if (each->column == column)
            return true;
    return false;
}

static Spec spec_of(const View *view, ColumnIndex column)
{
    const RowSchema *kind = listed_rows(view).kind;
    ColumnIndex named;
    for (const Spec *spec = specs_of(view); spec->name; spec++)
        if (find_column(kind, str_of(spec->name), &named) && named == column)
            return *spec;
    bool is_sized = view->choices.listed == ITEM_RESULT || kind->columns[column].kind == KIND_TEXT;
    return is_sized ? (Spec){.rank = LAST_RANK, LONG_NAME_WIDTH, SIZED_BY_CELLS} : (Spec){.rank = LAST_RANK};
}

/* They get their room from left to right. */
static void add_asked_column(View *view, ColumnIndex column, TableColumns *all)
{
    Spec spec = spec_of(view, column);
    spec.rank = (int)MIN(all->count, LAST_RANK);
    spec.names_group = false;
    add_column(view, &spec, column, all);
    VEC_LAST(*all).is_offered = VEC_LAST(*all).is_asked_for = true;
}

/* A choice is kept as the columns' places, so that any name will do. The others can still be sorted by. */
void list_columns(View *view, TableColumns *all)
{
    const RowSchema *kind = listed_rows(view).kind;
    const char *chosen = view->choices.columns[view->choices.listed];
    ColumnIndex column;
    all->count = 0;
    for (const char *at = chosen; at && *at; at += strcspn(at, ",") + 1)
        if ((column = (ColumnIndex)atoi(at)) < kind->column_count)
            add_asked_column(view, column, all);
    for (column = 0; !chosen && view->choices.listed == ITEM_RESULT && column < kind->column_count; column++)
        add_asked_column(view, column, all);
    size_t asked = all->count;
    for (const Spec *spec = specs_of(view); spec->name; spec++)
        if (find_column(kind, str_of(spec->name), &column) && !holds_column(all, column))
            add_column(view, spec, column, all);
    for (column = 0; column < kind->column_count; column++)
        if (!holds_column(all, column)) {
            Spec spec = spec_of(view, column);
            add_column(view, &spec, column, all);
        }
    for (size_t i = asked; chosen && i < all->count; i++)
        all->items[i].is_offered = false;
}

/* A time may need its unit to be told from a text of the same name. */
void add_field_name(Text *out, const RowSchema *kind, ColumnIndex column)
{
    ColumnIndex first;
    find_column(kind, str_of(kind->columns[column].name), &first);
    text_separate(out, ",");
    text_format(out, "%s%s", kind->columns[column].name, first == column ? "" : "_ns");
}

void add_chosen_columns(const View *view, Text *out)
{
    const RowSchema *kind = listed_rows(view).kind;
    for (const char *at = view->choices.columns[view->choices.listed]; at && *at; at += strcspn(at, ",") + 1)
        if ((ColumnIndex)atoi(at) < kind->column_count)
            add_field_name(out, kind, (ColumnIndex)atoi(at));
}

static void remove_column(IndexVec *chosen, ColumnIndex column)
{
    size_t kept = 0;
    VEC_EACH(const uint32_t, each, *chosen)
        if (*each != column)
            chosen->items[kept++] = *each;
    chosen->count = kept;
}

static bool parse_columns(const RowSchema *kind, const char *text, IndexVec *chosen, Error *error)
{
    for (const char *at = text; *(at += strspn(at, ", "));) {
        char sign = *at;
        at += sign == '+' || sign == '-';
        StrView name = {at, strcspn(at, ", ")};
        ColumnIndex column;
        error->column = (size_t)(at - text);
        if (!find_column(kind, name, &column))
            return fail_on_column(kind, name, error);
        remove_column(chosen, column);
        if (sign != '-')
            VEC_PUSH(*chosen, column);
        at += name.length;
    }
    return chosen->count || !*text || FAIL(error, "a table needs a column");
}

bool choose_columns(View *view, const TableColumns *shown, const char *text, Error *error)
{
    IndexVec chosen = {0};
    for (size_t i = 0; (*text == '+' || *text == '-') && i < shown->count; i++)
        VEC_PUSH(chosen, shown->items[i].column);
    bool is_valid = parse_columns(listed_rows(view).kind, text, &chosen, error);
    Text places = {0};
    VEC_EACH(const uint32_t, column, chosen)
        text_format(&places, "%u,", (unsigned)*column);
    if (is_valid)
        view->choices.columns[view->choices.listed] =
            *text ? stable_key(&view->choices, text_string(&places)) : NULL;
    view->stamps.columns++;
    VEC_FREE(places);
    VEC_FREE(chosen);
    return is_valid;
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
            if ((column->column == sort && (sort > 0 || column->is_asked_for) ? -1 : column->rank) != rank)
                continue;
            int width = column->is_elastic ? MIN(column->width, elastic_width) : column->width;
            width += roomy && kind->columns[column->column].kind != KIND_TEXT && column->column > 0;
            bool is_wanted = (column->column == sort && sort > 0) || column_is_offered(column, is_flat);
            full |= is_wanted && width + 1 > room && rank > 0;
            column->width = is_wanted && !full ? width : 0;
            room -= column->width ? width + 1 : 0;
        }
    return MAX(room, 0);
}

void fit_columns(const TableColumns *all, const RowSchema *kind, ColumnIndex sort, bool is_flat, int room,
                 TableColumns *shown)
{
    shown->count = 0;
    VEC_EACH(const TableColumn, column, *all)
        VEC_PUSH(*shown, *column);
    int spare = hand_out_room(shown, kind, sort, is_flat, room);
    /* Names that were cut get what is left. */
    for (size_t i = 0; i < shown->count; i++) {
        int more = shown->items[i].is_elastic && shown->items[i].width
                       ? CLAMP(all->items[i].width - shown->items[i].width, 0, spare)
                       : 0;
        shown->items[i].width += more;
        spare -= more;
    }
    spare = room > ROOMY_WIDTH ? 0 : spare;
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
