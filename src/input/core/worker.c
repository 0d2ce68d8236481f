#include "input/ftrace/printer.h"
#include "state.h"

#include <zstd.h>

Worker *worker_new(const Capture *capture)
{
    Worker *worker = allocate(1, sizeof *worker);
    worker->capture = capture;
    worker->strings = capture->strings;
    worker->demand.when = capture->stretch;
    return worker;
}

void worker_free(Worker *worker)
{
    VEC_FREE(worker->stored);
    VEC_FREE(worker->plain);
    VEC_FREE(worker->stack);
    printer_free(worker->printer);
    free(worker->frames);
    ZSTD_freeDCtx(worker->zstd);
    VEC_FREE(worker->cpu_spans);
    VEC_FREE(worker->counts);
    map_free(&worker->counter_of_name);
    VEC_FREE(worker->format_counts);
    free(worker);
}

uint32_t worker_counter(Worker *worker, const char *name)
{
    uint32_t *counter = map_slot(&worker->counter_of_name, key_of_address(name), 0);
    if (*counter == NONE) {
        *counter = (uint32_t)worker->counts.count;
        VEC_PUSH(worker->counts, (EventCount){name, 0});
    }
    return *counter;
}

/* At the same place within a page as in the file: the kernel's copy can be four times slower otherwise. */
StrView read_padded(const Source *source, uint64_t offset, size_t length, Bytes *room)
{
    enum { PAGE = 4096 };
    VEC_RESERVE(*room, length + PAGE + CHUNK_PADDING);
    uint8_t *start = room->items + (size_t)((offset - (uintptr_t)room->items) % PAGE);
    size_t got = source_read(source, offset, start, length);
    memset(start + got, 0, CHUNK_PADDING);
    return (StrView){(const char *)start, got};
}
