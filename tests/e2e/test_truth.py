"""What may be said: twice the trace gives twice the counts, like is compared with like, unseen is not fine."""
import gzip
import json
import random
import re
import subprocess

from support import BINARY, ENVIRONMENT, HANG_SECONDS, MS, ROOT, SHARED, TRACES, US, Case
from support import answer, needs_shared, output, pick, run, sample_text, texts

START = 100_000 * MS


class Script:
    """Android's GPU events, as text."""

    def __init__(self):
        self.lines, self.free_at, self.count = [], {}, 0

    def add(self, time, text, task="irq-9"):
        self.lines.append((time, f"{task} [000] ..... {self.stamp(time)}: {text}\n"))

    @staticmethod
    def stamp(time):
        return f"{(START + time) // 10**9}.{(START + time) % 10**9:09}"

    def switch(self, time, block, context=0, job=0, priority=0):
        self.add(time, f"gpu_sched_switch: gpu_name={block} ts={self.stamp(time)} next_ctx_id={context} "
                       f"next_prio={priority} next_job_id={job}")

    def job(self, enqueue, length, context=1, kind="3D", name="game", block="GPU", priority=1):
        """Runs when its block is free, and never ends if it has no length. Returns its id."""
        self.count += 1
        self.add(enqueue, f"gpu_job_enqueue: ctx_id={context} job_id={self.count} type={kind}",
                 f"{name}-{100 + context}")
        begin = max(enqueue, self.free_at.get(block, 0)) + 5 * US
        self.switch(begin, block, context, self.count, priority)
        if length:
            self.free_at[block] = begin + length
            self.switch(begin + length, block)
        return self.count

    def text(self):
        return "".join(line for _, line in sorted(self.lines, key=lambda pair: pair[0]))


def frames_of(passes, period, count=60, changes=None, spacing=20 * US):
    """Each frame enqueues its passes in a burst. `changes` maps (frame, pass) to another length."""
    script, dice, ids = Script(), random.Random(7), {}
    for frame in range(count):
        for place, length in enumerate(passes):
            length = (changes or {}).get((frame, place), int(length * dice.uniform(0.95, 1.05)))
            ids[frame, place] = script.job(frame * period + place * spacing, length)
    return script, ids


def repeated(text, copies):
    """A sample end to end, with its times, ids and sequence numbers moved on."""
    lines = [line for line in text.splitlines(True) if not line.startswith("#")]
    times = [float(match[1]) for line in lines if (match := re.search(r" (\d+\.\d+): ", line))]
    seconds = int(max(times) - min(times)) + 1
    result = []
    for copy in range(copies):
        later = lambda match: f"{match[1]}{int(match[2]) + copy * seconds}{match[3]}"
        onwards = lambda match: f"{match[1]}{int(match[2]) + copy * 100_000 if int(match[2]) else 0}"
        result += [re.sub(r"((?:job_id| id|seqno|seq)=)(\d+)", onwards,
                          re.sub(r"( |ts=)(\d+)(\.\d{6,9}[: ])", later, line)) for line in lines]
    return "".join(result)


