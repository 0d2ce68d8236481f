/* The job table: the selection, sorted, and grouped by context unless it is flat. */
#include "app.h"

enum { GUTTER = 2, ROOMY_WIDTH = 66, MOST_NAME_WIDTH = 15 };

/* From left to right, each with its place in the queue for room. */
static const struct {
    Column column;
    int width, rank;
} specs[] = {
    {COLUMN_ID, 0, 0},      {COLUMN_TYPE, 0, 4},      {COLUMN_COMM, 0, 6},       {COLUMN_BLOCK, 0, 7},
    {COLUMN_ENQUEUE, 0, 5}, {COLUMN_BEGIN, 0, 5},     {COLUMN_WAIT, 7, 3},       {COLUMN_EXEC, 7, 2},
    {COLUMN_TOTAL, 7, 1},   {COLUMN_FENCE, 7, 8},     {COLUMN_PREEMPTED, 9, 11}, {COLUMN_OWN, 7, 10},
    {COLUMN_OTHERS, 7, 9},  {COLUMN_IDLE, 7, 12},     {COLUMN_UNKNOWN, 7, 13},   {COLUMN_QUEUE, 7, 15},
    {COLUMN_RING, 7, 16},   {COLUMN_PRIORITY, 4, 17}, {COLUMN_SLICES, 6, 19},    {COLUMN_JOB_ID, 7, 18},
    {COLUMN_PID, 7, 20},    {COLUMN_CONTEXT, 5, 21},  {COLUMN_FLAGS, 16, 14},    {COLUMN_SUBMIT, 0, 22},
    {COLUMN_END, 0, 23},    {COLUMN_SOURCE, 9, 24},   {COLUMN_WAITS_ON, 20, 25}, {COLUMN_SIGNALS, 20, 26},
};

enum { SPEC_COUNT = COUNT_OF(specs), LAST_RANK = 26 };

void table_stop(Table *table)
{
    VEC_FREE(table->jobs);
    VEC_FREE(table->groups);
    VEC_FREE(table->folded);
    table->scroll = (Scroll){0};
}

static bool is_in_bucket(App *app, uint32_t job)
{
    if (app->trace->jobs.items[job].type != app->bucket.type)
        return false;
    int64_t value = column_value(app->analysis, job, app->bucket.measure);
    return value >= app->bucket.values.begin && value < app->bucket.values.end;
}

/* Groups come in the order of their first jobs, so sorting by total puts the slowest job at the top. */
static void group_by_context(App *app)
{
    Table *table = &app->table;
    const Job *jobs = app->trace->jobs.items;
    uint32_t *group_of =
        allocate(app->trace->contexts.count + 1, sizeof *group_of); /* by context + 1; 1 + the group */
    uint32_t *groups = allocate(table->jobs.count, sizeof *groups);
    for (size_t i = 0; i < table->jobs.count; i++) {
        uint32_t context = jobs[table->jobs.items[i]].context;
        if (group_of[context + 1] == 0) {
            VEC_PUSH(table->groups, (JobGroup){.context = context});
            group_of[context + 1] = (uint32_t)table->groups.count;
        }
        groups[i] = group_of[context + 1] - 1;
        table->groups.items[groups[i]].count++;
    }
    size_t first = 0;
    VEC_EACH(JobGroup, group, table->groups) {
        group->first = first;
        first += group->count;
        group->count = 0;
    }
    uint32_t *grouped = allocate(table->jobs.capacity, sizeof *grouped);
    for (size_t i = 0; i < table->jobs.count; i++) {
        JobGroup *group = &table->groups.items[groups[i]];
        grouped[group->first + group->count++] = table->jobs.items[i];
    }
    free(table->jobs.items);
    table->jobs.items = grouped;
    free(groups);
    free(group_of);
}

static void count_rows(Table *table)
{
    table->rows = table->flat ? table->jobs.count : 0;
    VEC_EACH(JobGroup, group, table->groups) {
        group->row = table->rows;
        table->rows += 1 + (table->folded.items[group->context + 1] ? 0 : group->count);
    }
}

static const JobGroup *group_at(const Table *table, size_t row)
{
    size_t low = 0;
    for (size_t high = table->groups.count; high - low > 1;) {
        size_t middle = low + (high - low) / 2;
        *(table->groups.items[middle].row <= row ? &low : &high) = middle;
    }
    return table->groups.count ? &table->groups.items[low] : NULL;
}

/* NONE for a heading. */
static uint32_t job_at(const Table *table, size_t row)
{
    const JobGroup *group = group_at(table, row);
    if (row >= table->rows || (group && row == group->row))
        return NONE;
    return table->jobs.items[group ? group->first + (row - group->row - 1) : row];
}

