/*
 * Displays: a lane of vertical blanks for each, and one of page flips.
 *
 * The events name a CRTC and no device, so two cards' displays can have one number. Each counts its own
 * vblanks, and that tells them apart.
 *
 * drm_vblank_event_delivered tells a client either that its flip is done, or that the vblank has come that it
 * asked to be told of. Only the second kind has a drm_vblank_event_queued before it.
 */
#include "gpugantt/base/sort.h"
#include "gpugantt/link/driver.h"

enum { CRTC, SEQUENCE, CLIENT, STAMP = CLIENT };
enum { MOST_CARDS = 8 };

/* No counter of vblanks runs faster than this. */
#define FASTEST_COUNT MILLISECOND
/* The events of one interrupt are this close. */
#define SAME_INTERRUPT (200 * MICROSECOND)

typedef struct {
    Marks vblanks;
    Marks delivered; /* may hold mere vblanks */
    Marks completed; /* by the driver's own event, which is then preferred */
    int32_t number;
    uint64_t last_client;
    Mark first, last;      /* of its counted events; the last is the first with its number */
    Nanos period;          /* between the last two numbers */
    Nanos lag;             /* from its last vblank's own timestamp to the event */
    int32_t in_softirq_of; /* the task in whose softirq that was logged; else 0 */
} Display;

typedef VEC(Display) DisplayList;

typedef struct {
    DisplayList displays;
    DisplayList objects;  /* CRTCs that a driver names by their DRM object's id */
    Map by_number, by_id; /* (number, card) -> place */
    Map requests;         /* (client, crtc and sequence) -> how many times it asked for that vblank */
    Map last_requested;   /* (client, crtc) -> the sequence that it asked for last */
} Displays;

static Mark mark_of(const Record *record)
{
    bool numbered = record_has(record, SEQUENCE) && !record->maybe_cut;
    return (Mark){.begin = record->time,
                  .end = record->time,
                  .sequence = numbered ? (int64_t)record_u32(record, SEQUENCE) : UNKNOWN};
}

static Display *display_at(DisplayList *list, Map *places, int32_t number, uint32_t card)
{
    uint32_t *place = map_slot(places, (uint32_t)number, card);
    if (*place == NONE) {
        *place = (uint32_t)list->count;
        VEC_PUSH(*list, (Display){.number = number, .last.sequence = UNKNOWN, .period = SECOND / 60});
    }
    return &list->items[*place];
}

/* How far a mark is from where the display's count would put it; UNKNOWN if it cannot be that display's. */
static Nanos misfit(const Display *display, Mark mark)
{
    if (!known(mark.sequence) || !known(display->last.sequence))
        return 0;
    int64_t counted = (int32_t)(uint32_t)(mark.sequence - display->last.sequence);
    Nanos passed = mark.begin - display->last.begin;
    /* A flip may be delivered with the number of the vblank before. */
    if (counted < -1 || counted > passed / FASTEST_COUNT + 1)
        return UNKNOWN;
    return llabs(passed - counted * display->period);
}

static Display *display_of(Displays *displays, const Record *record, Mark mark)
{
    uint32_t chosen = NONE;
    uint32_t card = 0;
    Nanos least = TIME_LIMIT;
    for (uint32_t place; (place = map_get(&displays->by_number, record_u32(record, CRTC), card)) != NONE;
         card++) {
        Nanos error = misfit(&displays->displays.items[place], mark);
        chosen = known(error) && error < least ? card : chosen;
        least = chosen == card ? error : least;
    }
    Display *display = display_at(&displays->displays, &displays->by_number, record_i32(record, CRTC),
                                  chosen == NONE ? MIN(card, MOST_CARDS - 1) : chosen);
    if (!known(mark.sequence) || mark.sequence == display->last.sequence)
        return display;
    if (!known(display->last.sequence))
        display->first = mark;
    else if (mark.sequence > display->last.sequence)
        display->period =
            MIN((mark.begin - display->last.begin) / (mark.sequence - display->last.sequence), SECOND);
    display->last = mark;
    return display;
}

/*
 * A CPU that has its interrupts masked for long misses vblanks, and then logs one late. One that is in a long
 * softirq takes them all within that.
 */
static void note_held_cpu(Trace *trace, Display *display, const Record *record, Mark mark)
{
    enum { MOST_MISSED = 60 };
    Nanos lag =
        record_has(record, STAMP) && !record->maybe_cut ? record->time - record_time(record, STAMP) : UNKNOWN;
    int64_t before = display->vblanks.count ? VEC_LAST(display->vblanks).sequence : UNKNOWN;
    int64_t counted = known(before) && known(mark.sequence) ? mark.sequence - before : 0;
    bool was_masked = counted > 1 && counted <= MOST_MISSED && known(lag) && known(display->lag) &&
                      lag - SAME_INTERRUPT > display->lag;
    int32_t task = record->fired_in == FIRED_IN_BOTH ? record->pid : 0;
    if (was_masked || (counted == 1 && task > 0 && task == display->in_softirq_of))
        VEC_PUSH(trace->held_cpus, (Keyed){record->time, record->cpu});
    display->lag = lag;
    display->in_softirq_of = task;
}

static void on_vblank(Linker *linker, void *state, const Record *record)
{
    Mark mark = mark_of(record);
    Display *display = display_of(state, record, mark);
    note_held_cpu(linker->trace, display, record, mark);
    VEC_PUSH(display->vblanks, mark);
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
    Mark mark = mark_of(record);
    Display *display = display_of(state, record, mark);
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
    Mark mark = mark_of(record);
    Display *display = display_of(state, record, mark);
    VEC_PUSH(display->completed, mark);
}

