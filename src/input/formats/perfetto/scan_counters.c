/* The GPUs' counters, memory and frequency. */
#include "scan.h"

/* Units that count things, such as vertices, are left to the counter's name. */
static void add_units(Text *out, StrView spec, uint32_t number, const char *separator)
{
    static const char *const units[] = {
        "",   "bit", "kbit", "Mbit", "Gbit", "Tbit", "Pbit", "B",  "kB", "MB", "GB",  "TB", "PB",
        "Hz", "kHz", "MHz",  "GHz",  "THz",  "PHz",  "ns",   "us", "ms", "s",  "min", "h",  "",
        "px", "",    "mW",   "W",    "kW",   "J",    "V",    "A",  "C",  "F",  "K",   "%"};
    Wire wire = wire_of(spec);
    for (WireField field; wire_find(&wire, number, &field) && out->count < MAX_NAME_BYTES;)
        if (field.value < COUNT_OF(units) && *units[field.value])
            text_format(out, "%s%s", out->count || *separator == '/' ? separator : "", units[field.value]);
}

/* A set's counters are under its number. Those that are not interned are under their GPU's, and under this.
 */
#define ANY_GPU UINT64_MAX

static uint64_t gpu_scope(uint32_t gpu)
{
    return key_of_pair(1, gpu);
}

static bool take_specs(Scan *scan, uint64_t scope, StrView descriptor)
{
    enum { SPECS = 1, ID = 1, NAME = 2, NUMERATOR = 7, DENOMINATOR = 8, DIRECTION = 11, FORWARD = 2 };
    Wire wire = wire_of(descriptor);
    for (WireField field; !scan->is_refused && wire_find(&wire, SPECS, &field);) {
        Message spec;
        if (!message_read(&spec, field.bytes))
            return false;
        Text unit = {0};
        add_units(&unit, field.bytes, NUMERATOR, " ");
        add_units(&unit, field.bytes, DENOMINATOR, "/");
        uint32_t *place = map_slot(&scan->counter_of_id, scope, message_number(&spec, ID));
        *place = MIN(*place, (uint32_t)scan->counters.count);
        VEC_COVER(scan->counters, *place);
        scan->counters.items[*place] = (CounterSpec){scan_name(scan, message_bytes(&spec, NAME)),
                                                     scan_name(scan, str_of(text_string(&unit))),
                                                     message_number(&spec, DIRECTION) == FORWARD};
        scan_allows(scan, scan->counters.count, MOST_INTERNED, "interned entries");
        VEC_FREE(unit);
    }
    return !wire.is_damaged;
}

bool scan_counter_set(Scan *scan, Sequence *sequence, const Message *interned)
{
    enum { ID = 1, DESCRIPTOR = 2, GPU = 3 };
    uint32_t set = (uint32_t)scan->gpu_of_set.count;
    VEC_PUSH(scan->gpu_of_set, message_has(interned, GPU) ? (uint32_t)message_number(interned, GPU) : NONE);
    scan_allows(scan, scan->gpu_of_set.count, MOST_INTERNED, "interned entries");
    sequence_intern(scan, sequence, TABLE_COUNTER_SETS, message_number(interned, ID), set);
    return take_specs(scan, set, message_bytes(interned, DESCRIPTOR));
}

static CounterSpec spec_of(Scan *scan, uint64_t scope, bool is_interned, uint64_t id)
{
    uint32_t place = map_get(&scan->counter_of_id, scope, id);
    if (place == NONE && !is_interned)
        place = map_get(&scan->counter_of_id, ANY_GPU, id);
    CounterSpec spec = place != NONE ? scan->counters.items[place] : (CounterSpec){0};
    spec.name = spec.name ? spec.name : scan_numbered_name(scan, "GPU counter", id);
    return spec;
}

bool scan_gpu_counters(Scan *scan, const Packet *packet, StrView bytes)
{
    enum { DESCRIPTOR = 1, COUNTERS = 2, GPU = 3, DESCRIPTOR_ID = 4, ID = 1, INTEGER = 2, REAL = 3 };
    Message event;
    if (!message_read(&event, bytes))
        return false;
    uint32_t gpu = (uint32_t)message_number(&event, GPU);
    StrView descriptor = message_bytes(&event, DESCRIPTOR);
    if (!take_specs(scan, gpu_scope(gpu), descriptor) || !take_specs(scan, ANY_GPU, descriptor))
        return false;
    bool is_interned = message_has(&event, DESCRIPTOR_ID);
    uint32_t set = is_interned ? sequence_lookup(packet->sequence, TABLE_COUNTER_SETS,
                                                 message_number(&event, DESCRIPTOR_ID))
                               : NONE;
    if (is_interned && set == NONE && !message_has(&event, GPU)) {
        scan->stateless_packets++; /* neither its counters nor its GPU are known */
        return true;
    }
    if (set != NONE && scan->gpu_of_set.items[set] != NONE)
        gpu = scan->gpu_of_set.items[set];
    Wire wire = wire_of(bytes);
    for (WireField field; !scan->is_refused && wire_find(&wire, COUNTERS, &field);) {
        Message sample;
        if (!message_read(&sample, field.bytes))
            return false;
        CounterSpec spec =
            spec_of(scan, is_interned ? set : gpu_scope(gpu), is_interned, message_number(&sample, ID));
        const uint64_t values[] = {spec.name,
                                   message_has(&sample, REAL)
                                       ? message_number(&sample, REAL)
                                       : bits_of_real((double)(int64_t)message_number(&sample, INTEGER)),
                                   spec.unit, gpu, spec.looks_forward};
        scan_add_entry(scan, packet, entry_of(ENTRY_GPU_COUNTER, NO_PID, 0x1f), values);
    }
    return true;
}

/* These two have the fields of the kernel's events of the same names. */
bool scan_gpu_level(Scan *scan, const Packet *packet, EntryKind kind, StrView bytes)
{
    Message event;
    if (!message_read(&event, bytes))
        return false;
    scan_add_entry(
        scan, packet, entry_of(kind, NO_PID, kind == ENTRY_GPU_MEMORY ? 0x7 : 0x3),
        (const uint64_t[]){message_number(&event, 1), message_number(&event, 2), message_number(&event, 3)});
    return true;
}