static void follow_selection(App *app)
{
    Table *table = &app->table;
    table->followed = app->job;
    size_t at = 0;
    while (at < table->jobs.count && table->jobs.items[at] != app->job)
        at++;
    if (at < table->jobs.count && table->flat)
        table->scroll.cursor = at;
    VEC_EACH(const JobGroup, group, table->groups)
        if (at >= group->first && at < group->first + group->count)
            table->scroll.cursor =
                group->row + (table->folded.items[group->context + 1] ? 0 : 1 + at - group->first);
}

void table_refresh(App *app)
{
    Table *table = &app->table;
    if (table->stale) {
        table->jobs.count = table->groups.count = 0;
        VEC_RESERVE(table->jobs, app->selection.jobs.count);
        VEC_EACH(const uint32_t, job, app->selection.jobs)
            if (!app->bucket.active || is_in_bucket(app, *job))
                table->jobs.items[table->jobs.count++] = *job;
        if (table->sort != COLUMN_ID || table->descending)
            sort_jobs(app->analysis, table->jobs.items, table->jobs.count, table->sort, table->descending);
        if (!table->flat)
            group_by_context(app);
        count_rows(table);
    }
    if (table->stale || table->followed != app->job)
        follow_selection(app);
    table->stale = false;
}

/* Sorting is for seeing what comes first, so it goes there; the way back is kept. */
void table_sort(App *app, Column column, bool descending)
{
    Table *table = &app->table;
    table->sort = column;
    table->descending = descending;
    table->stale = true;
    table_refresh(app);
    if (table->jobs.count)
        app_jump(app, table->jobs.items[0]);
    table->scroll = (Scroll){0};
    follow_selection(app);
}

static bool is_offered(const App *app, Column column)
{
    const Trace *trace = app->trace;
    bool types_are_blocks =
        trace->jobs.count &&
        type_name(trace, trace->jobs.items[0].type) == block_name(trace, trace->jobs.items[0].block) &&
        trace->types.count == trace->blocks.count;
    return app->has_column[column] && !(column == COLUMN_BLOCK && types_are_blocks) &&
           !(column == COLUMN_COMM && !app->table.flat);
}

static int width_of(const App *app, size_t spec)
{
    enum { MOST_MEASURED = 64 };
    const Trace *trace = app->trace;
    Column column = specs[spec].column;
    int width = specs[spec].width;
    if (column == COLUMN_ID)
        width = (int)strlen(count_label(trace->jobs.count).text);
    if (columns[column].kind == KIND_INSTANT)
        width = (int)strlen(seconds_label(interval_length(trace->span), 4).text);
    size_t names = column == COLUMN_TYPE    ? trace->types.count
                   : column == COLUMN_BLOCK ? trace->blocks.count
                   : column == COLUMN_COMM  ? trace->threads.count
                                            : 0;
    for (uint32_t i = 0; i < MIN(names, MOST_MEASURED); i++) {
        const char *name = column == COLUMN_TYPE    ? type_name(trace, i)
                           : column == COLUMN_BLOCK ? block_name(trace, i)
                                                    : thread_comm(trace, i);
        width = MAX(width, MIN(string_columns(name), MOST_NAME_WIDTH));
    }
    return MAX(width, (int)strlen(columns[column].name));
}

/* A width for each spec; 0 where there is no room. The sorted column always has some. */
static void choose_columns(const App *app, int room, int *widths)
{
    memset(widths, 0, SPEC_COUNT * sizeof *widths);
    bool roomy = room > ROOMY_WIDTH;
    bool full = false;
    room -= GUTTER;
    for (int rank = -1; rank <= LAST_RANK; rank++)
        for (size_t i = 0; i < SPEC_COUNT; i++) {
            Column column = specs[i].column;
            int own_rank =
                column == COLUMN_BEGIN && app->has_column[COLUMN_ENQUEUE] ? LAST_RANK : specs[i].rank;
            if (column == app->table.sort ? rank != -1 : own_rank != rank || !is_offered(app, column))
                continue;
            int width =
                width_of(app, i) + (roomy && columns[column].kind != KIND_TEXT && column != COLUMN_ID);
            full |= width + 1 > room && rank > 0;
            widths[i] = full ? 0 : width;
            room -= full ? 0 : width + 1;
        }
    for (size_t i = 0; i < SPEC_COUNT && !roomy; i++)
        if (room > 0 && widths[i] && columns[specs[i].column].kind == KIND_DURATION) {
            widths[i]++;
            room--;
        }
}

static void draw_cell(App *app, Rect line, int x, int width, attr_t style, uint32_t job, Column column)
{
    ColumnKind kind = columns[column].kind;
    Nanos value = kind >= KIND_INSTANT ? column_value(app->analysis, job, column) : UNKNOWN;
    Text text = {0};
    if (kind == KIND_DURATION)
        text_add(&text, duration_label(value).text);
    else if (kind == KIND_INSTANT)
        text_add(&text, seconds_label(elapsed(app->trace->span.begin, value), 4).text);
    else
        column_text(app->analysis, job, column, &text);
    draw_fitted(line, x, kind == KIND_TEXT ? width : -width, style, text_string(&text));
    VEC_FREE(text);
}

