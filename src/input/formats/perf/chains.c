/* Names the addresses of call chains, and says how the samples fit the capture's other files. */
#include "perf.h"

#include "input/formats/dat/dat.h"

static const DatFile *dat_of(const OpenFile *file)
{
    return file->container == &dat_container ? file->state : NULL;
}

/* A trace.dat may hold only the symbols that its own events use. One that has the anchor has them all. */
static void choose_kernel_symbols(PerfFile *file, const Capture *capture)
{
    const KernelIdentity *kernel = &file->index->mappings.kernel;
    Naming *naming = &file->naming;
    if (capture->options.kallsyms) {
        naming->kernel.table = naming->opened = kallsyms_of_file(capture->options.kallsyms);
        kernel_symbols_fit(&naming->kernel, naming->opened, kernel);
        return;
    }
    naming->kernel.table = file->formats.kallsyms;
    if (naming->kernel.table)
        return;
    KernelSymbols found;
    VEC_EACH(OpenFile *const, other, capture->files)
        if (dat_of(*other) && kernel_symbols_fit(&found, dat_of(*other)->formats.kallsyms, kernel) &&
            found.shift == 0) {
            naming->kernel = found;
            return;
        }
    naming->opened = kernel_symbols_find(kernel, capture->options.symfs, capture->strings);
    kernel_symbols_fit(&naming->kernel, naming->opened, kernel);
}

KernelSymbols perf_kernel_symbols(PerfFile *file)
{
    Naming *naming = &file->naming;
    pthread_mutex_lock(&naming->lock);
    if (!naming->has_chosen)
        choose_kernel_symbols(file, naming->capture);
    naming->has_chosen = true;
    pthread_mutex_unlock(&naming->lock);
    return naming->kernel;
}

static KernelSymbols symbols_for_chain(void *file)
{
    return perf_kernel_symbols(file);
}

void perf_name_chain(PerfFile *file, Worker *worker, const Sample *sample, Chain *chain)
{
    const PerfIndex *index = file->index;
    ChainNamer namer = {
        worker->strings,     &index->mappings.spaces,     file->naming.programs, symbols_for_chain, file,
        chain_cache(worker), index->attributes.big_endian};
    name_chain(&namer, sample, chain);
}

/* ftrace's "local" and "global" are the scheduler's clock too. */
static bool is_same_clock(const char *perfs, const char *ftraces)
{
    return strcmp(perfs, ftraces) == 0 ||
           (strcmp(perfs, "perf") == 0 && (strcmp(ftraces, "local") == 0 || strcmp(ftraces, "global") == 0));
}

static void check_clocks(const Capture *capture, const OpenFile *opened, Trace *trace)
{
    const char *own = perf_clock_name(&((const PerfFile *)opened->state)->index->attributes);
    VEC_EACH(const Stream, stream, capture->streams) {
        const char *other =
            stream->container == &dat_container ? ((const DatCpu *)stream->state)->clock_name : "";
        if (!*other || is_same_clock(own, other))
            continue;
        trace->samples.is_on_other_clock = true;
        trace_note(trace, NOTE_WARNING,
                   "%s: its clock is '%s' and that of %s is '%s', so its samples cannot be matched to frames "
                   "or spans; record with perf record -k mono and trace-cmd record -C mono",
                   opened->source.name, own, stream->buffer->source->name, other);
        return;
    }
}

/* Samples may go on while the other files show nothing of the blocks and the CPUs. */
static void add_untraced_time(const Capture *capture, const OpenFile *opened, Trace *trace)
{
    Interval traced = NO_TIME;
    VEC_EACH(Buffer *const, buffer, capture->buffers)
        if ((*buffer)->source != &opened->source)
            traced = range_joined(traced, (*buffer)->overview.range);
    if (!range_has_events(traced))
        return;
    trace->kernel_end = MIN(trace->kernel_end, traced.end);
    for (uint32_t block = 0; block < trace->blocks.count; block++) {
        trace_add_unseen(trace, block, (Interval){trace->range.begin, traced.begin});
        trace_add_unseen(trace, block, (Interval){traced.end, trace->range.end});
    }
}

void perf_describe(Capture *capture, const OpenFile *opened, Trace *trace)
{
    const PerfFile *file = opened->state;
    const Attributes *attributes = &file->index->attributes;
    programs_describe(file->naming.programs, trace);
    if (attributes->has_cpu_samples)
        check_clocks(capture, opened, trace);
    if (!attributes->has_tracepoints)
        add_untraced_time(capture, opened, trace);
}
