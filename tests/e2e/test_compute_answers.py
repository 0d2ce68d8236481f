"""What limits a compute job: on training loops whose limit is planted, and against the real captures' own events."""
import gzip
import json
from decimal import Decimal

from support import MS, SHARED, US, Case, answer, needs_shared, output, parse_csv, pick, run, texts
from training import ALL_REDUCE, Training

LOADER = "enumerate(DataLoader)#_SingleProcessDataLoaderIter.__next__"
LIMITS = ("GPU-bound", "CPU-bound", "communication-bound", "copy-bound")


def loop(body, steps=4, name=None, **options):
    training = Training(**options)
    for number in range(steps):
        with training.span(f"{name} {number}") if name else training.step(10 + number):
            body(training, number)
    return training


def forward(training, length=1000, layers=10):
    for _ in range(layers):
        training.launch("gemm", length)
        training.launch("relu", length // 10)


def gpu_bound(training, _):
    forward(training)
    training.synchronise()


def said(*arguments):
    return " ".join(output(*arguments).split())


class Compute(Case):
    def write(self, training, name="trace.json"):
        return self.save(training.text(), name)

    def verdict(self, training, limit, *options):
        verdict = texts(answer("summary", self.write(training), *options)["verdicts"])
        self.assertEqual([word for word in LIMITS if word in verdict], [limit], verdict)
        return verdict


class Verdicts(Compute):
    def test_a_busy_gpu_has_its_top_kernels(self):
        self.assertRegex(self.verdict(loop(gpu_bound), "GPU-bound"),
                         r"runs 4 steps, with a median step time of 11.0 ms.* gemm \(91%\), relu \(9%\)")

    def test_the_host_is_blamed_for_what_it_was_doing(self):
        for name, category, words in [(LOADER, "user_annotation", "in data loading"),
                                      ("model.py(7): decode", "python_function", "in Python"),
                                      ("aten::nonzero", "cpu_op", "in operators"),
                                      ("cudaMalloc", "cuda_runtime", "in allocation calls")]:
            def body(training, number):
                training.work(name, 50_000, category)
                gpu_bound(training, number)
            with self.subTest(name):
                self.assertIn(f"{words} (mostly ", self.verdict(loop(body), "CPU-bound"))
                gaps = answer("gaps", self.write(loop(body)))
                self.assertEqual(pick(gaps["idle_spans"][:1], "name", "time_ns"), [(name, 3 * 50 * MS)])
                self.assertIn(words, gaps["device_gaps"][0]["reason"])

    def test_a_loaders_operators_are_data_loading(self):
        def body(training, number):
            with training.span(LOADER):
                training.work("aten::stack", 50_000)
            gpu_bound(training, number)
        self.assertNotIn("operators", self.verdict(loop(body), "CPU-bound"))

    def test_only_what_nothing_overlaps_is_exposed(self):
        for name, category, limit, key in [(ALL_REDUCE, "kernel", "communication-bound", "communication_ns"),
                                           ("Memcpy HtoD (Pinned -> Device)", "gpu_memcpy", "copy-bound", "copy_ns")]:
            def body(training, _, beside):
                end = training.launch("gemm", 10_000)
                training.launch(name, 9000 if beside else 40_000, 20, category, after=0 if beside else end)
                training.synchronise()
            for beside in (False, True):
                with self.subTest(name=name, beside=beside):
                    training = loop(lambda *arguments: body(*arguments, beside))
                    self.verdict(training, "GPU-bound" if beside else limit)
                    device, = answer("summary", self.write(training))["devices"]
                    self.assertEqual((device["compute_ns"], device[key]), (40 * MS, 0 if beside else 160 * MS))

    def test_a_launched_job_that_does_not_begin_is_not_the_hosts_fault(self):
        training = Training()
        training.launch("gemm", 100)
        training.launch("gemm", 100, after=500_000)
        training.synchronise()
        verdict = texts(answer("summary", self.write(training))["verdicts"])
        self.assertIn("Its bottleneck is unknown", verdict)
        self.assertNotIn("-bound", verdict)

    def test_a_capture_without_steps_has_a_verdict_and_no_advice_on_ftrace(self):
        training = Training()
        for number in range(30):
            gpu_bound(training, number)
        self.assertIn("from its first job to its last", self.verdict(training, "GPU-bound"))
        path = self.write(training)
        self.assertEqual(parse_csv(output("frames", "--csv", path)), [])
        for command in (["summary"], ["frames"], ["gaps"], ["why"], ["why", "--job", 9], ["why", "--span", 9],
                        ["why", "--tid", 100]):
            done = run(*command, path)
            self.assertEqual(done.returncode, 0)
            self.assertNotRegex(done.stdout + done.stderr, "sched|ftrace|drm|dma_fence|fps")

    def test_steps_with_no_gpu_work(self):
        verdict = texts(answer("summary",
                               self.write(loop(lambda training, _: training.work("aten::mm", 9000))))["verdicts"])
        self.assertRegex(verdict, "4 steps.*no GPU work.*aten::mm")

    def test_long_names_keep_to_the_width(self):
        name = "Cijk_" + "Alik_Bljk_" * 40

        def body(training, number):
            training.launch(name, 30_000 if number == 2 else 3000)
            training.synchronise()
        path = self.write(loop(body))
        self.assertEqual(answer("summary", path)["kernels"][0]["name"], name)
        for command in ("summary", "frames", "gaps", "why"):
            text = output(command, path)
            self.assertLessEqual(max(map(len, text.splitlines())), 120)
            self.assertLessEqual(text.count("Alik"), 12 * text.count("Cijk"))


class Steps(Compute):
    def test_a_step_lasts_until_its_last_job_and_is_never_late(self):
        training = loop(lambda training, _: forward(training))
        with training.step(14):
            pass
        rows = parse_csv(output("frames", "--csv", self.write(training)))
        self.assertEqual(pick(rows, "jobs", "late", "gpu_ns"), [("20", "0", 11 * MS)] * 4)
        self.assertEqual(rows[-1]["end_ns"], training.free[7] * US)
        self.assertEqual([row["interval_ns"] for row in rows[1:]], [11_040 * US] * 3)
        self.assertEqual(answer("why", "--frame", 2, self.write(training))["number"], 11)

    def test_the_outermost_range_that_recurs_makes_steps(self):
        def body(training, _):
            for layer in range(5):
                with training.span(f"layer {layer}"):
                    forward(training, layers=1)
        self.assertEqual(pick(answer("frames", self.write(loop(body, name="batch")))["series"], "source", "frames"),
                         [("batch #", 4)])
        self.assertIn("runs 20 steps", self.verdict(loop(body, name="batch"), "GPU-bound", "--marker", "layer"))

    def test_a_target_makes_steps_late(self):
        path = self.write(loop(lambda training,
                               number: (forward(training, 3000 if number == 2 else 1000), training.synchronise())))
        self.assertEqual(pick(parse_csv(output("frames", "--csv", "--target", "12ms", path)), "late"),
                         [("0",), ("0",), ("1",), ("0",)])

    def test_a_deep_queue_and_a_large_layer_are_no_findings(self):
        def body(training, _):
            forward(training, layers=100)
            training.launch("gemm", 20_000)
        summary = answer("summary", self.write(loop(body)))
        self.assertEqual(summary["findings"], [])
        self.assertNotIn("slow", texts(summary["verdicts"]))

    def test_a_slow_kernel_is_found_and_explains_its_step(self):
        def body(training, number):
            training.launch("attention", 30_000 if number == 3 else 2000)
            gpu_bound(training, number)
        path = self.write(loop(body, steps=6))
        summary = answer("summary", path)
        self.assertEqual(pick(summary["findings"], "job"), [(3 * 21 + 1,)])
        self.assertRegex(texts(summary["findings"]), "attention was slow.* 30.0 ms .median 2.00 ms")
        self.assertIn("1 step is slow: step 4", texts(summary["verdicts"]))
        self.assertEqual(pick([answer("why", path)], "frame", "grew", "detail"), [(4, "compute", "attention")])

    def test_a_slow_load_explains_its_step(self):
        def body(training, number):
            training.work(LOADER, 40_000 if number == 1 else 100, "user_annotation")
            gpu_bound(training, number)
        self.assertEqual(pick([answer("why", self.write(loop(body, steps=5)))], "frame", "grew", "detail"),
                         [(2, "data loading", LOADER)])


class Paths(Compute):
    def test_the_path_crosses_threads_and_streams(self):
        def body(training, _):
            training.launch("hidden", 500, stream=9)
            training.work("aten::embedding", 3000)
            with training.backward():
                for _ in range(3):
                    with training.span("autograd::engine::evaluate_function: MmBackward0", "cpu_op"):
                        training.work("aten::mm", 1000)
                        end = training.launch("gemm", 100 if _ < 2 else 8000)
                    training.now += 50
            reduced = training.launch(ALL_REDUCE, 6000, 20, after=end)
            training.launch("adam", 2000, after=reduced)
            training.synchronise()
            training.work("aten::item", 1000)
        why = answer("why", "--frame", 2, self.write(loop(body)))
        path = why["path"]
        self.assertEqual([step["begin_ns"] for step in path] + [why["end_ns"]],
                         [why["begin_ns"]] + [step["end_ns"] for step in path])
        self.assertEqual([(step["type"] or step["where"][-5:], step["inferred"])
                          for step in path if step["state"] != "queued"],
                         [("(100)", False), ("(101)", False), ("gemm", True), (ALL_REDUCE.split("(")[0], True),
                          ("adam", False), ("(100)", False)])
        times = dict(pick(why["by_activity"], "activity", "time_ns"))
        self.assertEqual((times["compute"], times["communication"]), (10 * MS, 6 * MS))

    def test_the_caller_is_blamed_for_the_gap_before_a_backward_pass(self):
        def body(training, _):
            training.launch("gemm", 100)
            training.work("aten::cross_entropy", 9000)
            with training.backward(), training.span("autograd::engine::evaluate_function: MmBackward0", "cpu_op"):
                training.launch("gemm", 100)
        self.assertIn("(mostly aten::cross_entropy)", self.verdict(loop(body), "CPU-bound"))


class Ranks(Compute):
    def folder(self, delay, clock=lambda rank: 0):
        """`delay` says how late a rank comes to a step's collective, which all finish together."""
        folder = self.directory / "ranks"
        folder.mkdir()
        (folder / "README.txt").write_text("not a trace\n")
        for rank in range(12):
            start = 1000 + clock(rank)

            def body(training, number):
                training.work(LOADER, 10 + delay(rank, number), "user_annotation")
                training.launch("gemm", 20_000)
                training.launch(ALL_REDUCE, until=start + (number + 1) * 40_000)
                training.synchronise()
            (folder / f"rank{rank}.json").write_text(loop(body, rank=rank, ranks=12, start=start).text())
        return folder

    def test_the_straggler_is_named_whatever_the_clocks(self):
        folder = self.folder(lambda rank, _: 15_000 * (rank == 10), lambda rank: 50_000 * (rank % 3))
        alone, together = answer("summary", folder), answer("summary", *folder.glob("*.json"))
        for summary in (alone, together):
            self.assertEqual(summary["straggler"], "rank 10")
            self.assertEqual(pick(summary["ranks"][:2], "came_last", "awaited_ns"), [(4, 60 * MS), (0, 0)])
            self.assertRegex(summary["verdicts"][0]["text"], "^The others wait for rank 10")
        self.assertEqual(pick(alone["devices"], "rank", "compute_ns", "idle_ns"),
                         pick(together["devices"], "rank", "compute_ns", "idle_ns"))

    def test_ranks_that_take_turns_have_no_straggler(self):
        self.assertIn("No single rank is a straggler",
                      said("summary", self.folder(lambda rank, number: 15_000 * (rank == number))))

    def test_a_damaged_rank_is_named_and_left_out(self):
        folder = self.folder(lambda rank, _: 15_000 * (rank == 10))
        (folder / "rank3.json").write_bytes(b"\0" * 100)
        done = run("summary", folder)
        self.assertEqual(done.returncode, 3)
        self.assertRegex(" ".join(done.stdout.split()),
                         "wait for rank 10.* only 11 of the job's 12 ranks.*rank3.json could not be read")


def union(events):
    total = until = 0
    for begin, end in sorted((event["ts"], event["ts"] + event["dur"]) for event in events):
        total += max(end - max(begin, until), 0)
        until = max(until, end)
    return total * US


@needs_shared
class Captures(Case):
    def test_shares_follow_from_the_events(self):
        for name in ("a100-alexnet", "mi300-bert", "mi300-graph-decode", "rank1"):
            path = SHARED / f"traces/compute/{name}.json.gz"
            events = json.loads(gzip.decompress(path.read_bytes()), parse_float=Decimal)["traceEvents"]
            copies = [event for event in events if event.get("cat") == "gpu_memcpy"]
            kernels = [event for event in events if event.get("cat") in ("kernel", "gpu_memset")]
            compute = union(event for event in kernels if "nccl" not in event["name"])
            device, = answer("summary", path)["devices"]
            self.assertEqual([device["compute_ns"], device["communication_ns"], device["copy_ns"]],
                             [compute, union(kernels) - compute, union(kernels + copies) - union(kernels)], name)
            self.assertEqual(sum(row["time_ns"] for row in answer("gaps", path)["device_idle"]), device["idle_ns"],
                             name)