static void draw_job(App *app, Rect line, uint32_t index, const int *widths, attr_t style)
{
    const Job *job = &app->trace->jobs.items[index];
    draw_repeated(line, 0, line.width, style, " ");
    draw_text(line, 0, style, index == app->job ? glyph(GLYPH_CLOSED) : " ");
    if (app->marked.items[index])
        draw_text(line, 1, style | A_BOLD, "*");
    else if (app->table.flat && !(style & A_REVERSE))
        draw_text(line, 1, ink(ink_of_context(app, job->context)), glyph(GLYPH_TICK));
    int x = GUTTER;
    for (size_t i = 0; i < SPEC_COUNT; i++)
        if (widths[i]) {
            draw_cell(app, line, x, widths[i], style, index, specs[i].column);
            x += widths[i] + 1;
        }
    const char *doubt = job->flags & JOB_LOSS                                                    ? "!"
                        : job->flags & (JOB_GUESSED | JOB_PARTIAL | JOB_ADJUSTED | JOB_LATE_END) ? "?"
                        : job->flags & JOB_INFERRED                                              ? "~"
                                                                                                 : "";
    draw_text(line, line.width - 1, style & A_REVERSE ? style : ink(*doubt == '~' ? INK_DIM : INK_ALERT),
              doubt);
}

static void draw_heading(App *app, Rect line, const JobGroup *group, attr_t style)
{
    const Load *load = &app->loads.contexts[MIN(group->context, app->trace->contexts.count)];
    Text totals = {0};
    text_format(&totals, " %s job%s", count_label(group->count).text, plural(group->count));
    if (known(load->busy) && !app->bucket.active)
        text_format(&totals, line.width > 64 ? "  busy %s (%s)" : "  busy %s",
                    percent_label(load->busy, app->loads.observed).text, duration_label(load->busy).text);
    int room = line.width - 5 - string_columns(text_string(&totals));
    draw_repeated(line, 0, line.width, style, " ");
    draw_text(line, 0, style, glyph(app->table.folded.items[group->context + 1] ? GLYPH_CLOSED : GLYPH_OPEN));
    draw_text(line, 2, style & A_REVERSE ? style : ink(ink_of_context(app, group->context)),
              glyph(GLYPH_SWATCH));
    draw_text(line,
              draw_fitted(line, 4, MIN(room, 32), style | A_BOLD, context_label(app->trace, group->context)),
              style, totals.items);
    VEC_FREE(totals);
}

static void draw_titles(const App *app, Rect line, const int *widths)
{
    int x = GUTTER;
    for (size_t i = 0; i < SPEC_COUNT; i++) {
        Column column = specs[i].column;
        if (widths[i] == 0)
            continue;
        bool sorted = column == app->table.sort;
        int length = (int)strlen(columns[column].name);
        bool is_text = columns[column].kind == KIND_TEXT;
        draw_fitted(line, x, is_text ? widths[i] : -widths[i], sorted ? A_BOLD : ink(INK_DIM),
                    columns[column].name);
        if (sorted)
            draw_text(line,
                      x + (is_text              ? length
                           : length < widths[i] ? widths[i] - length - 1
                                                : length),
                      A_BOLD, glyph(app->table.descending ? GLYPH_DESCENDING : GLYPH_ASCENDING));
        x += widths[i] + 1;
    }
}

static void draw(App *app, Rect area)
{
    Table *table = &app->table;
    int widths[SPEC_COUNT];
    table_refresh(app);
    scroll_into_view(&table->scroll, table->rows, area.height - 1);
    /* The top row is kept for the heading of the group that is scrolled into. */
    if (!table->flat && table->scroll.cursor == table->scroll.top &&
        job_at(table, table->scroll.top) != NONE && area.height > 2)
        table->scroll.top--;
    choose_columns(app, area.width, widths);
    draw_titles(app, rect_row(area, 0), widths);
    if (table->rows == 0)
        draw_text(rect_row(area, 1), GUTTER, A_NORMAL,
                  app->trace->jobs.count ? "No job matches. Esc drops the range and filter." : "No jobs.");
    for (int y = 1; y < area.height && table->scroll.top + (size_t)y <= table->rows; y++) {
        size_t row = table->scroll.top + (size_t)y - 1;
        uint32_t job = y == 1 && !table->flat && area.height > 2 ? NONE : job_at(table, row);
        bool is_cursor = row == table->scroll.cursor && (job == NONE || job == app->job);
        attr_t style = !is_cursor ? A_NORMAL : app->focus == PANE_TABLE ? A_REVERSE : A_BOLD;
        if (job == NONE)
            draw_heading(app, rect_row(area, y), group_at(table, row), style);
        else
            draw_job(app, rect_row(area, y), job, widths, style);
    }
}

