#include "gpugantt/analysis/job_rows.h"

JobClasses job_classes_of(const Trace *trace)
{
    JobClasses classes = {.class_of = reallocate(NULL, trace->jobs.count, sizeof *classes.class_of)};
    Map found = {0};
    for (uint32_t i = 0; i < trace->jobs.count && classes.class_of; i++) {
        const Job *job = &trace->jobs.items[i];
        uint32_t *class = map_slot(&found, (uint64_t)job->block << 32 | job->context,
                                   (uint64_t)job->type << 32 | job->thread);
        if (*class == NONE) {
            *class = (uint32_t)classes.examples.count;
            VEC_PUSH(classes.examples, i);
        }
        classes.class_of[i] = (uint16_t) * class;
        if (*class > UINT16_MAX)
            job_classes_free(&classes);
    }
    map_free(&found);
    return classes;
}

void job_classes_free(JobClasses *classes)
{
    free(classes->class_of);
    VEC_FREE(classes->examples);
    classes->class_of = NULL;
}
