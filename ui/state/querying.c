/* Running SQL on the window. A query has its own WHERE, so it sees all of that, whatever the filter and
 * range. */
#include "matching.h"

typedef struct {
    const char *query; /* a stable key */
    SqlScope scope;    /* which holds on to its frames */
    SqlResult *result;
    Error error;
} Asking;

static bool goes_on(void *task)
{
    return task_goes_on(task, 0, 0);
}

static void run_asking(Task *task, void *work)
{
    Asking *asking = work;
    asking->scope.goes_on = goes_on;
    asking->scope.context = task;
    Sql *sql = sql_open(asking->scope);
    if (sql_prepare(sql, asking->query, &asking->error))
        asking->result = sql_result_read(sql, &asking->error);
    sql_close(sql);
}

static void discard_asking(void *work)
{
    Asking *asking = work;
    sql_result_release(asking->result);
    frames_release(asking->scope.frames);
    free(asking);
}

/* The frames come first in any case, since a column's name alone can make it a frame's id. */
static bool run_query(View *view, const char *query, Error *error)
{
    static const TaskType type = {"Running the query", run_asking, discard_asking};
    Window *window = &view->window;
    if (!view_find_frames(view, error)) {
        error->column = SQL_NO_PLACE;
        return false;
    }
    Asking *asking = allocate(1, sizeof *asking);
    *asking = (Asking){query, .scope = {window->trace, frames_retain(window->frames), .range = ALL_TIME}};
    *error = (Error){0};
    if (!task_run(&view->tasks, &type, asking))
        return false;
    SqlResult *result = asking->result;
    *error = asking->error;
    asking->result = NULL;
    discard_asking(asking);
    if (result)
        window_take_result(window, result);
    return result != NULL;
}

/* What was chosen of the last result's columns and rows means nothing for the next's. */
static void forget_result_choices(View *view)
{
    Choices *choices = &view->choices;
    choices->filters[ITEM_RESULT].count = 0;
    choices->groupings[ITEM_RESULT] = choices->columns[ITEM_RESULT] = NULL;
    ItemKeys *lists[] = {&choices->marks, &choices->trail};
    for (size_t i = 0; i < COUNT_OF(lists); i++) {
        size_t kept = 0;
        VEC_EACH(const ItemKey, key, *lists[i])
            if (key->kind != ITEM_RESULT)
                lists[i]->items[kept++] = *key;
        lists[i]->count = kept;
    }
    view_find_marks(view);
    view_set_bucket(view, (Bucket){0});
    if (view->selected.kind == ITEM_RESULT)
        view_select(view, NO_ITEM);
}

static bool list_result(View *view, Error *error)
{
    Choices *choices = &view->choices;
    const RowSchema *kind = window_rows(&view->window, ITEM_RESULT).kind;
    bool has_measure = false;
    for (size_t i = 0; i < kind->measure_count; i++)
        has_measure |= kind->measures[i] == choices->measures[ITEM_RESULT];
    choices->measures[ITEM_RESULT] = has_measure ? choices->measures[ITEM_RESULT] : kind->main_measure;
    if (choices->listed == ITEM_RESULT) /* which has no matches until it is listed again */
        choices->listed = ITEM_JOB;
    view->stamps.matches++;
    view->stamps.columns++;
    return view_list(view, ITEM_RESULT, error);
}

bool view_ask(View *view, const char *query, Error *error)
{
    Choices *choices = &view->choices;
    query = stable_key(choices, query);
    if (!run_query(view, query, error))
        return false;
    choices->query = query;
    choices->measures[ITEM_RESULT] = NONE;
    forget_result_choices(view);
    if (!list_result(view, error))
        return false;
    const IndexVec *rows = &view_matches(view, ITEM_RESULT)->chosen;
    if (rows->count)
        view_jump(view, (Item){.kind = ITEM_RESULT, .index = rows->items[0]});
    view_open(view, PANE_TABLE);
    return true;
}

bool view_ask_again(View *view, Error *error)
{
    return run_query(view, view->choices.query, error) && list_result(view, error);
}
