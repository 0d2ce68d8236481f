/*
 * virtio-gpu, in a virtual machine. A job is one command's round trip to the host, so there is latency only.
 *
 * A response is matched to its command by their seqno. Older kernels log none: a fenced command then has its
 * fence's id, and the others are taken to be answered in order, which nothing proves.
 */
#include "gpugantt/link/driver.h"
#include "ioctls.h"

#include <inttypes.h>

enum { DEVICE, QUEUE, TYPE, FLAGS, FENCE_ID, CONTEXT, SEQNO };
enum { CONTROL_QUEUE, CURSOR_QUEUE };
enum { FLAG_FENCE = 1, TRANSFER_TO_HOST_3D = 0x205, SUBMIT_3D = 0x207 };

typedef struct {
    IndexVec unnumbered; /* jobs with neither seqno nor fence, in order */
    size_t answered;     /* how many of them */
} Queue;

typedef struct {
    VEC(Queue) queues; /* by block */
    Map open;          /* (block, seqno or else fence id) -> job */
    Map unsignalled;   /* fence id, low half -> job */
    Map types;         /* (command, whether it is fenced) -> type */
} VirtioGpu;

/* The virtio specification's, which numbers them in groups of 256. */
static const char *command_name(uint32_t command)
{
    static const char *const names[][14] = {
        [1] = {"GET_DISPLAY_INFO", "RESOURCE_CREATE_2D", "RESOURCE_UNREF", "SET_SCANOUT", "RESOURCE_FLUSH",
               "TRANSFER_TO_HOST_2D", "RESOURCE_ATTACH_BACKING", "RESOURCE_DETACH_BACKING", "GET_CAPSET_INFO",
               "GET_CAPSET", "GET_EDID", "RESOURCE_ASSIGN_UUID", "RESOURCE_CREATE_BLOB", "SET_SCANOUT_BLOB"},
        [2] = {"CTX_CREATE", "CTX_DESTROY", "CTX_ATTACH_RESOURCE", "CTX_DETACH_RESOURCE",
               "RESOURCE_CREATE_3D", "TRANSFER_TO_HOST_3D", "TRANSFER_FROM_HOST_3D", "SUBMIT_3D",
               "RESOURCE_MAP_BLOB", "RESOURCE_UNMAP_BLOB"},
        [3] = {"UPDATE_CURSOR", "MOVE_CURSOR"}};
    uint32_t group = command >> 8;
    uint32_t place = command & 0xff;
    return group < COUNT_OF(names) && place < COUNT_OF(names[0]) ? names[group][place] : NULL;
}

/* A cursor command has no response of its own: what is logged for it is stale memory. */
static bool is_fenced(const Record *record)
{
    return record_u32(record, QUEUE) != CURSOR_QUEUE && record_u32(record, FLAGS) & FLAG_FENCE;
}

/* The host answers unfenced 3D work when it has taken it, not when it is done: that is another measure. */
static uint32_t type_of(Linker *linker, VirtioGpu *gpu, const Record *record)
{
    uint32_t command = record_u32(record, TYPE);
    uint32_t *type = map_slot(&gpu->types, command, is_fenced(record));
    if (*type == NONE) {
        StringPool *strings = linker->trace->strings;
        const char *name = command_name(command);
        const char *remark = command == SUBMIT_3D && !is_fenced(record) ? " unfenced" : "";
        *type = trace_type(linker->trace, name ? intern_format(strings, "%s%s", name, remark)
                                               : intern_format(strings, "command 0x%" PRIx32, command));
        if (command < TRANSFER_TO_HOST_3D || command > SUBMIT_3D)
            map_put(&linker->trace->non_rendering_types, *type, 0, true);
    }
    return *type;
}

static uint32_t block_of(Linker *linker, VirtioGpu *gpu, const Record *record)
{
    uint32_t device = record_u32(record, DEVICE);
    bool is_cursor = record_u32(record, QUEUE) == CURSOR_QUEUE;
    uint32_t block = link_block(linker, key_of_pair(device, is_cursor), "virtio%" PRIu32 " %s", device,
                                is_cursor ? "cursor" : "control");
    VEC_COVER(gpu->queues, block);
    return block;
}

