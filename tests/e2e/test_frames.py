"""Frames: series, lateness, paths and verdicts, on recordings with known faults and on generated schedules."""
import json
import random
import re

from keyed import KeyedCase, frames, late, verdict
from scene import Scene
from shapes import Shape, Step, Trouble, play
from simulator import START
from support import MS, ROOT, SHARED, TRACES, Case, answer, needs_shared, output, parse_csv, pick, run, sample_text
from test_truth import Script

STUTTER = TRACES / "stutter.dat"
DISK = "device 254:0"  # nullb0, as block_rq_complete has it
PERIOD = 16_666_667
TROUBLES = (Trouble("cpu", 1), Trouble("runnable", 1), Trouble("cpu", 1, ("mutex",)), Trouble("io", 1),
            Trouble("starved", 1), Trouble("gpu", 1), Trouble("others", 1))


def without(name, pattern):
    return "".join(line for line in sample_text(name).decode().splitlines(True) if not re.search(pattern, line))


class Recordings(Case):
    def causes(self, name, path):
        """Of the game's late frames that overlap each planted fault; it may have no others."""
        faults = parse_csv((ROOT / f"tests/expected/{name}.faults.csv").read_text())
        found = late(path, "--filter", "RenderThread")
        said = [[(frame["cause"], frame["culprit"]) for frame in found
                 if frame["begin_ns"] < fault["end_ns"] and frame["end_ns"] > fault["start_ns"]] for fault in faults]
        self.assertEqual(len(found), len(faults))
        planted = [(fault["cause"].removeprefix("scheduler-"), DISK if fault["cause"] == "io" else fault["culprit"])
                   for fault in faults]
        return said, planted

    def test_every_planted_fault_is_named(self):
        for name in ("stutter", "stutter-smp"):
            forms = [TRACES / f"{name}.{form}" for form in ("dat", "txt.gz", "perf.txt.gz", "perf.data.zst")]
            forms += [self.save(without(name, pattern), f"{name}{place}")
                      for place, pattern in enumerate(("tracing_mark", "tracing_mark|fence_wait|vblank"))]
            for path in forms:
                with self.subTest(path.name):
                    said, planted = self.causes(name, path)
                    self.assertEqual(said, [[fault] for fault in planted])

    def test_missing_events_give_unknown_and_never_a_wrong_cause(self):
        for pattern, advice in ((" sched_", "sched:sched_switch"), (" sched_|tracing_mark", "sched:sched_switch"),
                                (" sched_wak", "sched:sched_waking")):
            with self.subTest(pattern):
                path = self.save(without("stutter-smp", pattern))
                said, planted = self.causes("stutter-smp", path)
                for one, fault in zip(said, planted):
                    self.assertIn(one, ([fault], [("unknown", None)]))
                self.assertIn(f"record {advice}", verdict(path))

    def test_the_commands_agree(self):
        sentence = verdict(STUTTER)
        self.assertRegex(sentence, r"^game runs at 52 fps on a 60 Hz display\. It stutters: 14 of its 150 ")
        self.assertTrue(" ".join(output("summary", STUTTER).split()).startswith(f"Frames - {sentence}"))
        rows = late(STUTTER, "--series", "^game$")
        self.assertEqual(sum(group["frames"] for group in answer("why", STUTTER)["late_frames"]), len(rows))
        for row in rows[:7]:
            why = answer("why", STUTTER, "--frame", row["frame"])
            self.assertEqual(pick([why], "cause", "culprit", "begin_ns"), pick([row], "cause", "culprit", "begin_ns"))
        part = late(STUTTER, "--series", "^game$", "--from", "1s", "--to", "2s")
        self.assertTrue(part and all(row in rows for row in part))
        self.assert_fails(2, "the trace has 189 frames", "why", STUTTER, "--frame", 190)

    def test_a_starved_job_says_by_whom(self):
        job = answer("frames", STUTTER)["late_frames"][0]["last_job"]
        self.assertRegex(answer("why", STUTTER, "--job", job)["sentence"],
                         "idle block while the driver's thread gfx_0.0.0 was starved of a CPU by audio-mixer")

    def test_choosing_series_and_frames(self):
        names = lambda *options: sorted({row["series"] for row in frames(STUTTER, *options)})
        self.assertEqual(output("frames", "--csv", STUTTER).split("\n")[0],
                         "frame,series,tgid,comm,begin_ns,end_ns,duration_ns,interval_ns,target_ns,late,jobs,gpu_ns,"
                         "cause,cause_ns,thread,culprit,reported,root_cause,root_culprit,detail,presented_ns,number")
        self.assertEqual(names(), ["game", "ml-worker"])
        for expression in ("pid=124", "pid=130", "comm=RenderThread", "comm~^game", "comm!~ml-", "pid=124 exec>30ms"):
            self.assertEqual(names("--filter", expression), ["game"], expression)
        self.assertEqual(names("--series", "worker"), ["ml-worker"])
        self.assertEqual(pick(frames(STUTTER, "--filter", "cause=blocked"), "culprit"), [("asset-loader",)] * 2)
        self.assertEqual(answer("frames", STUTTER, "--marker", "^prepare")["series"][0]["source"], "prepare")
        self.assertEqual(late(STUTTER, "--target", "20Hz", "--series", "game"), [])
        self.assertEqual({row["target_ns"] for row in frames(STUTTER, "--target", "11.1ms")}, {11_100_000})
        self.assert_fails(2, "no field 'exce'", "frames", STUTTER, "--filter", "exce>1ms")

    def test_budgets_statistics_and_diff(self):
        for budget, status in (("late(frames)<1%", 1), ("late(frames)<10%", 0), ("fps>58", 1), ("fps>50", 0),
                               ("p99(frame)<16ms", 1), ("p50(frame)<16ms", 0), ("p50(interval)<16ms", 1),
                               ("load<90%", 0), ("load<30%", 1), ("load<30% ml-worker", 0),
                               ("fps>20 comm=ml-worker", 1),
                               ("fps>58ms", 2), ("load<90", 2), ("fps>1 comm=nobody", 2)):
            self.assertEqual(run("check", STUTTER, "--budget", budget).returncode, status, budget)
        report = json.loads(run("check", STUTTER, "--json", "--budget", "late(frames)<1%").stdout)
        self.assertEqual(pick(report["budgets"], "subject", "value", "beyond_limit"), [("game", 9.333, 14)])
        stats = parse_csv(output("stats", "--of", "frames", "--csv", STUTTER, "--series", "game"))
        self.assertEqual(pick(stats, "measure", "n"), [("duration", 150), ("interval", 149), ("gpu", 150)])
        smooth = play(Shape(plan=(Step(),) * 200))
        rough = play(Shape(plan=((Step(),) * 5 + (Step(((Trouble("io", 1), 40 * MS),)),) + (Step(),) * 4) * 20))
        diff = answer("diff", self.save(smooth.text, "old"), self.save(rough.text, "new"))
        self.assertEqual([(round(row["old_fps"]), round(row["new_fps"]), row["change"]) for row in diff["series"]],
                         [(60, 50, "more late")])
        self.assertEqual(pick(diff["frame_causes"], "cause", "old_frames", "new_frames"), [("io", 0, 20)])

    @needs_shared
    def test_real_captures(self):
        public = SHARED / "traces/public"
        self.assertRegex(verdict(public / "amdgpu-steamvr-app.txt.gz"),
                         r"^VKRenderThread runs at 47 fps on a 90 Hz display\. It is GPU-bound: "
                         r"it needs about 13\.\d ms "
                         r"of GPU time for each 11\.2 ms frame\. RenderThread shares gfx with it, "
                         r"and waits up to 16\.7 ms behind it")
        self.assertIn("amdgpu_cs:0 runs at up to 94 fps", output("frames", public / "amdgpu-steamvr-app.txt.gz"))
        self.assertRegex(verdict(public / "amdgpu.dat"),
                         r"^RenderThread runs at 90 fps on a 90 Hz display\. It keeps up")
        self.assertEqual(pick(late(public / "systrace-legacy-escaped.txt.gz"), "series", "cause"),
                         [("ndroid.launcher", "cpu")])  # the layer's counter shows one repeat
        for name in ("i915-desktop-lowlevel.txt.gz", "i915-h264encode-lowlevel.txt.gz", "i915-flip-vblank.dat"):
            self.assertEqual(late(public / name), [])


