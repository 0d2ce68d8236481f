#include "rank_folders.h"

#include <inttypes.h>

uint32_t gather_ranks(View *view, Bands *bands)
{
    enum { BY_RANK, BY_PROCESS };
    const Trace *trace = view->window.trace;
    const Compute *compute = &trace->compute;
    uint32_t first = (uint32_t)bands->folders.count;
    if (compute->devices.count == 0 || compute->devices.items[0].rank == VEC_LAST(compute->devices).rank)
        return first;
    Map folders = {0};
    VEC_EACH(const Device, device, compute->devices) {
        if (device->rank == NO_RANK)
            continue;
        uint32_t folder = map_get(&folders, (uint32_t)device->rank, BY_RANK);
        if (folder == NONE) {
            const char *name = intern_format(view->choices.keys, "rank%" PRId32, device->rank);
            folder = (uint32_t)bands->folders.count;
            VEC_PUSH(bands->folders, (Folder){name, name, "lane", 0});
        }
        map_put(&folders, (uint32_t)device->rank, BY_RANK, folder);
        if (thread_process(trace, device->thread) > 0)
            map_put(&folders, (uint32_t)thread_process(trace, device->thread), BY_PROCESS, folder);
    }
    VEC_EACH(Band, band, bands->all) {
        uint32_t folder = band->device ? map_get(&folders, (uint32_t)band->device->rank, BY_RANK)
                                       : map_get(&folders, (uint32_t)band->tgid, BY_PROCESS);
        if (folder == NONE)
            continue;
        const char *own = bands->folders.items[folder].name;
        if (band->device && starts_with(band->name, own) && band->name[strlen(own)] == '/')
            band->name += strlen(own) + 1;
        band->leads |= band->folder == NONE;
        band->folder = folder;
        bands->folders.items[folder].size++;
    }
    map_free(&folders);
    return first;
}