static bool has_key(const Record *record)
{
    return record_has(record, SEQNO) || is_fenced(record);
}

static uint64_t key_of(const Record *record)
{
    return record_u64(record, record_has(record, SEQNO) ? SEQNO : FENCE_ID);
}

/* Only the signal says which dma-fence context the fence's id belongs to. */
static void on_signal(Linker *linker, void *state, const Signal *signal)
{
    uint32_t job = map_take(&((VirtioGpu *)state)->unsignalled, signal->seqno, 0);
    if (job != NONE)
        link_signalled_by(linker, job, signal);
}

static void on_command(Linker *linker, void *state, const Record *record)
{
    VirtioGpu *gpu = state;
    uint32_t block = block_of(linker, gpu, record);
    uint32_t job = link_new_job(linker, has_key(record) ? JOB_LATENCY : JOB_LATENCY | JOB_GUESSED);
    link_enqueued(linker, job);
    Job *entry = link_job(linker, job);
    entry->block = block;
    entry->type = type_of(linker, gpu, record);
    entry->context = context_of_thread(linker, entry->thread, record_u32(record, CONTEXT));
    if (has_key(record)) {
        link_set_id(linker, job, key_of(record));
        map_put(&gpu->open, block, key_of(record), job);
    } else {
        VEC_PUSH(gpu->queues.items[block].unnumbered, job);
    }
    link_listen_for_signals(linker, "virtio_gpu", on_signal, gpu);
}

static uint32_t next_unanswered(const Queue *queue)
{
    return queue->answered < queue->unnumbered.count ? queue->unnumbered.items[queue->answered] : NONE;
}

static void on_response(Linker *linker, void *state, const Record *record)
{
    VirtioGpu *gpu = state;
    uint32_t block = block_of(linker, gpu, record);
    Queue *queue = &gpu->queues.items[block];
    if (record->maybe_cut)
        return;
    uint32_t job = has_key(record) ? map_take(&gpu->open, block, key_of(record)) : next_unanswered(queue);
    if (job == NONE) {
        trace_add_stray_end(linker->trace, record->time);
        return;
    }
    link_ended(linker, job, record->time);
    /* The host takes commands in order, so no unfenced one before this is still to be answered. */
    while (next_unanswered(queue) <= job)
        queue->answered++;
    if (is_fenced(record))
        map_put(&gpu->unsignalled, record_u32(record, FENCE_ID), 0, job);
}

static void on_loss(Linker *linker, void *state)
{
    (void)linker;
    VEC_EACH(Queue, queue, ((VirtioGpu *)state)->queues)
        queue->answered = queue->unnumbered.count;
}

static void release(void *state)
{
    VirtioGpu *gpu = state;
    VEC_EACH(Queue, queue, gpu->queues)
        VEC_FREE(queue->unnumbered);
    VEC_FREE(gpu->queues);
    map_free(&gpu->open);
    map_free(&gpu->unsignalled);
    map_free(&gpu->types);
}

#define FIELDS                                                                                               \
    [DEVICE] = {.name = "dev", .spellings = "vdev=%u"}, [QUEUE] = {.name = "vq"}, [TYPE] = {.name = "type"}, \
    [FLAGS] = {.name = "flags"}, [FENCE_ID] = {.name = "fence_id"}, [CONTEXT] = {.name = "ctx_id"},          \
    [SEQNO] = {.name = "seqno", .optional = true}

static const EventSpec events[] = {
    {"virtio_gpu_cmd_queue", "virtio_gpu", ROLE_JOB, on_command, {FIELDS}},
    {"virtio_gpu_cmd_response", "virtio_gpu", ROLE_BYSTANDER, on_response, {FIELDS}},
};

const Driver virtio_gpu_driver = {
    .name = "virtio-gpu",
    DRIVER_EVENTS(events),
    .needs = {{"virtio_gpu_cmd_queue", "each command's enqueue and owner"},
              {"virtio_gpu_cmd_response", "when the host answered"}},
    .clues = "virtio_gpu_",
    .state_size = sizeof(VirtioGpu),
    .on_loss = on_loss,
    .release = release,
};
