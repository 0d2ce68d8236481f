#include "oa.h"

#include "gpugantt/base/sort.h"

#include <inttypes.h>

typedef enum { SAMPLE = 1, REPORT_LOST, BUFFER_LOST, VERSION, DEVICE, TOPOLOGY, CORRELATION } RecordType;

enum { HEADER_BYTES = 8, I915_FIRST_OWN_TYPE = 1 << 16, DEVICE_BYTES = 332, CORRELATION_BITS = 36 };

typedef enum { GEN_UNKNOWN, GEN_HASWELL, GEN_8, GEN_9, GEN_12, GEN_XE_HPG, GEN_XE2 } Generation;

typedef enum { LAYOUT_HASWELL, LAYOUT_A32U40, LAYOUT_A24U40, LAYOUT_MEDIA, LAYOUT_PEC } Layout;

typedef struct {
    Layout layout;
    uint16_t size;
    uint8_t i915_format, xe_format; /* 0 where that driver has no such format */
} ReportFormat;

static const ReportFormat formats[] = {
    {LAYOUT_HASWELL, 256, 5, 0}, {LAYOUT_A32U40, 256, 10, 4}, {LAYOUT_A32U40, 256, 11, 5},
    {LAYOUT_A24U40, 256, 12, 6}, {LAYOUT_MEDIA, 192, 13, 9},  {LAYOUT_MEDIA, 128, 14, 10},
    {LAYOUT_PEC, 576, 0, 11},
};

/* Which counters hold what. Each EU figure is the sum of `eu_counters` from its place on. */
typedef struct {
    uint8_t busy, active, stall, eu_counters;
} CounterPlaces;

static const CounterPlaces usual_places[] = {
    [GEN_UNKNOWN] = {0, 7, 8, 1}, [GEN_HASWELL] = {41, 0, 1, 1}, [GEN_8] = {0, 7, 8, 1},
    [GEN_9] = {0, 7, 8, 1},       [GEN_12] = {0, 7, 11, 4},      [GEN_XE_HPG] = {0, 7, 8, 1},
    [GEN_XE2] = {32, 24, 20, 1}};
static const CounterPlaces xe2_compute_places = {32, 4, 23, 1};

typedef struct {
    int64_t ticks;
    Nanos time;
} Correlation;

typedef struct {
    OaRecording *recording;
    const ReportFormat *format;
    Generation generation;
    CounterPlaces places;
    uint64_t stated_frequency; /* where the correlations contradict the device record's; else 0 */
    unsigned time_shift;       /* 1 where reports count twice as fast as correlations */
    uint32_t device_id, revision, least_hertz, most_hertz, slices, subslices;
    char metric_set[64];
    VEC(Correlation) correlations;
    size_t early_samples; /* before the first correlation */
    uint8_t previous[576];
    bool lost, restarted;
} Decoder;

static uint64_t number_at(const uint8_t *bytes, size_t offset, size_t size)
{
    return load_number(bytes + offset, size, false);
}

static Generation generation_of(uint32_t device_id, Layout layout)
{
    static const struct {
        Generation generation;
        const char *high_bytes;
    } families[] = {{GEN_8, "\x16\x22"},
                    {GEN_9, "\x19\x59\x87\x3e\x9b\x31\x1a\x5a\x0a\x8a\x45\x4e"},
                    {GEN_12, "\x9a\x4c\x49\x46\xa7"},
                    {GEN_XE_HPG, "\x56\x7d\xb6"}};
    if (layout == LAYOUT_HASWELL || layout == LAYOUT_PEC)
        return layout == LAYOUT_PEC ? GEN_XE2 : GEN_HASWELL;
    for (size_t i = 0; i < COUNT_OF(families); i++)
        if (memchr(families[i].high_bytes, (int)(device_id >> 8 & 0xff), strlen(families[i].high_bytes)))
            return families[i].generation;
    return layout == LAYOUT_A32U40 ? GEN_UNKNOWN : GEN_XE_HPG;
}

