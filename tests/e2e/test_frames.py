"""Frames: series, lateness, paths and verdicts, on recordings with known faults and on generated schedules."""
import json
import re

from game import FAULTS, PERIOD, Game
from support import MS, ROOT, SHARED, TRACES, Case, answer, needs_shared, output, parse_csv, pick, run, sample_text
from test_truth import Script

STUTTER = TRACES / "stutter.dat"


def frames(*arguments):
    return parse_csv(output("frames", "--csv", *arguments))


def late(*arguments):
    return [frame for frame in frames(*arguments) if frame["late"] == "1"]


def verdict(*arguments):
    return answer("frames", *arguments)["series"][0]["verdict"]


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
        planted = [(fault["cause"].removeprefix("scheduler-"), None if fault["cause"] == "io" else fault["culprit"])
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
        self.assertRegex(sentence, r"^game makes 52 fps on a 60 Hz display\. It mostly keeps up, but 14 of its 150 ")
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
                         "cause,cause_ns,thread,culprit,reported,root_cause,root_culprit,detail")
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
        smooth, rough = Game(1), Game(1)
        for number in range(200):
            smooth.frame({})
            rough.frame({"io": 40 * MS} if number % 10 == 5 else {})
        diff = answer("diff", self.save(smooth.text(), "old"), self.save(rough.text(), "new"))
        self.assertEqual([(round(row["old_fps"]), round(row["new_fps"]), row["change"]) for row in diff["series"]],
                         [(60, 50, "more late")])
        self.assertEqual(pick(diff["frame_causes"], "cause", "old_frames", "new_frames"), [("io", 0, 20)])

    @needs_shared
    def test_real_captures(self):
        public = SHARED / "traces/public"
        self.assertRegex(verdict(public / "amdgpu-steamvr-app.txt.gz"),
                         r"^VKRenderThread makes 47 fps on a 90 Hz display\. It is GPU-bound: it needs about 13\.\d ms "
                         r"of GPU time for each 11\.2 ms frame\. RenderThread shares gfx with it, "
                         r"and waits up to 16\.7 ms behind it")
        self.assertIn("amdgpu_cs:0 makes up to 94 fps", output("frames", public / "amdgpu-steamvr-app.txt.gz"))
        self.assertRegex(verdict(public / "amdgpu.dat"), r"^RenderThread makes 90 fps on a 90 Hz display\. It keeps up")
        self.assertEqual(pick(late(public / "systrace-legacy-escaped.txt.gz"), "series", "cause"),
                         [("ndroid.launcher", "cpu")] * 2)
        for name in ("i915-desktop-lowlevel.txt.gz", "i915-h264encode-lowlevel.txt.gz", "i915-flip-vblank.dat"):
            self.assertEqual(late(public / name), [])


class Generated(Case):
    def check(self, game):
        """Each fault makes one frame late, whose path tiles it and blames the fault."""
        path = self.save(game.text())
        found = late(path, "--filter", "pid=500")
        self.assertEqual([(frame["cause"], frame["culprit"] or "") for frame in found],
                         [(fault, game.culprit(fault)) for fault, _, _ in game.planted])
        for frame, (fault, _, end) in zip(found, game.planted):
            self.assertAlmostEqual(frame["end_ns"], end, delta=MS)
        for frame in game.dice.sample(found, min(len(found), 3)) + frames(path)[7:8]:
            steps = answer("why", path, "--frame", frame["frame"])["path"]
            self.assertEqual([frame["begin_ns"]] + [step["end_ns"] for step in steps],
                             [step["begin_ns"] for step in steps] + [frame["end_ns"]])
            self.assertEqual([step["cause"] for step in steps if step["blamed"]], [frame["cause"]] * (frame in found))
        return path

    def play(self, game, faults_of, count=7):
        for _ in range(count):
            for _ in range(game.dice.randint(12, 16)):
                game.frame({})
            game.frame(faults_of())
        for _ in range(6):
            game.frame({})
        return game

    def each_fault(self, game, least, most):
        order = game.dice.sample(FAULTS, len(FAULTS))
        return self.play(game, lambda: {order.pop(): game.dice.randint(least, most) * MS})

    def test_one_fault_at_a_time(self):
        for seed in range(4):
            with self.subTest(seed):
                self.check(self.each_fault(Game(seed, markers=seed % 2, hertz=(60, 90)[seed // 2]), 20, 60))

    def test_of_two_at_once_the_larger_is_named(self):
        for seed in range(4):
            with self.subTest(seed):
                game = Game(seed, markers=seed % 2)
                pair = lambda: dict(zip(game.dice.sample(FAULTS[:6], 2), (45 * MS, 20 * MS)))
                self.check(self.play(game, pair))

    def test_a_deep_pipeline(self):
        for seed in range(2):
            with self.subTest(seed):
                self.check(self.each_fault(Game(seed, gpu=16 * MS, depth=3, refreshes=0, markers=seed % 2), 90, 120))

    def test_a_cap_of_30_fps_is_not_late_but_its_stalls_are(self):
        for markers in (False, True):
            self.check(self.each_fault(Game(5, refreshes=2, markers=markers), 40, 60))
            game = self.play(Game(6, refreshes=2, markers=markers), dict, 2)
            self.assertRegex(verdict(self.check(game)), r" makes 30 fps on a 60 Hz display\. It keeps up with what")

    def test_a_pause_is_not_late_and_not_in_the_rate(self):
        for markers in (False, True):
            game = Game(7, markers=markers)
            for number in range(100):
                game.frame({}, pause=game.dice.randint(40, 900) * MS if number % 10 == 9 else 0)
            self.assertRegex(verdict(self.check(game)), r" makes 60 fps .* none of its 100 frames is late\.$")

    def test_too_slow_on_every_frame(self):
        for options, words, cause in ((dict(gpu=28 * MS), r"36 fps .* GPU-bound: it needs about 28\.\d ms", "gpu"),
                                      (dict(draw=24 * MS), r"30 fps .* CPU-bound: \w+ computes for about 24\.", "cpu"),
                                      (dict(gpu=20 * MS, refreshes=0), "50 fps .* GPU-bound", None)):
            for markers in (False, True):
                with self.subTest(options, markers=markers):
                    path = self.save(self.play(Game(8, markers=markers, **options), dict, 4).text())
                    self.assertRegex(verdict(path), words)
                    self.assertEqual({frame["cause"] for frame in frames(path)[3:]}, {cause})

    def test_low_clocks_and_little_cores_are_named(self):
        for levels, words in (({1: (1800, 600)}, "600 MHz on CPU 1, which reaches 1800 MHz"),
                              ({0: (2400, 2400), 1: (900, 900)}, "900 MHz on CPU 1, perhaps a little core")):
            game = Game(9, draw=24 * MS)
            for cpu, megahertz in levels.items():
                for step, level in enumerate(megahertz):
                    game.log(game.now + (1 + step) * MS, cpu, f"cpu_frequency: state={level * 1000} cpu_id={cpu}")
            self.assertIn(words, verdict(self.save(self.play(game, dict, 2).text())))

    def test_flips_are_a_displays_frames(self):
        game = self.play(Game(10), lambda: {"gpu": 30 * MS}, 3)
        for count in sorted({(end - 100_000 * MS) // PERIOD + 1 for end in game.ends}):
            game.log(100_000 * MS + count * PERIOD + 2000, 4,
                     f"drm_vblank_event_delivered: file=00000000aa55aa55, crtc=0, seq={count}", interrupt=True)
        self.assertEqual(pick(late(self.save(game.text()), "--series", "flips"), "series", "cause"),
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
