/* Storage devices complete their requests just before they wake whoever waits for those. */
#include "logged.h"

#include <sys/sysmacros.h>

enum { KERNEL_MINOR_BITS = 20 };

/* Text has "254,0" first. */
static bool split_device(StrView text, StrView values[MAX_FIELDS])
{
    values[0] = (StrView){text.start, MIN(strspn(text.start, "0123456789,"), text.length)};
    return values[0].length > 0;
}

/* Our recordings have its name. Perfetto has its number as stat() does, which no block device's is in the
 * kernel. */
static const char *name_of_device(StringPool *strings, const char *logged)
{
    if (!is_digit(*logged))
        return logged;
    char *end;
    unsigned long number = strtoul(logged, &end, 10);
    if (*end == ',')
        return intern_format(strings, "device %lu:%lu", number, strtoul(end + 1, NULL, 10));
    if (number >> KERNEL_MINOR_BITS)
        return intern_format(strings, "device %lu:%lu", number >> KERNEL_MINOR_BITS,
                             number % (1UL << KERNEL_MINOR_BITS));
    return intern_format(strings, "device %u:%u", major(number), minor(number));
}

static void on_completion(Linker *linker, void *state, const Record *record)
{
    (void)state;
    ScheduleBuilder *builder = &linker->states;
    const char *logged = record_name(record, 0);
    if (record->no_cpu || record->maybe_cut || !logged)
        return;
    uint32_t label = map_get(&builder->names, NAME_OF_DEVICE, key_of_address(logged));
    if (label == NONE) {
        label = schedule_label(builder, name_of_device(linker->trace->strings, logged));
        map_put(&builder->names, NAME_OF_DEVICE, key_of_address(logged), label);
    }
    LoggedAt at = logged_at(record);
    schedule_request_completed(builder, &at, builder->schedule.labels.items[label]);
}

static const EventSpec events[] = {
    {"block_rq_complete",
     "block",
     ROLE_ON_DEMAND,
     on_completion,
     {{.name = "dev", .type = FIELD_NAME, .optional = true, .split = split_device}}},
};

const Driver block_driver = {.name = "block", DRIVER_EVENTS(events)};
