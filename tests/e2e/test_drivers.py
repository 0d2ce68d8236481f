"""Each driver's rules, on simulated traces whose true jobs are known."""
import gzip

import recordings
import samples
from samples import CLIENTS, INTERRUPT, START, WORKER, Job, add_old_scheduler, add_scheduler, add_signal, in_order, latency, ring, shifted, truth
from support import MS, SECOND, TRACES, US, Case, answer, jobs, output, parse_csv, pick, run, texts, trace_cmd
from writer import Trace

GAME, COMPOSITOR = CLIENTS


def at(milliseconds):
    return START + round(milliseconds * MS)


class Drivers(Case):
    def assert_both_forms(self, trace, expected):
        for form in (trace.text(), trace.dat()):
            self.assert_rows(jobs(self.save(form)), expected)

    def test_each_sample_in_text_dat_and_raw_report(self):
        for name, make in samples.SAMPLES.items():
            with self.subTest(name):
                trace, expected = make()
                self.assert_both_forms(trace, expected)
                self.assert_rows(jobs(self.save(trace_cmd("report", "-R", self.save(trace.dat())), "raw")), expected)
                summary = answer("summary", self.save(trace.text()))
                self.assertEqual((summary["warnings"], summary["missing"]), ([], []))

    def test_shipped_samples_are_current(self):
        for name, content in samples.files():
            self.assertTrue(gzip.decompress((TRACES / "simulated" / f"{name}.gz").read_bytes()) == content, f"{name}: run make samples")

    def test_android_idle_conventions(self):
        trace = Trace()
        trace.add(at(0), GAME, "gpu_job_enqueue", ctx_id=0, job_id=1, type="Vertex/Geometry Shader Job + Tiler Job")
        trace.add(at(0.1), GAME, "gpu_job_enqueue", ctx_id=0, job_id=2, type="Soft Job")
        trace.add(at(0.2), GAME, "gpu_job_enqueue", ctx_id=5, job_id=9, type="TA")
        for time, block, context, job in ((1, "job_slot_1", 0, 1), (2, "job_slot_1", 0, 0), (5, "3D", 5, 9), (7, "3D", 0, 9), (4, "TA", 0, 9), (3, "TA", 5, 9)):
            trace.add(at(8) + len(trace.unsorted) * US, WORKER, "gpu_sched_switch", gpu_name=block, timestamp=at(time), next_ctx_id=context, next_job_id=job)
        self.assert_both_forms(trace, [{"block": "job_slot_1", "type": "Vertex/Geometry Shader Job + Tiler Job", "exec_ns": MS, "flags": "guessed"},
                                       {"begin_ns": None, "flags": "software"},
                                       {"block": "TA", "slices": 2, "exec_ns": 3 * MS, "end_ns": at(7), "preempted_ns": MS}])
        self.assertEqual(pick(jobs("--slices", self.save(trace.text())), "block", "exec_ns"), [("job_slot_1", MS), ("TA", MS), ("3D", 2 * MS)])

    def test_android_jobs_cut_off_by_the_end_have_no_end(self):
        trace = Trace()
        for time, context, priority in ((1, 1, 2), (2, 2, 0)):
            trace.add(at(time - 0.5), GAME, "gpu_job_enqueue", ctx_id=context, type="3D")
            trace.add(at(time), WORKER, "gpu_sched_switch", gpu_name="GPU", timestamp=at(time), next_ctx_id=context, next_prio=priority)
        self.assert_both_forms(trace, [{"begin_ns": at(time), "end_ns": None, "exec_ns": None, "flags": "partial"} for time in (1, 2)])

    def test_gator_third_start_and_loss(self):
        trace = Trace()
        for time, name in enumerate(("stop", "start", "start", "start", "stop", "stop", "start", "start", "stop")):
            trace.add(at(time), GAME, f"gpu_activity_{name}", gpu_unit=2, gpu_core=1, **({"comm": "a b, c", "pid": 9} if name == "start" else {}))
        trace.lose(at(6.5), GAME.cpu, 1)
        self.assert_both_forms(trace, [{"begin_ns": at(1), "end_ns": at(3), "flags": "guessed", "comm": "a b, c", "block": "fragment 1"},
                                       {"begin_ns": at(3), "end_ns": at(4)}, {"begin_ns": at(4), "end_ns": at(5), "flags": "inferred"},
                                       {"begin_ns": at(6), "end_ns": None, "flags": "partial loss"}, {"begin_ns": at(7), "end_ns": at(8)}])

    def test_mali_400_has_owners_only_in_binary(self):
        trace = Trace()
        trace.add(at(0), WORKER, "mali_timeline_event", event_id=21 << 16 | 1, d0=400)
        for time, kind in ((1, 1), (2, 3), (3, 2)):
            trace.add(at(time), WORKER, "mali_timeline_event", event_id=kind << 24 | 6 << 16, d0=50, d1=51)
        self.assert_rows(jobs(self.save(trace.text())), [{"block": "fragment 1", "exec_ns": 2 * MS, "pid": None}])
        self.assert_rows(jobs(self.save(trace.dat())), [{"block": "fragment 1", "exec_ns": 2 * MS, "pid": 51}])

    def test_rogue_lost_events_flag_the_job(self):
        trace, expected = samples.rogue(count=3)
        trace.add(expected[1]["end_ns"] - US, WORKER, "rogue_events_lost", last_ordinal=10, curr_ordinal=14)
        self.assertEqual(answer("summary", self.save(trace.text()))["lost_events"], 3)
        self.assertEqual(jobs(self.save(trace.dat()))[1]["flags"], "loss")

    def test_nvdla_twins_that_nothing_tells_apart_are_guessed(self):
        trace = Trace()
        for offset, class_id in enumerate((0xf3, 0xf4)):
            trace.add(at(offset), CLIENTS[offset], "job_submit", class_id=class_id, job_id=1, hw_timestamp=1000 + 31250 * offset)
            trace.add(at(9 + offset), WORKER, "job_timestamps", job_id=1, begin=1000 + 31250 * (2 + offset), end=1000 + 31250 * 8)
        self.assert_both_forms(trace, [{"block": "DLA0", "begin_ns": at(2), "flags": "guessed"}, {"block": "DLA1", "begin_ns": at(3), "flags": "guessed"}])

    def test_dependency_on_an_end_or_on_a_submit(self):
        for awaited, fence_time in ((802, 5 * MS), (801, MS)):
            trace = Trace()
            add_scheduler(trace, Job(1, GAME, 7, at(0), at(2), None, at(6)), "gfx")
            add_scheduler(trace, Job(2, COMPOSITOR, 1, at(1), at(7), None, at(8)), "gfx")
            for event in ("add_dep", "unschedulable"):
                trace.add(at(1.001), COMPOSITOR, f"drm_sched_job_{event}", fence_context=804, fence_seqno=1, ctx=awaited, seqno=7)
            self.assert_both_forms(trace, [{}, {"waits_on": f"fence:{awaited}:7", "fence_ns": fence_time, "others_ns": 5 * MS - fence_time, "idle_ns": MS}])

    def test_amdgpu_and_scheduler_of_linux_6_17_are_one_job(self):
        trace, schedule = Trace(), ring(20)
        for job in schedule:
            add_scheduler(trace, job, "gfx", enqueue_lag=US)
            fields = dict(timeline="gfx", context=2 * job.client.pid, seqno=job.seqno)
            trace.add(job.enqueue, job.client, "amdgpu_cs_ioctl/6.17", **fields)
            trace.add(job.submit + US, WORKER, "amdgpu_sched_run_job/6.17", **fields)
            add_signal(trace, job.end + US, "drm_sched", "gfx", fields["context"], job.seqno)
        self.assert_both_forms(trace, [truth(job, "gfx") for job in schedule])

    def test_two_gpus_with_the_same_ring_names(self):
        for clue in ("device", "hardware fence", "thread", None):
            with self.subTest(clue):
                trace, expected = Trace(), []
                for gpu in (0, 1):
                    for job in shifted(ring(21 + gpu, clients=CLIENTS[gpu:][:1]), 5 * US * gpu):
                        if clue == "device":
                            add_scheduler(trace, job, "gfx", device=f"0000:0{gpu}:00.0")
                        else:
                            add_old_scheduler(trace, job, "gfx", worker=WORKER._replace(pid=90 + gpu, comm="gfx") if clue == "thread" else WORKER)
                        if clue == "hardware fence":
                            add_signal(trace, job.end - US, "amdgpu", "gfx", 10 + gpu, job.number)
                        expected.append(truth(job, gpu) if clue else latency(job, "gfx"))
                expected = in_order(expected)
                blocks = [row.pop("block") for row in expected]
                self.assert_both_forms(trace, expected)
                found = [row["block"] for row in jobs(self.save(trace.text()))]
                self.assertEqual({len(set(found)), len(set(zip(blocks, found)))}, {2 if clue else 1})

    def test_panfrost_without_signals_shows_latency(self):
        self.assert_both_forms(*samples.panfrost(with_signals=False))

    def test_submit_comes_from_the_scheduled_fence_before_linux_5_7(self):
        trace, expected = samples.amdgpu()
        trace.unsorted = [event for event in trace.unsorted if "run_job" not in event.name and "amdgpu" not in event.name]
        self.assert_both_forms(trace, [{"submit_ns": row["submit_ns"] + 2 * US, "end_ns": row["end_ns"]} for row in expected])

    def test_a_job_from_before_the_trace_delays_the_first(self):
        trace = Trace()
        add_scheduler(trace, Job(1, GAME, 2, at(0), at(1), None, at(6)), "gfx")
        trace.add(at(4), INTERRUPT, "drm_sched_job_done", fence_context=802, fence_seqno=1)
        add_signal(trace, at(4.001), "drm_sched", "gfx", 802, 1)
        self.assert_both_forms(trace, [{"begin_ns": at(4), "exec_ns": 2 * MS, "idle_ns": None}])

    def test_i915_preemption_guc_and_stock(self):
        def requests(*steps):
            trace = Trace()
            for time, event, context, extra in steps:
                if event == "signal":
                    add_signal(trace, at(time), "0000:00:02.0", "signaled", context, 2)
                else:
                    trace.add(at(time), GAME, f"i915_request_{event}", ctx=context, seqno=2, **extra)
            return trace

        self.assert_both_forms(requests((0, "add", 1, {}), (1, "in", 1, {}), (2, "add", 2, {}), (3, "out", 1, {"completed": 0}), (3.5, "in", 2, {"prio": 5}),
                                        (3.6, "in", 1, {"port": 1}), (5, "signal", 2, {}), (5.1, "out", 2, {"completed": 1}), (8, "out", 1, {"completed": 1})),
                               [{"slices": 2, "exec_ns": 5 * MS, "preempted_ns": 2 * MS}, {"begin_ns": at(3.5), "end_ns": at(5), "prio": -5}])
        self.assert_both_forms(requests((0, "add", 1, {}), (1, "in", 1, {}), (5, "signal", 1, {})),
                               [{"submit_ns": at(1), "begin_ns": None, "total_ns": 5 * MS, "flags": "latency"}])
        self.assert_both_forms(requests((0, "add", 1, {}), (1, "add", 2, {}), (2, "signal", 1, {}), (9, "retire", 1, {}), (9.1, "retire", 2, {}), (9.2, "signal", 2, {})),
                               [{"end_ns": at(2), "exec_ns": None, "flags": "latency"}, {"end_ns": at(9.1), "flags": "latency late-end"}])

    def test_old_i915_ends_at_its_interrupt(self):
        trace, request = Trace(), {"ring": 3, "ctx": 4, "seqno": 1}
        trace.add(at(0), GAME, "i915_gem_request_add", **request)
        trace.add(at(2), INTERRUPT, "intel_engine_notify", ring=3, seqno=700)
        trace.add(at(9), GAME, "i915_gem_request_retire", **request, **{"global": 700})
        self.assert_both_forms(trace, [{"block": "vcs1", "end_ns": at(2), "flags": "latency"}])

    def test_xe_without_the_scheduler(self):
        trace, expected = samples.xe()
        trace.unsorted = [event for event in trace.unsorted if event.name.startswith("xe_")]
        for queue in (7, 8):
            trace.add(at(0), GAME, "xe_exec_queue_create", dev="0000:00:02.0", guc_id=queue, logical_mask=1, **{"class": 3})
        self.assert_both_forms(trace, [row | {"block": "bcs", "submit_ns": row["submit_ns"] + US} for row in expected])

    def test_msm_with_the_scheduler_is_one_job(self):
        trace, expected = samples.msm()
        for job in ring(5):
            add_old_scheduler(trace, job._replace(submit=job.submit - US), "ring0", enqueue_lag=US, end_lag=9 * US)
        self.assert_both_forms(trace, [row | {"submit_ns": row["submit_ns"] - US} for row in expected])

    def test_half_a_driver_says_what_is_missing(self):
        trace, expected = samples.drm_sched()
        trace.unsorted = [event for event in trace.unsorted if event.name != "drm_sched_job_done"]
        summary = answer("summary", self.save(trace.dat()))
        self.assertEqual(summary["jobs"], len(expected))
        self.assertRegex(texts(summary["missing"]), "drm_sched_job_done .*when jobs ended.*run 'gpugantt record'")

    def test_context_lanes(self):
        trace = Trace()
        markers = ("B|401|outer", "B|401|in|ner", "E|401", "E", "E", "C|401|queue|3", "S|401|load|7", "F|401|load|7", "hello",
                   "draw (begin_ctx=1)", "(END_CTX=1)", "blit (duration=-0.5)")
        for time, marker in enumerate(markers):
            trace.add(at(time), GAME, "print", buf=marker)
        trace.add(at(20), WORKER, "gpu_frequency", state=585000)
        trace.add(at(21), WORKER, "devfreq_frequency", dev_name="fb000000.gpu", freq=800_000_000)
        trace.add(at(22), WORKER, "devfreq_frequency", dev_name="dmc", freq=1)
        trace.add(at(23), WORKER, "gpu_work_period", uid=10, start_time_ns=at(13), end_time_ns=at(23), total_active_duration_ns=MS)
        trace.add(at(24), INTERRUPT, "drm_vblank_event", crtc=1)
        for time, edge in ((25, "start"), (26, "end")):
            trace.add(at(time), COMPOSITOR, f"dma_fence_wait_{edge}", driver="d", timeline="t", context=1)
        for form in (trace.text(), trace.dat()):
            self.assertEqual(pick(answer("summary", self.save(form))["lanes"], "name", "marks"),
                             [("game", 1), ("game", 1), ("game", 1), ("GPU freq", 1), ("fb000000.gpu", 1),
                              ("GPU0 uid 10", 1), ("compositor waits", 1), ("queue", 1), ("vblank 1", 1), ("game", 3)])


