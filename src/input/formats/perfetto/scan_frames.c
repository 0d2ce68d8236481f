/* Android's frame timeline. */
#include "scan.h"

static uint64_t layer_key(const OpenFrame *frame)
{
    return key_of_pair(frame->layer, (uint32_t)frame->start.pid);
}

/* An actual frame's four packets become one entry, so that no window holds only some of them. */
static void add_frame(Scan *scan, const OpenFrame *frame, Nanos end)
{
    enum { TOKEN, JANK, PRESENT_TYPE, ON_TIME, LAYER, DURATION, DUE, DEADLINE, DISPLAY_TOKEN };
    Nanos begin = frame->start.time;
    uint64_t values[] = {
        frame->token,        frame->jank, frame->present_type, frame->on_time, frame->layer, 0, 0, 0,
        frame->display_token};
    unsigned present = 1U << TOKEN | 1U << JANK | 1U << PRESENT_TYPE |
                       (frame->layer ? 1U << LAYER | 1U << DISPLAY_TOKEN : 0) |
                       (frame->on_time != UINT64_MAX ? 1U << ON_TIME : 0);
    if (known(end) && end >= begin) {
        values[DURATION] = (uint64_t)(end - begin);
        present |= 1U << DURATION;
    }
    uint32_t place = map_take(&scan->expected_frames, frame->token, layer_key(frame));
    const OpenFrame *expected = place == NONE ? NULL : &scan->frames.items[place];
    if (expected && expected->start.clock == frame->start.clock) {
        values[DUE] = (uint64_t)(expected->start.time - begin);
        values[DEADLINE] = (uint64_t)(expected->end - begin);
        present |= 1U << DUE | 1U << DEADLINE;
    }
    if (expected)
        VEC_PUSH(scan->free_frames, place);
    scan_add_entry(scan, &frame->start, entry_of(ENTRY_FRAME, frame->start.pid, present), values);
}

static void end_frame(Scan *scan, uint64_t cookie, Nanos end)
{
    uint32_t place = map_take(&scan->frame_of_cookie, cookie, 0);
    if (place == NONE)
        return;
    OpenFrame *frame = &scan->frames.items[place];
    frame->is_open = false;
    frame->end = end;
    if (frame->is_expected && known(end)) {
        map_put(&scan->expected_frames, frame->token, layer_key(frame), place);
        return;
    }
    if (!frame->is_expected)
        add_frame(scan, frame, end);
    VEC_PUSH(scan->free_frames, place);
}

static void start_frame(Scan *scan, const Packet *packet, const Message *start, bool is_surface,
                        bool is_expected)
{
    enum {
        COOKIE = 1,
        TOKEN = 2,
        DISPLAY_TOKEN = 3,
        PID = 3,
        LAYER = 5,
        PRESENT_TYPE = 4,
        ON_TIME = 5,
        JANK = 7
    };
    /* A surface has its display frame's token before the pid, and its layer after. */
    unsigned shift = is_surface ? 2 : 0;
    OpenFrame frame = {
        .start = {NULL, packet->time, packet->clock, as_pid(message_number(start, PID + is_surface))},
        .is_expected = is_expected,
        .is_open = true,
        .token = message_number(start, TOKEN),
        .display_token = is_surface ? message_number(start, DISPLAY_TOKEN) : 0,
        .jank = message_number(start, JANK + shift),
        .present_type = message_number(start, PRESENT_TYPE + shift),
        .on_time =
            message_has(start, ON_TIME + shift) ? message_number(start, ON_TIME + shift) != 0 : UINT64_MAX};
    StrView layer = message_bytes(start, LAYER);
    if (is_surface)
        frame.layer = scan_name(scan, layer.length && *layer.start ? layer : str_of("layer"));
    end_frame(scan, message_number(start, COOKIE), UNKNOWN);
    uint32_t place = scan->free_frames.count ? scan->free_frames.items[--scan->free_frames.count]
                                             : (uint32_t)scan->frames.count;
    VEC_COVER(scan->frames, place);
    scan->frames.items[place] = frame;
    map_put(&scan->frame_of_cookie, message_number(start, COOKIE), 0, place);
    scan_allows(scan, scan->frames.count, MOST_INTERNED, "frames that never end");
}

bool scan_frame(Scan *scan, const Packet *packet, StrView bytes)
{
    enum { EXPECTED_DISPLAY = 1, EXPECTED_SURFACE = 3, END = 5, COOKIE = 1 };
    Wire wire = wire_of(bytes);
    for (WireField field; wire_next(&wire, &field);) {
        Message event;
        if (field.number > END)
            continue;
        if (!message_read(&event, field.bytes))
            return false;
        if (field.number == END)
            end_frame(scan, message_number(&event, COOKIE), packet->time);
        else if (known(packet->time))
            start_frame(scan, packet, &event, field.number >= EXPECTED_SURFACE,
                        field.number == EXPECTED_DISPLAY || field.number == EXPECTED_SURFACE);
    }
    return !wire.is_damaged;
}

void scan_finish_frames(Scan *scan)
{
    VEC_EACH(const OpenFrame, frame, scan->frames)
        if (frame->is_open && !frame->is_expected)
            add_frame(scan, frame, UNKNOWN);
}
