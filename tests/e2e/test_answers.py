"""The commands' numbers, worked out again here from the job rows."""
import json
import math
import statistics
from collections import Counter

import samples
from samples import CLIENTS, START, WORKER, Job, add_scheduler
from support import CAUSES, MS, TRACES, US, Case, answer, jobs, output, parse_csv, pick, run, texts
from writer import IDLE, Trace

ANDROID, NVDLA, DRM = (TRACES / f"{name}.dat" for name in ("android", "nvdla", "drm"))
GAME, COMPOSITOR = CLIENTS


def percentile(values, percent):
    return sorted(values)[math.ceil(percent * len(values) / 100) - 1]


class Tables(Case):
    def test_the_columns_are_the_contracts(self):
        self.assertEqual(output("jobs", ANDROID).split("\n")[0],
                         "id,source,block,ctx,job_id,type,pid,comm,prio,enqueue_ns,submit_ns,begin_ns,end_ns,wait_ns,exec_ns,total_ns,slices,flags,"
                         "waits_on,signals,fence_ns,preempted_ns,own_ns,others_ns,idle_ns")
        self.assertEqual(output("events", ANDROID).split("\n")[0], "time_ns,cpu,pid,comm,event,fields,text")
        self.assertEqual(output("stats", "--csv", ANDROID).split("\n")[0],
                         "type,measure,n,min_ns,max_ns,mean_ns,variance_ns2," + ",".join(f"p{p}_ns" for p in (*range(5, 96, 5), 99, 100)))
        self.assertEqual(output(ANDROID), output("summary", ANDROID))

    def test_statistics_are_exact(self):
        rows = jobs(DRM)
        stats = parse_csv(output("stats", "--csv", DRM))
        self.assertEqual(len(stats), 10)
        for stat, as_json in zip(stats, answer("stats", DRM)["stats"], strict=True):
            later, earlier = {"wait": ("begin", "enqueue"), "exec": ("end", "begin"), "total": ("end", "enqueue"),
                              "queue": ("submit", "enqueue"), "ring": ("begin", "submit")}[stat["measure"]]
            values = [row[f"{later}_ns"] - row[f"{earlier}_ns"] for row in rows if row["type"] == stat["type"]]
            self.assertEqual([stat[f"p{p}_ns"] for p in (5, 50, 95, 99, 100)], [percentile(values, p) for p in (5, 50, 95, 99, 100)])
            self.assertAlmostEqual(stat["mean_ns"], statistics.mean(values), delta=0.5)
            self.assertAlmostEqual(int(stat["variance_ns2"]), statistics.variance(values), delta=1)
            self.assertEqual(as_json, stat | {"variance_ns2": int(stat["variance_ns2"])})

    def test_each_context_has_its_percentiles(self):
        rows = jobs(ANDROID)
        contexts = answer("summary", ANDROID)["contexts"]
        self.assertEqual(len(contexts), 4)
        for context in contexts:
            totals = [row["total_ns"] for row in rows if row["ctx"] == context["ctx"]]
            self.assertEqual([context["total_p50_ns"], context["total_p99_ns"]], [percentile(totals, 50), percentile(totals, 99)])

    def test_a_wait_for_an_untraced_fence_is_not_put_down_to_the_block(self):
        rows = jobs(NVDLA)
        signalled = {fence for row in rows for fence in str(row["signals"]).split()}
        waiter = max((row for row in rows if row["waits_on"] and row["waits_on"] not in signalled), key=lambda row: row["idle_ns"])
        said = " ".join(output("why", "--job", waiter["id"], NVDLA).split())
        self.assertIn(f"waiting (perhaps for {waiter['waits_on']}, whose producer is not traced)", said)
        self.assertNotIn("idle block", said)
        free = max((row for row in jobs(DRM) if not row["waits_on"]), key=lambda row: row["idle_ns"])
        self.assertIn("on an idle block", answer("why", "--job", free["id"], DRM)["sentence"])

    def test_text_tables(self):
        totals = [row["total_ns"] for row in jobs(ANDROID) if row["type"] == "3D"]
        table = lambda name: output("stats", ANDROID, "--filter", "type=3D", "--measure", "total", "--table", name).splitlines()
        self.assertEqual(table("percentiles")[1:5], ["Samples: 120", "  Perc           total", "  ---- ---------------", f"  5pc  {percentile(totals, 5):15}"])
        self.assertEqual(table("basic")[3].split()[:3], ["total", str(min(totals)), str(max(totals))])
        self.assertEqual([int(line) for line in table("raw")[3:]], totals)
        self.assertEqual(sum(int(line[20:29]) for line in table("histogram")[2:]), 120)

    def test_filters(self):
        rows = jobs(ANDROID)
        start = answer("summary", ANDROID)["start_ns"]
        p95 = {kind: percentile([row["total_ns"] for row in rows if row["type"] == kind], 95) for kind in {row["type"] for row in rows}}
        cases = {"render|camera": lambda row: row["ctx"] in ("7", "12"), "RENDER": lambda row: False, '"blit 2"': lambda row: row["ctx"] == "4",
                 "type~^3D$ exec>7.5ms": lambda row: row["type"] == "3D" and row["exec_ns"] > 7.5 * MS, "comm!~surf prio<2": lambda row: row["prio"] == 1,
                 "total>p95": lambda row: row["total_ns"] > p95[row["type"]], "pid=123 slices>=2": lambda row: row["pid"] == 123 and row["slices"] >= 2,
                 "block='GPU 0' others>1ms": lambda row: row["block"] == "GPU 0" and row["others_ns"] > MS, "submit!=0": lambda row: False,
                 "begin<1s": lambda row: row["begin_ns"] < start + 1000 * MS, "job_id~^1.$": lambda row: 10 <= row["job_id"] <= 19}
        for expression, holds in cases.items():
            with self.subTest(expression):
                self.assert_rows(jobs(ANDROID, "--filter", expression), list(filter(holds, rows)))

    def test_events_by_job_range_and_pattern(self):
        names = lambda *arguments: [row["event"] for row in parse_csv(output("events", *arguments))]
        self.assertEqual(names(NVDLA, "--job", 2), ["job_submit", "job_prefence", "job_prefence", "job_timestamps", "job_postfence"])
        self.assertEqual(names(DRM, "--job", 2), ["drm_sched_job", "drm_sched_job_wait_dep", "drm_run_job", "drm_sched_process_job", "dma_fence_signaled"])
        self.assertEqual(names(ANDROID, "--filter", "type=compute"), ["gpu_job_enqueue"] * 60)
        every = parse_csv(output("events", DRM))
        self.assert_rows(parse_csv(output("events", DRM, "--from", "1s", "--to", "1.1s")),
                         [row for row in every if 1000 * MS <= row["time_ns"] - every[0]["time_ns"] < 1100 * MS])

    def test_export_has_a_slice_per_execution_and_a_flow_per_fence(self):
        events = json.loads(output("export", NVDLA))["traceEvents"]
        tracks = {event["tid"]: event["args"]["name"] for event in events if event["name"] == "thread_name"}
        slices = [event for event in events if event.get("cat") == "gpu"]
        self.assertEqual(sorted((tracks[event["tid"]], round(event["ts"] * US), round(event["dur"] * US)) for event in slices),
                         sorted(pick(jobs("--slices", NVDLA), "block", "begin_ns", "exec_ns")))
        flows = [event for event in events if event["ph"] in "sf"]
        self.assertEqual(Counter((event["ph"], tracks[event["tid"]]) for event in flows), {("s", "DLA0"): 120, ("f", "DLA1"): 120})
        for flow in flows:
            self.assertTrue(any(event["tid"] == flow["tid"] and 0 < flow["ts"] - event["ts"] < event["dur"] for event in slices))
        self.assertEqual({event["ph"] for event in json.loads(output("export", TRACES / "simulated/xe.dat.gz"))["traceEvents"]}, set("Mbe"))


