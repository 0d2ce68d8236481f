"""Queries, groups, histograms and exports on the screen. The figures are worked out here, from the jobs' CSV."""
import gzip
import math
import re
import shlex
import sqlite3
from collections import Counter
from contextlib import closing

from support import MS, TRACES, jobs, output, parse_csv
from terminal import TerminalCase
from training import Training

ANDROID = TRACES / "android.dat"
ENDLESS = "with recursive c(x) as (select 1 union all select x + 1 from c) select count(*) from c"


def rank(values, percent):
    return sorted(values)[math.ceil(len(values) * percent / 100) - 1]


def shown(nanos):
    """A pattern for a duration of three digits, with or without a space before its unit."""
    value, unit = (nanos / MS, "ms") if nanos >= MS else (nanos / 1000, "us")
    return re.escape(f"{value:#.3g}".rstrip(".")) + f" ?{unit}"


def values(comm, measure):
    return [job[measure] for job in jobs(ANDROID) if job["comm"] == comm]


class Queries(TerminalCase):
    def ask(self, query):
        self.type(";")
        self.keys("C-u")
        self.enter(query)

    def test_a_result_is_an_ordinary_table(self):
        slow = [job for job in jobs(ANDROID) if job["wait_ns"] > 10 * MS]
        totals = [job["total_ns"] for job in slow]
        slowest = max(slow, key=lambda job: job["total_ns"])
        self.start(ANDROID)
        self.ask("select id, comm, total_ns from jobs where wait_ns > 1e7")
        self.see(f"total, n={len(slow)}", f"p50 {shown(rank(totals, 50))} +p99 {shown(rank(totals, 99))}")
        self.enter(":sort -total")
        self.keys("g")
        self.see(f"id={slowest['id']} ")
        self.enter("eslow.csv")
        self.see(f"Wrote {len(slow)} rows")
        self.assertEqual([row["total_ns"] for row in parse_csv((self.directory / "slow.csv").read_text())], totals)
        self.keys("Enter")
        self.see(f"job {slowest['id']} took {shown(slowest['total_ns'])}")
        self.quit()

    def test_enter_goes_to_a_frame_or_a_time(self):
        self.start(ANDROID)
        self.ask("select frame, cause from frames where frame = 25")
        self.see(" 1 row")
        self.keys("Enter")
        self.see("frame 25 of RenderThread is late")
        self.ask("select begin_ns from jobs where id = 300")
        self.see("^ begin=")
        self.keys("Enter")
        self.see("The timeline is at")

    def test_completion_and_the_place_of_an_error(self):
        self.start(ANDROID)
        self.type(";")
        self.type("select * from jo")
        self.keys("Tab")
        self.type("where tot")
        self.keys("Tab")
        self.see("^:sql select \\* from jobs where total_ns$")
        self.enter(" > budget")
        lines = self.see("no such column: budget").splitlines()
        self.assertEqual(lines[-2].index("v"), lines[-1].index("budget"))

    def test_a_long_query_is_stopped(self):
        self.start(ANDROID)
        for key in ("Escape", "C-c"):
            self.ask(ENDLESS)
            self.wait_for("Running the query\\.\\.\\.")
            self.keys(key)
            self.see("was stopped", "─ Jobs")
        self.quit()

    def test_the_tables_are_exported(self):
        self.start(ANDROID)
        self.enter("eall.sqlite")
        self.see("Wrote .*all.sqlite")
        with closing(sqlite3.connect(self.directory / "all.sqlite")) as database:
            self.assertEqual(
                [row[0] for row in database.execute("select total_ns from jobs order by id")],
                [job["total_ns"] for job in jobs(ANDROID)],
            )


