#include "async_writer.h"

#include "gpugantt/base/io.h"

#include <pthread.h>

/* A few, so that neither thread waits for the other's every stumble. */
enum { SLOTS = 4 };

struct AsyncWriter {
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
    AsyncWriter *writer = argument;
    pthread_mutex_lock(&writer->lock);
    while (writer->written < writer->given || !writer->finishing) {
        if (writer->written == writer->given) {
            pthread_cond_wait(&writer->changed, &writer->lock);
            continue;
        }
        Text *slot = &writer->slots[writer->written % SLOTS];
        int fault = writer->fault;
        pthread_mutex_unlock(&writer->lock);
        fault = fault ? fault : write_all(writer->fd, slot->items, slot->count);
        pthread_mutex_lock(&writer->lock);
        slot->count = 0;
        writer->fault = fault;
        writer->written++;
        pthread_cond_signal(&writer->changed);
    }
    pthread_mutex_unlock(&writer->lock);
    return NULL;
}

static void release(AsyncWriter *writer)
{
    for (size_t i = 0; i < SLOTS; i++)
        VEC_FREE(writer->slots[i]);
    pthread_mutex_destroy(&writer->lock);
    pthread_cond_destroy(&writer->changed);
    free(writer);
}

AsyncWriter *async_writer_start(int fd)
{
    AsyncWriter *writer = allocate(1, sizeof *writer);
    writer->fd = fd;
    pthread_mutex_init(&writer->lock, NULL);
    pthread_cond_init(&writer->changed, NULL);
    if (pthread_create(&writer->thread, NULL, write_slots, writer) == 0)
        return writer;
    release(writer);
    return NULL;
}

int async_writer_write(AsyncWriter *writer, Text *bytes)
{
    pthread_mutex_lock(&writer->lock);
    while (writer->given - writer->written == SLOTS)
        pthread_cond_wait(&writer->changed, &writer->lock);
    Text *slot = &writer->slots[writer->given++ % SLOTS];
    Text emptied = *slot;
    *slot = *bytes;
    *bytes = emptied;
    int fault = writer->fault;
    pthread_mutex_unlock(&writer->lock);
    pthread_cond_signal(&writer->changed);
    return fault;
}

int async_writer_finish(AsyncWriter *writer)
{
    pthread_mutex_lock(&writer->lock);
    writer->finishing = true;
    pthread_mutex_unlock(&writer->lock);
    pthread_cond_signal(&writer->changed);
    pthread_join(writer->thread, NULL);
    int fault = writer->fault;
    release(writer);
    return fault;
}
