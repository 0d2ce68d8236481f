/*
 * Long work. It runs on a thread of its own while the screen shows its progress and reads the keyboard, so
 * that the first Esc or Ctrl-C stops it whether or not the work itself ever looks up.
 */
#ifndef GPUGANTT_UI_TERM_TASK_H
#define GPUGANTT_UI_TERM_TASK_H

#include "gpugantt/base/memory.h"

typedef struct Task Task;

enum { PROGRESS_PERIOD_MS = 100, UNKNOWN_PERCENT = -1 };

typedef struct {
    const char *doing; /* "Filtering" */
    void (*run)(Task *task, void *work);
    /* NULL for work that heeds task_goes_on(), which is waited for when it is stopped. Any other is left to
     * finish in the background, and then handed to this. */
    void (*discard)(void *work);
} TaskType;

typedef struct {
    VEC(Task *) abandoned; /* still running */
    /* When set, says of a key whether it makes the work pointless, as editing a filter does. */
    bool (*supersedes)(int key);
    const char *stopped; /* what Esc or Ctrl-C stopped; no more work starts until the caller clears it */
} Tasks;

/* False when the work was stopped, after which `work` is the caller's only if its type has no `discard`. */
bool task_run(Tasks *tasks, const TaskType *type, void *work);
/* For work that goes on while the screen is used. Its end wakes terminal_wait(). */
Task *task_start(Tasks *tasks, const TaskType *type, void *work);
bool task_has_ended(const Task *task);
int task_percent(const Task *task);
void task_finish(Task *task); /* waits for its end, and frees it */
/* For the work to call now and then. `total` is 0 when unknown. False once it should stop. */
bool task_goes_on(Task *task, uint64_t done, uint64_t total);
bool report_to_task(void *task, const char *stage, uint64_t done, uint64_t total); /* the same, for a load */
/* Before freeing anything that they read. False when the user stops the wait. */
bool tasks_await_abandoned(Tasks *tasks);

#endif
