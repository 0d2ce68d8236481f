#include "scribe.h"

#include "gpugantt/base/io.h"

#include <pthread.h>

/* A few, so that neither thread waits for the other's every stumble. */
enum { SLOTS = 4 };

struct Scribe {
    int fd;
    pthread_t thread;
    pthread_mutex_t lock; /* guards all below, but for the slot that is being written */
    pthread_cond_t changed;
    Text slots[SLOTS];
    uint64_t given, written;
    bool finishing;
    int fault;
};

static void *write_slots(void *argument)
{
    Scribe *scribe = argument;
    pthread_mutex_lock(&scribe->lock);
    while (scribe->written < scribe->given || !scribe->finishing) {
        if (scribe->written == scribe->given) {
            pthread_cond_wait(&scribe->changed, &scribe->lock);
            continue;
        }
        Text *slot = &scribe->slots[scribe->written % SLOTS];
        int fault = scribe->fault;
        pthread_mutex_unlock(&scribe->lock);
        fault = fault ? fault : write_all(scribe->fd, slot->items, slot->count);
        pthread_mutex_lock(&scribe->lock);
        slot->count = 0;
        scribe->fault = fault;
        scribe->written++;
        pthread_cond_signal(&scribe->changed);
    }
    pthread_mutex_unlock(&scribe->lock);
    return NULL;
}

static void release(Scribe *scribe)
{
    for (size_t i = 0; i < SLOTS; i++)
        VEC_FREE(scribe->slots[i]);
    pthread_mutex_destroy(&scribe->lock);
    pthread_cond_destroy(&scribe->changed);
    free(scribe);
}

Scribe *scribe_start(int fd)
{
    Scribe *scribe = allocate(1, sizeof *scribe);
    scribe->fd = fd;
    pthread_mutex_init(&scribe->lock, NULL);
    pthread_cond_init(&scribe->changed, NULL);
    if (pthread_create(&scribe->thread, NULL, write_slots, scribe) == 0)
        return scribe;
    release(scribe);
    return NULL;
}

int scribe_write(Scribe *scribe, Text *bytes)
{
    pthread_mutex_lock(&scribe->lock);
    while (scribe->given - scribe->written == SLOTS)
        pthread_cond_wait(&scribe->changed, &scribe->lock);
    Text *slot = &scribe->slots[scribe->given++ % SLOTS];
    Text emptied = *slot;
    *slot = *bytes;
    *bytes = emptied;
    int fault = scribe->fault;
    pthread_mutex_unlock(&scribe->lock);
    pthread_cond_signal(&scribe->changed);
    return fault;
}

int scribe_finish(Scribe *scribe)
{
    pthread_mutex_lock(&scribe->lock);
    scribe->finishing = true;
    pthread_mutex_unlock(&scribe->lock);
    pthread_cond_signal(&scribe->changed);
    pthread_join(scribe->thread, NULL);
    int fault = scribe->fault;
    release(scribe);
    return fault;
}