static bool take_device(Decoder *decoder, const uint8_t *device, uint32_t *format)
{
    enum { NAME_OFFSET = 36, DG2_FAMILY = 0x56 };
    OaRecording *recording = decoder->recording;
    *format = (uint32_t)number_at(device, 32, 4);
    for (size_t i = 0; i < COUNT_OF(formats); i++)
        if (*format && *format == (recording->is_xe ? formats[i].xe_format : formats[i].i915_format))
            decoder->format = &formats[i];
    if (!decoder->format)
        return false;
    recording->frequency = number_at(device, 0, 8);
    decoder->device_id = (uint32_t)number_at(device, 8, 4);
    decoder->revision = (uint32_t)number_at(device, 12, 4);
    decoder->least_hertz = (uint32_t)number_at(device, 16, 4);
    decoder->most_hertz = (uint32_t)number_at(device, 20, 4);
    recording->engine_class = (uint32_t)number_at(device, 24, 4);
    recording->engine_instance = (uint32_t)number_at(device, 28, 4);
    memcpy(decoder->metric_set, device + NAME_OFFSET, sizeof decoder->metric_set - 1);

    Layout layout = decoder->format->layout;
    decoder->generation = generation_of(decoder->device_id, layout);
    decoder->time_shift =
        decoder->generation == GEN_XE_HPG && (!recording->is_xe || decoder->device_id >> 8 == DG2_FAMILY);
    bool render_basic = strcmp(decoder->metric_set, "RenderBasic") == 0;
    bool basic = render_basic || strcmp(decoder->metric_set, "ComputeBasic") == 0;
    recording->has_contexts = layout != LAYOUT_HASWELL;
    /* Haswell's clock, and all of Xe2's counters, are where the metric set puts them. */
    recording->has_busy = layout == LAYOUT_HASWELL ? render_basic
                          : layout == LAYOUT_PEC   ? basic
                                                   : layout != LAYOUT_MEDIA;
    decoder->places =
        layout == LAYOUT_PEC && !render_basic ? xe2_compute_places : usual_places[decoder->generation];
    recording->has_eu = recording->has_busy && basic && decoder->generation != GEN_UNKNOWN;
    return true;
}

static bool bit_is_set(StrView data, uint64_t offset, uint64_t bit)
{
    return offset + bit / 8 < data.length && (uint8_t)data.start[offset + bit / 8] >> bit % 8 & 1;
}

static void take_topology(Decoder *decoder, const uint8_t *payload, size_t size)
{
    enum {
        SLICES = 1,
        SUBSLICES,
        EUS,
        SUBSLICE_OFFSET,
        SUBSLICE_STRIDE,
        EU_OFFSET,
        EU_STRIDE,
        WORDS,
        MOST = 128
    };
    uint64_t words[WORDS];
    for (size_t i = 0; i < WORDS; i++)
        words[i] = number_at(payload, 2 * i, 2);
    StrView data = {(const char *)payload + sizeof(uint16_t) * WORDS, size - sizeof(uint16_t) * WORDS};
    for (uint64_t slice = 0; slice < MIN(words[SLICES], MOST); slice++) {
        if (!bit_is_set(data, 0, slice))
            continue;
        decoder->slices++;
        for (uint64_t subslice = 0; subslice < MIN(words[SUBSLICES], MOST); subslice++) {
            if (!bit_is_set(data, words[SUBSLICE_OFFSET] + slice * words[SUBSLICE_STRIDE], subslice))
                continue;
            decoder->subslices++;
            uint64_t mask = words[EU_OFFSET] + (slice * words[SUBSLICES] + subslice) * words[EU_STRIDE];
            for (uint64_t eu = 0; eu < MIN(words[EUS], MOST); eu++)
                decoder->recording->eu_count += bit_is_set(data, mask, eu);
        }
    }
}

static uint64_t advance(const Decoder *decoder, const uint8_t *report, size_t offset, size_t size)
{
    uint64_t difference = number_at(report, offset, size) - number_at(decoder->previous, offset, size);
    return size == 8 ? difference : (uint32_t)difference;
}

