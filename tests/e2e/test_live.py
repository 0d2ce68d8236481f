"""`live`, by replay: the flight recorder, and the screen."""
import csv
import random
import re
import signal
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from samples import START, Job, add_scheduler
from support import BINARY, ENVIRONMENT, HANG_SECONDS, MS, ROOT, SECOND, TRACES, US, Case, answer, jobs, output, run
from terminal import TerminalCase
from writer import IDLE, Task, Trace

GAME, CHATTER, PERIOD = Task(401, "game", 0), Task(500, "chatter", 1), 16_666_667
STUTTER = TRACES / "stutter.dat"


def game(frames, long_jobs=(), trace=None):
    """At 60 fps, with a job for each frame. `long_jobs` maps a frame to its job's length."""
    trace, dice, refresh = trace or Trace(), random.Random(7), 0
    for frame in range(frames):
        start = START + refresh * PERIOD + MS
        length = dict(long_jobs).get(frame, 4 * MS + dice.randrange(MS))
        add_scheduler(trace, Job(frame, GAME, frame + 1, start, start + 30 * US, None, start + length), "gfx")
        refresh += 1 + length // PERIOD
    for count in range(refresh):
        trace.add(START + count * PERIOD, IDLE, "drm_vblank_event", crtc=0, seq=count)
    return trace


def flood(length):
    """More than a glance takes, and more than stays unpacked."""
    trace = Trace()
    for number, at in enumerate(range(START, START + length, 50 * US)):
        if number % 12 == 0:
            trace.add(at, CHATTER, "print", buf=f"{number}".ljust(3000, "x"))
        else:
            trace.add(at, CHATTER, "gpu_frequency", state=number)
    return trace


