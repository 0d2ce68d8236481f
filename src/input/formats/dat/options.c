/* The options of both versions: u16 id | u32 size | data. */
#include "header.h"
#include "tasks.h"

#include "input/core/cut.h"

#include "gpugantt/base/sort.h"

/* The clock in use is the one in brackets. */
void header_read_clock(char *clock, size_t capacity, const char *list)
{
    const char *open = strchr(list, '[');
    const char *name = open ? open + 1 : list;
    size_t length = MIN(strcspn(name, "] \n"), capacity - 1);
    memcpy(clock, name, length);
    clock[length] = '\0';
}

static uint64_t stat_value(const char *stats, const char *key)
{
    const char *at = strstr(stats, key);
    return at ? strtoull(at + strlen(key), NULL, 10) : 0;
}

static void read_cpu_stats(Header *header, const char *stats)
{
    const char *buffer = strstr(stats, "Buffer: ");
    if (buffer) {
        buffer += strlen("Buffer: ");
        header->claimed_buffer = intern(header->dat->capture->strings, buffer, strcspn(buffer, "\n"));
    }
    uint64_t cpu = stat_value(stats, "CPU: ");
    CpuClaim claim = {true, stat_value(stats, "\noverrun: "), stat_value(stats, "\ndropped events: "),
                      stat_value(stats, "\nread events: ")};
    if (strstr(stats, "CPU: ") && cpu < MAX_CPUS)
        VEC_PUSH(header->claims, (NamedClaim){header->claimed_buffer, (uint32_t)cpu, claim});
}

static void read_buffer_option(Header *header, Reader *option)
{
    DatBuffer buffer = {.page_size = header->dat->page_size};
    uint64_t offset = reader_number(option, 8);
    reader_string(option, buffer.name, sizeof buffer.name);
    if (header->version == 6) {
        VEC_PUSH(header->buffer_tables, (int64_t)offset);
    } else {
        reader_string(option, buffer.clock, sizeof buffer.clock);
        buffer.page_size = (uint32_t)reader_number(option, 4);
        buffer.section = offset;
        for (uint64_t count = reader_number(option, 4); count > 0 && !option->failed; count--) {
            CpuData data = {.cpu = (uint32_t)reader_number(option, 4)};
            data.offset = reader_number(option, 8);
            data.size = reader_number(option, 8);
            option->failed |= data.cpu >= MAX_CPUS;
            VEC_PUSH(buffer.cpus, data);
        }
    }
    VEC_PUSH(header->buffers, buffer);
}

static int compare_samples(const void *a, const void *b)
{
    return COMPARE(((const GuestSample *)a)->time, ((const GuestSample *)b)->time);
}

static void order_samples(GuestSamples *samples)
{
    VEC_SORT(*samples, compare_samples);
    size_t kept = 0;
    for (size_t i = 0; i < samples->count; i++)
        if (kept == 0 || samples->items[i].time != samples->items[kept - 1].time)
            samples->items[kept++] = samples->items[i];
    samples->count = kept;
}

static GuestSamples read_samples(Reader *option)
{
    GuestSamples samples = {0};
    for (uint64_t count = reader_number(option, 4); count > 0 && !option->failed; count--) {
        uint64_t time = reader_number(option, 8);
        VEC_PUSH(samples, (GuestSample){.time = (Nanos)MIN(time, (uint64_t)TIME_LIMIT)});
    }
    VEC_EACH(GuestSample, sample, samples) {
        int64_t offset = (int64_t)reader_number(option, 8);
        sample->offset = MAX(offset, -INT64_MAX);
    }
    VEC_EACH(GuestSample, sample, samples)
        sample->scaling = reader_number(option, 8);
    return samples;
}

/* u64 peer | u32 flags | u32 CPUs | per CPU: u32 count, times, offsets, scalings | [per CPU: fraction bits]
 */