class Recordings(Case):
    schedule = recordings.oa_schedule(2)

    def test_oa_formats_across_wraps(self):
        devices = {"Tiger Lake": {}, "Skylake": dict(device=0x1912, layout="gen9"), "Broadwell": dict(device=0x1612, layout="gen9", valid_bit=25),
                   "DG2": dict(device=0x56a0, oa_format=12, layout="hpg"), "xe on Tiger Lake": dict(xe=True, oa_format=4),
                   "Lunar Lake": dict(device=0x64a0, xe=True, oa_format=11, layout="pec")}
        for name, device in devices.items():
            with self.subTest(name):
                rows = jobs(self.save(recordings.oa(self.schedule, **device)))
                self.assert_rows(rows, recordings.oa_jobs(self.schedule))
                for row in rows:
                    self.assertEqual([float(row[key]) for key in ("gpu_busy_pct", "gpu_freq_mhz", "eu_active_pct", "eu_stall_pct")],
                                     [100, 1250, recordings.ACTIVE_PERCENT[int(row["ctx"])], 10])

    def test_eu_figures_only_where_the_set_defines_them(self):
        row = jobs(self.save(recordings.oa(self.schedule, metric_set="TestOa")))[0]
        self.assertEqual((float(row["gpu_busy_pct"]), row["eu_active_pct"]), (100, None))

    def test_haswell_has_counters_and_no_jobs(self):
        summary = answer("summary", self.save(recordings.oa(self.schedule, 0x0412, 5, "haswell")))
        self.assertEqual((summary["jobs"], len(summary["lanes"])), (0, 4))
        self.assertRegex(texts(summary["notes"]), "0x0412.*1 slice, 3 subslices, 24 EUs")

    def test_losses_and_damage(self):
        for kind in (2, 3):
            path = self.save(recordings.oa(self.schedule, loss=(kind, 10)))
            self.assertEqual(len(answer("summary", path)["losses"]), 1)
            self.assertTrue(jobs(path, "--filter", "flags=loss"))
        done = run("jobs", self.save(recordings.oa(self.schedule)[:20000]))
        self.assertRegex(done.stderr, r"offset \d+: the file is truncated")
        self.assert_rows(parse_csv(done.stdout)[:10], recordings.oa_jobs(self.schedule)[:10])
        self.assert_fails(3, "offset 16: OA report format 99", "jobs", self.save(recordings.oa(self.schedule, oa_format=99)))

    def test_together_with_trace_events(self):
        recording = self.save(recordings.oa(self.schedule), "oa")
        stretches, trace = recordings.oa_jobs(self.schedule), Trace()
        for number, stretch in enumerate(stretches):
            request = dict(ctx=int(stretch["ctx"]), seqno=number)
            trace.add(stretch["begin_ns"] - US, GAME, "i915_request_add", **request)
            trace.add(stretch["begin_ns"], GAME, "i915_request_in", **request)
            trace.add(stretch["end_ns"], INTERRUPT, "i915_request_out", completed=1, **request)
        done = run("jobs", recording, self.save(trace.dat(clock="mono")))
        self.assertEqual(done.stderr, "")
        self.assert_rows(parse_csv(done.stdout), [row | {"eu_active_pct": f"{recordings.ACTIVE_PERCENT[int(row['ctx'])]:.6f}"} for row in stretches])
        self.assertIn("may not line up", run("jobs", recording, self.save(trace.dat())).stderr)
        self.assertIn("the clocks differ", run("jobs", recording, self.save(trace.dat(options=[(7, b"%d\0" % (60 * SECOND))]))).stderr)

    def test_swprofile(self):
        rows = recordings.profile_rows(3)
        path = self.save(recordings.swprofile(rows))
        whole = [row for row in rows if row[-1] != recordings.UNREACHED]
        for options, values in (([], [row[2] for row in whole]), (["--stages"], [row[2] - row[1] for row in whole])):
            stats = {row["measure"]: row for row in parse_csv(output("stats", "--csv", path, *options))}
            self.assertEqual(tuple(stats), recordings.CHECKPOINTS)
            self.assertEqual(pick([stats["job_tracking"]], "n", "max_ns", "p50_ns"), [(392, max(values), sorted(values)[195])])
        self.assertIn("15,984 unused rows and 40 unreached checkpoints", texts(answer("summary", path)["notes"]))
        for other in ("Samples: 40\n  Perc     ioctl_entry\n", "SubSample   Min  Max  Mean  Median  Sigma^2\n", "Profiler not enabled.\n"):
            self.assert_fails(3, "raw_data", "stats", self.save(other))
