/*
 * Displays: a lane of vertical blanks for each, and one of page flips.
 *
 * drm_vblank_event_delivered tells a client either that its flip is done, or that the vblank has come that it
 * asked to be told of. Only the second kind has a drm_vblank_event_queued before it.
 */
#include "gpugantt/link/driver.h"

enum { CRTC, SEQUENCE, CLIENT };

typedef struct {
    Marks delivered; /* may hold mere vblanks */
    Marks completed; /* by the driver's own event, which is then preferred */
    int32_t number;
    uint64_t last_client;
} Display;

typedef struct {
    VEC(Display) displays;
    Map display_of_number;
    Map requests;       /* (client, crtc and sequence) -> how many times it asked for that vblank */
    Map last_requested; /* (client, crtc) -> the sequence that it asked for last */
} Displays;

static Mark mark_of(const Record *record)
{
    bool numbered = record_has(record, SEQUENCE) && !record->maybe_cut;
    return (Mark){.begin = record->time,
                  .end = record->time,
                  .sequence = numbered ? (int64_t)record_u32(record, SEQUENCE) : UNKNOWN};
}

static void on_vblank(Linker *linker, void *state, const Record *record)
{
    (void)state;
    const char *name = intern_format(linker->trace->strings, "vblank %d", (int)record_i32(record, CRTC));
    link_mark(linker, (Lane){.kind = LANE_VBLANK, .name = name, .thread = NONE}, mark_of(record));
}

static Display *display_of(Displays *displays, const Record *record)
{
    uint32_t *index = map_slot(&displays->display_of_number, record_u32(record, CRTC), 0);
    if (*index == NONE) {
        *index = (uint32_t)displays->displays.count;
        VEC_PUSH(displays->displays, (Display){.number = record_i32(record, CRTC)});
    }
    return &displays->displays.items[*index];
}

static void on_request(Linker *linker, void *state, const Record *record)
{
    Displays *displays = state;
    (void)linker;
    uint64_t client = record_u64(record, CLIENT);
    uint32_t crtc = record_u32(record, CRTC);
    uint32_t *count = map_slot(&displays->requests, client, key_of_pair(crtc, record_u32(record, SEQUENCE)));
    *count = *count == NONE ? 1 : *count + 1;
    map_put(&displays->last_requested, client, crtc, record_u32(record, SEQUENCE));
}

static bool take_request(Displays *displays, uint64_t client, uint32_t crtc, uint32_t sequence)
{
    uint32_t count = map_take(&displays->requests, client, key_of_pair(crtc, sequence));
    if (count != NONE && count > 1)
        map_put(&displays->requests, client, key_of_pair(crtc, sequence), count - 1);
    return count != NONE;
}

/* A request for a vblank that has passed is answered at once, with the current one. */
static bool answers_request(Displays *displays, const Record *record)
{
    uint64_t client = record_u64(record, CLIENT);
    uint32_t crtc = record_u32(record, CRTC);
    uint32_t sequence = record_u32(record, SEQUENCE);
    uint32_t last = map_get(&displays->last_requested, client, crtc);
    return ((int32_t)(sequence - last) > 0 && take_request(displays, client, crtc, last)) ||
           take_request(displays, client, crtc, sequence);
}

static void on_delivery(Linker *linker, void *state, const Record *record)
{
    (void)linker;
    if (record->maybe_cut || answers_request(state, record))
        return;
    Display *display = display_of(state, record);
    Mark mark = mark_of(record);
    /* One client may flip twice in a refresh, and tear. Two clients cannot both have flipped. */
    if (display->delivered.count && VEC_LAST(display->delivered).sequence == mark.sequence &&
        display->last_client != record_u64(record, CLIENT))
        return;
    display->last_client = record_u64(record, CLIENT);
    VEC_PUSH(display->delivered, mark);
}

static void on_flip_complete(Linker *linker, void *state, const Record *record)
{
    (void)linker;
    Display *display = display_of(state, record);
    VEC_PUSH(display->completed, mark_of(record));
}

/* Without a vblank counter, as in most virtual machines, every flip has one number, and shows no refresh. */
static bool counts_vblanks(const Marks *flips)
{
    VEC_EACH(const Mark, mark, *flips)
        if (mark->sequence != flips->items[0].sequence)
            return true;
    return false;
}

static void finish(Linker *linker, void *state)
{
    const Displays *displays = state;
    VEC_EACH(const Display, display, displays->displays) {
        const char *name = intern_format(linker->trace->strings, "flips %d", (int)display->number);
        const Marks *flips = display->completed.count ? &display->completed : &display->delivered;
        bool is_counted = counts_vblanks(flips);
        VEC_EACH(const Mark, mark, *flips)
            link_mark(linker, (Lane){.kind = LANE_FLIP, .name = name, .thread = NONE},
                      (Mark){.begin = mark->begin,
                             .end = mark->end,
                             .sequence = is_counted ? mark->sequence : UNKNOWN});
    }
}

static void release(void *state)
{
    Displays *displays = state;
    VEC_EACH(Display, display, displays->displays) {
        VEC_FREE(display->delivered);
        VEC_FREE(display->completed);
    }
    VEC_FREE(displays->displays);
    map_free(&displays->display_of_number);
    map_free(&displays->requests);
    map_free(&displays->last_requested);
}

/* Old kernels name the client by its pid. */
#define CLIENT_FIELDS                                                                                        \
    [CRTC] = {.name = "crtc"}, [SEQUENCE] = {.name = "seq"},                                                 \
    [CLIENT] = {.name = "file|pid", .type = FIELD_POINTER, .optional = true}

static const EventSpec events[] = {
    {"drm_vblank_event",
     "drm",
     ROLE_BACKGROUND,
     on_vblank,
     {[CRTC] = {.name = "crtc"}, [SEQUENCE] = {.name = "seq", .optional = true}}},
    {"drm_vblank_event_queued", "drm", ROLE_BACKGROUND, on_request, {CLIENT_FIELDS}},
    {"drm_vblank_event_delivered", "drm", ROLE_BACKGROUND, on_delivery, {CLIENT_FIELDS}},
    {"i915_flip_complete", "i915", ROLE_BACKGROUND, on_flip_complete, {[CRTC] = {.name = "plane"}}},
};

const Driver display_driver = {
    .name = "display",
    DRIVER_EVENTS(events),
    .state_size = sizeof(Displays),
    .finish = finish,
    .release = release,
};
