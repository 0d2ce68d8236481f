"""CUDA's jobs from PyTorch's profiler and from Nsight Systems, against a simulated schedule."""
import decimal
import gzip
import json
import re
import sqlite3

from profiler_writer import BASE, START, Training, write_nsight
from support import MS, TRACES, US, Case, answer, jobs, output, parse_csv, pick, run, without

TRAINING = Training(steps=3)


def call(name, correlation, begin, end, tid=10):
    return {"ph": "X", "cat": "cuda_runtime", "name": name, "pid": 10, "tid": tid, "ts": begin, "dur": end - begin,
            "args": {"correlation": correlation}}


def work(name, correlation, begin, end, stream=7, category="kernel", **args):
    return {"ph": "X", "cat": category, "name": name, "pid": 0, "tid": stream, "ts": begin, "dur": end - begin,
            "args": {"correlation": correlation, "device": 0, "stream": stream, **args}}


def stream_wait(correlation, stream, on, record):
    return work("Stream Wait Event", correlation, correlation, correlation, stream, "cuda_sync", wait_on_stream=on,
                wait_on_cuda_event_record_corr_id=record)


def exported(path, category):
    return [each for each in json.loads(output("export", path))["traceEvents"] if each.get("cat") == category]


class Jobs(Case):
    def trace(self, *events):
        return self.save(json.dumps({"traceEvents": events}))

    def test_the_sample(self):
        self.assert_rows(jobs(TRACES / "simulated/training.json.gz"), Training().jobs)

    def test_short_names(self):
        names = {"void at::native::(anonymous namespace)::cat<int, f<2>(a, b)>(int*)": "cat",
                 "void (anonymous namespace)::softmax<float>(float*)": "softmax", "plain_name": "plain_name",
                 "void cutlass::Kernel2<cutlass_80_gemm_nn>(cutlass_80_gemm_nn::Params)": "cutlass_80_gemm_nn",
                 "std::enable_if<!(false), void>::type internal::gemvx::kernel<int, 7>(int)": "gemvx::kernel",
                 "_ZN5aiter7rmsnormIDF16bEEvPT0_": "rmsnorm", "_Z4fillPf": "fill", "scale(float*) [clone .kd]": "scale",
                 "_ZN7cutlass6KernelINS_4conv6kernel12ImplicitGemmINS1_4TileEEEEEv": "ImplicitGemm",
                 "Cijk_Alik_Bljk_SB_MT64x16x32_MI16x16x1_SN_" + "X1_" * 130: "Cijk_Alik_Bljk_SB_MT64x16x32"}
        found = jobs(self.trace(*(work(name, n, n, n + 1) for n, name in enumerate(names))))
        self.assertEqual(pick(found, "name", "type"), list(names.items()))

    def test_a_graph_and_a_job_from_before_the_capture(self):
        found = jobs(self.trace(work("early", 1, 0, 5), call("cudaGraphLaunch", 9, 2, 4), work("a", 9, 6, 7),
                                work("b", 9, 7, 9), work("c", 9, 7, 8, stream=8)))
        self.assertEqual(pick(found, "type", "enqueue_ns", "exec_ns", "flags"),
                         [("early", None, 5000, "partial"), ("a", 2000, 1000, None), ("b", 2000, 2000, None),
                          ("c", 2000, 1000, None)])

    def test_a_stream_that_was_busy_before_the_capture_is_unseen_at_first(self):
        for correlation, idle in ((1, None), (2, 4000)):
            found = jobs(self.trace(call("cudaLaunchKernel", 2, 0, 1), call("cudaLaunchKernel", 3, 2, 3),
                                    work("a", correlation, 6, 8), work("b", 3, 8, 9)))
            self.assertEqual([job["idle_ns"] for job in found if job["type"] == "b"], [idle])

    def test_a_job_that_is_stamped_before_its_launch(self):
        found = jobs(self.trace(work("a", 1, 10, 20), call("hipLaunchKernel", 1, 12, 14, tid=-549452224)))
        self.assertEqual(pick(found, "pid", "enqueue_ns", "exec_ns", "flags"),
                         [(-549452224, 10_000, 10_000, "adjusted")])

    def test_rocm_numbers_its_gpus_after_its_cpus(self):
        path = self.save(json.dumps({"deviceProperties": [{"id": 0, "name": "MI300X"}], "traceEvents": [
            call("hipLaunchKernel", 1, 2, 4), work("a", 1, 10, 20, device=2)]}))
        self.assertEqual(pick(jobs(path), "source", "device"), [("rocm", "2")])
        self.assertIn("MI300X", output("summary", path))

    def test_old_categories(self):
        kernel = {**work("a", 1, 10, 20, category="Kernel"), "tid": "stream 7"}
        launch = {**call("cudaLaunchKernel", 1, 2, 4), "cat": "Runtime", "tid": "10"}
        self.assertEqual(pick(jobs(self.trace(kernel, launch)), "block", "pid", "enqueue_ns"),
                         [("gpu0/stream7", 10, 2000)])

    def test_an_event_stands_for_what_its_stream_waited_for(self):
        path = self.trace(work("a", 1, 10, 50), work("later", 8, 50, 90), stream_wait(3, 8, on=7, record=2),
                          stream_wait(5, 9, on=8, record=4), work("b", 6, 51, 60, stream=9),
                          work("c", 7, 60, 61, stream=9))
        self.assertEqual({job["type"]: job["waits_on"] for job in jobs(path)},
                         {"a": None, "later": None, "b": "gpu0/stream7:1", "c": None})

    def test_calls_that_wait(self):
        """Only those during which a job ends. An asynchronous copy waits where the memory is pageable."""
        copy = lambda memory, *rest: work(f"Memcpy DtoH (Device -> {memory})", *rest, category="gpu_memcpy")
        path = self.trace(call("cudaLaunchKernel", 1, 0, 2), work("a", 1, 5, 100), call("cudaEventQuery", 2, 10, 12),
                          call("cudaStreamSynchronize", 3, 20, 103), call("cudaDeviceSynchronize", 4, 110, 112),
                          call("cudaMemcpyAsync", 5, 120, 130), copy("Pinned", 5, 125, 127),
                          call("cudaMemcpyAsync", 6, 140, 150), copy("Pageable", 6, 145, 147))
        self.assertEqual([(wait["name"], wait["ts"], wait["dur"]) for wait in exported(path, "wait")],
                         [("cudaStreamSynchronize", 20, 83), ("cudaMemcpyAsync", 140, 10)])
        self.assertEqual(pick(jobs(path), "signals"), [("gpu0/stream7:1",), (None,), ("gpu0/stream7:6",)])

    def test_ranks_with_the_same_ids(self):
        other = Training(steps=3, rank=1, seed=2)
        found = jobs(self.save(other.pytorch(), "b"), self.save(TRAINING.pytorch(), "a"))
        for rank, training, shift in ((0, TRAINING, 10**7), (1, other, 0)):
            moved = [{**job, "block": f"rank{rank}/{job['block']}", "pid": job["pid"] + shift, "rank": str(rank),
                      "waits_on": job["waits_on"] and f"rank{rank}/{job['waits_on']}"} for job in training.jobs]
            self.assert_rows([job for job in found if job["rank"] == str(rank)], moved)

    def test_a_window(self):
        path = self.save(TRAINING.pytorch())
        inside = [job for job in TRAINING.jobs if job["end_ns"] >= BASE + START + 9 * MS
                  and job["enqueue_ns"] < BASE + START + 10 * MS]
        self.assert_rows(jobs(path, "--window", "9ms,10ms"), inside)

    def test_no_gpu_activity(self):
        operator = {**call("aten::add", 1, 0, 2), "cat": "cpu_op"}
        self.assertIn("ProfilerActivity.CUDA", run("jobs", self.trace(operator)).stderr)