static void on_flip_of_object(Linker *linker, void *state, const Record *record)
{
    (void)linker;
    Displays *displays = state;
    Display *object = display_at(&displays->objects, &displays->by_id, record_i32(record, CRTC), 0);
    VEC_PUSH(object->completed, mark_of(record));
}

static int compare_marks(const void *a, const void *b)
{
    return COMPARE(((const Mark *)a)->begin, ((const Mark *)b)->begin);
}

static void move_marks(Marks *to, Marks *from)
{
    VEC_EACH(const Mark, mark, *from)
        VEC_PUSH(*to, *mark);
    if (from->count && to->count > from->count)
        VEC_SORT(*to, compare_marks);
    VEC_FREE(*from);
}

/* A count that only begins when another has stopped is the same display's, after a reset. */
static void join_counts(Displays *displays, Display *later)
{
    for (uint32_t card = 0;; card++) {
        Display *earlier = display_at(&displays->displays, &displays->by_number, later->number, card);
        if (earlier == later)
            return;
        bool is_stray = later->first.sequence == later->last.sequence;
        if (known(earlier->last.sequence) && (is_stray || earlier->last.begin <= later->first.begin)) {
            move_marks(&earlier->vblanks, &later->vblanks);
            move_marks(&earlier->delivered, &later->delivered);
            earlier->last = is_stray ? earlier->last : later->last;
            later->last.sequence = UNKNOWN;
            return;
        }
    }
}

static bool has_mark_near(const Marks *marks, Nanos time)
{
    size_t before = VEC_COUNT_BELOW(*marks, time - SAME_INTERRUPT);
    return before < marks->count && marks->items[before].begin <= time + SAME_INTERRUPT;
}

/* An object's flips are those of the display in whose interrupts most of them come, else its own. */
static void place_object(DisplayList *list, Display *object)
{
    Display *best = NULL;
    size_t most = object->completed.count / 2;
    for (Display *display = list->items; display < list->items + MIN(list->count, (size_t)4 * MOST_CARDS);
         display++) {
        size_t near = 0;
        VEC_EACH(const Mark, flip, object->completed)
            near += has_mark_near(&display->vblanks, flip->begin) ||
                    has_mark_near(&display->delivered, flip->begin);
        best = near > most ? display : best;
        most = MAX(most, near);
    }
    if (!best)
        VEC_PUSH(*list, *object);
    else if (best->delivered.count < object->completed.count)
        move_marks(&best->completed, &object->completed);
    else
        VEC_FREE(object->completed);
}

/* Without a vblank counter, as in most virtual machines, every flip has one number, and shows no refresh. */
static bool counts_vblanks(const Marks *flips)
{
    VEC_EACH(const Mark, mark, *flips)
        if (mark->sequence != flips->items[0].sequence)
            return true;
    return false;
}

/* A second card's CRTC 0 is "0b". */
static void add_lane(Trace *trace, LaneKind kind, const Display *display, uint32_t card, Marks *marks)
{
    if (marks->count == 0)
        return;
    const char *name = intern_format(trace->strings, "%s %d%.*s", kind == LANE_FLIP ? "flips" : "vblank",
                                     (int)display->number, card > 0, &"abcdefghi"[card]);
    trace_lane(trace, (Lane){.kind = kind, .name = name, .thread = NONE})->marks = *marks;
    *marks = (Marks){0};
}

static void finish(Linker *linker, void *state)
{
    Displays *displays = state;
    VEC_EACH(Display, display, displays->displays)
        join_counts(displays, display);
    VEC_EACH(Display, object, displays->objects)
        place_object(&displays->displays, object);
    VEC_FREE(displays->objects);
    Map cards = {0};
    VEC_EACH(Display, display, displays->displays) {
        Marks *flips = display->completed.count ? &display->completed : &display->delivered;
        if (flips->count + display->vblanks.count == 0)
            continue;
        uint32_t *card = map_slot(&cards, (uint32_t)display->number, 0);
        *card = *card == NONE ? 0 : *card + 1;
        if (!counts_vblanks(flips))
            VEC_EACH(Mark, mark, *flips)
                mark->sequence = UNKNOWN;
        add_lane(linker->trace, LANE_VBLANK, display, *card, &display->vblanks);
        add_lane(linker->trace, LANE_FLIP, display, *card, flips);
    }
    map_free(&cards);
}

static void free_displays(DisplayList *list)
{
    VEC_EACH(Display, display, *list) {
        VEC_FREE(display->vblanks);
        VEC_FREE(display->delivered);
        VEC_FREE(display->completed);
    }
    VEC_FREE(*list);
}

static void release(void *state)
{
    Displays *displays = state;
    free_displays(&displays->displays);
    free_displays(&displays->objects);
    map_free(&displays->by_number);
    map_free(&displays->by_id);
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
     {[CRTC] = {.name = "crtc"},
      [SEQUENCE] = {.name = "seq", .optional = true},
      [STAMP] = {.name = "time", .type = FIELD_TIME, .optional = true}}},
    {"drm_vblank_event_queued", "drm", ROLE_BACKGROUND, on_request, {CLIENT_FIELDS}},
    {"drm_vblank_event_delivered", "drm", ROLE_BACKGROUND, on_delivery, {CLIENT_FIELDS}},
    {"i915_flip_complete", "i915", ROLE_BACKGROUND, on_flip_complete, {[CRTC] = {.name = "plane"}}},
    {"dpu_crtc_complete_flip", "dpu", ROLE_BACKGROUND, on_flip_of_object, {[CRTC] = {.name = "id|drm_id"}}},
};

const Driver display_driver = {
    .name = "display",
    DRIVER_EVENTS(events),
    .state_size = sizeof(Displays),
    .finish = finish,
    .release = release,
};
