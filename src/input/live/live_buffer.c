/* The thread that moves a feed's events into a history. */
#include "history.h"

#include "gpugantt/base/clock.h"

#include <pthread.h>
#include <signal.h>

/* It sleeps between steps, rather than be woken by events: each wake-up would be an event itself. */
#define STEP (100 * MILLISECOND)

struct LiveBuffer {
    Feed *feed;
    pthread_t thread;
    bool has_thread;
    pthread_mutex_t lock; /* guards the feed, and all that follows */
    pthread_cond_t told_to_stop;
    History history;
    bool should_stop, has_ended;
};

void feed_free(Feed *feed)
{
    if (feed)
        feed->type->free(feed);
}

/* Steps keep to a grid, so that a replay is divided alike every time. Only the last may be shorter. */
static void catch_up(LiveBuffer *kept, bool is_last)
{
    Feed *feed = kept->feed;
    History *history = &kept->history;
    if (feed->type->begin_round)
        feed->type->begin_round(feed, is_last);
    Nanos now = feed->type->now(feed);
    is_last |= now >= feed->range.end;
    Nanos end = MIN(now, feed->range.end);
    while (is_last ? history->stretch.end < end : history->stretch.end + STEP <= end) {
        Nanos next = MIN(history->stretch.end + STEP, end);
        history_advance(history, next, feed->patience && now - next > feed->patience);
    }
    kept->has_ended = is_last || *feed->failure.message;
}

static void *take_in(void *argument)
{
    LiveBuffer *kept = argument;
    Feed *feed = kept->feed;
    pthread_mutex_lock(&kept->lock);
    while (!kept->has_ended) {
        Nanos rest = kept->history.stretch.end + STEP - feed->type->now(feed);
        struct timespec due = timespec_of(monotonic_now() + MAX(rest, MILLISECOND));
        if (!kept->should_stop)
            pthread_cond_timedwait(&kept->told_to_stop, &kept->lock, &due);
        catch_up(kept, kept->should_stop);
    }
    pthread_mutex_unlock(&kept->lock);
    return NULL;
}

LiveBuffer *live_buffer_start(Feed *feed, Nanos keep, Error *error)
{
    LiveBuffer *kept = allocate(1, sizeof *kept);
    *kept = (LiveBuffer){.feed = feed, .history = history_new(feed, keep)};
    pthread_mutex_init(&kept->lock, NULL);
    pthread_condattr_t attributes;
    pthread_condattr_init(&attributes);
    pthread_condattr_setclock(&attributes, CLOCK_MONOTONIC);
    pthread_cond_init(&kept->told_to_stop, &attributes);
    pthread_condattr_destroy(&attributes);

    /* Signals are the caller's. */
    sigset_t all;
    sigset_t before;
    sigfillset(&all);
    pthread_sigmask(SIG_BLOCK, &all, &before);
    int fault = pthread_create(&kept->thread, NULL, take_in, kept);
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    kept->has_thread = fault == 0;
    if (kept->has_thread)
        return kept;
    error_set(error, "%s: cannot start a thread to read it: %s", feed->name, strerror(fault));
    live_buffer_free(kept);
    return NULL;
}

void live_buffer_stop(LiveBuffer *kept)
{
    pthread_mutex_lock(&kept->lock);
    kept->should_stop = true;
    pthread_cond_signal(&kept->told_to_stop);
    pthread_mutex_unlock(&kept->lock);
    if (kept->has_thread)
        pthread_join(kept->thread, NULL);
    kept->has_thread = false;
}

void live_buffer_free(LiveBuffer *kept)
{
    live_buffer_stop(kept);
    history_free(&kept->history);
    feed_free(kept->feed);
    pthread_cond_destroy(&kept->told_to_stop);
    pthread_mutex_destroy(&kept->lock);
    free(kept);
}

static LiveState state_of(const LiveBuffer *kept)
{
    const Feed *feed = kept->feed;
    return (LiveState){.start = feed->range.begin,
                       .stretch = kept->history.stretch,
                       .has_ended = kept->has_ended,
                       .failure = kept->has_ended && *feed->failure.message ? feed->failure.message : NULL};
}

LiveState live_buffer_state(LiveBuffer *kept)
{
    pthread_mutex_lock(&kept->lock);
    LiveState state = state_of(kept);
    pthread_mutex_unlock(&kept->lock);
    return state;
}

const char *live_buffer_next_warning(LiveBuffer *kept)
{
    Feed *feed = kept->feed;
    pthread_mutex_lock(&kept->lock);
    const char *warning = feed->type->next_warning ? feed->type->next_warning(feed) : NULL;
    pthread_mutex_unlock(&kept->lock);
    return warning;
}

Source live_buffer_copy(LiveBuffer *kept, Reach reach, LiveState *copied)
{
    pthread_mutex_lock(&kept->lock);
    *copied = state_of(kept);
    Source source = history_copy(&kept->history, reach, &copied->stretch);
    pthread_mutex_unlock(&kept->lock);
    return source;
}
