#include "support.h"

#include "gpugantt/model/trace.h"

/* Some take more than 32 bits, but not the last ones. */
static uint64_t seqno_of(int64_t job)
{
    return key_of_pair(job % 4 == 1 && job < 600 ? (uint64_t)job : 0, (uint64_t)job);
}

TEST(facts_beside_jobs_survive_renumbering)
{
    enum { JOBS = 900 };
    StringPool *strings = pool_new();
    Trace trace;
    trace_init(&trace, strings);
    for (int32_t i = 0; i < JOBS; i++) {
        uint32_t job = trace_add_job(&trace, trace_source(&trace, "test"));
        trace.jobs.items[job].enqueue = i;
        trace_set_submitter(&trace, job, 1000 + i % 400);
        trace_append_fence(&trace, seqno_of(i), trace_timeline(&trace, FENCE_DMA, 1), FENCE_SIGNALS, job,
                           NONE);
        if (i % 2 && i < JOBS / 2)
            trace_set_ready(&trace, job, i + 7);
        trace_set_driver_id(&trace, job, seqno_of(i));
        if (i % 7 == 1 && i < JOBS / 2)
            trace_set_priority(&trace, job, -i);
        if (i % 5 == 0)
            VEC_PUSH(trace.frame_ends, (Keyed){job, 0});
        if (i % 3 == 0)
            trace_discard_job(&trace, job);
    }
    trace_finish(&trace);
    assert_int_equal(trace.jobs.count, JOBS / 3 * 2);
    VEC_EACH(const Job, job, trace.jobs) {
        Nanos i = job->enqueue;
        assert_int_equal(job_submitter(&trace, job), 1000 + i % 400);
        assert_int_equal(job_ready(&trace, job), i % 2 && i < JOBS / 2 ? i + 7 : UNKNOWN);
        assert_int_equal(fence_value(&trace, &trace.fences.items[job->first_fence]), seqno_of(i));
        assert_int_equal(job_driver_id(&trace, job), seqno_of(i));
        assert_int_equal(job_priority(&trace, job), i % 7 == 1 && i < JOBS / 2 ? -i : NO_PRIORITY);
        assert_int_equal(job_ends_frame(&trace, job), i % 5 == 0);
    }
    trace_free(&trace);
    pool_free(strings);
}

RUN_TESTS(cmocka_unit_test(facts_beside_jobs_survive_renumbering))