class FlightRecorder(Case):
    def replay(self, path, name, *options):
        return run("live", "--replay", path, "-o", self.directory / name, *options)

    def catches(self, done):
        self.assertEqual(done.returncode, 0, done.stderr)
        return [line.split(": ", 1) for line in done.stdout.splitlines()]

    def test_replays(self):
        """They mostly wait, so they run side by side."""
        checks = [getattr(self, name) for name in dir(self) if name.startswith("check_")]
        with ThreadPoolExecutor(len(checks)) as pool:
            for check, outcome in [(check, pool.submit(check)) for check in checks]:
                with self.subTest(check.__name__):
                    outcome.result()

    def check_each_planted_fault_is_caught_once_with_its_cause(self):
        caught = self.catches(self.replay(STUTTER, "all.dat", "--count", "99"))
        faults = list(csv.DictReader((ROOT / "tests/expected/stutter.faults.csv").read_text().splitlines()))
        self.assertEqual(len(caught), len(faults))
        for (path, sentence), fault in zip(caught, faults):
            why = answer("why", "--frame", sentence.split()[1], path)
            self.assertEqual((why["sentence"], why["cause"]), (sentence + ".", fault["cause"].split("-")[-1]))
            self.assertTrue(why["begin_ns"] < int(fault["end_ns"]) and int(fault["start_ns"]) < why["end_ns"])
        self.assertTrue(output("events", STUTTER).startswith(output("events", caught[-1][0])))

    def check_count_and_names(self):
        folder = self.directory / "names"
        folder.mkdir()
        (folder / "live-2.dat").write_text("mine")
        done = run("live", "--replay", STUTTER, "--count", "2", cwd=folder)
        self.assertEqual([path for path, _ in self.catches(done)], ["live.dat", "live-3.dat"])
        self.assertEqual((folder / "live-2.dat").read_text(), "mine")

    def check_only_the_kept_stretch_is_saved(self):
        path = self.save(game(165, {163: 30 * MS}).dat(big_endian=True, long_size=4, buffer="gpu"), "keep")
        (saved, sentence), = self.catches(self.replay(path, "keep.dat", "--keep", "2s", "--trigger", "total>20ms"))
        rows = jobs(saved)
        self.assertRegex(sentence, rf"^job {len(rows) - 1} took 30.0 ms")
        self.assertTrue(1.9 * SECOND < rows[-1]["end_ns"] - rows[0]["end_ns"] < 2.1 * SECOND)

    def check_a_stall_that_is_longer_than_a_glance(self):
        path = self.save(game(85, {20: 1300 * MS}, flood(2400 * MS)).dat(), "flood")
        catch = lambda trigger: self.catches(self.replay(path, f"{trigger[:4]}.dat", "--trigger", trigger))
        with ThreadPoolExecutor() as pool:
            frame, job = pool.map(catch, ("late", "exec>1s"))
        self.assertEqual([sentence[:18] for _, sentence in frame + job], ["frame 21 of game i", "job 21 took 1.30 s"])
        saved = output("events", job[0][0])
        self.assertGreater(len(saved), 9_000_000)
        self.assertTrue(output("events", path).startswith(saved))

    def hung(self, name, *options):
        """The game's 31st job never ends, and nor does its frame. The trace goes on for 20 s."""
        make = lambda tool, *arguments, **more: subprocess.run(
            [sys.executable, ROOT / "tests/cases/make" / tool, *arguments], capture_output=True, check=True,
            **more).stdout
        path = self.save(make("todat.py", input=make("game.py", "hang=30", "gap=1200")), name)
        (saved, sentence), = self.catches(self.replay(path, f"{name}.dat", "--count", "1", "--keep", "30s", *options))
        self.assertLess(len(output("events", saved)), len(output("events", path)) - 5000, "not caught while it hung")
        return sentence

    def check_a_hung_job_is_caught_while_it_hangs(self):
        self.assertRegex(self.hung("job", "--trigger", "total>100ms"), "^job 31 ")

    def check_a_frozen_application_is_caught_while_it_hangs(self):
        self.assertRegex(self.hung("frame"), "^frame 31 of game is unfinished")

    def check_a_stall_that_is_longer_than_all_that_is_kept_is_caught_once(self):
        path = self.save(game(90, {45: 4500 * MS}).dat(), "stall")
        catch = lambda trigger: self.catches(
            self.replay(path, f"stall-{trigger[:4]}.dat", "--keep", "3s", "--trigger", trigger))
        with ThreadPoolExecutor() as pool:
            ((_, frame),), ((_, job),) = pool.map(catch, ("late", "total>100ms"))
        self.assertRegex(frame, r"^frame \d+ of game is unfinished")
        self.assertRegex(job, r"^job \d+ has no end in the trace: it has been running")

    def check_a_burst_is_one_catch(self):
        path = self.save(game(60, {20: 30 * MS, 21: 30 * MS, 22: 30 * MS, 50: 30 * MS}).dat(), "burst")
        first, second = self.catches(self.replay(path, "burst.dat"))
        self.assertRegex(first[1], r"^frame 21 of game is late.*\(and 2 more frames right after\)$")
        self.assertRegex(second[1], "^frame 51 of game is late(?!.*more)")

    def check_other_series_are_not_caught(self):
        done = self.replay(self.save(game(40, {20: 30 * MS}).dat(), "other"), "other.dat", "--series", "compositor")
        self.assertEqual((self.catches(done), (self.directory / "other.dat").exists()), ([], False))
        self.assertIn("nothing was caught", done.stderr)

    def check_a_recorded_loss_stays_marked(self):
        trace = game(40, {30: 30 * MS})
        trace.lose(START + 200 * MS, GAME.cpu, 77)
        done = self.replay(self.save(trace.dat(), "lossy"), "lossy.dat")
        self.assertIn("warning: events were lost", done.stderr)
        self.assertIn("77 events were lost", output("summary", self.catches(done)[0][0]))

    def start(self, path, name, *options):
        process = subprocess.Popen([*BINARY, "live", "--replay", path, "-o", self.directory / name, *options],
                                   stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True, env=ENVIRONMENT)
        self.addCleanup(process.kill)
        self.assertIn("is late", process.stdout.readline())
        return process

    def check_falling_behind_is_marked_as_loss(self):
        path = self.save(game(600, {frame: 30 * MS for frame in range(8, 600, 30)}).dat(), "slow")
        process = self.start(path, "slow.dat", "--keep", "2s")
        process.send_signal(signal.SIGSTOP)
        time.sleep(1.4)
        process.send_signal(signal.SIGCONT)
        summaries = (output("summary", line.split(": ")[0]) for line in process.stdout)
        self.assertTrue(any("the data is incomplete" in summary for summary in summaries))
        process.terminate()
        self.assertIn("warning: events were lost", process.communicate(timeout=HANG_SECONDS)[1])

    def check_a_signal_ends_it_cleanly(self):
        process = self.start(self.save(game(1800, {8: 30 * MS}).dat(), "long"), "long.dat")
        threads = [path.read_text() for path in Path(f"/proc/{process.pid}/task").glob("*/comm")]
        process.terminate()
        self.assertEqual((process.communicate(timeout=HANG_SECONDS), process.returncode), (("", ""), 0))
        self.assertGreaterEqual(threads.count("gpugantt itself\n"), 2)

    def test_mistakes(self):
        for status, wording, *arguments in (
                (2, "column 1: .*totl", STUTTER, "--trigger", "totl>2ms"),
                (2, "from 1s to 10min", STUTTER, "--keep", "5ms"),
                (2, "runs no command", STUTTER, "--", "true"),
                (2, "--no-cpu does not apply", STUTTER, "--no-cpu"),
                (2, "--trigger says what to catch", STUTTER, "--filter", "game"),
                (3, "is an input", STUTTER, "-o", STUTTER),
                (3, "/nowhere/x.dat: cannot write", STUTTER, "-o", "/nowhere/x.dat"),
                (3, "can be replayed; this is ftrace text", TRACES / "drm.txt.gz"),
                (3, "has no events to replay", self.save(Trace().dat()))):
            self.assert_fails(status, wording, "live", "--replay", *arguments, cwd=self.directory)

    def test_a_catch_that_cannot_be_saved_is_still_told(self):
        path = self.save(game(12, {8: 30 * MS}).dat())
        done = self.assert_fails(3, "No space left", "live", "--replay", path, "-o", "/dev/full")
        self.assertRegex(done.stdout, "^not saved: frame 9 of game is late")


