#include "perf_rings.h"

#include <errno.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

/* What kernel.perf_event_mlock_kb gives any user for each CPU, with one more page. */
enum { RING_BYTES = 512 << 10 };

/* States S and D. A worker with nothing to do is in neither. */
#define SLEEP_FILTER "prev_state & 3"

/* The timer works in every guest and on every board, which a count of cycles does not. */
static struct perf_event_attr attribute_of_timer(uint32_t hertz)
{
    return (struct perf_event_attr){.type = PERF_TYPE_SOFTWARE,
                                    .size = sizeof(struct perf_event_attr),
                                    .config = PERF_COUNT_SW_CPU_CLOCK,
                                    .sample_period = (uint64_t)SECOND / hertz,
                                    .sample_type = PERF_SAMPLE_IDENTIFIER | PERF_SAMPLE_IP | PERF_SAMPLE_TID |
                                                   PERF_SAMPLE_TIME | PERF_SAMPLE_CALLCHAIN,
                                    .disabled = 1,
                                    .exclude_idle = 1,
                                    .mmap = 1,
                                    .mmap2 = 1,
                                    .comm = 1,
                                    .comm_exec = 1,
                                    .task = 1,
                                    .sample_id_all = 1,
                                    .use_clockid = 1,
                                    .clockid = CLOCK_MONOTONIC};
}

static struct perf_event_attr attribute_of_sleeps(const struct perf_event_attr *timer, uint64_t switch_id)
{
    return (struct perf_event_attr){.type = PERF_TYPE_TRACEPOINT,
                                    .size = timer->size,
                                    .config = switch_id,
                                    .sample_period = 1,
                                    .sample_type = timer->sample_type,
                                    .disabled = 1,
                                    .sample_id_all = 1,
                                    .use_clockid = 1,
                                    .clockid = timer->clockid};
}

static int open_event(PerfRings *rings, struct perf_event_attr *attribute, uint32_t place, uint32_t cpu)
{
    int fd = (int)syscall(SYS_perf_event_open, attribute, -1, (int)cpu, -1, PERF_FLAG_FD_CLOEXEC);
    uint64_t id = 0;
    if (fd >= 0 && ioctl(fd, PERF_EVENT_IOC_ID, &id) == 0)
        map_put(&rings->attributes.of_id, id, 0, place);
    return fd;
}

static bool refuse(int fault, Error *error)
{
    Text setting = {0};
    kallsyms_add_file("/proc/sys/kernel/perf_event_paranoid", &setting);
    long level = strtol(text_string(&setting), NULL, 10);
    VEC_FREE(setting);
    if (fault == ENOSYS)
        return FAIL(error, "this kernel was built without CONFIG_PERF_EVENTS");
    if ((fault == EACCES || fault == EPERM) && level > 0 && geteuid() != 0)
        return FAIL(error,
                    "kernel.perf_event_paranoid is %ld, which forbids it; run this as root, or 'sudo sysctl "
                    "kernel.perf_event_paranoid=0'",
                    level);
    if (fault == EACCES || fault == EPERM)
        return FAIL(error,
                    "the kernel forbids it: with kernel.perf_event_paranoid at %ld, it needs %sno seccomp "
                    "filter or security module that blocks perf_event_open",
                    level, level > 0 ? "CAP_PERFMON, and " : "");
    return FAIL(error, "perf_event_open: %s", strerror(fault));
}

static int open_sleeps(PerfRings *rings, struct perf_event_attr *attribute, uint32_t cpu)
{
    int fd = open_event(rings, attribute, 1, cpu);
    if (fd < 0 || (ioctl(fd, PERF_EVENT_IOC_SET_OUTPUT, rings->of_cpu.items[cpu].timer) == 0 &&
                   ioctl(fd, PERF_EVENT_IOC_SET_FILTER, SLEEP_FILTER) == 0))
        return fd;
    close(fd);
    return -1;
}

bool perf_rings_open(PerfRings *rings, uint32_t cpus, uint32_t hertz, uint64_t switch_id, Error *error)
{
    *rings =
        (PerfRings){.attributes.big_endian = BIG_ENDIAN_HOST, .page_bytes = (size_t)sysconf(_SC_PAGESIZE)};
    struct perf_event_attr timer = attribute_of_timer(hertz);
    struct perf_event_attr sleeps = attribute_of_sleeps(&timer, switch_id);
    attributes_add(&rings->attributes, (StrView){(const char *)&timer, sizeof timer});
    attributes_add(&rings->attributes, (StrView){(const char *)&sleeps, sizeof sleeps});
    VEC_LAST(rings->attributes.all).chain = CHAIN_OF_SWITCH;
    for (uint32_t cpu = 0; cpu < cpus; cpu++) {
        VEC_PUSH(rings->of_cpu, (PerfRing){open_event(rings, &timer, 0, cpu), -1, NULL});
        PerfRing *ring = &VEC_LAST(rings->of_cpu);
        if (ring->timer < 0 && errno == ENODEV)
            continue;
        if (ring->timer < 0)
            return refuse(errno, error);
        void *map =
            mmap(NULL, rings->page_bytes + RING_BYTES, PROT_READ | PROT_WRITE, MAP_SHARED, ring->timer, 0);
        if (map == MAP_FAILED)
            return FAIL(error, "no buffer for the samples: %s; raise kernel.perf_event_mlock_kb",
                        strerror(errno));
        ring->map = map;
        ring->sleeps = switch_id ? open_sleeps(rings, &sleeps, cpu) : -1;
    }
    return true;
}

void perf_event_turn(int fd, bool is_on)
{
    if (fd >= 0)
        ioctl(fd, is_on ? PERF_EVENT_IOC_ENABLE : PERF_EVENT_IOC_DISABLE, 0);
}

void perf_ring_take(const PerfRings *rings, uint32_t cpu, Text *records)
{
    struct perf_event_mmap_page *map = rings->of_cpu.items[cpu].map;
    if (!map)
        return;
    const char *data = (const char *)map + rings->page_bytes;
    uint64_t head = __atomic_load_n(&map->data_head, __ATOMIC_ACQUIRE);
    size_t start = (size_t)(map->data_tail % RING_BYTES);
    size_t length = (size_t)MIN(head - map->data_tail, RING_BYTES);
    size_t before_end = MIN(length, RING_BYTES - start);
    text_append(records, data + start, before_end);
    text_append(records, data, length - before_end);
    __atomic_store_n(&map->data_tail, head, __ATOMIC_RELEASE);
}

void perf_rings_close(PerfRings *rings)
{
    VEC_EACH(PerfRing, ring, rings->of_cpu) {
        if (ring->map)
            munmap(ring->map, rings->page_bytes + RING_BYTES);
        if (ring->sleeps >= 0)
            close(ring->sleeps);
        if (ring->timer >= 0)
            close(ring->timer);
    }
    VEC_FREE(rings->of_cpu);
    attributes_free(&rings->attributes);
}
