/* What is said about compute traces: steps, devices, kernels and ranks. Strings are interned. */
#ifndef GPUGANTT_REPORT_COMPUTE_REPORTS_H
#define GPUGANTT_REPORT_COMPUTE_REPORTS_H

#include "gpugantt/analysis/frame_rows.h"
#include "gpugantt/analysis/ranks.h"
#include "gpugantt/report/document.h"

/* words.c */
extern const char *const activity_names[ACTIVITY_COUNT + 1];
extern const char *const limit_names[LIMIT_COUNT];
const char *name_in_prose(const Trace *trace, const char *name); /* cut to fit a sentence */
/* These take a sorted breakdown. */
const char *host_phrase(const Trace *trace,
                        const Breakdown *spent); /* "60% in Python, 30% in operators (aten::mm)" */
const char *kernels_phrase(const Trace *trace, const Breakdown *spent, Activity activity,
                           size_t most); /* "gemm (31%), softmax (9%)" */

/* verdict.c */
const char *steps_verdict(Analysis *analysis, const SeriesSummary *summary, Interval range);
void add_device_verdicts(Document *document, const Selection *jobs,
                         const SeriesSummaries *summaries); /* of those with no steps */

/* ranks.c */
const char *ranks_verdict(const Ranks *ranks); /* NULL where no collective could be compared */
void report_devices(Document *document, const Ranks *ranks);
void report_folder(Document *document, const Ranks *ranks, const char *folder, size_t files);

/* gaps.c */
void report_device_gaps(Document *document, const Selection *jobs);
/* Why a stream's job was launched no sooner: "python was in Python". NULL where the trace does not say. */
const char *launcher_phrase(const Trace *trace, uint32_t job, Interval idle);

/* path.c */
void report_launch_path(Document *document, Path path, const Baseline *usual, bool is_slow,
                        const char *key); /* takes the path */
void report_step_path(Document *document, Analysis *analysis, uint32_t index);
void report_why_compute(Document *document, const Selection *jobs);

/* kernels.c */
typedef struct {
    uint32_t worst;
    size_t jobs;
    Nanos excess; /* over their medians, summed */
    bool is_notable;
} SlowKernels;

typedef VEC(SlowKernels) SlowKernelList;

SlowKernelList find_slow_kernels(const Selection *jobs); /* by type, worst first */
const char *slow_kernels_sentence(Analysis *analysis, const SlowKernels *slow);
void describe_stream_job(Text *out, Analysis *analysis, uint32_t index);
void report_kernel(Document *document, uint32_t job); /* its full name, operator and size */

#endif