class Nsight(Case):
    def expected(self, training, shift=0):
        return [{**job, **{key: job[key] - BASE + shift for key in ("enqueue_ns", "begin_ns", "end_ns")}}
                for job in training.jobs]

    def test_two_processes_with_the_same_correlations(self):
        other = Training(steps=3, pid=4200, device=1, seed=2)
        path = write_nsight(self.directory / "a #1?.sqlite", TRAINING, other)
        content = path.read_bytes()
        cut = self.save(output("cut", path, "--from", "0", "-o", "-"), "cut")
        for source in (path, self.save(gzip.compress(content)), cut):
            found = jobs(source)
            for training in (TRAINING, other):
                self.assert_rows([job for job in found if job["device"] == str(training.device)],
                                 self.expected(training))
        self.assertEqual((path.read_bytes(), len(list(self.directory.iterdir()))), (content, 3))

    def test_two_sessions_share_a_clock(self):
        found = jobs(write_nsight(self.directory / "a", TRAINING),
                     write_nsight(self.directory / "b", TRAINING, epoch=BASE + MS))
        self.assert_rows([job for job in found if job["block"].startswith("file2/")],
                         without(self.expected(TRAINING, MS), "block", "pid", "waits_on"))

    def changed(self, script):
        path = write_nsight(self.directory / f"{len(script)}.sqlite", TRAINING)
        database = sqlite3.connect(path)
        database.executescript(script)
        database.close()
        return path

    def test_a_graph_that_is_timed_whole(self):
        path = self.changed("pragma journal_mode = wal;"
                            "insert into CUPTI_ACTIVITY_KIND_GRAPH_TRACE values (5, 9, 0, 7, 1, 0, 3)")
        self.assertEqual(pick(jobs(path)[:1], "type", "begin_ns", "end_ns"), [("Graph 3", 5, 9)])

    def test_what_cannot_be_read(self):
        self.assert_fails(3, "not an Nsight Systems export", "jobs", self.changed("drop table StringIds"))
        self.assert_fails(3, "table CUPTI_ACTIVITY_KIND_KERNEL: no such column: streamId", "jobs",
                          self.changed("alter table CUPTI_ACTIVITY_KIND_KERNEL rename streamId to other"))
        self.assert_fails(3, "damaged or truncated", "jobs", self.save(self.changed("").read_bytes()[:20_000]))
        endless = ("drop table NVTX_EVENTS; create view NVTX_EVENTS as with recursive n(start) as "
                   "(select 1 union all select start from n) select * from n")
        self.assertEqual(len(jobs(self.changed(endless))), len(TRAINING.jobs))


