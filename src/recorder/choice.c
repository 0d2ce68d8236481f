/* Where tracefs is, and which of its events are worth recording. */
#include "files.h"

#include "gpugantt/session/load.h"

#include <errno.h>
#include <fcntl.h>
#include <fnmatch.h>
#include <linux/magic.h>
#include <sys/utsname.h>
#include <sys/vfs.h>
#include <unistd.h>

static bool may(const char *tracefs, const char *name, int mode)
{
    Text path = {0};
    text_format(&path, "%s/%s", tracefs, name);
    int fault = faccessat(AT_FDCWD, text_string(&path), mode, AT_EACCESS) == 0 ? 0 : errno;
    VEC_FREE(path);
    errno = fault;
    return !fault;
}

/* Locked down since boot, a kernel puts no files in tracefs. Locked down later, it opens none. */
static bool is_locked_down(const char *tracefs)
{
    struct statfs system;
    if (statfs(tracefs, &system) != 0 || system.f_type != TRACEFS_MAGIC)
        return false;
    Instance *top = tracefs_instance_alloc(tracefs, NULL);
    int file = top ? tracefs_instance_file_open(top, "tracing_on", O_RDONLY | O_CLOEXEC) : -1;
    bool is_refused = top && file < 0 && errno == EPERM;
    if (file >= 0)
        close(file);
    tracefs_instance_free(top);
    return is_refused || (!may(tracefs, "README", F_OK) && errno == ENOENT);
}

const char *find_tracefs(const TracingOptions *options, bool to_write, Error *error)
{
    static const char *const usual[] = {"/sys/kernel/tracing", "/sys/kernel/debug/tracing"};
    const char *chosen = options->tracefs ? options->tracefs : getenv("GPUGANTT_TRACEFS");
    const char *first = chosen ? chosen : usual[0];
    int fault = 0;
    for (size_t i = 0; i < (chosen ? 1 : COUNT_OF(usual)); i++) {
        const char *place = i == 0 ? first : usual[i];
        if (to_write && is_locked_down(place)) {
            error_set(
                error,
                "%s: the kernel is locked down for confidentiality, which forbids tracing even to root; "
                "boot with lockdown=integrity, or without Secure Boot if that sets the mode",
                place);
            return NULL;
        }
        if (may(place, "events", R_OK | X_OK) &&
            (!to_write || may(place, "tracing_on", W_OK) || errno == ENOENT))
            return place;
        /* debugfs is closed to users whether or not tracefs is in it, so its refusal proves nothing. */
        fault = i == 0 ? errno : fault;
    }
    if (fault == EROFS)
        error_set(error, "%s is mounted read-only; remount it with: sudo mount -o remount,rw %s", first,
                  first);
    else if (fault == ENOENT || fault == ENOTDIR)
        error_set(error,
                  "no tracefs at %s; mount it with: sudo mount -t tracefs nodev /sys/kernel/tracing (the "
                  "kernel needs CONFIG_FTRACE)",
                  first);
    else if (geteuid() == 0)
        error_set(error,
                  "no permission to trace with %s, even as root: a container or a security module forbids "
                  "it; run this on the host",
                  first);
    else if (may(first, "tracing_on", R_OK))
        fail_for_group(first, error);
    else
        error_set(error, "no permission to trace with %s; run this as root, with sudo", first);
    return NULL;
}

bool offers_record_clock(const char *tracefs)
{
    Instance *top = tracefs_instance_alloc(tracefs, NULL);
    Text clocks = {0};
    text_add_char(&clocks, ' ');
    if (top)
        instance_add_text(top, "trace_clock", &clocks);
    VEC_EACH(char, c, clocks)
        if (strchr("[]\n", *c))
            *c = ' ';
    bool offered = strstr(text_string(&clocks), " " RECORD_CLOCK " ") != NULL;
    VEC_FREE(clocks);
    tracefs_instance_free(top);
    return offered;
}

/* Goes after the last one of its system. The names are interned. */
static void add_event(EventChoice *choice, const char *system, const char *name)
{
    size_t place = choice->events.count;
    for (size_t i = 0; i < choice->events.count; i++) {
        if (choice->events.items[i].system != system)
            continue;
        if (choice->events.items[i].name == name)
            return;
        place = i + 1;
    }
    VEC_COVER(choice->events, choice->events.count);
    TracedEvent *slot = &choice->events.items[place];
    memmove(slot + 1, slot, (choice->events.count - 1 - place) * sizeof *slot);
    *slot = (TracedEvent){.system = system, .name = name};
}

static void add_wanted(EventChoice *choice, const char *tracefs, bool without_cpu, StringPool *pool)
{
    WantedEvents wanted = wanted_events();
    VEC_EACH(const WantedEvent, event, wanted) {
        const char *system = intern(pool, event->system.start, event->system.length);
        const char *name = intern(pool, event->name.start, event->name.length);
        if ((without_cpu && event->is_of_cpu) ||
            (tracefs && !may(tracefs, intern_format(pool, "events/%s/%s", system, name), F_OK)))
            continue;
        add_event(choice, system, name);
        choice->has_jobs |= event->makes_jobs;
        choice->has_display |= strcmp(system, "drm") == 0;
    }
    VEC_FREE(wanted);
}

/* False when nothing matches. */
static bool add_matches(EventChoice *choice, const char *tracefs, const char *pattern, StringPool *pool)
{
    size_t split = strcspn(pattern, ":/");
    const char *first = intern(pool, pattern, split);
    const char *second = pattern[split] ? pattern + split + 1 : NULL;
    bool matched = false;
    char **systems = tracefs_event_systems(tracefs);
    for (char **system = systems; system && *system; system++) {
        bool is_named = fnmatch(first, *system, 0) == 0;
        /* The tracer's own events have no switch. */
        if ((second && !is_named) || strcmp(*system, "ftrace") == 0)
            continue;
        char **names = tracefs_system_events(tracefs, *system);
        for (char **name = names; name && *name; name++)
            if ((is_named && !second) || fnmatch(second ? second : first, *name, 0) == 0) {
                add_event(choice, intern_format(pool, "%s", *system), intern_format(pool, "%s", *name));
                matched = true;
            }
        tracefs_list_free(names);
    }
    tracefs_list_free(systems);
    return matched;
}

/* Before Linux 5.17, an instance's trigger writes its stacks to the top-level buffer, which is other
 * people's. */
static bool keeps_stacks_apart(void)
{
    struct utsname system = {0};
    uname(&system);
    return strverscmp(system.release, "5.17") >= 0;
}

bool choose_events(EventChoice *choice, const char *tracefs, const TracingOptions *options, StringPool *pool,
                   Error *error)
{
    add_wanted(choice, tracefs, options->without_cpu, pool);
    choice->has_stacks =
        !options->without_cpu &&
        (!tracefs || (may(tracefs, "events/sched/sched_switch/trigger", F_OK) && keeps_stacks_apart()));
    VEC_EACH(const char *const, pattern, options->added) {
        if (!tracefs)
            add_event(choice, NULL, intern_format(pool, "%s", *pattern));
        else if (!add_matches(choice, tracefs, *pattern, pool))
            return FAIL(error, "-e '%s': this kernel has no such event; %s/available_events lists them",
                        *pattern, tracefs);
    }
    return true;
}