/* How far `count` A counters (on Xe2, PEC counters) have moved since the last report. */
static uint64_t counters_advance(const Decoder *decoder, const uint8_t *report, size_t first, size_t count)
{
    enum { HIGH_BYTES = 160 };
    Layout layout = decoder->format->layout;
    uint64_t total = 0;
    for (size_t i = first; i < first + count; i++) {
        if (layout == LAYOUT_PEC || layout == LAYOUT_HASWELL) {
            total += layout == LAYOUT_PEC ? advance(decoder, report, 32 + 8 * i, 8)
                                          : advance(decoder, report, 12 + 4 * i, 4);
        } else if (layout == LAYOUT_A24U40 && i < 4) {
            total += advance(decoder, report, 16 + 4 * i, 4);
        } else {
            uint64_t now = key_of_pair(report[HIGH_BYTES + i], number_at(report, 16 + 4 * i, 4));
            uint64_t before =
                key_of_pair(decoder->previous[HIGH_BYTES + i], number_at(decoder->previous, 16 + 4 * i, 4));
            total += (now - before) & ((UINT64_C(1) << 40) - 1);
        }
    }
    return total;
}

static bool has_wide_header(const Decoder *decoder)
{
    return decoder->format->layout >= LAYOUT_MEDIA;
}

static void add_counters(const Decoder *decoder, const uint8_t *report, uint64_t *totals)
{
    enum { HASWELL_CLOCK = 232 };
    CounterPlaces places = decoder->places;
    Generation generation = decoder->generation;
    bool wide = has_wide_header(decoder);
    totals[TOTAL_TICKS] += advance(decoder, report, wide ? 8 : 4, 4);
    if (generation != GEN_HASWELL || decoder->recording->has_busy)
        totals[TOTAL_CLOCKS] +=
            wide ? advance(decoder, report, 24, 8)
                 : advance(decoder, report, generation == GEN_HASWELL ? HASWELL_CLOCK : 12, 4);
    if (!decoder->recording->has_busy)
        return;
    totals[TOTAL_BUSY] += counters_advance(decoder, report, places.busy, 1);
    totals[TOTAL_EU_ACTIVE] += counters_advance(decoder, report, places.active, places.eu_counters);
    totals[TOTAL_EU_STALL] += counters_advance(decoder, report, places.stall, places.eu_counters);
}

static uint32_t context_of(const Decoder *decoder, const uint8_t *report, uint32_t previous)
{
    enum { VALID = 1 << 16, SWITCH_REASON = 1 << 22, VALID_ON_GEN_8 = 1 << 25 };
    uint64_t flags = number_at(report, 0, 4);
    if (decoder->generation == GEN_HASWELL)
        return NONE;
    if (decoder->generation >= GEN_XE_HPG && !(flags & SWITCH_REASON))
        return previous;
    bool valid = flags & (decoder->generation == GEN_8 ? VALID_ON_GEN_8 : VALID);
    return valid ? (uint32_t)number_at(report, has_wide_header(decoder) ? 16 : 8, 4) : NONE;
}

/* A report holds only the low bits of the time, which wrap within minutes. */
static int64_t full_ticks(const Decoder *decoder, int64_t near, int64_t low_bits)
{
    return unwrap(near, (uint64_t)low_bits, 32 - decoder->time_shift);
}

static void take_sample(Decoder *decoder, const uint8_t *report)
{
    OaRecording *recording = decoder->recording;
    OaSample sample = recording->samples.count ? VEC_LAST(recording->samples) : (OaSample){.context = NONE};
    int64_t ticks = (int64_t)(number_at(report, has_wide_header(decoder) ? 8 : 4, 4) >> decoder->time_shift);
    if (decoder->correlations.count)
        ticks = full_ticks(decoder, VEC_LAST(decoder->correlations).ticks, ticks);
    else if (decoder->early_samples++)
        ticks = full_ticks(decoder, sample.time, ticks);
    if (recording->samples.count && !decoder->restarted)
        add_counters(decoder, report, sample.totals);
    sample.time = ticks;
    sample.context = context_of(decoder, report, decoder->restarted ? NONE : sample.context);
    sample.after_loss = decoder->lost;
    sample.after_restart = decoder->restarted;
    VEC_PUSH(recording->samples, sample);
    memcpy(decoder->previous, report, decoder->format->size);
    decoder->lost = decoder->restarted = false;
}