def game(seed, bad_frames, **options):
    """Each bad frame, a tuple of stalls, comes after a dozen or more good ones."""
    dice, plan = random.Random(seed), []
    for stalls in bad_frames:
        plan += [()] * dice.randint(12, 16) + [stalls]
    return Shape(seed, tuple(Step(stalls, pace=dice.uniform(0.97, 1.03)) for stalls in plan + [()] * 6),
                 decoys=("spinner",), **options)


def each_fault(seed, least, most, **options):
    dice = random.Random(seed)
    return game(seed, [((trouble, dice.randint(least, most) * MS),) for trouble in dice.sample(TROUBLES, 7)], **options)


class Generated(KeyedCase):
    def check(self, shape):
        """Each fault makes one frame late, whose path tiles it and blames the fault."""
        scene = play(shape)
        path, rows = self.assert_key(scene)
        found = [row for row in rows.values() if row["late"] == "1"]
        self.assertEqual(len(found), sum(bool(step.stalls) for step in shape.plan))
        for row in found[:3] + [rows[7]]:
            self.assert_explained(path, row)
        return path

    def test_one_fault_at_a_time(self):
        for seed in range(4):
            with self.subTest(seed):
                self.check(each_fault(seed, 20, 60, spans=seed % 2, hertz=(60, 90)[seed // 2]))

    def test_of_two_at_once_the_larger_is_named(self):
        for seed in range(4):
            with self.subTest(seed):
                dice = random.Random(seed)
                pairs = [tuple(zip(dice.sample(TROUBLES[:6], 2), (45 * MS, 20 * MS))) for _ in range(7)]
                self.check(game(seed, pairs, spans=seed % 2))

    def test_a_deep_pipeline(self):
        for seed in range(2):
            with self.subTest(seed):
                self.check(each_fault(seed, 90, 120, jobs=(16 * MS,), queue=3, refreshes=0, spans=seed % 2))

    def test_a_cap_of_30_fps_is_not_late_but_its_stalls_are(self):
        for spans in (False, True):
            self.check(each_fault(5, 40, 60, refreshes=2, spans=spans))
            self.assertRegex(verdict(self.check(game(6, [()] * 2, refreshes=2, spans=spans))),
                             r" runs at 30 fps on a 60 Hz display\. It keeps up, and is idle")

    def test_a_pause_is_not_late_and_not_in_the_rate(self):
        dice = random.Random(7)
        plan = tuple(Step(pause=dice.randint(40, 900) * MS if number % 10 == 9 else 0) for number in range(100))
        for spans in (False, True):
            self.assertRegex(verdict(self.check(Shape(7, plan, spans=spans))),
                             r" runs at 60 fps .* none of its 100 frames is late\. Its longest gap is a pause of ")

    def test_too_slow_on_every_frame(self):
        for options, words, cause in (
                (dict(jobs=(28 * MS,)), r"36 fps .* GPU-bound: it needs about 28\.\d ms", "gpu"),
                (dict(work=(MS, 24 * MS)), r"30 fps .* CPU-bound: \w+ runs for about 24\.", "cpu"),
                (dict(jobs=(20 * MS,), refreshes=0), "50 fps .* GPU-bound", None)):
            for spans in (False, True):
                with self.subTest(options, spans=spans):
                    path = self.save(play(game(8, [()] * 4, spans=spans, **options)).text)
                    self.assertRegex(verdict(path), words)
                    self.assertEqual({frame["cause"] for frame in frames(path)[3:]}, {cause})

    def test_low_clocks_and_little_cores_are_named(self):
        for levels, words in (({1: (1800, 600)}, "600 MHz on CPU 1, which reaches 1800 MHz"),
                              ({0: (2400, 2400), 1: (900, 900)}, "900 MHz on CPU 1, perhaps a little core")):
            scene = Scene(game(9, [()] * 2, work=(MS, 24 * MS)))
            for cpu, megahertz in levels.items():
                for step, level in enumerate(megahertz, 1):
                    scene.machine.interrupt(START + step * MS, scene.machine.log,
                                            f"cpu_frequency: state={level * 1000} cpu_id={cpu}")
            self.assertIn(words, verdict(self.save(scene.play().text)))

    def test_flips_are_a_displays_frames(self):
        scene = play(game(10, [((Trouble("gpu", 1), 30 * MS),)] * 3, flips=True))
        self.assertEqual(pick(late(self.save(scene.text), "--series", "flips"), "series", "cause"),
                         [("flips 0", "gpu")] * 3)


class Rhythms(Case):
    def test_a_frame_that_is_submitted_in_two_parts_is_one_frame(self):
        script = Script()
        for number in range(120):
            script.job(number * PERIOD, MS)
            if number % 8 == 3:
                script.job(number * PERIOD + 5 * MS, MS)
        found = frames(self.save(script.text()))
        self.assertEqual([int(frame["jobs"]) for frame in found], [1 + (number % 8 == 3) for number in range(120)])

    def test_a_long_job_makes_its_frame_late_in_a_series_that_often_pauses(self):
        script = Script()
        for number in range(120):
            script.job(number * PERIOD + number // 20 * 1000 * MS, 13 * MS if number == 50 else MS)
        self.assertEqual(pick(late(self.save(script.text())), "gpu_ns", "cause"), [(13 * MS, "gpu")])
