/* The findings in their two parts, which need not come from the same analysis. */
#ifndef GPUGANTT_REPORT_COMMANDS_FINDINGS_H
#define GPUGANTT_REPORT_COMMANDS_FINDINGS_H

#include "gpugantt/report/reports.h"

typedef struct {
    const char *kind;
    Target target;
    const char *text;
} Finding;

typedef VEC(Finding) FindingList; /* those of one kind stand together, worst first */

FindingList findings_of_jobs(const Selection *selection, const Outliers *outliers);
FindingList findings_of_frames(const Selection *selection);
/* Adds what is said of the whole trace, frees both lists, and returns how many there are in all. */
size_t write_findings(Document *document, const Selection *selection, FindingList of_jobs,
                      FindingList of_frames);

#endif