static void select_cursor(App *app)
{
    uint32_t job = job_at(&app->table, app->table.scroll.cursor);
    if (job != NONE)
        app_select(app, job);
    app->table.followed = app->job;
}

static bool handle(App *app, Action action, Rect area)
{
    Table *table = &app->table;
    table_refresh(app);
    const JobGroup *group = group_at(table, table->scroll.cursor);
    if (action == ACTION_OPEN && group && group->row == table->scroll.cursor) {
        table->folded.items[group->context + 1] ^= 1;
        count_rows(table);
        return true;
    }
    if (!scroll_by_action(&table->scroll, action, table->rows, area.height - 1))
        return false;
    if (action == ACTION_FIRST && job_at(table, 1) != NONE && !table->flat)
        table->scroll.cursor = 1;
    select_cursor(app);
    return true;
}

static void sort_by_neighbour(App *app, size_t step)
{
    size_t at = 0;
    while (at + 1 < SPEC_COUNT && specs[at].column != app->table.sort)
        at++;
    do
        at = (at + step) % SPEC_COUNT;
    while (!is_offered(app, specs[at].column));
    table_sort(app, specs[at].column, columns[specs[at].column].kind == KIND_DURATION);
}

bool table_act(App *app, Action action)
{
    Table *table = &app->table;
    if (app->trace->jobs.count == 0 || action < ACTION_SORT_PREVIOUS || action > ACTION_COLLAPSE)
        return false;
    if (action == ACTION_SORT_NEXT || action == ACTION_SORT_PREVIOUS) {
        sort_by_neighbour(app, action == ACTION_SORT_NEXT ? 1 : SPEC_COUNT - 1);
    } else if (action == ACTION_SORT_REVERSE) {
        table_sort(app, table->sort, !table->descending);
    } else {
        if (action == ACTION_COLLAPSE)
            memset(table->folded.items, memchr(table->folded.items, true, table->folded.count) == NULL,
                   table->folded.count);
        table->flat = action == ACTION_FLAT && !table->flat;
        table->stale = true;
    }
    return true;
}

static void click(App *app, Rect area, int row, int column)
{
    Table *table = &app->table;
    int widths[SPEC_COUNT];
    choose_columns(app, area.width, widths);
    column -= GUTTER;
    for (size_t i = 0; row == 0 && i < SPEC_COUNT; i++) {
        Column clicked = specs[i].column;
        if (widths[i] && column >= 0 && column <= widths[i])
            table_sort(app, clicked,
                       clicked == table->sort ? !table->descending : columns[clicked].kind == KIND_DURATION);
        column -= widths[i] ? widths[i] + 1 : 0;
    }
    if (row == 0 || table->scroll.top + (size_t)row > table->rows)
        return;
    table->scroll.cursor = row == 1 && !table->flat ? group_at(table, table->scroll.top)->row
                                                    : table->scroll.top + (size_t)row - 1;
    select_cursor(app);
    handle(app, ACTION_OPEN, area);
}

static void title(App *app, Text *out)
{
    const Bucket *bucket = &app->bucket;
    text_add(out, "Jobs");
    if (bucket->active)
        text_format(out, ": %s %s %s to %s", type_name(app->trace, bucket->type),
                    columns[bucket->measure].name, duration_label(bucket->values.begin).text,
                    duration_label(bucket->values.end).text);
}

static const Hint hints[] = {{ACTION_FILTER, 0, "filter"},
                             {ACTION_SLOWEST, 0, "slowest"},
                             {ACTION_PREVIOUS_JOB, ACTION_NEXT_JOB, "prev/next"},
                             {ACTION_OPEN, 0, "why"},
                             {ACTION_EXPORT, 0, "export"},
                             {ACTION_NEXT_PANE, 0, "pane"},
                             {ACTION_ZOOM_IN, ACTION_ZOOM_OUT, "zoom"},
                             {ACTION_PAN_LEFT, ACTION_PAN_RIGHT, "pan"},
                             {ACTION_SORT_PREVIOUS, ACTION_SORT_NEXT, "sort"},
                             {ACTION_STEP_PATH, 0, "root cause"},
                             {ACTION_MARK, 0, "mark"},
                             {ACTION_RANGE, 0, "range"},
                             {ACTION_FLAT, 0, "flat"},
                             {ACTION_COLLAPSE, 0, "fold"},
                             {ACTION_EVENTS, 0, "events"},
                             {ACTION_COMMAND, 0, "command"},
                             {0}};

const View table_view = {.title = title, .draw = draw, .handle = handle, .click = click, .hints = hints};
