"""The flame graph pane."""
from xml.etree import ElementTree

from perf_stacks_writer import Profile
from support import TRACES
from terminal import TerminalCase
from test_perf_stacks import SLOW, StacksCase

FRAMES = ("--marker", "frame", "--target", "16ms")


class Flames(StacksCase, TerminalCase):
    def test_a_frame_is_moved_through_zoomed_and_exported_without_colour(self):
        self.start(self.save(self.profile().text()), *FRAMES, "--frame", 11, "--ascii", before="NO_COLOR=1")
        self.keys("9")
        self.see("CPU samples of frame 11", r"^\[hot +\]\[slow +\]$", r"slow \(game.so\): 30 samples, 86%$")
        self.see(r"^p mode  t off-CPU  ws zoom  e export ")
        self.keys("h")
        self.see(r"hot \(game.so\): 5 samples, 14%; self 4")
        self.keys("w", "j")
        self.see("zoomed to hot", r"^\[hot {75}\]$", r"^\[clear_page +\]$", r"clear_page \(kernel\): 1 sample, 3%")
        self.keys("s")
        self.see(r"^\[hot +\]\[slow +\]$", without="zoomed")
        self.keys("p")
        self.see("CPU samples of all threads", r"\[hog +\]")
        self.keys("p")
        self.see(
            "late frames: \\+ more than in good frames",
            r"^\[-hot +\]\[\+slow +\]$",
            r"60 samples, 86%, against 0% \(0\) in good frames",
        )
        self.keys("e", "Enter")
        self.see("Wrote the flame graph to flames.svg")
        titles = [title.text for title in ElementTree.parse(self.directory / "flames.svg").iterfind(".//{*}title")]
        self.assertIn("slow (game.so): 60 samples, 86%, against 0% (0) in good frames", titles)
        self.keys("p", "p", "t")
        self.see("Time asleep of all threads", r"__schedule \(kernel\): .* ms asleep, 100%")
        self.keys("q")
        self.see(r"q quit", without="Time asleep")
        self.quit()

    def test_a_run_against_its_baseline_at_any_size(self):
        old = Profile(self.program, [each for each in self.game.samples if each.stack != SLOW], self.game.trace)
        self.start(self.save(self.profile().text()), "--baseline", self.save(old.text(), "old"), size=(100, 30))
        self.keys("9", "p", "p", "p")
        self.see(
            "more than in the baseline", r"\[\+slow +\]", r"slow \(game.so\): 60 samples, .* against 0% \(0\) in the"
        )
        self.tmux("resize-window", "-x", "30", "-y", "8")
        self.keys("G", "w", "g", "l", "F", "j")
        self.see(r"^ game: 260 samples")
        self.quit()

    def test_a_trace_with_no_samples_says_how_to_get_some(self):
        self.start(TRACES / "stutter.dat")
        self.keys("9", "j", "w", "e", "Enter")
        self.see("no CPU samples; record them with", "There is no stack to export")
        self.quit()

    def test_a_file_of_samples_alone(self):
        self.start(self.save(Profile(self.program, self.game.samples).write()), "--kallsyms", self.symbols)
        self.keys("9")
        self.see("CPU samples of all threads", r"\[game +\]\[hog +\]", r"spin \(game.so\): \d+ samples")
        self.keys("p")
        self.see("There are none here. p shows other stacks")
        self.keys("q")
        self.see("Summary")
        self.quit()
