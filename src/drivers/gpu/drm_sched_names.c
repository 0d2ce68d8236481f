#include "drm_sched_names.h"

/* Schedulers of which a driver makes one per client, context or address space. */
static const struct {
    const char *prefix;
    const char *block; /* where the rest of the name only tells the clients apart */
} software_queues[] = {
    {"panthor-queue", "panthor-queue"},
    {"panthor-", NULL},
    {"amdxdna", NULL},
    {"hwctx.", "amdxdna"},
    {"msm-vm-bind", NULL},
    {"pan_js", NULL},
    {"pvr-queue", NULL},
    {"nouveau_sched", NULL},
    {"asahi_sched", NULL},
};

/* xe names a scheduler after its engine class and its queue: rcs7. */
static size_t xe_class_length(const char *name)
{
    static const char *const classes[] = {"rcs", "bcs", "vcs", "vecs", "ccs", "gsccs"};
    for (size_t i = 0; i < COUNT_OF(classes); i++) {
        size_t length = strlen(classes[i]);
        if (starts_with(name, classes[i]) && name[length] &&
            !name[length + strspn(name + length, "0123456789")])
            return length;
    }
    return 0;
}

SchedulerName read_scheduler_name(const char *name)
{
    size_t class_length = xe_class_length(name);
    if (class_length)
        return (SchedulerName){{name, class_length}, false, (uint32_t)strtoul(name + class_length, NULL, 10)};
    for (size_t i = 0; i < COUNT_OF(software_queues); i++) {
        const char *block = software_queues[i].block ? software_queues[i].block : name;
        if (starts_with(name, software_queues[i].prefix))
            return (SchedulerName){{block, strlen(block)}, false, NONE};
    }
    return (SchedulerName){{name, strlen(name)}, true, NONE};
}
