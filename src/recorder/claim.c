#include "claim.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <poll.h>
#include <stdio.h>
#include <sys/file.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#define PREFIX "gpugantt-"

enum { RETRY_MS = 20, LOCK_TRIES = 1500, SWEEP_TRIES = 50, MOST_INHERITED_FILES = 1024 };

static int open_instances(Instance *top)
{
    return tracefs_instance_file_open(top, "instances", O_RDONLY | O_DIRECTORY | O_CLOEXEC);
}

static bool lock_patiently(int folder)
{
    for (int tries = 0; flock(folder, LOCK_EX | LOCK_NB) != 0; tries++) {
        if (errno != EWOULDBLOCK || tries == LOCK_TRIES)
            return false;
        poll(NULL, 0, RETRY_MS);
    }
    return true;
}

static int lock_instance(int instances, const char *name)
{
    int fd = openat(instances, name, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (fd < 0 || flock(fd, LOCK_EX | LOCK_NB) == 0)
        return fd;
    close(fd);
    return -1;
}

/* False for a name that we would not have given. */
static bool read_name(const char *name, TopSettings *borrowed)
{
    *borrowed = (TopSettings){0};
    if (!starts_with(name, PREFIX) || !is_digit(name[strlen(PREFIX)]))
        return false;
    const char *rest = name + strlen(PREFIX) + strspn(name + strlen(PREFIX), "0123456789");
    int was_on = 0;
    int length = 0;
    sscanf(rest, ".%15[^.].%d.%" SCNu32 "%n", borrowed->clock, &was_on, &borrowed->buffer_kb, &length);
    rest += length;
    int stops_when_full = 0;
    length = 0;
    if (*borrowed->clock)
        sscanf(rest, ".%d%n.%199[0-9a-f,]%n", &stops_when_full, &length, borrowed->cpumask, &length);
    borrowed->was_on = was_on;
    borrowed->stops_when_full = stops_when_full;
    return !rest[length];
}

/*
 * While an instance that copies markers is off, the kernel refuses every application's markers. Nothing may
 * come between the two writes: until commit 07183aac4a68, a writer that is at this instance when it leaves
 * the kernel's list goes round it again and again, until it is off.
 */
void stop_instance(Instance *instance)
{
    instance_set(instance, COPY_MARKERS, "0");
    instance_set(instance, "tracing_on", "0");
}

/*
 * No kernel waits for the writers of markers when the option is cleared, nor when it then removes the
 * instance, whose memory they may still be using. Emptying the buffer does wait for them, with
 * synchronize_rcu().
 */
static void retire_instance(Instance *instance)
{
    stop_instance(instance);
    if (tracefs_file_exists(instance, COPY_MARKERS))
        tracefs_instance_file_clear(instance, "trace");
}

/* The kernel refuses to remove an instance whose files are open. It then at least records no more. */
static bool remove_instance(Instance *top, const char *name, const TopSettings *borrowed, Error *error)
{
    const char *tracefs = tracefs_instance_get_trace_dir(top);
    Instance *instance = tracefs_instance_alloc(tracefs, name);
    if (instance)
        retire_instance(instance);
    bool restored =
        !*borrowed->clock || top_has_new_user(top, borrowed) || top_give_back(top, borrowed, error);
    int fault = instance && tracefs_instance_destroy(instance) != 0 ? errno : 0;
    if (fault)
        instance_set(instance, "events/enable", "0");
    tracefs_instance_free(instance);
    return fault ? FAIL(error, "%s/instances/%s: cannot remove: %s", tracefs, name, strerror(fault))
                 : restored;
}

typedef struct {
    bool of_owner, has_loan;
} Remaining;

/* `instances` must be locked. Says what kinds of our instances remain. */
static Remaining clear_abandoned(Instance *top, int instances, pid_t owner)
{
    Remaining remaining = {0};
    int listed = open_instances(top);
    DIR *folder = listed < 0 ? NULL : fdopendir(listed);
    if (!folder)
        return remaining;
    for (const struct dirent *entry; (entry = readdir(folder)) != NULL;) {
        TopSettings borrowed;
        Error ignored;
        if (!read_name(entry->d_name, &borrowed))
            continue;
        int lock = lock_instance(instances, entry->d_name);
        if (lock >= 0)
            close(lock);
        if (lock >= 0 && remove_instance(top, entry->d_name, &borrowed, &ignored))
            continue;
        remaining.of_owner |= atol(entry->d_name + strlen(PREFIX)) == owner;
        remaining.has_loan |= *borrowed.clock != '\0';
    }
    closedir(folder);
    return remaining;
}

/* The files of a process that is dying close in no set order, hence the retries. */
static _Noreturn void sweep_after(pid_t owner, Instance *top, int lifeline)
{
    sigset_t all;
    sigfillset(&all);
    sigprocmask(SIG_BLOCK, &all, NULL);
    setsid();
    prctl(PR_SET_NAME, "gpugantt-sweep");
    for (int fd = 0; fd < MOST_INHERITED_FILES; fd++)
        if (fd != lifeline)
            close(fd);
    char nothing;
    while (read(lifeline, &nothing, 1) < 0 && errno == EINTR)
        continue;
    int instances = open_instances(top);
    if (instances >= 0 && lock_patiently(instances))
        for (int tries = 0; tries < SWEEP_TRIES && clear_abandoned(top, instances, owner).of_owner; tries++)
            poll(NULL, 0, RETRY_MS);
    _exit(0);
}

static bool start_sweeper(Claim *claim, Error *error)
{
    int ends[2];
    if (pipe2(ends, O_CLOEXEC) != 0)
        return FAIL(error, "cannot make a pipe: %s", strerror(errno));
    pid_t owner = getpid();
    claim->sweeper = fork();
    int fault = errno;
    if (claim->sweeper == 0) {
        close(ends[1]);
        sweep_after(owner, claim->top, ends[0]);
    }
    close(ends[0]);
    claim->lifeline = ends[1];
    return claim->sweeper > 0 || FAIL(error, "cannot start a process: %s", strerror(fault));
}

static bool make_instance(Claim *claim, const char *tracefs, Error *error)
{
    Text name = {0};
    text_format(&name, PREFIX "%ld", (long)getpid());
    const TopSettings *borrowed = &claim->borrowed;
    if (*borrowed->clock)
        text_format(&name, ".%s.%d.%" PRIu32, borrowed->clock, borrowed->was_on, borrowed->buffer_kb);
    if (borrowed->stops_when_full || *borrowed->cpumask)
        text_format(&name, ".%d%s%s", borrowed->stops_when_full, *borrowed->cpumask ? "." : "",
                    borrowed->cpumask);
    if (mkdirat(claim->instances, text_string(&name), 0750) == 0) {
        claim->own = tracefs_instance_alloc(tracefs, text_string(&name));
        claim->lock = lock_instance(claim->instances, text_string(&name));
    }
    bool made = claim->own && claim->lock >= 0;
    if (!made && errno == EACCES)
        fail_for_group(tracefs, error);
    else if (!made)
        error_set(error, "%s/instances/%s: cannot create: %s", tracefs, text_string(&name), strerror(errno));
    VEC_FREE(name);
    return made;
}

bool claim_instance(Claim *claim, const char *tracefs, Error *error)
{
    *claim =
        (Claim){.top = tracefs_instance_alloc(tracefs, NULL), .instances = -1, .lock = -1, .lifeline = -1};
    if (!claim->top)
        return FAIL(error, "%s: cannot open: %s", tracefs, strerror(errno));
    claim->instances = open_instances(claim->top);
    if (claim->instances < 0)
        return instance_fail(claim->top, "instances", "open", error);
    if (!start_sweeper(claim, error))
        return false;
    if (!lock_patiently(claim->instances))
        return FAIL(error, "%s/instances: another program keeps it locked", tracefs);
    Remaining others = clear_abandoned(claim->top, claim->instances, 0);
    claim->copies_markers = tracefs_file_exists(claim->top, COPY_MARKERS);
    if (others.has_loan)
        error_set(&claim->refusal, "another gpugantt is using it");
    else if (!claim->copies_markers)
        top_is_free(claim->top, &claim->borrowed, &claim->refusal);
    return make_instance(claim, tracefs, error);
}

void claim_ready(const Claim *claim)
{
    flock(claim->instances, LOCK_UN);
}

bool claim_release(Claim *claim, Error *error)
{
    if (claim->own)
        lock_patiently(claim->instances);
    if (claim->lock >= 0)
        close(claim->lock);
    bool restored = !claim->own || remove_instance(claim->top, tracefs_instance_get_name(claim->own),
                                                   &claim->borrowed, error);
    if (claim->sweeper > 0) {
        kill(claim->sweeper, SIGKILL);
        waitpid(claim->sweeper, NULL, 0);
    }
    if (claim->lifeline >= 0)
        close(claim->lifeline);
    if (claim->instances >= 0)
        close(claim->instances);
    tracefs_instance_free(claim->own);
    tracefs_instance_free(claim->top);
    return restored;
}
