/* The GPUs' counters, memory and frequency. */
#include "scan.h"

/* Units that count things, such as vertices, are left to the counter's name. */
static void add_units(Text *out, Span spec, uint32_t number, const char *separator)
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

bool scan_counter_set(Scan *scan, uint32_t set, Span descriptor)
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
        map_put(&scan->counter_of_id, set, message_number(&spec, ID), (uint32_t)scan->counters.count);
        VEC_PUSH(scan->counters, (CounterSpec){scan_name(scan, message_bytes(&spec, NAME)),
                                               scan_name(scan, span_of(text_string(&unit))),
                                               message_number(&spec, DIRECTION) == FORWARD});
        scan_allows(scan, scan->counters.count, MOST_INTERNED, "interned entries");
        VEC_FREE(unit);
    }
    return !wire.is_damaged;
}

bool scan_gpu_counters(Scan *scan, const Packet *packet, Span bytes)
{
    enum { DESCRIPTOR = 1, COUNTERS = 2, GPU = 3, DESCRIPTOR_ID = 4, ID = 1, INTEGER = 2, REAL = 3 };
    Message event;
    if (!message_read(&event, bytes) || !scan_counter_set(scan, 0, message_bytes(&event, DESCRIPTOR)))
        return false;
    uint32_t set = message_has(&event, DESCRIPTOR_ID) ? sequence_lookup(packet->sequence, TABLE_COUNTER_SETS,
                                                                        message_number(&event, DESCRIPTOR_ID))
                                                      : 0;
    Wire wire = wire_of(bytes);
    for (WireField field; !scan->is_refused && wire_find(&wire, COUNTERS, &field);) {
        Message sample;
        if (!message_read(&sample, field.bytes))
            return false;
        uint32_t place = map_get(&scan->counter_of_id, set, message_number(&sample, ID));
        CounterSpec spec = place != NONE ? scan->counters.items[place] : (CounterSpec){0};
        const uint64_t values[] = {
            spec.name ? spec.name : scan_numbered_name(scan, "GPU counter", message_number(&sample, ID)),
            message_has(&sample, REAL) ? message_number(&sample, REAL)
                                       : bits_of_real((double)(int64_t)message_number(&sample, INTEGER)),
            spec.unit, message_number(&event, GPU), spec.looks_forward};
        scan_add_entry(scan, packet, entry_of(ENTRY_GPU_COUNTER, NO_PID, 0x1f), values);
    }
    return true;
}

/* These two have the fields of the kernel's events of the same names. */
bool scan_gpu_level(Scan *scan, const Packet *packet, EntryKind kind, Span bytes)
{
    Message event;
    if (!message_read(&event, bytes))
        return false;
    scan_add_entry(
        scan, packet, entry_of(kind, NO_PID, kind == ENTRY_GPU_MEMORY ? 0x7 : 0x3),
        (const uint64_t[]){message_number(&event, 1), message_number(&event, 2), message_number(&event, 3)});
    return true;
}
