"""Filters with or, groups, stages, counters and diff's lead, against sums worked out here."""
import collections
import csv
import io
import json
import random

from support import MS, SECOND, SHARED, TRACES, Case, answer, jobs, needs_shared, output, parse_csv, run
from test_screen_limits import gpu_job
from test_sql import ANDROID, MESA, STUTTER, nearest_rank


def counter_text(values, name="load"):
    return "".join(
        f"  app-7 [000] {1 + at / 1000:.6f}: tracing_mark_write: C|7|{name}|{value}\n"
        for at, value in enumerate(values)
    )


class Filters(Case):
    def test_random_expressions(self):
        rows = jobs(ANDROID)
        terms = {
            "exec>2ms": lambda row: row["exec_ns"] > 2 * MS,
            "type=3D": lambda row: row["type"] == "3D",
            "(camera|blit)": lambda row: row["ctx"] in ("4", "12"),
            "comm~^(surf|cam)": lambda row: row["ctx"] in ("3", "12"),
            "'blit 2'": lambda row: row["ctx"] == "4",
            "id<100": lambda row: row["id"] < 100,
            "comm!~[()]": lambda row: True,
            r"\(": lambda row: False,
        }
        dice = random.Random(5)

        def build(depth):
            """Its text, its test, and how tightly it binds."""
            if depth == 0 or dice.random() < 0.2:
                text = dice.choice(list(terms))
                return text, terms[text], 3
            word, binding = dice.choice((("or", 0), ("OR", 0), ("and", 1), ("", 1), ("not", 2)))
            parts = [build(depth - 1) for _ in range(1 if word == "not" else dice.randint(2, 3))]
            texts = [dice.choice(("({})", "( {} )")).format(text) if own < binding else text for text, _, own in parts]
            join = {0: any, 1: all, 2: lambda results: not any(results)}[binding]
            return (
                "not " + texts[0] if word == "not" else f" {word} ".join(texts),
                lambda row: join(holds(row) for _, holds, _ in parts),
                binding,
            )

        for _ in range(40):
            text, holds, _ = build(3)
            self.assertEqual(
                [row["id"] for row in jobs(ANDROID, "--filter", text)], [row["id"] for row in rows if holds(row)], text
            )

    def test_words_that_stand_alone_are_still_regexes(self):
        for text, count in (("or", 0), ("not", 0), ("'or' or camera", 60), ("(exec>30ms)", 1)):
            self.assertEqual(len(jobs(ANDROID, "--filter", text)), count, text)

    def test_faults(self):
        for text, wording in (
            ("camera or", "column 8: 'or' needs a term"),
            ("a (b or c", "column 3: a parenthesis is not closed"),
            ("( )", "hold no term"),
            ("(a or exce>1)", "column 7: no field 'exce'"),
            ("( " * 40 + "a", "nests too deeply"),
            ("not " * 40 + "a", "nests too deeply"),
        ):
            self.assert_fails(2, wording, "jobs", ANDROID, "--filter", text)

    def test_series_by_either_of_two_names(self):
        series = lambda text: {row["comm"] for row in parse_csv(output("frames", "--csv", STUTTER, "--filter", text))}
        self.assertEqual(series("comm=game or comm=nobody"), {"game"})
        self.assertEqual(series("comm=game or exec>1s"), {"game"})
        self.assertNotIn("game", series("not comm=game"))

    def test_events_by_their_line(self):
        every = parse_csv(output("events", STUTTER))
        count = lambda text: output("events", STUTTER, "--filter", text).count("\n") - 1
        self.assertEqual(
            count("game-124 sched_waking: comm=Render"),
            sum(
                row["pid"] == 124 and row["event"] == "sched_waking" and row["text"].startswith("comm=Render")
                for row in every
            ),
        )
        self.assertEqual(
            count(r"^1\.50"), sum(1500 * MS <= row["time_ns"] - every[0]["time_ns"] < 1510 * MS for row in every)
        )


