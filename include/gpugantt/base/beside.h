/* Runs one function on a second thread while the caller goes on; or at once, where no thread can be had. */
#ifndef GPUGANTT_BASE_BESIDE_H
#define GPUGANTT_BASE_BESIDE_H

#include <pthread.h>
#include <stdbool.h>

typedef struct {
    pthread_t thread;
    bool running;
} Beside;

static inline Beside beside_start(void *(*work)(void *argument), void *argument)
{
    Beside beside = {0};
    beside.running = pthread_create(&beside.thread, NULL, work, argument) == 0;
    if (!beside.running)
        work(argument);
    return beside;
}

static inline void beside_wait(Beside beside)
{
    if (beside.running)
        pthread_join(beside.thread, NULL);
}

#endif