class Diagnosis(Case):
    def test_causes_sum_to_the_total(self):
        for path in (ANDROID, NVDLA, DRM):
            self.assertEqual([row for row in jobs(path) if row["exec_ns"] + sum(row[key] for key in CAUSES) != row["total_ns"]], [])

    def test_why_names_the_long_compute_jobs(self):
        group = answer("why", ANDROID)["outliers"][0]
        self.assertEqual(pick([group], "root_comm", "root_type", "root_cause", "worst_job"), [("camera.ml", "compute", "exec", 274)])
        self.assertEqual(answer("why", ANDROID)["tails"][0]["cause"], "others")
        why = answer("why", ANDROID, "--job", 277)
        self.assertEqual(sum(cause["time_ns"] for cause in why["causes"]), why["total_ns"])
        self.assertEqual(sum(culprit["time_ns"] for culprit in why["culprits"]), why["total_ns"] - why["causes"][0]["time_ns"])
        self.assertEqual((why["processes"][0]["name"], why["path"][-1]["job"]), ("camera.ml", 273))
        self.assertIn("camera.ml", answer("summary", ANDROID)["findings"][0]["text"])

    def test_the_trackers_outliers_lead_through_their_fence(self):
        group = answer("why", NVDLA, "--filter", "tracker")["outliers"][0]
        self.assertEqual(pick(answer("why", NVDLA, "--job", group["worst_job"])["path"], "comm", "cause"), [("tracker", "fence"), ("detector", "exec")])

    def test_a_healthy_trace_has_no_findings(self):
        for path in (TRACES / "gator.dat", TRACES / "simulated/tegra.dat.gz"):
            self.assertEqual(answer("summary", path)["findings"], [])

    def test_firmware_time_is_unknown_not_idle(self):
        path = TRACES / "simulated/panthor.txt.gz"
        self.assertEqual(set(pick(jobs(path), "exec_ns", "idle_ns", "own_ns", "others_ns")), {(None,) * 4})
        self.assertEqual(pick(answer("why", path, "--job", 1)["causes"], "cause"), [("unknown",)])

    def test_delays_add_up_to_the_causes(self):
        delays = answer("delays", ANDROID, "--filter", "Render")["delays"]
        rows = jobs(ANDROID, "--filter", "Render")
        self.assertEqual(sum(delay["time_ns"] for delay in delays), sum(row["own_ns"] + row["others_ns"] + row["preempted_ns"] for row in rows))
        self.assertEqual([delay["time_ns"] for delay in delays if delay["running"] == delay["waiting"]], [sum(row["own_ns"] for row in rows)])

    def test_a_priority_inversion_and_a_hang_are_found(self):
        trace = Trace()
        for enqueue, begin, context, priority in ((0, 1, 1, 5), (2, 10, 2, 0), (11, 12, 2, 0)):
            trace.add(START + enqueue * MS, CLIENTS[context - 1], "gpu_job_enqueue", ctx_id=context, job_id=begin, type="3D")
            trace.add(START + begin * MS, WORKER, "gpu_sched_switch", gpu_name="GPU", timestamp=START + begin * MS, next_ctx_id=context, next_prio=priority, next_job_id=begin)
        trace.add(START + 900 * MS, GAME, "print", buf="still here")
        path = self.save(trace.text())
        self.assertEqual(pick(answer("delays", path)["delays"], "waiting", "time_ns", "priority_inversion")[0], ("compositor, ctx 2", 8 * MS, True))
        self.assertEqual(pick(answer("summary", path)["findings"], "kind", "job"), [("unfinished", 3), ("inversion", 2)])

    def test_gaps(self):
        trace, at = Trace(), lambda milliseconds: START + milliseconds * MS
        for number, (client, block, times) in enumerate(((GAME, "gfx", (0, 1, 2)), (GAME, "gfx", (11, 12, 13)), (COMPOSITOR, "sdma", (10, 11, 20)),
                                                         (GAME, "gfx", (13, 21, 22)), (GAME, "gfx", (22, 27, 28)))):
            add_scheduler(trace, Job(number, client, number, at(times[0]), at(times[1]), None, at(times[2])), block)
        trace.add(at(14), GAME, "drm_sched_job_add_dep", fence_context=802, fence_seqno=3, ctx=804, seqno=2)
        report = answer("gaps", self.save(trace.text()))
        self.assertEqual(pick(report["gaps"], "length_ns", "kind", "waiting_ns", "producer"), [(10 * MS, "starved", MS, None), (8 * MS, "fence", 8 * MS, 2), (5 * MS, "stalled", 5 * MS, None)])
        self.assertEqual(pick(report["blocks"], "idle_ns", "starved_ns")[0], (23 * MS, 9 * MS))
        self.assertEqual(pick(report["overlaps"], "both_ns"), [(MS,)])

    def test_frames(self):
        self.assertEqual([frame["last_job"] for frame in answer("frames", ANDROID, "--marker", "^DrawFrame")["late_frames"]], [274, 85])
        trace = Trace()
        for number in (*range(10), *range(11, 20)):
            trace.add(START + number * 16 * MS, IDLE, "drm_vblank_event", seq=number - (number > 10))
        report = answer("frames", self.save(trace.dat()))
        self.assertEqual((report["series"][0]["frames"], report["series"][0]["p50_ns"], pick(report["late_frames"], "frame_ns")), (18, 16 * MS, [(32 * MS,)]))
        self.assertIn("--marker", output("frames", TRACES / "simulated/nvgpu-raw_data.gz"))

    def test_a_deep_queue(self):
        trace, depth = Trace(), 3000
        for number in range(depth):
            add_scheduler(trace, Job(number, GAME, number, START + number * US, START + (10 + number) * MS, None, START + (11 + number) * MS), "gfx")
        self.assert_rows(jobs(self.save(trace.dat())), [{"own_ns": number * MS, "idle_ns": 10 * MS - number * US} for number in range(depth)])