class Repetition(Case):
    def test_copies_multiply_counts_and_keep_findings_and_verdicts(self):
        for name in ("android", "drm", "gator"):
            text = sample_text(name).decode()
            one = self.save(repeated(text, 1), "one")
            for copies in (2, 9):
                with self.subTest(name=name, copies=copies):
                    self.compare(one, self.save(repeated(text, copies), "many"), copies)

    def compare(self, one, many, copies):
        def hold(command, section, same, multiplied, *options):
            single, multiple = (json.loads(run(command, "--json", path, *options).stdout)[section]
                                for path in (one, many))
            self.assertEqual(pick(multiple, *same), pick(single, *same))
            for key in multiplied:
                self.assertEqual([row[key] for row in multiple], [row[key] * copies for row in single])

        hold("summary", "findings", ["kind"], [])
        hold("summary", "types", ["name", "exec_p50_ns", "total_p99_ns"], ["jobs"])
        hold("why", "outliers", ["root_comm", "root_type", "root_cause", "abnormal"], ["jobs", "excess_ns"])
        hold("why", "tails", ["type", "cause", "tail_ns"], ["tail_jobs"])
        hold("delays", "delays", ["waiting", "running", "worst_ns", "priority_inversion"], ["jobs", "time_ns"])
        hold("check", "budgets", ["met", "value_ns"], ["jobs", "beyond_limit"], "--budget", "p99(exec)<3ms")

    def test_a_rare_kind_of_outlier_survives_many_worse_ones(self):
        script = Script()
        for number in range(20 * 260):
            start = number * 250 * MS
            script.job(start, 190 * MS if number % 20 == 7 else 100 * MS, 1, "compute", "trainer")
            script.job(start + 200 * MS, 40 * MS if number % 20 == 9 else MS, 2)
        path = self.save(script.text())
        self.assertEqual(pick(answer("why", path)["outliers"], "root_type", "jobs"), [("compute", 260), ("3D", 260)])
        self.assertIn("260 3D jobs of game were slow", output("summary", path))

    def test_every_finding_is_counted_and_the_text_says_when_it_is_cut(self):
        script = Script()
        for number in range(7 * 20):
            context = number % 7
            length = (10 + context) * MS if number // 7 == 9 else MS
            script.job(number * 100 * MS, length, context + 1, name=f"app{context}")
        path = self.save(script.text())
        self.assertEqual([re.search(r"app\d", row["text"])[0] for row in answer("summary", path)["findings"]],
                         [f"app{context}" for context in range(6, -1, -1)])
        self.assertIn("And 4 smaller findings", output("summary", path))

    def test_a_path_of_any_length_reaches_its_root(self):
        script, count = Script(), 500
        for number in range(count):
            fence = f"fence={2 + number % 2 * 2}:{number // 2 + 1}"
            fields = f"dev=0, {fence}, ring=ring{number % 2}, job count:0, hw job count:1, client_id:0"
            script.add(number * 2 * US, f"drm_sched_job_queue: {fields}", "app-100")
            if number:
                script.add(number * 2 * US, f"drm_sched_job_add_dep: {fence} depends on "
                                            f"fence={4 - number % 2 * 2}:{(number - 1) // 2 + 1}", "app-100")
            script.add(50 * MS + number * 100 * US if number else US, f"drm_sched_job_run: {fields}")
            script.add(50 * MS + number * 100 * US + 90 * US, f"drm_sched_job_done: {fence} signaled")
        path = self.save(script.text())
        self.assertEqual([step["job"] for step in answer("why", path, "--job", count)["path"]], [*range(count, 0, -1)])
        self.assertRegex(output("why", path, "--job", count), r"492 more steps[^$]*root cause: job 1 ")

    def test_a_deep_backlog_leads_back_to_the_job_that_caused_it(self):
        script = Script()
        for number in range(12_000):
            script.job(number * MS, 1500 * MS if number == 5000 else 100 * US)
        groups = answer("why", self.save(script.text()))["outliers"]
        self.assertEqual(pick(groups, "root_job", "abnormal"), [(5001, True)])
        self.assertEqual(groups[0]["jobs"], 1676)  # the queue shrinks by 895 us a job, down to 500 us

    def test_the_worst_delay_and_an_inversion_come_first_among_many_contexts(self):
        for contexts in (40, 1100):
            script = Script()
            for number in range(2 * contexts):
                script.job(number // 20 * 50 * MS + number % 20, 2 * MS, 10 + number % contexts, name="vm")
            late = contexts * 10 * MS
            script.job(late, 30 * MS, 1, name="backup", priority=2)
            victim = script.job(late + 10 * US, MS, 2, name="compositor", priority=0)
            path = self.save(script.text())
            self.assertEqual(pick(answer("delays", path)["delays"][:1], "running", "worst_job", "priority_inversion"),
                             [("backup, ctx 1", victim, True)])
            self.assertRegex(output("summary", path), r"Priority inversion.*compositor")


class Passes(Case):
    def outliers(self, script):
        return pick(answer("why", self.save(script.text()))["outliers"], "root_job", "abnormal")

    def test_a_long_job_in_every_frame_is_the_workload(self):
        tiny = 60 * US
        graded = [int(20 * US * 1.23**place) for place in range(27)]
        for passes, period in (([5 * MS, tiny], 11 * MS), ([tiny] * 12 + [8 * MS], 16 * MS),
                               ([9 * MS] + [tiny] * 30, 33 * MS), ([MS] * 14 + [6 * MS], 100 * MS),
                               ([MS] * 9 + [60 * MS], 1000 * MS), (graded, 33 * MS)):
            with self.subTest(passes=len(passes), period=period):
                script, ids = frames_of(passes, period)
                self.assertEqual(self.outliers(script), [])
                why = output("why", self.save(script.text()), "--job", ids[30, passes.index(max(passes))])
                self.assertRegex(" ".join(why.split()), "the workload's normal cost")
                self.assertNotIn("root cause", why)

    def test_an_outlier_is_compared_with_its_own_pass(self):
        for place, length, usual in ((1, 20 * MS, r"[45]\.\d\d ms"), (0, 2500 * US, r"\d\d\.\d us")):
            script, ids = frames_of([60 * US, 5 * MS, 60 * US], 33 * MS, changes={(20, place): length})
            self.assertEqual(self.outliers(script), [(ids[20, place], True)])
            path = answer("why", self.save(script.text()), "--job", ids[20, place])["path"]
            self.assertRegex(path[-1]["text"], f"^root cause: .* \\(median {usual}\\)$")

    def test_ordinary_work_in_the_way_is_no_root_cause(self):
        script = Script()
        for frame in range(60):
            script.job(frame * 50 * MS, 10 * MS, 1, name="game")
            script.job(frame * 50 * MS + (MS if frame == 30 else 20 * MS), MS, 2, name="compositor")
        self.assertEqual(self.outliers(script), [(61, False)])
        why = output("why", self.save(script.text()), "--job", 62)
        self.assertEqual(("root cause" in why, "normal work that was ahead of it" in why), (False, True))

    def test_the_abnormal_job_is_blamed_before_a_longer_ordinary_one(self):
        script, ids = frames_of([10 * MS, 100 * US, 100 * US], 50 * MS, changes={(20, 1): 6 * MS})
        path = answer("why", self.save(script.text()), "--job", ids[20, 2])["path"]
        self.assertEqual(pick(path[-1:], "job", "root_cause"), [(ids[20, 1], True)])

    def test_the_planted_outliers_are_found(self):
        for name, comm in (("android", "camera.ml"), ("nvdla", "detector"), ("drm", "Web Content")):
            group = answer("why", TRACES / f"{name}.dat")["outliers"][0]
            self.assertEqual(pick([group], "root_comm", "root_cause", "abnormal"), [(comm, "exec", True)])


class Unseen(Case):
    def ending(self, tail, count=200):
        script = Script()
        for number in range(count):
            script.job(number * 2 * MS, MS)
        script.job(count * 2 * MS, None)
        script.add(count * 2 * MS + tail, "print: still here")
        return self.save(script.text(), f"tail{tail}")

    def verdict(self, path, budget, *options):
        done = run("check", path, "--json", "--budget", budget, *options)
        return done.returncode, json.loads(done.stdout)

    def test_an_unfinished_job_counts_once_it_is_past_the_limit(self):
        for tail, budget, status in ((10 * MS, "max(total)<16ms", 0), (20 * MS, "max(total)<16ms", 1),
                                     (20 * MS, "max(exec)<16ms", 1), (20 * MS, "max(wait)<16ms", 0),
                                     (20 * MS, "p99(total)<16ms", 0), (5000 * MS, "p99(total)<16ms", 1),
                                     (5000 * MS, "p99(total)<6s", 0)):
            with self.subTest(tail=tail, budget=budget):
                self.assertEqual(self.verdict(self.ending(tail), budget)[0], status)

    def test_a_hang_on_a_ring_holds_up_what_is_queued_behind_it(self):
        script = Script()
        for number in range(30):
            fields = f"dev=0, fence=2:{number + 1}, ring=gfx, job count:0, hw job count:1, client_id:0"
            script.add(number * 2 * MS, f"drm_sched_job_queue: {fields}", "app-100")
            if number < 22:
                script.add(number * 2 * MS + US, f"drm_sched_job_run: {fields}")
            if number < 20:
                script.add(number * 2 * MS + MS, f"drm_sched_job_done: fence=2:{number + 1} signaled")
        script.add(3000 * MS, "print: still here")
        path = self.save(script.text())
        self.assertEqual([pick(self.verdict(path, f"max({measure})<16ms")[1]["budgets"], "beyond_limit")
                          for measure in ("total", "exec", "wait", "queue")], [[(10,)], [(1,)], [(9,)], [(8,)]])
        self.assertEqual(pick(answer("summary", path)["findings"], "kind", "job"), [("unfinished", 21), ("frames", 21)])
        self.assertEqual(pick(answer("why", path)["unfinished"], "job"), [(21,)])
        self.assertRegex(output("diff", TRACES / "drm.dat", path), "in the new trace, job 21")

    def test_an_end_that_is_only_missing_is_no_hang(self):
        lines = sample_text("drm").decode().splitlines(True)
        ends = [at for at, line in enumerate(lines) if re.search("drm_sched_process_job|dma_fence_signaled", line)]
        for dropped in (set(ends[300:303]), set(ends)):
            path = self.save("".join(line for at, line in enumerate(lines) if at not in dropped))
            self.assertEqual(answer("why", path)["unfinished"], [])
            self.assertNotEqual(run("check", path, "--budget", "max(total)<100ms").returncode, 1)

    def test_check_says_when_most_jobs_are_unmeasured(self):
        lines = sample_text("android").decode().splitlines(True)
        path = self.save("".join(line for at, line in enumerate(lines) if at < 800 or "gpu_job_enqueue" not in line))
        status, report = self.verdict(path, "p50(wait)<1s")
        self.assertEqual((status, pick(report["budgets"], "mostly_unmeasured")), (0, [(True,)]))
        self.assertIn("most jobs are unmeasured", texts(report["remarks"]))
        self.assertEqual(self.verdict(path, "p50(wait)<1s", "--require-measured")[0], 1)
        self.assertEqual(self.verdict(TRACES / "android.dat", "p50(wait)<1s", "--require-measured")[0], 0)
        self.assertEqual(self.verdict(TRACES / "android.dat", "p50(ring)<1s", "--require-measured")[0], 1)

    def test_diff_does_not_call_a_large_change_none(self):
        old, new = TRACES / "nvdla-instance.dat", TRACES / "nvdla.dat"
        self.assertRegex(output("diff", old, new), r"^No significant change, but .* too few jobs to rule out chance")
        self.assertIn(("DLA0", "exec", "too few jobs to tell", False),
                      pick(answer("diff", old, new)["measures"], "type", "measure", "change", "significant"))
        self.assertRegex(output("diff", new, new), r"^No significant change\.")
        self.assertRegex(output("diff", new, TRACES / "android.dat"), "^Nothing to compare")

    def test_diff_sees_the_last_percent_of_many_jobs(self):
        def run_with(worst):
            script = Script()
            for number in range(4000):
                script.job(number * 30 * MS, worst + number if number % 50 == 0 else MS + number % 97)
            return self.save(script.text(), str(worst))
        self.assertIn(("exec", "slower tail"),
                      pick(answer("diff", run_with(10 * MS), run_with(20 * MS))["measures"], "measure", "change"))


class Agreement(Case):
    def test_a_range_changes_no_row(self):
        """A second GPU appears late in the first of these, and so gives the early jobs' block its number."""
        late_device = self.save(gzip.decompress((ROOT / "tests/inputs/second-gpu.dat.gz").read_bytes()))
        for path in (late_device, TRACES / "drm.dat", TRACES / "android.dat", TRACES / "nvdla.dat"):
            whole = output("jobs", path).splitlines()
            part = output("jobs", path, "--to", "1s").splitlines()
            self.assertTrue(2 < len(part) < len(whole))
            self.assertLessEqual(set(part), set(whole))
            types = {row["name"] for row in answer("summary", path, "--to", "1s")["types"]}
            self.assertEqual({row["type"] for row in answer("stats", path, "--to", "1s")["stats"]}, types)

    @needs_shared
    def test_the_known_answers(self):
        if BINARY != [str(ROOT / "build/gpugantt")]:
            self.skipTest("its large inputs are read once, by the plain build")
        # One case has a time limit, which a busy machine can miss.
        untimed = {**ENVIRONMENT, "BASH_FUNC_timeout%%": f'() {{ shift; command timeout {HANG_SECONDS} "$@"; }}'}
        done = subprocess.run([SHARED / "tools/check-cases", *BINARY, SHARED / "traces/cases/truth.cases"],
                              capture_output=True, text=True, env=untimed)
        self.assertEqual(done.returncode, 0, done.stdout)
