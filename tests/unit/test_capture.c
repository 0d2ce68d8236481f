#include "support.h"

#include "input/core/runs.h"
#include "input/formats/text/lines.h"

#include "gpugantt/analysis/cut.h"

static Recording *load(const char *path, const LoadOptions *options)
{
    Error error;
    Recording *recording = recording_load(&path, 1, options, &error);
    assert_non_null(recording);
    return recording;
}

typedef struct {
    const Capture *capture;
    const EventSpec *spec; /* NULL for any */
    Interval range;
    Nanos last;
    size_t count, faults;
} Seen;

/* It may run on another thread, where a failed assertion could not jump back. */
static bool see(void *context, const Record *record, uint32_t chunk)
{
    (void)chunk;
    Seen *seen = context;
    seen->faults += record->time < MAX(seen->last, seen->range.begin) || record->time >= seen->range.end ||
                    (seen->spec && capture_spec(seen->capture, record) != seen->spec);
    seen->last = record->time;
    seen->count++;
    return true;
}

static size_t check_reread(const Recording *recording, Interval range)
{
    Capture *capture = recording->capture;
    const EventSpec *spec =
        recording->catalog.events.items[capture_event_named(capture, capture->sched_switch)];
    Seen seen = {.capture = capture, .spec = spec, .range = range};
    assert_true(capture_reread(capture, &(Coverage){&(Stretch){range.begin, interval_length(range)}, 1, 1},
                               (RecordSink){see, &seen}, &(Error){0}));
    size_t listed = 0;
    EventCursor *events = events_open(capture, range);
    for (Event event; events_next(events, &event);)
        listed += event.name == capture->sched_switch;
    events_close(events);
    assert_int_equal(seen.faults, 0);
    assert_int_equal(seen.count, listed);
    return listed;
}

/* A reread takes only the pages of a chunk that it needs, and a listing takes whole chunks. */
TEST(a_reread_gives_only_the_on_demand_events_of_its_stretches)
{
    static const char *const paths[] = {"traces/drm.dat", "traces/drm.txt.gz"};
    uint64_t seed = 3;
    for (size_t i = 0; i < COUNT_OF(paths); i++) {
        Recording *recording = load(paths[i], &DEFAULT_LOAD_OPTIONS);
        assert_true(recording->capture->page_starts.count >= 8);
        Nanos origin = trace_origin(&recording->trace);
        assert_true(check_reread(recording, (Interval){origin + SECOND, origin + 2 * SECOND}) > 1000);
        for (int round = 0; round < 20; round++) {
            Nanos begin = origin + (Nanos)roll(&seed, 2 * SECOND);
            check_reread(recording, (Interval){begin, begin + 1 + (Nanos)roll(&seed, 100 * MILLISECOND)});
        }
        recording_free(recording);
    }
}

/* Chunks join while others are in use, as they do where a file is not in order. */
TEST(runs_come_by_time_and_then_by_chunk)
{
    enum { CHUNKS = 70, ITEMS = 30 };
    uint64_t seed = 4;
    Runs runs = {0};
    Keyed last = {UNKNOWN, 0};
    size_t taken = 0;
    for (uint32_t added = 0; added < CHUNKS || runs.count;) {
        if (added < CHUNKS && (runs.count == 0 || runs_first_time(&runs) >= added)) {
            runs_add(&runs, added, added * 37 % CHUNKS, &seed);
            added++;
            continue;
        }
        Run *run = runs_first(&runs);
        Keyed now = {runs_first_time(&runs), run->chunk};
        assert_true(now.key > last.key || (now.key == last.key && now.index >= last.index));
        last = now;
        taken++;
        if (++run->next < ITEMS)
            runs_advance(&runs, now.key + (Nanos)roll(&seed, 3));
        else
            runs_remove_first(&runs);
    }
    assert_int_equal(taken, CHUNKS * ITEMS);
    runs_free(&runs);
}

static bool stop_after_two_chunks(void *context, const char *stage, uint64_t done, uint64_t total)
{
    (void)stage, (void)total;
    *(uint64_t *)context = done;
    return done < (uint64_t)2 * CHUNK_BYTES;
}

