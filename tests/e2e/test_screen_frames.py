"""Frames on the screen, and ways to share what it shows."""
import re
import shlex
from xml.etree import ElementTree

from samples import START, Job, add_scheduler
from support import MS, SHARED, TRACES, needs_shared, output, parse_csv
from terminal import TerminalCase
from test_screen_threads import phone
from writer import Task, Trace

STUTTER = TRACES / "stutter.dat"


def late_frames(*options):
    rows = parse_csv(output("frames", "--csv", STUTTER, "--series", "game", *options))
    return [row for row in rows if row["late"] == "1"]


class Frames(TerminalCase):
    def test_it_opens_on_the_worst_late_frame_with_its_path_in_sight(self):
        worst = max(late_frames(), key=lambda row: row["interval_ns"])
        self.start(STUTTER)
        self.see(f"frame {worst['frame']} of game is late", f"^ game +14 late .*!{worst['cause']}: {worst['culprit']}",
                 "^ +RenderThread ", f"^ +{worst['thread']} .*runnable", f"^ +{worst['culprit']} .*CPU 0",
                 rf"behind\s+{worst['culprit']}")

    def test_it_opens_on_the_series_that_the_summary_leads_with(self):
        """The light one draws first, and its frame is the later. The heavy one has more GPU time."""
        trace = Trace()
        for task, work, stall in ((Task(300, "light", 0), 1, 90), (Task(400, "heavy", 1), 8, 40)):
            start = START + task.cpu * MS
            for frame in range(60):
                length = (stall if frame == 30 else work) * MS
                add_scheduler(trace, Job(frame, task, frame + 1, start, start + 1000, None, start + length), task.comm)
                start += (1 + length // (16 * MS)) * 16 * MS
        self.start(self.save(trace.dat(), "two.dat"))
        self.see(r"frame \d+ of heavy is late")

    def test_every_late_frame_is_visited_with_its_cause(self):
        self.start(STUTTER, "--job", 1, size=(160, 40))
        for frame in late_frames():
            self.keys("}")
            self.see(f"frame {frame['frame']} of game is late",
                     "^ game .*!" + frame["cause"].replace("others", "GPU busy"), f"^ frame {frame['frame']} .*!")
        self.keys("}")
        self.see("There is no later late frame; 14 in all")

    def test_walking_a_path(self):
        blocked = next(row for row in late_frames() if row["cause"] == "blocked")
        self.start(STUTTER, "--frame", blocked["frame"], size=(160, 40))
        self.keys("r")
        self.see(r"to blame: asset-loader ran on the CPU for .*, while RenderThread waited")
        self.keys("[")
        self.see(r"^ asset-loader \(\d+\) ran")
        self.keys("u")
        for step in ("game ran on the CPU", r"job \d+ .* ran for", "RenderThread ran on the CPU"):
            self.keys("r")
            self.see(rf"^ frame {blocked['frame']}: {step}")
        self.keys("r")
        self.see("That is the end of its path")
        self.keys("u")
        self.see(f"frame {blocked['frame']} of game is late")

    def test_no_late_frame_vanishes_when_zoomed_out(self):
        self.start(STUTTER, size=(200, 40))
        self.keys("F")
        lane = re.search(r"^ game +14 late (.*)", self.see(r"^ +2\.9\d s ", "^ frame times"), re.M)[1]
        self.assertEqual(len(re.findall("!+", lane)), 14)

    @needs_shared
    def test_a_late_first_frame_is_tall_in_the_graph(self):
        """It takes 1.12 s of the 2.74, and the graph's top is four budgets."""
        self.start(SHARED / "traces/perfetto/android15-frames.pftrace", size=(160, 45))
        self.see(r"^ +80\.0 ms +█{50,60} *$")

    @needs_shared
    def test_iterations_beside_a_compositors_frames_do_not_name_the_table(self):
        self.start(SHARED / "traces/public/i915-h264encode-lowlevel.txt.gz", "--of", "frames", size=(120, 30))
        self.see("─ Frames ", "h264encode iterations", "▾ compiz")

    def test_the_table_and_the_export_are_the_commands(self):
        self.start(STUTTER, "--series", "game", "--target", "30Hz", size=(100, 30))
        self.keys("o")
        self.enter("/late=1")
        self.see(f" {len(late_frames('--target', '30Hz'))} match", "game: interval")
        self.enter(":target")
        self.keys("q")
        self.enter("e")
        self.see("Wrote 14 rows to frames.csv")
        self.assertEqual((self.directory / "frames.csv").read_text(),
                         output("frames", "--csv", STUTTER, "--series", "game", "--filter", "late=1"))

    def test_a_bad_marker_leaves_the_frames_and_the_baselines_as_they_were(self):
        self.start(STUTTER, "--of", "frames", "--baseline", STUTTER, size=(140, 30))
        self.enter(":marker (")
        self.see("missing closing parenthesis")
        self.enter(":measure duration")
        self.see("duration: ▀game ▄old", "▄ p50 10.2 ms")

    def test_a_line_of_the_report_leads_to_its_frame(self):
        self.start(STUTTER, "--job", 1, size=(140, 90))
        self.keys("6")
        self.see("game runs at 52 fps on a 60 Hz display")
        self.keys("G", "Enter")
        fifth = sorted(late_frames(), key=lambda row: -row["interval_ns"])[4]
        self.see(f"frame {fifth['frame']} of game is late")


class Sharing(TerminalCase):
    def test_the_command_line_brings_back_marks_lanes_and_the_selection(self):
        self.start(STUTTER, size=(160, 50))
        self.keys("m", "{", "m")
        for command in (":hide vblanks", ":pin irq-hog", ":fold CPUs", ":filter RenderThread", ":mark job 3 5"):
            self.enter(command)
        self.enter(":list spans")
        self.enter("/Draw")
        self.keys("S", "m", "C")
        self.enter(":cmdline")
        self.see("--run")
        words = shlex.split(self.tmux("show-buffer"))
        self.keys("C-l")
        before = self.see("5 marked", r"^\* irq-hog", "▸ CPUs", "The median", without="--run|vblank")
        self.assertEqual(self.start(*words[1:], size=(160, 50), ready="The median"), before)

    def test_a_picture_has_the_verdict_and_keeps_names_as_text(self):
        name = "</text><script>&"
        self.start(self.save(phone().replace("doFrame", name)), size=(160, 30))
        self.keys("S")
        self.enter("eout.svg")
        self.see("Wrote the timeline to out.svg")
        root = ElementTree.parse(self.directory / "out.svg").getroot()
        self.assertEqual({part.tag.split("}")[1] for part in root.iter()}, {"svg", "rect", "text"})
        text = " ".join("".join(root.itertext()).split())
        self.assertIn(f"{name} 13 took", text)
        self.assertIn(re.search(r"\d+ times a second", output("frames", self.directory / "trace"))[0], text)

    def test_history_outlasts_the_run(self):
        state = self.directory / "kept"
        history = state / "gpugantt/history"
        self.start(STUTTER, before=f"XDG_STATE_HOME={state}")
        self.enter("/exec>2ms")
        self.enter(":goto 1s")
        self.quit()
        self.assertEqual(history.read_text(), "filter exec>2ms\ncommand goto 1s\n")
        history.write_text("".join(f"search {number}\n" for number in range(1000)) + "\0junk\n" + history.read_text())
        self.start(STUTTER, before=f"XDG_STATE_HOME={state}")
        self.keys("/", "Up")
        self.see("^/exec>2ms$")
        self.assertEqual(len(history.read_text().splitlines()), 202)
