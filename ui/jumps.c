/* Jumps that answer a question: the slowest job, the critical path, fences, late frames. */
#include "app.h"

static void list_slowest(App *app, IndexVec *jobs)
{
    uint32_t type = app->trace->jobs.items[app->job].type;
    Column measure = app->histogram.measure;
    VEC_EACH(const uint32_t, job, app->selection.jobs)
        if (app->trace->jobs.items[*job].type == type && known(column_value(app->analysis, *job, measure)))
            VEC_PUSH(*jobs, *job);
    sort_jobs(app->analysis, jobs->items, jobs->count, measure, true);
}

static void list_path(App *app, IndexVec *jobs)
{
    CriticalPath path = critical_path(app->analysis, app->job);
    for (size_t i = 1; i < path.count; i++)
        VEC_PUSH(*jobs, path.items[i].job);
    if (path.count == 1)
        say(app, "This job is its own root cause: %s.", root_cause_phrase(app->analysis, path.items[0]));
    app->tour.root = path.count ? VEC_LAST(path) : (Culprit){.job = NONE};
    VEC_FREE(path);
}

static void list_fence_partners(App *app, Action action, IndexVec *jobs)
{
    VEC_EACH(const Fence, fence, app->trace->fences) {
        uint32_t from = action == ACTION_PRODUCER ? fence->job : fence->producer;
        uint32_t to = action == ACTION_PRODUCER ? fence->producer : fence->job;
        if (from == app->job && to != NONE)
            VEC_PUSH(*jobs, to);
    }
}

static void start_tour(App *app, Action action)
{
    Tour *tour = &app->tour;
    tour->jobs.count = tour->at = 0;
    if (action == ACTION_SLOWEST) {
        say(app, "No matching job of this type has a known %s.", columns[app->histogram.measure].name);
        list_slowest(app, &tour->jobs);
    } else if (action == ACTION_STEP_PATH) {
        say(app, "This job has no end, and so no critical path.");
        list_path(app, &tour->jobs);
    } else {
        say(app, action == ACTION_PRODUCER ? "No job in the trace signals a fence that this one waits for."
                                           : "No job in the trace waits for this one.");
        list_fence_partners(app, action, &tour->jobs);
    }
}

static void take_tour(App *app, Action action)
{
    Tour *tour = &app->tour;
    bool has_more = tour->action == action && tour->at + 1 < tour->jobs.count;
    if (has_more)
        tour->at++;
    else if (tour->action != action || action == ACTION_PRODUCER || action == ACTION_CONSUMER)
        start_tour(app, action);
    if (tour->jobs.count == 0)
        return;
    app->message.count = 0;
    tour->action = action;
    app_jump(app, tour->jobs.items[tour->at]);
    if (action == ACTION_STEP_PATH && app->job == tour->root.job)
        say(app, "Root cause: %s. u goes back.", root_cause_phrase(app->analysis, tour->root));
}

/* Jobs are numbered as they appear in the trace, so this moves in time. */
static void go_to_match(App *app, bool forwards)
{
    for (uint32_t job = app->job; (job = forwards ? job + 1 : job - 1) < app->trace->jobs.count;)
        if (app->selection.member.items[job]) {
            app_select(app, job);
            return;
        }
    say(app, "There is no %s match.", forwards ? "later" : "earlier");
}

static void go_to_late_frame(App *app, bool forwards)
{
    const Frame *found = NULL;
    VEC_EACH(const Frame, frame, app->frames.frames) {
        bool here = frame->when.begin <= app->point.begin && app->point.begin < frame->when.end;
        if (frame->late && !here &&
            (forwards ? !found && frame->when.begin > app->point.begin
                      : frame->when.begin < app->point.begin))
            found = frame;
    }
    if (!app->frames.source)
        say(app, "Nothing marks frames: the trace has no vblanks. Choose a marker with :marker REGEX.");
    else if (!found)
        say(app, "There is no %s late frame; %s in all.", forwards ? "later" : "earlier",
            count_label(app->frames.late).text);
    else
        app_go_to(app, (Target){found->last_job, found->when});
    if (found && found->last_job == NONE)
        say(app, "This frame took %s, and no matching job was enqueued in it.",
            duration_label(interval_length(found->when)).text);
}

bool perform_jump(App *app, Action action)
{
    bool has_job = app->job != NONE;
    if (action == ACTION_NEXT_LATE || action == ACTION_PREVIOUS_LATE)
        go_to_late_frame(app, action == ACTION_NEXT_LATE);
    else if (has_job && action >= ACTION_SLOWEST && action <= ACTION_CONSUMER)
        take_tour(app, action);
    else if (has_job && (action == ACTION_NEXT_MATCH || action == ACTION_PREVIOUS_MATCH))
        go_to_match(app, action == ACTION_NEXT_MATCH);
    else if (action == ACTION_GO_BACK && app->trail.count)
        app_select(app, app->trail.items[--app->trail.count]);
    else
        return false;
    return true;
}