static void take_correlation(Decoder *decoder, const uint8_t *payload)
{
    Correlation pair = {(int64_t)(number_at(payload, 8, 8) & ((UINT64_C(1) << CORRELATION_BITS) - 1)),
                        (Nanos)MIN(number_at(payload, 0, 8), (uint64_t)TIME_LIMIT)};
    if (decoder->correlations.count) {
        Correlation last = VEC_LAST(decoder->correlations);
        pair.ticks = unwrap(last.ticks, (uint64_t)pair.ticks, CORRELATION_BITS);
        if (pair.ticks <= last.ticks || pair.time <= last.time)
            return;
    } else if (decoder->early_samples) {
        OaSample *samples = decoder->recording->samples.items;
        int64_t last = samples[decoder->early_samples - 1].time;
        int64_t shift = full_ticks(decoder, pair.ticks, last) - last;
        for (size_t i = 0; i < decoder->early_samples; i++)
            samples[i].time += shift;
    }
    VEC_PUSH(decoder->correlations, pair);
}

static Nanos cpu_time(const Decoder *decoder, int64_t ticks)
{
    size_t count = decoder->correlations.count;
    const Correlation *from = decoder->correlations.items;
    if (count == 1)
        return time_shifted(from->time, scale(ticks - from->ticks, (uint64_t)SECOND << decoder->time_shift,
                                              decoder->recording->frequency));
    size_t reached = VEC_COUNT_BELOW(decoder->correlations, ticks + 1);
    from += CLAMP(reached, 1, count - 1) - 1;
    return time_shifted(from->time, scale(ticks - from->ticks, (uint64_t)(from[1].time - from->time),
                                          (uint64_t)(from[1].ticks - from->ticks)));
}

/* The GPU's clock frequency is worked out from this one, so the correlations overrule a wrong statement of
 * it. */
static void check_frequency(Decoder *decoder)
{
    enum { TOLERANCE = 100 };
    if (decoder->correlations.count < 2)
        return;
    Correlation first = decoder->correlations.items[0];
    Correlation last = VEC_LAST(decoder->correlations);
    if (last.time - first.time < 10 * MILLISECOND)
        return;
    uint64_t stated = decoder->recording->frequency;
    uint64_t measured = (uint64_t)scale(last.ticks - first.ticks, (uint64_t)SECOND << decoder->time_shift,
                                        (uint64_t)(last.time - first.time));
    if (measured && MAX(measured, stated) - MIN(measured, stated) > stated / TOLERANCE) {
        decoder->stated_frequency = stated;
        decoder->recording->frequency = measured;
    }
}

/* Returns what is wrong with the record, or NULL. */
static const char *take_record(Decoder *decoder, uint64_t type, const uint8_t *payload, size_t size,
                               Trace *trace)
{
    uint32_t format;
    if (!decoder->recording->is_xe && type >= VERSION)
        type = type >= I915_FIRST_OWN_TYPE ? type - I915_FIRST_OWN_TYPE + VERSION : 0;
    if (type == VERSION && (size < 4 || number_at(payload, 0, 4) != 1))
        return "its version is not 1";
    if (type == DEVICE && !decoder->format && size < DEVICE_BYTES)
        return "the device record is too short";
    if (type == DEVICE && !decoder->format && !take_device(decoder, payload, &format))
        return intern_format(trace->strings, "OA report format %" PRIu32 " is not supported", format);
    if (type == TOPOLOGY && size >= 16 && decoder->slices == 0)
        take_topology(decoder, payload, size);
    if (type == CORRELATION && size >= 16)
        take_correlation(decoder, payload);
    if (type == SAMPLE && (!decoder->format || size < decoder->format->size))
        return decoder->format ? "a report is too short for its format"
                               : "a report comes before the device record";
    if (type == SAMPLE)
        take_sample(decoder, payload);
    decoder->lost |= type == REPORT_LOST || type == BUFFER_LOST;
    decoder->restarted |= type == BUFFER_LOST;
    return NULL;
}

