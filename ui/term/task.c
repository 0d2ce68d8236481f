#include "task.h"

#include "draw.h"
#include "keys.h"
#include "terminal.h"

#include "gpugantt/base/clock.h"

#include <poll.h>
#include <pthread.h>
#include <stdatomic.h>
#include <sys/eventfd.h>
#include <unistd.h>

/* Work that ends within the first of these is not seen, and keys typed meanwhile mean what they usually do.
 */
enum { QUIET_MS = 120 };

struct Task {
    const TaskType *type;
    void *work;
    Tasks *owner;
    pthread_t thread;
    int ended; /* an eventfd */
    bool has_thread, has_ended;
    atomic_bool should_stop;
    atomic_int percent;
};

bool task_goes_on(Task *task, uint64_t done, uint64_t total)
{
    task->percent = total ? (int)scale(100, MIN(done, total), total) : UNKNOWN_PERCENT;
    return !task->should_stop;
}

bool report_to_task(void *task, const char *stage, uint64_t done, uint64_t total)
{
    (void)stage;
    return task_goes_on(task, done, total);
}

static void *run_on_thread(void *argument)
{
    Task *task = argument;
    task->type->run(task, task->work);
    eventfd_write(task->ended, 1);
    return NULL;
}

bool task_has_ended(const Task *task)
{
    return task->has_ended;
}

int task_percent(const Task *task)
{
    return task->percent;
}

void task_finish(Task *task)
{
    if (task->has_thread)
        pthread_join(task->thread, NULL);
    if (task->ended >= 0) {
        terminal_unwatch(task->ended);
        close(task->ended);
    }
    free(task);
}

static void note_end(void *context)
{
    Task *task = context;
    task->has_ended = true;
    terminal_unwatch(task->ended);
}

static void reap(void *context)
{
    Task *task = context;
    Tasks *tasks = task->owner;
    const TaskType *type = task->type;
    void *work = task->work;
    size_t at = 0;
    while (tasks->abandoned.items[at] != task)
        at++;
    tasks->abandoned.items[at] = tasks->abandoned.items[--tasks->abandoned.count];
    task_finish(task);
    type->discard(work);
}

/* Over the last line that is not a prompt; the rest of the screen stays as it was. */
static void draw_progress(const Task *task, Nanos spent)
{
    Rect line = {LINES - (task->owner->supersedes ? 2 : 1), 0, 1, COLS};
    int percent = task->percent;
    attr_t style = ink(INK_ACCENT) | A_BOLD;
    draw_repeated(line, 0, line.width, A_NORMAL, " ");
    int x = draw_format(line, 1, style, "%s... ", task->type->doing);
    if (percent == UNKNOWN_PERCENT)
        x = draw_format(line, x, style, "%s s", seconds_label(spent, 1).text);
    else
        x = draw_format(line, x, style, "%d%%", percent);
    draw_text(line, x, A_NORMAL, "  Esc or Ctrl-C stops");
    refresh();
}

static bool is_told_to_stop(const Task *task)
{
    Tasks *tasks = task->owner;
    for (int key; (key = terminal_key_ahead()) != 0;) {
        if (key == ESCAPE_KEY || key == CONTROL('C')) {
            terminal_forget_keys();
            tasks->stopped = task->type->doing;
            return true;
        }
        if (tasks->supersedes && tasks->supersedes(key))
            return true;
    }
    return terminal_signal() != 0;
}

static bool wait_for_end(Task *task)
{
    Nanos start = monotonic_now();
    if (task->has_ended || poll(&(struct pollfd){.fd = task->ended, .events = POLLIN}, 1, QUIET_MS) > 0)
        return true;
    while (!task->has_ended && !is_told_to_stop(task)) {
        draw_progress(task, monotonic_now() - start);
        terminal_wait(PROGRESS_PERIOD_MS);
    }
    terminal_unwatch(task->ended);
    return task->has_ended;
}

bool tasks_await_abandoned(Tasks *tasks)
{
    while (tasks->abandoned.count) {
        Task *task = VEC_LAST(tasks->abandoned);
        terminal_unwatch(task->ended);
        terminal_watch((Watch){task->ended, note_end, task});
        if (!wait_for_end(task)) {
            terminal_watch((Watch){task->ended, reap, task});
            return false;
        }
        reap(task);
    }
    VEC_FREE(tasks->abandoned);
    return true;
}

/* The usual stack is a good part of the address space that a small board allows. */
static bool start_thread(Task *task)
{
    enum { STACK_BYTES = 1 << 20 };
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, STACK_BYTES);
    bool started = pthread_create(&task->thread, &attributes, run_on_thread, task) == 0;
    pthread_attr_destroy(&attributes);
    return started;
}

Task *task_start(Tasks *tasks, const TaskType *type, void *work)
{
    Task *task = allocate(1, sizeof *task);
    *task = (Task){.type = type, .work = work, .owner = tasks, .ended = eventfd(0, EFD_CLOEXEC)};
    task->percent = UNKNOWN_PERCENT;
    task->has_thread = task->ended >= 0 && start_thread(task);
    task->has_ended = !task->has_thread;
    if (task->has_thread)
        terminal_watch((Watch){task->ended, note_end, task});
    else
        type->run(task, work); /* with no thread to be had, it cannot be stopped */
    return task;
}

bool task_run(Tasks *tasks, const TaskType *type, void *work)
{
    if (tasks->stopped) {
        if (type->discard)
            type->discard(work);
        return false;
    }
    Task *task = task_start(tasks, type, work);
    bool has_ended = wait_for_end(task);
    task->should_stop = !has_ended;
    if (has_ended || !type->discard) {
        task_finish(task);
    } else {
        VEC_PUSH(tasks->abandoned, task);
        terminal_watch((Watch){task->ended, reap, task});
    }
    return has_ended;
}
