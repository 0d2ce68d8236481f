#include "indexes.h"

#include "gpugantt/analysis/frame_rows.h"

Analysis *analysis_new(const Trace *trace)
{
    Analysis *analysis = allocate(1, sizeof *analysis);
    *analysis = (Analysis){trace, .indexes = allocate(1, sizeof(Indexes))};
    analysis->indexes->causes = cause_index_new(trace);
    return analysis;
}

void analysis_use_frames(Analysis *analysis, FrameOptions options, Frames *frames)
{
    Frames *old = analysis->frames;
    analysis->frames = frames_retain(frames);
    analysis->frame_options = options;
    frames_release(old);
    value_cache_forget(&analysis->indexes->percentiles, &frame_kind);
}

void analysis_free(Analysis *analysis)
{
    if (!analysis)
        return;
    Indexes *indexes = analysis->indexes;
    cause_index_free(&indexes->causes);
    norms_free(&indexes->norms);
    VEC_FREE(indexes->kernels);
    device_uses_free(&indexes->devices);
    slice_index_free(&indexes->slices);
    VEC_FREE(indexes->unfinished);
    thread_table_free(&indexes->threads);
    spans_free(&indexes->spans.spans);
    VEC_FREE(indexes->roles);
    map_free(&indexes->name_entities);
    value_cache_free(&indexes->percentiles);
    table_indexes_free(&indexes->tables);
    free(indexes);
    frames_release(analysis->frames);
    free(analysis);
}
