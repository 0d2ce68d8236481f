/* The number that an application gives a frame: its platform's token, or a count in its marker's name. */
#include "series.h"

#include "gpugantt/analysis/stats.h"

enum { MOST_NUMBERS = 4, MOST_DIGITS = 18 };

static const char *label_from(const Trace *trace, uint32_t thread, Nanos time)
{
    const Lane *lane;
    for (uint32_t depth = 0; thread != NONE && (lane = thread_marker_lane(trace, thread, depth)); depth++) {
        size_t place = VEC_COUNT_BELOW(lane->marks, time);
        if (place < lane->marks.count && lane->marks.items[place].begin == time &&
            strpbrk(lane->marks.items[place].label, "0123456789"))
            return lane->marks.items[place].label;
    }
    return NULL;
}

/* The name of the span or marker that begins with the frame's mark, if it has a digit; else "". */
static const char *label_of(const Trace *trace, const Frames *frames, const Frame *frame)
{
    const QueuedBuffer *buffer = frame_facts(frames, frame)->buffer;
    const char *label =
        label_from(trace, buffer ? buffer->first_thread : frame_series(frames, frame)->thread, frame->mark);
    label = label ? label : label_from(trace, frame->thread, frame->mark);
    return label ? label : "";
}

/* Counting from 1. One with a fraction or a unit is a measurement, and UNKNOWN. */
static int64_t nth_number(const char *label, unsigned nth)
{
    for (const char *at = label; (at = strpbrk(at, "0123456789")) != NULL;) {
        size_t digits = strspn(at, "0123456789");
        size_t length = digits;
        while (is_identifier_char(at[length]) || (at[length] == '.' && is_digit(at[length + 1])))
            length++;
        if (--nth == 0)
            return length == digits && digits <= MOST_DIGITS ? strtoll(at, NULL, 10) : UNKNOWN;
        at += length;
    }
    return UNKNOWN;
}

/* The median step from frame to frame, if the number rises in nearly all; else UNKNOWN. */
static int64_t usual_rise(const Trace *trace, const Frames *frames, const FrameSeries *series, unsigned nth)
{
    int64_t items[BASELINE_PEERS];
    Int64Vec rises = {items, 0, 0};
    size_t pairs = MIN(series->count - 1, BASELINE_PEERS);
    for (size_t i = 0; i < pairs; i++) {
        const Frame *frame = &frames->frames.items[series->first + i * (series->count - 1) / pairs];
        int64_t rise = elapsed(nth_number(label_of(trace, frames, frame), nth),
                               nth_number(label_of(trace, frames, frame + 1), nth));
        if (rise > 0)
            items[rises.count++] = rise;
    }
    return are_alike(rises.count, pairs) ? unsorted_percentile(&rises, 50 * PERCENT) : UNKNOWN;
}

/* A timestamp rises too, but by more. */
void learn_numbering(const Trace *trace, const Frames *frames, FrameSeries *series)
{
    int64_t least = LARGEST_FRAME_NUMBER_STEP + 1;
    for (uint8_t nth = 1; series->evidence <= EVIDENCE_BUFFERS && nth <= MOST_NUMBERS; nth++) {
        int64_t rise = usual_rise(trace, frames, series, nth);
        if (known(rise) && rise < least) {
            least = rise;
            series->numbered_by = nth;
        }
    }
}

int64_t frame_number(const Trace *trace, const Frames *frames, const Frame *frame)
{
    const ReportedFrame *reported = frame_facts(frames, frame)->reported;
    if (reported)
        return reported->token && reported->token <= INT64_MAX ? (int64_t)reported->token : UNKNOWN;
    uint8_t nth = frame_series(frames, frame)->numbered_by;
    return nth ? nth_number(label_of(trace, frames, frame), nth) : UNKNOWN;
}
