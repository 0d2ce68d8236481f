/* Runs one function on a second thread while the caller goes on; or at once, where no thread can be had. */
#ifndef GPUGANTT_BASE_ASYNC_H
#define GPUGANTT_BASE_ASYNC_H

#include <pthread.h>
#include <stdbool.h>

typedef struct {
    pthread_t thread;
    bool running;
} AsyncCall;

static inline AsyncCall async_call(void *(*work)(void *argument), void *argument)
{
    AsyncCall beside = {0};
    beside.running = pthread_create(&beside.thread, NULL, work, argument) == 0;
    if (!beside.running)
        work(argument);
    return beside;
}

static inline void async_join(AsyncCall beside)
{
    if (beside.running)
        pthread_join(beside.thread, NULL);
}

#endif
