#include "gpugantt/analysis/analysis.h"

Analysis *analysis_new(const Trace *trace)
{
    Analysis *analysis = allocate(1, sizeof *analysis);
    analysis->trace = trace;
    analysis->causes = cause_index_new(trace);
    analysis->schedule = &trace->schedule;
    return analysis;
}

void analysis_free(Analysis *analysis)
{
    if (!analysis)
        return;
    cause_index_free(&analysis->causes);
    norms_free(&analysis->norms);
    slice_index_free(&analysis->slice_index);
    VEC_FREE(analysis->unfinished);
    thread_table_free(&analysis->threads);
    spans_free(&analysis->spans.spans);
    frames_free(&analysis->frames);
    map_free(&analysis->name_entities);
    percentile_cache_free(&analysis->percentiles);
    free(analysis);
}
