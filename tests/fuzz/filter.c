/* Filters and budgets, applied to a small trace. */
#include "fuzz.h"

#include "gpugantt/analysis/budget.h"
#include "gpugantt/analysis/frame_rows.h"

static const char trace_text[] =
    "camera-7 [0] 1.000000: gpu_job_enqueue: ctx_id=1 job_id=0 type=3D\n"
    "caf\xc3\xa9\xff-8 [0] 1.000100: gpu_job_enqueue: ctx_id=2 job_id=0 "
    "type=aaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaa!\n"
    "w-9 [0] 1.001000: gpu_sched_switch: gpu_name=GPU 0 ts=1.001000 next_ctx_id=1 next_prio=0 next_job_id=0\n"
    "w-9 [0] 1.004000: gpu_sched_switch: gpu_name=GPU 0 ts=1.004000 next_ctx_id=0 next_prio=0 "
    "next_job_id=0\n";

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static Recording *recording;
    if (!recording)
        recording = load_bytes((const uint8_t *)trace_text, sizeof trace_text - 1);
    char *text = memcpy(allocate(size + 1, 1), data, size);
    Analysis *analysis = analysis_new(&recording->trace);
    Selection selection = {0};
    Error error = {0};
    Filter *filter = filter_compile(&job_kind, text, &error);
    if (!filter && error.column > size)
        abort();
    if (!select_rows(job_rows(analysis), filter, ALL_TIME, &selection, &error))
        select_rows(job_rows(analysis), NULL, ALL_TIME, &selection, &error);
    Selection frames = {0};
    if (!select_frames(analysis, text, NULL, ALL_TIME, &frames, &error))
        select_frames(analysis, NULL, NULL, ALL_TIME, &frames, &error);
    Budget budget;
    Verdict verdict = {0};
    if (budget_parse(&job_kind, text, &budget, &error))
        budget_judge(&budget, (BudgetScope){&selection, &frames, false}, &verdict, &error);
    VEC_FREE(verdict.offenders);
    selection_free(&frames);
    filter_free(filter);
    selection_free(&selection);
    analysis_free(analysis);
    free(text);
    return 0;
}