static void describe(const Decoder *decoder, const char *name, Trace *trace)
{
    static const char *const generations[] = {
        "unknown generation", "Haswell", "Gen8", "Gen9 to 11", "Gen12", "Xe-HPG", "Xe2"};
    const OaRecording *recording = decoder->recording;
    trace_note(trace, NOTE_INFO,
               "%s: Intel device 0x%04" PRIx32 " (%s), revision %" PRIu32 ", %" PRIu32 " to %" PRIu32
               " MHz; metric set %s; %s reports",
               name, decoder->device_id, generations[decoder->generation], decoder->revision,
               decoder->least_hertz / 1000000, decoder->most_hertz / 1000000, decoder->metric_set,
               count_label(recording->samples.count).text);
    trace_note(trace, NOTE_INFO, "%s: topology: %" PRIu32 " slice%s, %" PRIu32 " subslice%s, %" PRIu32 " EUs",
               name, decoder->slices, plural(decoder->slices), decoder->subslices, plural(decoder->subslices),
               recording->eu_count);
    trace_note(trace, NOTE_CLOCK,
               "%s: GPU ticks at %s Hz, mapped to the CPU clock by %zu timestamp correlation%s", name,
               count_label(recording->frequency).text, decoder->correlations.count,
               plural(decoder->correlations.count));
    if (decoder->stated_frequency)
        trace_note(trace, NOTE_CLOCK,
                   "%s: that rate is measured from the correlations; the file states %s Hz", name,
                   count_label(decoder->stated_frequency).text);
    if (!recording->has_contexts)
        trace_note(trace, NOTE_INFO,
                   "%s: Haswell's reports name no context, so there are counters and no jobs", name);
}

bool oa_read(const Source *source, bool is_xe, OaRecording *recording, Trace *trace, Error *error)
{
    *recording = (OaRecording){.is_xe = is_xe};
    Decoder decoder = {.recording = recording};
    Reader reader = reader_at(source, 0);
    const char *fault = NULL;
    uint64_t offset = 0;
    while (!fault && reader.offset < reader.end) {
        offset = reader.offset;
        uint64_t type = reader_number(&reader, 4);
        uint64_t size = reader_number(&reader, 4) >> 16;
        const uint8_t *payload = size >= HEADER_BYTES ? reader_take(&reader, size - HEADER_BYTES) : NULL;
        fault = reader.failed ? "the file is truncated"
                : !payload    ? "a record's size is damaged"
                              : take_record(&decoder, type, payload, (size_t)size - HEADER_BYTES, trace);
    }
    reader_free(&reader);
    bool usable =
        decoder.format && recording->frequency && (decoder.correlations.count || !recording->samples.count);
    if (usable) {
        check_frequency(&decoder);
        Nanos latest = -TIME_LIMIT;
        VEC_EACH(OaSample, sample, recording->samples) {
            Nanos time = cpu_time(&decoder, sample->time);
            sample->time = latest = MAX(latest, time);
        }
        recording->has_eu &= recording->eu_count > 0;
        describe(&decoder, source->name, trace);
        if (fault)
            trace_note(trace, NOTE_WARNING, "%s: offset %" PRIu64 ": %s; read up to that point", source->name,
                       offset, fault);
    } else {
        error_set(error, "%s: offset %" PRIu64 ": %s", source->name, offset,
                  fault ? fault
                        : "the recording lacks its device record, its frequency or a timestamp correlation");
    }
    VEC_FREE(decoder.correlations);
    return usable;
}
