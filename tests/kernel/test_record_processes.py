"""The processes of threads that were running before the recording. It needs no simulated GPU."""
import os
import shutil
import subprocess
import sys
from pathlib import Path

from guest import TRACEFS, RecorderCase, change, wait_until
from support import BINARY, output, parse_csv, trace_cmd

GUEST = {"MODULES": ""}
EVENTS = ("-e", "sched_process_wait")  # without a GPU, some must be named
# A thread that prints its id, and marks 30 frames for each line that it is given. Its markers name no process.
GAME = f"""import contextlib, os, sys, threading, time
def draw():
    marker = os.open("{TRACEFS}/trace_marker", os.O_WRONLY)
    print(threading.get_native_id(), flush=True)
    for line in sys.stdin:
        for n in range(30):
            with contextlib.suppress(OSError):  # refused for a moment as a recording ends
                os.write(marker, b"frame %d" % n)
            time.sleep(0.016)
        print("drawn", flush=True)
threading.Thread(target=draw).start()
"""


def tgids(path, tid):
    return [row["tgid"] and int(row["tgid"]) for row in parse_csv(output("threads", "--csv", path))
            if int(row["tid"]) == tid]


def series(path):
    return {row["series"] for row in parse_csv(output("frames", "--csv", "--marker", "^frame", path))}


class Processes(RecorderCase):
    def setUp(self):
        super().setUp()
        self.addCleanup(change, "trace", "")

    def game(self, name, title=None, by_link=False):
        """The interpreter under a name: a copy has it as its executable, and a link only in its command line."""
        (os.symlink if by_link else shutil.copy)(os.path.realpath(sys.executable), name)
        process = subprocess.Popen([title or f"./{name}", "-S", "-c", GAME, "--password=secret"],
                                   executable=f"./{name}", stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True)
        self.addCleanup(process.__exit__, None, None, None)
        process.thread = int(process.stdout.readline())
        return process

    def draw(self, process):
        print(file=process.stdin, flush=True)
        process.stdout.readline()

    def end(self, process):
        process.stdin.close()
        process.wait()

    def stop(self, recorder):
        recorder.terminate()
        return self.finish(recorder)

    def test_full_names_with_no_arguments_even_after_an_exit(self):
        names = ["a game with a long name", "a-linked-game-with-a-long-name", "a-retitled-game-named-so",
                 "Windows Game With Blanks.exe"]
        games = [self.game(names[0]), self.game(names[1], by_link=True),
                 self.game(names[2], f"{names[2]} --token secret/secret", by_link=True),
                 self.game(names[3], f"Z:\\secret\\{names[3]}", by_link=True)]
        self.game("secret-and-asleep")
        recorder = self.begin(*EVENTS)
        for game in games:
            self.draw(game)
        self.end(games[0])
        self.stop(recorder)
        self.assertEqual([tgids("trace.dat", game.thread) for game in games], [[game.pid] for game in games])
        self.assertEqual(series("trace.dat"), set(names))
        self.assertNotIn(b"secret", Path("trace.dat").read_bytes())
        report = subprocess.run(["trace-cmd", "report", "trace.dat"], capture_output=True)
        self.assertEqual((report.returncode, report.stdout.count(b": frame "), report.stderr), (0, 120, b""))

    def test_an_id_that_is_used_again(self):
        first = self.game("the-first-long-named-game")
        recorder = self.begin(*EVENTS)
        self.draw(first)
        self.end(first)
        Path("/proc/sys/kernel/ns_last_pid").write_text(str(first.thread - 1))
        second = self.game("the-second-long-named-game")
        self.assertEqual(second.pid, first.thread)
        for _ in range(3):
            self.draw(second)
        self.stop(recorder)
        self.assertEqual(tgids("trace.dat", first.thread), [first.pid, second.pid])
        self.assertEqual(series("trace.dat"), {"the-first-long-named-game", "the-second-long-named-game"})
        # This cut has neither the birth nor the exec.
        marks = [row["time_ns"] for row in parse_csv(output("events", "trace.dat")) if row["event"] == "print"]
        start = parse_csv(output("events", "trace.dat"))[0]["time_ns"]
        output("cut", "trace.dat", "--from", f"{marks[-30] - start}ns", "-o", "late.dat")
        self.assertEqual((tgids("late.dat", second.thread), series("late.dat")),
                         ([second.pid], {"the-second-long-named-game"}))
        self.assertNotIn(b"the-first", Path("late.dat").read_bytes())

    def test_live(self):
        self.game("secret-and-asleep")
        game = self.game("a-game-with-a-long-name")
        live = self.spawn(*BINARY, "live", *EVENTS, "--marker", "^frame", "--trigger", "frame>0", "--count", "1",
                          stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
        wait_until(lambda: self.draw(game) or live.poll() is not None)
        self.assertEqual(tgids("live.dat", game.thread), [game.pid])
        self.assertEqual(series("live.dat"), {"a-game-with-a-long-name"})
        self.assertNotIn(b"secret", Path("live.dat").read_bytes())
        self.assertIn(b"frame 1", trace_cmd("report", "live.dat"))

    def test_in_a_pid_namespace_nothing_is_false(self):
        game = self.game("a-game-with-a-long-name")
        for own_proc in (["--mount-proc"], []):
            with self.subTest(own_proc):
                recorder = self.begin(*EVENTS, "-o", "t.dat", "--", "cat", stdin=subprocess.PIPE,
                                      before=("unshare", "--pid", "--fork", *own_proc))
                self.draw(game)
                recorder.stdin.close()
                said = self.finish(recorder)
                recorder.stdin = None
                self.assertEqual("will have no tgid" in said, bool(own_proc))
                self.assertEqual(tgids("t.dat", game.thread), [None if own_proc else game.pid])
                header = Path("t.dat").read_bytes().partition(b"flyrecord")[0]
                self.assertEqual(b"a-game-with-a-long-name" in header, not own_proc)