class Regressions(Case):
    def run_of(self, seed, stretch=lambda job: 1):
        trace = Trace()
        for job in samples.ring(seed, 400, clients=[GAME._replace(pid=seed)]):
            start = START + job.number * 50 * MS
            add_scheduler(trace, job._replace(enqueue=start, submit=start + 50 * US, end=start + 50 * US + int((job.end - job.begin) * stretch(job))), "gfx")
        return self.save(trace.dat(), f"run{seed}")

    def changes(self, old, new):
        return {row["measure"]: row["change"] for row in answer("diff", old, new)["measures"] if row["significant"]}

    def test_diff(self):
        old = self.run_of(1)
        self.assertEqual(answer("diff", ANDROID, ANDROID)["changes"], 0)
        self.assertEqual(answer("diff", DRM, TRACES / "drm.txt.gz")["changes"], 0)
        self.assertEqual(self.changes(old, self.run_of(2)), {})
        self.assertEqual(self.changes(old, self.run_of(3, lambda job: 1.4)), {"exec": "slower", "total": "slower"})
        self.assertEqual(self.changes(self.run_of(4, lambda job: 8 if job.number % 10 == 0 else 1), old), {"exec": "faster tail", "total": "faster tail"})
        self.assertIn("only in new", output("diff", ANDROID, DRM))

    def test_check(self):
        budgets = ("--budget", "p50(total)<16ms", "--budget", "max(total) <= 20ms type=3D")
        done = run("check", ANDROID, *budgets, "--json")
        report = json.loads(done.stdout)
        self.assertEqual((done.returncode, pick(report["budgets"], "met", "jobs")), (1, [(True, 420), (False, 120)]))
        self.assertEqual([row["job"] for row in report["offenders"]], [274, 277, 85, 281])
        self.assertIn("behind camera.ml", texts(report["offenders"]))
        self.assertIn("PASS", output("check", ANDROID, *budgets, "--to", "500ms"))
        for arguments in (["p99(total)<16ms", "--filter", "nothing"], ["p99(ring)<1ms"]):
            self.assert_fails(2, "matches no job", "check", ANDROID, "--budget", *arguments)
        self.assert_fails(2, "a time with its unit", "check", ANDROID, "--budget", "p99(total)<16")