class Cuts(Case):
    def test_nothing_from_outside(self):
        text = TRAINING.pytorch().replace('"schemaVersion": 1', '"traceName": "/home/secret"').replace("2.37037", "NaN")
        text = text.replace("ProfilerStep#1", "secret").replace("ProfilerStep#3", "secret")
        text = text.replace('"traceEvents": [',
                            '"traceEvents": [{"ph": "M", "name": "thread_name", "pid": 9, "tid": 9, '
                            '"args": {"name": "secret"}},')
        begin, end = START + 9 * MS, START + 11 * MS
        cut = output("cut", self.save(text), "--from", "9ms", "--to", "11ms", "-o", "-")
        self.assertNotIn("secret", cut)
        events = json.loads(cut, parse_float=decimal.Decimal, parse_constant=self.fail)["traceEvents"]
        times = [time * US for each in events if each["ph"] != "M"
                 for time in (each["ts"], each["ts"] + each.get("dur", 0))]
        self.assertEqual((min(times), max(times)), (begin, end))
        found = jobs(self.save(cut, "cut"))
        inside = [job for job in TRAINING.jobs if job["enqueue_ns"] >= BASE + begin and job["end_ns"] <= BASE + end]
        self.assert_rows([job for job in found if not job["flags"]], inside)
        crossing = [job for job in TRAINING.jobs if job["begin_ns"] < BASE + end < job["end_ns"]]
        self.assertEqual(pick(found[-1:], "job_id", "exec_ns"), [(job["job_id"], None) for job in crossing])
        step, = parse_csv(output("spans", self.directory / "cut", "--filter", "name~ProfilerStep"))
        self.assertEqual((step["name"], step["comm"], step["duration_ns"]), ("ProfilerStep#2", "python3", None))

    def test_begins_and_ends_across_the_edges(self):
        events = [{"ph": phase, "name": name, "ts": time, "pid": 1, "tid": 1} for phase, name, time in (
            ("B", "secret", 0), ("E", "", 5), ("B", "before", 6), ("E", "", 20), ("B", "within", 21), ("E", "", 22),
            ("B", "after", 25), ("E", "", 50))]
        cut = output("cut", self.save(json.dumps(events)), "--from", "10us", "--to", "30us", "-o", "-")
        self.assertEqual(re.findall(r'"ph":"(\w)"', cut), list("BEBX"))
        self.assertEqual(pick(parse_csv(output("spans", self.save(cut))), "name", "begin_ns", "duration_ns"),
                         [("before", 10_000, None), ("within", 21_000, 1000), ("after", 25_000, None)])

    def test_an_export_keeps_its_nanoseconds_as_doubles(self):
        trace = json.loads(output("export", self.save(TRAINING.pytorch())))
        found = [(trace["baseTimeNanoseconds"] + round(each["ts"] * US), each["args"]["name"])
                 for each in trace["traceEvents"] if each.get("cat") == "gpu"]
        self.assertCountEqual(found, pick(TRAINING.jobs, "begin_ns", "name"))
        self.assertEqual(answer("summary", self.save(json.dumps(trace)))["warnings"], [])