static void read_time_shift(DatFile *dat, Reader *option)
{
    enum { INTERPOLATE = 1, LEAST_BYTES = 16, MOST_FRACTION_BITS = 63 };
    if (option->end < LEAST_BYTES || dat->guest_cpus.count)
        return;
    reader_skip(option, 8);
    dat->clock.interpolates = reader_number(option, 4) & INTERPOLATE;
    for (uint64_t cpus = reader_number(option, 4); cpus > 0 && !option->failed; cpus--)
        VEC_PUSH(dat->guest_cpus, read_samples(option));
    bool has_fractions = option->offset < option->end;
    VEC_EACH(GuestSamples, samples, dat->guest_cpus) {
        VEC_EACH(GuestSample, sample, *samples) {
            uint64_t bits = has_fractions ? reader_number(option, 8) : 0;
            option->failed |= bits > MOST_FRACTION_BITS;
            sample->fraction_bits = MIN(bits, MOST_FRACTION_BITS);
        }
        order_samples(samples);
    }
}

static void keep_option(DatFile *dat, uint64_t id, StrView data)
{
    if (id == OPTION_DATE || id == OPTION_OFFSET || id == OPTION_TIME_SHIFT || id == OPTION_TSC_TO_NS ||
        id == OPTION_UNAME || id == OPTION_RECORDER)
        VEC_PUSH(dat->options,
                 (DatOption){(OptionId)id,
                             {arena_copy(&dat->formats.texts, data.start, data.length), data.length}});
}

static void read_option(Header *header, uint64_t id, Reader *option)
{
    DatFile *dat = header->dat;
    Trace *findings = &dat->capture->findings;
    const char *text = (const char *)option->window.items;
    switch (id) {
    case OPTION_DATE:
    case OPTION_OFFSET:
        dat->clock.offset = time_shifted(
            dat->clock.offset, scale(strtoll(text, NULL, 0), id == OPTION_DATE ? MICROSECOND : 1, 1));
        break;
    case OPTION_CPU_STATS:
        read_cpu_stats(header, text);
        break;
    case OPTION_BUFFER:
        read_buffer_option(header, option);
        break;
    case OPTION_TRACE_CLOCK:
        header->has_clock_option = true;
        header_read_clock(header->clock, sizeof header->clock, text);
        break;
    case OPTION_UNAME:
        trace_note(findings, NOTE_INFO, "%s: recorded on %.200s", dat->source->name, text);
        break;
    case OPTION_RECORDER:
        findings->asked_for_all |= starts_with(text, OUR_RECORDER);
        break;
    case OPTION_TSC_TO_NS:
        dat->clock.multiplier = reader_number(option, 4);
        dat->clock.divisor = UINT64_C(1) << (reader_number(option, 4) & 63);
        break;
    case OPTION_TIME_SHIFT:
        read_time_shift(dat, option);
        break;
    case OPTION_TASKS:
        if (!dat_read_tasks(option, dat->capture->strings, &dat->tasks))
            trace_note(findings, NOTE_WARNING, "%s: the process table is damaged, and was skipped",
                       dat->source->name);
        option->failed = false;
        break;
    case OPTION_CARRIED:
        carried_read(dat->capture, dat->source->name,
                     (StrView){text, (size_t)(option->end - option->offset)});
        break;
    case OPTION_DONE:
        header->next_options = reader_number(option, 8);
        break;
    default:
        /* That includes the CPU count, whose number some recorders use for their list of tgids. */
        if (header->version == 7 && id >= OPTION_HEADER_INFO && id < OPTION_COUNT)
            header->sections[id] = reader_number(option, 8);
    }
}

void header_read_options(Header *header, Reader *reader)
{
    for (uint64_t id = 1; id != OPTION_DONE && !reader->failed;) {
        id = reader_number(reader, 2);
        if (id == OPTION_DONE && header->version == 6)
            return;
        StrView data = header_text(reader, 4);
        Reader option = {.end = data.length, .big_endian = reader->big_endian};
        option.window = (Bytes){memcpy(allocate(data.length + 1, 1), data.start, data.length), data.length,
                                data.length + 1};
        size_t buffers = header->buffers.count;
        if (!reader->failed) {
            keep_option(header->dat, id, data);
            read_option(header, id, &option);
        }
        reader->failed |= option.failed;
        if (option.failed && header->buffers.count > buffers)
            VEC_FREE(VEC_LAST(header->buffers).cpus);
        reader_free(&option);
    }
}
