/* GPU frequency and memory, and Android's summary of how busy each uid kept the GPU, as counter lanes. */
#include "gpugantt/link/driver.h"

enum { KILOHERTZ, MEGAHERTZ, FREQUENCY_GPU, HERTZ };
enum { DEVFREQ_DEVICE, DEVFREQ_HERTZ };
enum { MEMORY_GPU, MEMORY_PROCESS, MEMORY_BYTES };
enum { PERIOD_GPU, PERIOD_UID, PERIOD_START, PERIOD_END, PERIOD_ACTIVE };

static void set_frequency(Linker *linker, unsigned gpu, double megahertz)
{
    StringPool *strings = linker->trace->strings;
    link_counter(linker, gpu ? intern_format(strings, "GPU%u freq", gpu) : intern_format(strings, "GPU freq"),
                 "MHz", linker->record->time, megahertz);
}

/* kgsl's event says "Khz", which it means on some kernels; on others it means MHz. */
static void on_gpu_frequency(Linker *linker, void *state, const Record *record)
{
    enum { NO_GPU_IS_FASTER_MHZ = 20000 };
    (void)state;
    double value = record_u32(record, record_has(record, KILOHERTZ) ? KILOHERTZ : MEGAHERTZ);
    if (value > NO_GPU_IS_FASTER_MHZ * 1e3) /* Hz, which PowerVR hands to the event */
        value /= 1e3;
    bool in_kilohertz = record_has(record, KILOHERTZ) || value > NO_GPU_IS_FASTER_MHZ;
    if (record_has(record, HERTZ))
        set_frequency(linker, record_u32(record, FREQUENCY_GPU), (double)record_u32(record, HERTZ) / 1e6);
    else if (record_has(record, KILOHERTZ) || record_has(record, MEGAHERTZ))
        set_frequency(linker, record_u32(record, FREQUENCY_GPU), in_kilohertz ? value / 1e3 : value);
}

static void on_power_level(Linker *linker, void *state, const Record *record)
{
    (void)state;
    set_frequency(linker, 0, (double)record_u32(record, 0) / 1e6);
}

static void on_frequency_change(Linker *linker, void *state, const Record *record)
{
    (void)state;
    set_frequency(linker, 0, record_u32(record, 0));
}

static void on_devfreq(Linker *linker, void *state, const Record *record)
{
    static const char *const gpu_names[] = {"gpu", "mali", "kgsl-3d", "npu", "v3d"};
    (void)state;
    const char *device = record_name(record, DEVFREQ_DEVICE);
    int length = (int)strcspn(device, " ");
    for (size_t i = 0; i < COUNT_OF(gpu_names); i++)
        if (strstr(device, gpu_names[i])) {
            link_counter(linker, intern_format(linker->trace->strings, "%.*s", length, device), "MHz",
                         record->time, (double)record_u64(record, DEVFREQ_HERTZ) / 1e6);
            return;
        }
}

/* Its times are CLOCK_MONOTONIC_RAW. On any other trace clock, the period is taken to end when it is logged.
 */
static void on_work_period(Linker *linker, void *state, const Record *record)
{
    (void)state;
    Nanos end = record_time(record, PERIOD_END);
    Nanos length = end - record_time(record, PERIOD_START);
    if (length <= 0 || record->maybe_cut)
        return;
    if (end > record->time || record->time - end > SECOND)
        end = record->time;
    const char *name =
        intern_format(linker->trace->strings, "GPU%u uid %u", (unsigned)record_u32(record, PERIOD_GPU),
                      (unsigned)record_u32(record, PERIOD_UID));
    double load = 100.0 * (double)record_u64(record, PERIOD_ACTIVE) / (double)length;
    link_mark(linker, (Lane){.kind = LANE_COUNTER, .name = name, .unit = "%", .thread = NONE},
              (Mark){.begin = time_shifted(end, -length), .end = end, .value = load});
}

/* Process 0 stands for all of them. Each other one's counter goes with its markers. */
static void on_memory(Linker *linker, void *state, const Record *record)
{
    (void)state;
    StringPool *strings = linker->trace->strings;
    unsigned number = record_u32(record, MEMORY_GPU);
    int32_t process = record_i32(record, MEMORY_PROCESS);
    if (process < 0 || record->maybe_cut)
        return;
    const char *gpu = number ? intern_format(strings, "GPU%u", number) : "GPU";
    Lane lane = {.kind = process ? LANE_MARKER : LANE_COUNTER,
                 .name = process ? intern_format(strings, "%s mem %d", gpu, (int)process)
                                 : intern_format(strings, "%s memory", gpu),
                 .unit = "MiB",
                 .thread = process ? link_main_thread(linker, process) : NONE};
    double mebibytes = (double)record_u64(record, MEMORY_BYTES) / (1 << 20);
    link_mark(linker, lane, (Mark){.begin = record->time, .end = UNKNOWN, .value = mebibytes});
}

#define FREQUENCY_FIELDS                                                                                     \
    [KILOHERTZ] = {.name = "state", .optional = true},                                                       \
    [MEGAHERTZ] = {.name = "gpu_freq", .spellings = "gpu_freq=%uKhz", .optional = true},                     \
    [FREQUENCY_GPU] = {.name = "gpu_id", .optional = true}, [HERTZ] = {.name = "freq", .optional = true}

static const EventSpec events[] = {
    {"gpu_frequency", "power|kgsl", ROLE_BACKGROUND, on_gpu_frequency, {FREQUENCY_FIELDS}},
    /* Its name on newer devices, and in Perfetto. */
    {"kgsl_gpu_frequency", "kgsl", ROLE_BACKGROUND, on_gpu_frequency, {FREQUENCY_FIELDS}},
    {"kgsl_pwrlevel", "kgsl", ROLE_BACKGROUND, on_power_level, {{.name = "freq"}}},
    {"intel_gpu_freq_change",
     "i915",
     ROLE_BACKGROUND,
     on_frequency_change,
     {{.name = "freq", .spellings = "new_freq=%u"}}},
    {"msm_gpu_freq_change",
     "drm_msm_gpu",
     ROLE_BACKGROUND,
     on_frequency_change,
     {{.name = "freq", .spellings = "new_freq=%u"}}},
    {"devfreq_frequency",
     "devfreq",
     ROLE_BACKGROUND,
     on_devfreq,
     {
         [DEVFREQ_DEVICE] = {.name = "dev_name", .type = FIELD_NAME},
         [DEVFREQ_HERTZ] = {.name = "freq"},
     }},
    {"gpu_mem_total",
     "gpu_mem",
     ROLE_BACKGROUND,
     on_memory,
     {[MEMORY_GPU] = {.name = "gpu_id"},
      [MEMORY_PROCESS] = {.name = "pid"},
      [MEMORY_BYTES] = {.name = "size"}}},
    {"gpu_work_period",
     "power",
     ROLE_BACKGROUND,
     on_work_period,
     {
         [PERIOD_GPU] = {.name = "gpu_id"},
         [PERIOD_UID] = {.name = "uid"},
         [PERIOD_START] = {.name = "start_time_ns", .type = FIELD_TIME},
         [PERIOD_END] = {.name = "end_time_ns", .type = FIELD_TIME},
         [PERIOD_ACTIVE] = {.name = "total_active_duration_ns"},
     }},
};

const Driver power_driver = {.name = "power", DRIVER_EVENTS(events)};