class Screen(TerminalCase):
    def follow(self, *arguments):
        self.start("live", "--replay", *arguments, size=(100, 30), ready="")

    def count(self):
        return int(re.search(r"(\d+) jobs", self.screen())[1])

    def test_following_freezing_and_saving(self):
        self.follow(self.save(game(1800).dat(), "game.dat"))
        self.wait_for(r"game.dat  LIVE .*\n(.*\n)* game 60 fps, keeps up")
        self.keys("j")
        self.see("FROZEN", "^ job", "Z follow")
        frozen = self.count()
        self.keys("e")
        self.see("Save these .* to: live.dat")
        self.keys("Enter")
        self.see("Wrote .* of events to live.dat")
        self.assertEqual(len(jobs(self.directory / "live.dat")), frozen)
        time.sleep(0.3)
        self.keys("R")
        self.see("FROZEN", without=f" {frozen} jobs")
        self.keys("Z", "6")
        self.wait_for(r"LIVE .*\n(.*\n)*.*game runs at 60 fps")
        self.quit()

    def test_a_loop_that_draws_nothing_has_no_fps(self):
        trace = Trace()
        for at in range(START, START + 30_000 * MS, 20 * MS):
            trace.add(at, CHATTER, "print", buf="B|500|RunTimers")
            trace.add(at + 2 * MS, CHATTER, "print", buf="E|500")
        self.follow(self.save(trace.dat()))
        self.wait_for("chatter 50 per second")

    def test_a_trigger_freezes_on_the_match(self):
        path = self.save(game(40, {15: 30 * MS}).dat())
        self.follow(path, "--trigger", "late cause=gpu")
        self.see("CAUGHT", "frame 16 of game is late", "!gpu")
        self.keys("Z")
        self.see("ENDED|has ended", "40 jobs")
        self.quit()
        self.follow(path, "--trigger", "exec>20ms")
        self.see("CAUGHT", "job 16 took 30.0 ms")
        self.keys("Enter")
        self.see("q close")
        self.quit()