class Groups(Case):
    def test_by_columns_and_time(self):
        start = answer("summary", ANDROID)["start_ns"]
        expected = collections.defaultdict(list)
        for job in jobs(ANDROID):
            expected[int(job["ctx"]), start + (job["enqueue_ns"] - start) // SECOND * SECOND].append(job["wait_ns"])
        rows = parse_csv(output("stats", "--csv", "--by", "ctx,1s", "--measure", "wait", ANDROID))
        self.assertEqual(list(rows[0])[:4], ["ctx", "time_ns", "measure", "n"])
        self.assertEqual(
            [(int(row["ctx"]), row["time_ns"], row["n"], row["p50_ns"], row["p99_ns"]) for row in rows],
            [
                (*key, len(waits), nearest_rank(waits, 50), nearest_rank(waits, 99))
                for key, waits in sorted(expected.items())
            ],
        )
        self.assertRegex(
            output("stats", "--by", "ctx,1s", ANDROID),
            r"ctx +from +jobs +wait p50 +p99 .*\n(.*\n){7}  7 +1.000000 s +60 +252 us +34.8 ms",
        )
        self.assertIn(
            "== RenderThread, ctx 7, 1-2 s (ns) ==", output("stats", "--by", "ctx,1s", "--table", "basic", ANDROID)
        )
        self.assertEqual(answer("stats", "--by", "pid", "--filter", "camera", ANDROID)["stats"][0]["pid"], 127)

    def test_a_list_is_compared_whole(self):
        nvdla = TRACES / "nvdla.dat"
        expected = collections.Counter(job["waits_on"] for job in jobs(nvdla) if job["total_ns"] is not None)
        self.assertEqual(
            {
                row["waits_on"]: row["n"]
                for row in parse_csv(output("stats", "--csv", "--by", "waits_on", "--measure", "total", nvdla))
            },
            expected,
        )

    def test_faults(self):
        for fields, wording in (
            ("cmm", "no field 'cmm'"),
            ("10", "needs its unit"),
            ("1s,2s", "given twice"),
            ("", "needs fields"),
        ):
            self.assert_fails(2, wording, "stats", "--by", fields, "/nonexistent")


class Stages(Case):
    def test_self_times_are_what_no_inner_stage_covers(self):
        for name in ("msm", "intel", "panvk"):
            stages = parse_csv(output("stages", TRACES / f"simulated/mesa-{name}.pftrace.gz"))
            families = collections.defaultdict(list)
            for stage in stages:
                families[stage["job"], stage["engine"], int(stage["depth"]) - 1].append(stage)
            for stage in (stage for stage in stages if stage["job"]):
                left, until = stage["duration_ns"], stage["begin_ns"]
                for inner in families[stage["job"], stage["engine"], int(stage["depth"])]:
                    left -= max(min(inner["end_ns"], stage["end_ns"]) - max(inner["begin_ns"], until), 0)
                    until = max(until, inner["end_ns"])
                self.assertEqual(stage["self_ns"], left, stage)
        self.assertRegex(
            output("stats", "--of", "stages", "--by", "name", "--measure", "self", MESA), r"GMEM +240 .* 226 ms"
        )


class Counters(Case):
    def setUp(self):
        super().setUp()
        dice = random.Random(9)
        self.values = [dice.randint(-50, 1000) for _ in range(200)]
        self.path = self.save(counter_text(self.values))

    def test_rows_filters_and_statistics(self):
        table = lambda *arguments: list(csv.DictReader(io.StringIO(output(*arguments, self.path))))
        self.assertEqual(
            [(row["name"], int(row["value"]), row["tgid"]) for row in table("counters")],
            [("load", value, "7") for value in self.values],
        )
        self.assertEqual(
            len(table("counters", "--filter", "value<-0.5 or value>p95")),
            sum(value < 0 or value > nearest_rank(self.values, 95) for value in self.values),
        )
        (row,) = table("stats", "--of", "counters", "--csv")
        self.assertEqual(
            [float(row[name]) for name in ("min", "p50", "p99", "mean")],
            [min(self.values), nearest_rank(self.values, 50), nearest_rank(self.values, 99), sum(self.values) / 200],
        )

    def test_budgets(self):
        done = run(
            "check", "--of", "counters", "--budget", "min(value)>=0", "--budget", "mean(value)<1000.5 load", self.path
        )
        self.assertEqual(done.returncode, 1)
        self.assertRegex(
            done.stdout,
            rf"FAIL +min\(value\)>=0 +{min(self.values)} .*\n +PASS(.|\n)*- value {min(self.values)} \(load",
        )

    def test_diff(self):
        higher = self.save(counter_text(value + 500 for value in self.values), "higher")
        median = nearest_rank(self.values, 50)
        self.assertRegex(
            output("diff", "--of", "counters", self.path, higher),
            rf"^load.* value, higher: p50 {median} to {median + 500} ",
        )


class Diff(Case):
    def test_it_leads_with_the_figure_that_moved(self):
        """The median doubles while the mean and the p99 fall."""

        def trace(usual, rare, name):
            return self.save(
                "".join(
                    gpu_job(at, 10000 * at, 10000 * at + (rare if at % 10 == 0 else usual + at % 7))
                    for at in range(1, 201)
                ),
                name,
            )

        printed = output("diff", trace(100, 9000, "old"), trace(200, 1000, "new"))
        self.assertRegex(printed, r"^.* (exec|total), slower: p50 103 us to 203 us \(\+97%\)\n")
        self.assertRegex(printed, r"exec +103 us +203 us +9.00 ms +1.00 ms +slower: p50\n")

    def test_by_kernel_and_on_another_gpu_by_operator(self):
        def trace(model, kernels, name):
            events = []
            for call in range(20):
                events.append(
                    {"ph": "X", "cat": "cpu_op", "name": "aten::mm", "pid": 5, "tid": 5, "ts": 1000 * call, "dur": 100}
                )
                for place, (kernel, length) in enumerate(kernels):
                    link = {"correlation": 10 * call + place + 1, "device": 0, "stream": 7}
                    events.append(
                        {
                            "ph": "X",
                            "cat": "cuda_runtime",
                            "name": "cudaLaunchKernel",
                            "pid": 5,
                            "tid": 5,
                            "ts": 1000 * call + 10 * place + 5,
                            "dur": 4,
                            "args": link,
                        }
                    )
                    events.append(
                        {
                            "ph": "X",
                            "cat": "kernel",
                            "name": kernel,
                            "pid": 0,
                            "tid": 7,
                            "ts": 1000 * call + 300 * place + 50,
                            "dur": length + call / 100,
                            "args": link,
                        }
                    )
            return self.save(
                json.dumps({"deviceProperties": [{"id": 0, "name": model}] if model else [], "traceEvents": events}),
                name,
            )

        old = trace("A", [("gemm", 100)], "old")
        self.assertRegex(
            output("diff", old, trace("A", [("gemm", 150)], "same")),
            r"^gemm exec, slower: p50 100 us to 150 us \(\+50%\)\n\n1 significant change",
        )
        for model, reason in (("B", r"the GPUs differ \(A, B\)"), (None, "different kernels")):
            printed = output("diff", old, trace(model, [("split", 20), ("tile", 40)], "other"))
            self.assertRegex(printed, rf"^aten::mm exec, faster: p50 100 us to 60.2 us(.|\n)*{reason}")

    @needs_shared
    def test_one_model_on_two_vendors_gpus(self):
        found = answer(
            "diff", SHARED / "traces/compute/h100-bert.json.gz", SHARED / "traces/compute/mi300-bert.json.gz"
        )
        self.assertTrue(found["by_operator"])
        self.assertEqual(
            [(row["old_jobs"], row["new_jobs"]) for row in found["types"] if row["type"] == "aten::addmm"], [(26, 26)]
        )
