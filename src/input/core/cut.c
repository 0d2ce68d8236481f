#include "cut.h"

#include "gpugantt/base/sort.h"

static int compare_ends(const void *a, const void *b)
{
    return COMPARE(((const Loss *)a)->when.end, ((const Loss *)b)->when.end);
}

PendingLosses pending_losses(const Buffer *buffer, uint32_t cpu)
{
    PendingLosses pending = {0};
    VEC_EACH(const Loss, loss, buffer->losses)
        if (loss->cpu == (int32_t)cpu && loss->when.end > loss->when.begin)
            VEC_PUSH(pending.losses, *loss);
    VEC_SORT(pending.losses, compare_ends);
    return pending;
}

int64_t take_losses_before(PendingLosses *pending, Nanos time)
{
    int64_t missed = 0;
    for (; pending->next < pending->losses.count && pending->losses.items[pending->next].when.end <= time;
         pending->next++) {
        int64_t events = pending->losses.items[pending->next].events;
        missed = known(missed) && events > 0 ? saturating_add(missed, events) : UNKNOWN;
    }
    return missed;
}

bool cut_is_drained(Output *output, Error *error)
{
    return output_drain(output) || FAIL(error, "%s: cannot write: %s", output->name, strerror(output->fault));
}

bool cut_goes_on(const Capture *capture, Output *output, uint32_t chunk, Error *error)
{
    return cut_is_drained(output, error) &&
           report_progress(&capture->options, "cutting", chunk + 1, capture->chunks.count, error);
}

size_t capture_file_count(const Capture *capture)
{
    size_t files = 1;
    for (size_t i = 1; i < capture->files.count; i++)
        files += capture->files.items[i]->container != NULL;
    return files;
}

bool capture_check_cut(const Capture *capture, Error *error)
{
    const OpenFile *file = capture->files.items[0];
    size_t files = capture_file_count(capture);
    if (files > 1)
        return FAIL(error, "%s: the trace has %zu files; cut them one at a time", file->source.name, files);
    if (!file->container->cut)
        return FAIL(error,
                    "%s: only trace.dat, perf.data, Perfetto traces, JSON, Nsight exports and ftrace text "
                    "can be cut, not %s",
                    file->source.name, file->format);
    return true;
}

bool capture_cut_clips(const Capture *capture)
{
    return capture->files.items[0]->container->cut_clips;
}

bool capture_cut(const Capture *capture, const CarriedList *carried, Output *output, const char **format,
                 Error *error)
{
    const Container *container = /* a trace.dat may hold text */
        capture->streams.count && !capture_cut_clips(capture) ? capture->streams.items[0].container
                                                              : capture->files.items[0]->container;
    *format = container->cut_format;
    return container->cut(capture, carried, output, error);
}