class Tables(TerminalCase):
    def test_groups_by_context_and_time(self):
        self.start(ANDROID, "--job", 1, size=(160, 45))
        self.enter("Bcomm")
        for comm in ("RenderThread", "camera.ml"):
            totals = values(comm, "total_ns")
            self.see(f"{comm} +{len(totals)} jobs .*p50 +{shown(rank(totals, 50))} p99 +{shown(rank(totals, 99))}")
        self.keys("B", "C-u")
        self.enter("ctx,1s")
        counts = re.findall(r"camera.ml, ctx 12, \d-\d s +(\d+) jobs", self.see("by ctx,1s"))
        self.assertEqual((len(counts), sum(map(int, counts))), (3, len(values("camera.ml", "id"))))

    def test_a_group_s_whole_key_and_its_rows_are_seen_on_a_small_screen(self):
        self.start(ANDROID, "--by", "ctx,1s")
        self.see("RenderThread, ctx 7, 0-1 s +p50", "RenderThread, ctx 7, 1-2 s +p50")
        self.keys("G", "Enter")
        self.see(r"▾ .*, 2-3 s.*\n( +▏?\d+ .*\n){5}")

    def test_columns_and_sizes_come_back_with_the_command_line(self):
        self.start(ANDROID, "--job", 85)
        self.keys("K", "C-u")
        self.enter("id,nothing,comm")
        self.see("no field 'nothing'", "^:columns id,nothing,comm")
        self.keys("End", "C-u")
        self.enter("comm,id,wait")
        before = self.see(r"comm +▴id +wait +│").splitlines()
        self.keys("_", "|")
        after = self.see(r"comm +▴id +wait +│").splitlines()

        def corner(lines):
            return next((y, line.index("┬")) for y, line in enumerate(lines) if "┬" in line)

        self.assertTrue(corner(after)[0] > corner(before)[0] and corner(after)[1] < corner(before)[1])
        self.enter(":cmdline")
        self.see("gpugantt .*android")
        self.start(*shlex.split(self.tmux("show-buffer"))[1:])
        self.assertEqual(corner(self.see(r"comm +▴id +wait +│").splitlines()), corner(after))

    def test_two_contexts_waits_on_one_axis(self):
        for options, environment in (((), ""), (("--ascii",), "NO_COLOR=1")):
            self.start(ANDROID, "--job", 85, *options, before=environment)
            self.keys("V", "w", "O")
            self.enter(":job 84")
            for waits in (values("RenderThread", "wait_ns"), values("camera.ml", "wait_ns")):
                self.see(f"p50 {shown(rank(waits, 50))} +p99 {shown(rank(waits, 99))}", "O unpin")
            self.keys("O", "T")
            self.see(
                "compute: wait over time", f"{shown(rank(values('camera.ml', 'wait_ns'), 99))} .* p99$", without="unpin"
            )

    def test_stages_open_on_the_costliest(self):
        trace = TRACES / "simulated/mesa-msm.pftrace.gz"
        costs = Counter()
        for stage in parse_csv(output("stages", trace, "--csv")):
            costs[stage["name"]] += stage["self_ns"]
        self.start(trace)
        self.enter(":list stages")
        self.see(f"▾self.*\n▸ {costs.most_common(1)[0][0]} .* sum", f"┬─ {costs.most_common(1)[0][0]}: self")

    def test_events_are_matched_as_shown_and_exported(self):
        with_switch = re.findall(b"sched_switch.*camera", gzip.decompress((TRACES / "android.txt.gz").read_bytes()))
        self.start(ANDROID)
        self.keys("7")
        self.enter("/sched_switch.*camera")
        self.see(f" {len(with_switch)} matches")
        self.enter("e")
        self.see("Wrote")
        self.assertEqual(len(parse_csv((self.directory / "events.csv").read_text())), len(with_switch))

    def test_a_copied_explanation_stands_alone(self):
        self.start(ANDROID, "--frame", 79)
        self.keys("Enter")
        self.see("q close")
        self.keys("Y")
        self.see("clipboard")
        self.assertRegex(
            " ".join(self.tmux("show-buffer").split()),
            r"(?i)android\.dat.*frame 79 of RenderThread is late.*camera\.ml",
        )


class Kernels(TerminalCase):
    def test_long_names_are_told_apart_and_read_whole(self):
        def name(functor):
            arguments = "at::detail::Array<char*, 3>, " * 12
            return f"void at::native::elementwise_kernel<128, 2, {arguments}at::native::{functor}<float> >(int)"

        training = Training()
        for number in range(3):
            with training.step(number):
                training.launch(name("MulFunctor"), 900)
                training.launch("cutlass_" + "x" * 380 + "_tn_align8", 500)
                training.launch("cutlass_" + "x" * 380 + "_nn_align8", 300)
                training.synchronise()
        self.start(self.save(training.text(), "trace.json"), "--job", 1)
        self.see("tn_align8 .*p50 500 ?us", "nn_align8 .*p50 300 ?us", r"job 1 \(elementwise_kernel.* ran for 900 us")
        self.keys("Enter", "z", "G")
        self.assertIn("".join(name("MulFunctor").split()), "".join(self.see("Full name").split()))

    def test_training_opens_on_its_slow_step_with_the_verdict(self):
        training = Training()
        for number in range(1, 9):
            with training.step(number):
                training.launch("gemm", 30_000 if number == 6 else 9_000)
                training.launch("tiny", 5)
                training.synchronise()
        self.start(self.save(training.text(), "trace.json"))
        self.see("^ step 6 ", r"It is\s+GPU-bound", r"\(o: steps\)", "─ gemm: exec")

    def test_each_rank_has_a_folder_of_lanes(self):
        files = []
        for number in range(2):
            training = Training(number, 2)
            with training.step(1):
                training.launch(f"gemm{number}", 900)
                training.synchronise()
            files.append(self.save(training.text(), f"rank{number}.json"))
        self.start(*files, size=(120, 45))
        self.see(r"(?s)▾ rank0.*gemm0.*▾ rank1.*gemm1.*─ Jobs")
