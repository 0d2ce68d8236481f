/* The packets that we do not read, so that a trace of nothing else can say what it holds. */
#include "scan.h"

#include <inttypes.h>

static const char *const payload_names[PAYLOAD_NUMBERS] = {
    [4] = "inode_file_map",
    [5] = "chrome_events",
    [7] = "sys_stats",
    [9] = "process_stats",
    [37] = "profile_packet",
    [38] = "battery",
    [39] = "android_log",
    [40] = "power_rails",
    [47] = "packages_list",
    [49] = "perfetto_metatrace",
    [54] = "streaming_profile_packet",
    [56] = "heap_graph",
    [57] = "graphics_frame_event",
    [62] = "vulkan_memory_event",
    [63] = "gpu_log",
    [66] = "perf_sample",
    [67] = "cpu_info",
    [68] = "smaps_packet",
    [73] = "memory_tracker_snapshot",
    [74] = "streaming_allocation",
    [75] = "streaming_free",
    [77] = "android_energy_estimation_breakdown",
    [80] = "android_camera_frame_event",
    [84] = "statsd_atom",
    [86] = "android_system_property",
    [88] = "network_packet",
    [92] = "network_packet_bundle",
    [93] = "surfaceflinger_layers_snapshot",
    [94] = "surfaceflinger_transactions",
    [95] = "etw_events",
    [96] = "shell_transition",
    [99] = "v8_js_code",
    [104] = "protolog_message",
    [112] = "winscope_extensions",
    [115] = "kernel_wakelock_data",
    [119] = "cpu_per_uid_data",
    [121] = "evdev_event",
    [128] = "gpu_info",
    [132] = "journald_event",
};

/* What the service writes into every trace, and what only describes other packets. */
static bool is_bookkeeping(uint32_t number)
{
    static const uint8_t numbers[] = {0, 33, 35, 36, 43, 44, 45, 46, 51, 69, 72, 78, 89, 107, 113, 124, 126};
    return number < PAYLOAD_NUMBERS && memchr(numbers, (int)number, sizeof numbers);
}

void scan_unread(Scan *scan, uint32_t number)
{
    if (!is_bookkeeping(number))
        scan->unread_packets[number < PAYLOAD_NUMBERS ? number : 0]++;
}

void scan_finish_unread(Scan *scan)
{
    enum { MOST_NAMED = 6 };
    KeyedVec kinds = {0};
    for (uint32_t number = 0; number < PAYLOAD_NUMBERS; number++)
        if (scan->unread_packets[number])
            VEC_PUSH(kinds, (Keyed){-(int64_t)scan->unread_packets[number], number});
    sort_keyed(kinds.items, kinds.count);
    Text text = {0};
    for (size_t i = 0; i < MIN(kinds.count, MOST_NAMED); i++) {
        uint32_t number = kinds.items[i].index;
        text_separate(&text, ", ");
        text_format(&text, "%s ", count_label(scan->unread_packets[number]).text);
        if (payload_names[number])
            text_add(&text, payload_names[number]);
        else if (number)
            text_format(&text, "with field %" PRIu32, number);
        else
            text_add(&text, "of extensions");
    }
    if (kinds.count > MOST_NAMED)
        text_format(&text, " and %zu more kind%s", kinds.count - MOST_NAMED,
                    plural(kinds.count - MOST_NAMED));
    scan->index->unread = scan_name(scan, str_of(text_string(&text)));
    VEC_FREE(text);
    VEC_FREE(kinds);
}
