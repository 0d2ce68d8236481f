/*
 * Small traces, for tests of judgement. A test adds events in any order, and look() loads them as ftrace
 * text. All times are in microseconds.
 */
#ifndef GPUGANTT_TESTS_SCENE_H
#define GPUGANTT_TESTS_SCENE_H

#include "loading.h"

#include "gpugantt/analysis/frame_rows.h"
#include "gpugantt/report/reports.h"

/* Thread ids. RENDER is in GAME's process, and each of the others is a process. The crowd is four. */
enum { IDLE, GAME = 10, RENDER, HOG, VSYNC, VIDEO, CROWD };

static struct {
    Text lines;     /* each ends in a zero */
    KeyedVec order; /* time -> where its line starts */
    int now;        /* where the next of a run of spans, marks or jobs goes */
    int jobs;
    int cpu; /* of the events that follow */
    Loaded loaded;
    Analysis *analysis;
} scene;

static inline Nanos instant(int time)
{
    return SECOND + time * MICROSECOND;
}

static inline const char *comm_of(int thread)
{
    static const char *const names[] = {"game", "render", "hog",  "vsync", "video",
                                        "cron", "make",   "sshd", "tar"};
    return thread == IDLE ? "swapper" : names[thread - GAME];
}

/* Events. Those that the idle thread logs are in an interrupt. */

static inline PRINTF_LIKE(3, 4) void event(int time, int thread, const char *format, ...)
{
    VEC_PUSH(scene.order, (Keyed){time, (uint32_t)scene.lines.count});
    text_format(&scene.lines, " %s-%d (%d) [%03d] %s %d.%06d: ", comm_of(thread), thread,
                thread == RENDER ? GAME : thread, scene.cpu, thread == IDLE ? "d.h1." : "d..1.",
                1 + time / 1000000, time % 1000000);
    va_list arguments;
    va_start(arguments, format);
    text_vformat(&scene.lines, format, arguments);
    va_end(arguments);
    text_append(&scene.lines, "\n", sizeof "\n");
}

static inline void switch_to(int time, int from, const char *state, int to)
{
    event(time, from,
          "sched_switch: prev_comm=%s prev_pid=%d prev_prio=120 prev_state=%s ==> next_comm=%s next_pid=%d "
          "next_prio=120",
          comm_of(from), from, state, comm_of(to), to);
}

/* The waker gives up the CPU to the thread at once. */
static inline void wake(int time, int waker, int thread)
{
    event(time, waker, "sched_waking: comm=%s pid=%d prio=120 target_cpu=000", comm_of(thread), thread);
    switch_to(time, waker, waker == IDLE ? "R" : "S", thread);
}

static inline void go_to_sleep(int time, int thread)
{
    switch_to(time, thread, "S", IDLE);
}

static inline void span(int thread, const char *name, int begin, int end)
{
    event(begin, thread, "tracing_mark_write: B|%d|%s", GAME, name);
    event(end, thread, "tracing_mark_write: E|%d", GAME);
}

/* It reaches the one ring at once, and runs when those before it have ended. Returns its index. */
static inline uint32_t unfinished(int thread, int enqueue)
{
    int id = ++scene.jobs;
    for (int i = 0; i < 2; i++)
        event(enqueue, thread,
              "%s: entity=ffff%012x, id=%d, fence=ffff1%011x, ring=gfx, job count:0, hw job count:0",
              i ? "drm_run_job" : "drm_sched_job", thread, id, id);
    return (uint32_t)id - 1;
}

static inline uint32_t job(int thread, int enqueue, int end)
{
    uint32_t index = unfinished(thread, enqueue);
    event(end, IDLE, "drm_sched_process_job: fence=ffff1%011x signaled", index + 1);
    return index;
}

static inline void vblanks(int display, int count, int period)
{
    for (int i = 0; i < count; i++)
        event(i * period, IDLE, "drm_vblank_event: crtc=%d, seq=%d", display, i);
}

/* Runs of the game's work. Each piece comes after a time with nothing to do. */

static inline void spans(int count, int idle, int length)
{
    for (int i = 0; i < count; i++, scene.now += idle + length)
        span(GAME, "frame", scene.now + idle, scene.now + idle + length);
}

static inline void jobs(int count, int idle, int length)
{
    for (int i = 0; i < count; i++, scene.now += idle + length)
        job(GAME, scene.now + idle, scene.now + idle + length);
}

static inline void marks(int count, int idle)
{
    for (int i = 0; i < count; i++)
        event(scene.now += idle, GAME, "tracing_mark_write: tick");
}

/* Loads the events, and leaves the scene empty. The analysis lasts until the next look. */
static inline Analysis *look(void)
{
    if (scene.analysis) {
        analysis_free(scene.analysis);
        unload(&scene.loaded);
    }
    Text text = {0};
    sort_keyed(scene.order.items, scene.order.count);
    VEC_EACH(const Keyed, line, scene.order)
        text_add(&text, scene.lines.items + line->index);
    scene.lines.count = scene.order.count = 0;
    scene.now = scene.jobs = scene.cpu = 0;
    scene.loaded = load_text(text_string(&text));
    VEC_FREE(text);
    assert_int_equal(scene.loaded.recording->trace.unread_lines, 0);
    return scene.analysis = analysis_new(&scene.loaded.recording->trace);
}

/* As with --target 10ms. */
static inline Analysis *look_at_100_hz(void)
{
    analysis_use_frames(look(), (FrameOptions){.target = 10 * MILLISECOND}, NULL);
    return scene.analysis;
}

static inline const FrameSeries *only_series(Analysis *analysis)
{
    const Frames *frames = analysis_frames(analysis);
    assert_int_equal(frames->series.count, 1);
    return frames->series.items;
}

static inline const Frame *frame_at(Analysis *analysis, uint32_t place)
{
    assert_true(place < only_series(analysis)->count);
    return &analysis_frames(analysis)->frames.items[place];
}

static inline PathCause cause_of_late_frame(Analysis *analysis, uint32_t place)
{
    const Frame *frame = frame_at(analysis, place);
    assert_true(frame->late);
    return frame_blame(analysis_frames(analysis), frame)->own.cause;
}

#endif
