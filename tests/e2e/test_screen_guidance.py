"""What leads a new user on: the bottom bar, the help, and answers that lose nothing in a narrow terminal."""
import re

from support import TRACES, output
from terminal import TerminalCase

STUTTER = TRACES / "stutter.dat"


class Guidance(TerminalCase):
    def test_the_bar_offers_the_next_step(self):
        self.start(STUTTER, ready=r"^\{\} late  Enter why  r walk path .*\? help  q quit$")
        self.keys("r")
        self.see(r"^\{\} late .*\[ into step .*q quit$")
        self.keys("[")
        self.see(r"^Enter why  r walk path .*u back ", without="into step")
        self.keys("6")
        self.see(r"jk scroll .*q close$")
        self.keys("q", "BTab")
        self.see(r"^ws zoom  ad pan ")

    def test_the_bar_offers_no_late_frames_where_there_are_none(self):
        self.start(TRACES / "simulated/v3d.dat.gz")
        self.see("S slowest", without=r"\{\} late")

    def test_the_bar_keeps_help_and_quit_when_narrow(self):
        self.start(STUTTER, size=(44, 20), ready=r"^\{\} late .*\? help  q quit$")

    def test_the_help_leads_with_five_keys(self):
        self.start(STUTTER)
        self.keys("?")
        first = self.see(r"Help.*\n Why was it late\?").split("late?")[1].split("\n\n")[0]
        self.assertEqual(re.findall(r"^   (\S.*?)  ", first, re.M), ["}", "Enter", "r", "[", "1 !"])

    def test_a_report_has_its_title_once(self):
        self.start(STUTTER)
        self.keys("!")
        self.see(r"Findings.*\n Frames\n   - game ", "^Enter go there")

    def test_a_narrow_path_keeps_every_word(self):
        path = output("why", STUTTER, "--frame", 136).split("step to blame")[1].split("median\n")[1].split("\n\n")[0]
        path = path.replace("job 172, RenderThread", "job 172,")  # names may be shortened
        for width in (60, 80):
            self.start(STUTTER, size=(width, 60))
            self.keys("Enter", "z")
            shown = self.see("z restore").replace(";", " ").split("step to blame")[1].split("shorter steps")[0]
            self.assertLessEqual(set(path.split()), set(shown.split()))

    def test_percentiles_fit_a_terminal(self):
        self.start("stats", STUTTER, size=(80, 60), ready="^status 0")
        self.see(r"^  Perc +wait +exec +total +queue\n.*\n  5pc ", r"^  Perc +ring\n", r"^100pc +37639636$")
        self.assertRegex(output("stats", STUTTER), r"Perc +wait +exec +total +queue +ring\n")

    def test_likely_guesses_work(self):
        self.assertEqual(output("help", cwd=self.directory), output("--help"))
        self.assertEqual(output("help", "why", cwd=self.directory), output("why", "--help"))
        self.assertEqual(output("jobs", "--csv", STUTTER), output("jobs", STUTTER))