TEST(text_that_is_parsed_as_it_is_unpacked_can_be_cancelled)
{
    for (unsigned variant = 0; variant < 4; variant++) {
        uint64_t done = 0;
        LoadOptions options = DEFAULT_LOAD_OPTIONS;
        options.capture = (CaptureOptions){.threads = variant < 2 ? 1 : 4,
                                           .uncopied_from_bytes = variant % 2,
                                           .progress = stop_after_two_chunks,
                                           .progress_context = &done};
        Error error;
        assert_null(recording_load(&(const char *){"traces/stutter.txt.gz"}, 1, &options, &error));
        assert_string_equal(error.message, "stopped while reading");
        assert_int_equal(done, 2 * CHUNK_BYTES);
    }
}

static ChunkAnswer only_the_first_chunk(Stream *stream, Chunk *chunk, Error *error)
{
    return stream->position > stream->begin ? CHUNK_NOT_YET : text_container.next_chunk(stream, chunk, error);
}

static size_t read_again(Capture *capture)
{
    Error error;
    Seen seen = {.range = ALL_TIME};
    capture_seek(capture, ALL_TIME);
    assert_int_equal(capture_read(capture, (RecordSink){see, &seen}, &error), READ_DONE);
    assert_int_equal(seen.faults, 0);
    return seen.count;
}

TEST(a_stream_that_answers_not_yet_is_read_as_far_as_it_goes)
{
    Recording *recording = load("traces/drm.txt.gz", &DEFAULT_LOAD_OPTIONS);
    Stream *stream = recording->capture->streams.items;
    size_t all = read_again(recording->capture);
    Container growing = text_container;
    growing.next_chunk = only_the_first_chunk;
    stream->container = &growing;
    assert_in_range(read_again(recording->capture), 1, all / 2);
    stream->container = &text_container;
    assert_int_equal(read_again(recording->capture), all);
    recording_free(recording);
}

TEST(a_window_outlives_the_recording_that_it_came_from)
{
    Recording *whole = load("traces/drm.txt.gz", &DEFAULT_LOAD_OPTIONS);
    Interval span = whole->trace.range;
    Interval asked = {span.begin + SECOND, span.begin + SECOND + 100 * MILLISECOND};
    Error error;
    Recording *window = recording_load_window(whole, asked, &DEFAULT_LOAD_OPTIONS, &error);
    recording_free(whole);
    assert_non_null(window);
    assert_memory_equal(&window->trace.whole, &span, sizeof span);
    assert_string_equal(window->trace.files.items[0].path, "traces/drm.txt.gz");
    Event event;
    EventCursor *events = events_open(window->capture, asked);
    assert_true(events_next(events, &event) && event.time >= asked.begin && !events_changed_file(events));
    events_close(events);
    recording_free(window);
}

static bool count_down(void *left, const char *stage, uint64_t done, uint64_t total)
{
    (void)stage, (void)done, (void)total;
    return --*(int *)left >= 0;
}

TEST(loads_and_cuts_can_be_cancelled_at_every_step)
{
    int left = 0;
    LoadOptions options = DEFAULT_LOAD_OPTIONS;
    options.window = (Interval){SECOND, SECOND + 100 * MILLISECOND};
    options.capture = (CaptureOptions){.progress = count_down, .progress_context = &left};
    Error error;
    Recording *recording = NULL;
    for (int steps = 0; !recording; steps++) {
        left = steps;
        recording = recording_load(&(const char *){"traces/android.dat"}, 1, &options, &error);
        assert_true(recording ? left == 0 && steps > 1 : left == -1 && starts_with(error.message, "stopped"));
    }
    bool written = false;
    for (int steps = 0; !written; steps++) {
        left = steps;
        Cut cut;
        Output output = output_to_descriptor(-1, "");
        written = cut_range(recording, recording->trace.window, &options, &output, &cut, &error);
        assert_true(written ? left == 0 && cut.jobs > 0
                            : left == -1 && starts_with(error.message, "stopped"));
        output_abandon(&output);
    }
    recording_free(recording);
}

RUN_TESTS(cmocka_unit_test(a_reread_gives_only_the_on_demand_events_of_its_stretches),
          cmocka_unit_test(runs_come_by_time_and_then_by_chunk),
          cmocka_unit_test(a_stream_that_answers_not_yet_is_read_as_far_as_it_goes),
          cmocka_unit_test(text_that_is_parsed_as_it_is_unpacked_can_be_cancelled),
          cmocka_unit_test(a_window_outlives_the_recording_that_it_came_from),
          cmocka_unit_test(loads_and_cuts_can_be_cancelled_at_every_step))
