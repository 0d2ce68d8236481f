/* The options of a cut. Each is written anew from the values that were read, and none is copied. */
#include "dat.h"

enum { TSC_BYTES = 16 };

/* "Linux HOST RELEASE MACHINE": the rest is worth having in a bug report. */
static void add_uname(const char *uname, Text *out)
{
    const char *release = starts_with(uname, "Linux ") ? strchr(uname + strlen("Linux "), ' ') : NULL;
    const char *machine = release ? strchr(release + 1, ' ') : NULL;
    if (machine && !strchr(machine + 1, ' '))
        text_format(out, "Linux (none)%s", release);
}

/* Ours tells the reader that every event was asked for. */
static void add_recorder(const char *recorder, Text *out)
{
    if (starts_with(recorder, OUR_RECORDER))
        text_append(out, recorder,
                    strlen(OUR_RECORDER) + strspn(recorder + strlen(OUR_RECORDER), "0123456789."));
}

/* options.c has the layout. The peer's id is left 0. */
static void add_time_shift(const DatFile *dat, Text *out)
{
    bool big_endian = dat->formats.layout.big_endian;
    store_number(out, 0, 8, big_endian);
    store_number(out, dat->clock.interpolates, 4, big_endian);
    store_number(out, dat->guest_cpus.count, 4, big_endian);
    VEC_EACH(const GuestSamples, samples, dat->guest_cpus) {
        store_number(out, samples->count, 4, big_endian);
        VEC_EACH(const GuestSample, sample, *samples)
            store_number(out, (uint64_t)sample->time, 8, big_endian);
        VEC_EACH(const GuestSample, sample, *samples)
            store_number(out, (uint64_t)sample->offset, 8, big_endian);
        VEC_EACH(const GuestSample, sample, *samples)
            store_number(out, sample->scaling, 8, big_endian);
    }
    VEC_EACH(const GuestSamples, samples, dat->guest_cpus)
        VEC_EACH(const GuestSample, sample, *samples)
            store_number(out, sample->fraction_bits, 8, big_endian);
}

static void add_option(DatOutline *outline, Arena *texts, OptionId id, Text *data)
{
    bool is_string = id != OPTION_TIME_SHIFT && id != OPTION_TSC_TO_NS;
    if (data->count)
        VEC_PUSH(outline->options,
                 (DatOption){id, {arena_copy(texts, data->items, data->count), data->count + is_string}});
    data->count = 0;
}

void dat_outline_cut_options(DatOutline *outline, const DatFile *dat, Arena *texts)
{
    Text data = {0};
    VEC_EACH(const DatOption, option, dat->options) {
        if (option->id == OPTION_DATE || option->id == OPTION_OFFSET)
            text_format(&data, "%lld", strtoll(option->data.start, NULL, 0));
        else if (option->id == OPTION_UNAME)
            add_uname(option->data.start, &data);
        else if (option->id == OPTION_RECORDER)
            add_recorder(option->data.start, &data);
        else if (option->id == OPTION_TSC_TO_NS)
            text_append(&data, option->data.start, MIN(option->data.length, TSC_BYTES));
        add_option(outline, texts, option->id, &data);
    }
    if (dat->guest_cpus.count)
        add_time_shift(dat, &data);
    add_option(outline, texts, OPTION_TIME_SHIFT, &data);
    VEC_FREE(data);
}
