#include "headroom.h"

#include "gpugantt/base/text.h"

#include <fcntl.h>
#include <sys/resource.h>
#include <unistd.h>

#define UNLIMITED UINT64_MAX

enum { FILE_BYTES = 8 << 10 };

/* "" when it cannot be read. */
static const char *read_small_file(const char *directory, const char *name, char text[FILE_BYTES])
{
    Text path = {0};
    text_format(&path, "%s/%s", directory, name);
    int fd = open(text_string(&path), O_RDONLY | O_CLOEXEC);
    VEC_FREE(path);
    ssize_t length = fd < 0 ? 0 : read(fd, text, FILE_BYTES - 1);
    if (fd >= 0)
        close(fd);
    text[MAX(length, 0)] = '\0';
    return text;
}

static uint64_t number_after(const char *text, const char *key, uint64_t otherwise)
{
    const char *at = strstr(text, key);
    at = at ? at + strlen(key) + strspn(at + strlen(key), " \t") : "";
    return is_digit(*at) ? strtoull(at, NULL, 10) : otherwise;
}

static uint64_t left_of(uint64_t limit, uint64_t used)
{
    return limit == UNLIMITED ? UNLIMITED : limit - MIN(used, limit);
}

typedef struct {
    const char *membership, *mount, *limit, *usage, *active_cache, *inactive_cache;
} CgroupKind;

/* The files that a cgroup has read count as used, but give way. */
static uint64_t free_in_directory(const CgroupKind *kind, const char *directory)
{
    char text[FILE_BYTES];
    uint64_t limit = number_after(read_small_file(directory, kind->limit, text), "", UNLIMITED);
    if (limit == UNLIMITED)
        return UNLIMITED;
    uint64_t usage = number_after(read_small_file(directory, kind->usage, text), "", 0);
    read_small_file(directory, "memory.stat", text);
    return left_of(limit, left_of(usage, number_after(text, kind->active_cache, 0) +
                                             number_after(text, kind->inactive_cache, 0)));
}

/* Every ancestor's limit holds too. In a container only the mount's root may exist, and is ours. */
static uint64_t free_in_cgroups(const CgroupKind *kind, const char *memberships)
{
    const char *path = strstr(memberships, kind->membership);
    if (!path)
        return UNLIMITED;
    path += strlen(kind->membership);
    Text directory = {0};
    text_format(&directory, "%s/%.*s", kind->mount, (int)strcspn(path, "\n"), path);
    uint64_t least = UNLIMITED;
    while (directory.count >= strlen(kind->mount)) {
        uint64_t here = free_in_directory(kind, text_string(&directory));
        least = MIN(least, here);
        directory.count = (size_t)(strrchr(directory.items, '/') - directory.items);
    }
    VEC_FREE(directory);
    return least;
}

static uint64_t free_memory(void)
{
    static const CgroupKind kinds[] = {
        {"0::/", "/sys/fs/cgroup", "memory.max", "memory.current", "\nactive_file ", "\ninactive_file "},
        {":memory:/", "/sys/fs/cgroup/memory", "memory.limit_in_bytes", "memory.usage_in_bytes",
         "\ntotal_active_file ", "\ntotal_inactive_file "}};
    char text[FILE_BYTES];
    uint64_t kibibytes = number_after(read_small_file("/proc", "meminfo", text), "MemAvailable:", UNLIMITED);
    uint64_t least = kibibytes == UNLIMITED ? UNLIMITED : kibibytes << 10;
    read_small_file("/proc/self", "cgroup", text);
    for (size_t i = 0; i < COUNT_OF(kinds); i++) {
        uint64_t in_cgroups = free_in_cgroups(&kinds[i], text);
        least = MIN(least, in_cgroups);
    }
    return least;
}

static uint64_t free_addresses(uint64_t mapped)
{
    const uint64_t address_space = sizeof(void *) == 4 ? UINT64_C(3) << 30 : UNLIMITED;
    struct rlimit limit;
    if (mapped > SIZE_MAX) /* they are an emulator's, of which ours are an unknown part */
        return UNLIMITED;
    bool limited = getrlimit(RLIMIT_AS, &limit) == 0 && limit.rlim_cur != RLIM_INFINITY;
    return left_of(limited ? MIN(limit.rlim_cur, address_space) : address_space, mapped);
}

bool headroom_allows(Headroom *headroom, unsigned percent)
{
    /* What the next question may find added, however little there is so far. */
    enum { RESERVE_BYTES = 4 << 20 };
    enum { MOST_SKIPPED = 15 };
    const uint64_t ample_bytes = UINT64_C(2) << 30; /* far more than can be added over so many */
    if (headroom->skipped_questions) {
        headroom->skipped_questions--;
        return true;
    }
    char text[FILE_BYTES];
    char *rest;
    uint64_t page = (uint64_t)sysconf(_SC_PAGESIZE);
    uint64_t mapped = strtoull(read_small_file("/proc/self", "statm", text), &rest, 10) * page;
    uint64_t resident = strtoull(rest, NULL, 10) * page;
    if (!headroom->started)
        *headroom = (Headroom){.started = true, .resident = resident, .free = free_memory()};
    uint64_t growth = left_of(resident, headroom->resident);
    uint64_t addresses = free_addresses(mapped);
    uint64_t left = MIN(left_of(headroom->free, growth), addresses);
    uint64_t needed = growth / 100 * percent + RESERVE_BYTES;
    headroom->skipped_questions = left >= needed + ample_bytes ? MOST_SKIPPED : 0;
    return left >= needed;
}
