"""What leads a new user on: the bottom bar, the help, and answers that lose nothing in a narrow terminal."""
import re

from support import ROOT, TRACES, output, run
from terminal import TerminalCase
from test_perf_stacks import StacksCase

STUTTER = TRACES / "stutter.dat"


class Guidance(StacksCase, TerminalCase):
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

    def test_the_help_leads_with_the_keys_that_find_a_cause(self):
        self.start(STUTTER)
        self.keys("?")
        first = self.see(r"Help.*\n Why was it late\?").split("late?")[1].split("\n\n")[0]
        self.assertEqual(re.findall(r"^   (\S.*?)  ", first, re.M), ["}", "Enter", "r", "[", "1 !", "\\"])

    def menu(self):
        """The keys that it offers, each with its name."""
        self.see(r"\\ more  \? help")
        self.type("\\")
        lines = self.see("^. Keys ─", r"^\? help  Esc close$").split(" Keys ")[1].splitlines()[1:-1]
        self.keys("q")
        self.see(without="Esc close")
        return dict(entry.split(" ", 1) for line in lines for entry in line[12:].split("  "))

    def test_every_key_is_offered_where_it_applies(self):
        self.start(STUTTER, size=(80, 180))
        self.keys("?")
        groups = self.see("Symbols").split(" Commands")[0].split("\n\n")
        self.assertEqual([line for group in groups for line in group.splitlines() if line.startswith("    ")], [])
        keys = set(re.findall(r"^   (\S+)", "\n".join(part for part in groups if not part.startswith(" Move")), re.M))
        # Every bar ends with the first three, and the others are the terminal's own habits.
        keys -= {"\\", "?", "q", "Q", "Esc", "Shift-Tab", "Ctrl-L", "Ctrl-Z"}
        self.assertGreater(len(keys), 55)
        sampled = self.save(self.profile().text())
        for size in (80, 24), (160, 45):
            self.start(STUTTER, "--baseline", STUTTER, "--window", "1,2", "--filter", "Render", "--run", "hide vblank",
                       "--run", "job 70", size=size)
            offered = set(self.menu())
            self.start(sampled, size=size)
            offered |= set(self.menu())
            self.start("live", "--replay", STUTTER, size=size)
            self.keys("Z")
            offered |= set(self.menu())
            self.assertEqual(keys - offered - {key for pair in offered if len(pair) == 2 for key in pair}, set(), size)

    def test_the_menu_has_only_what_applies(self):
        self.start(TRACES / "weston.dat")
        self.assertEqual(set(self.menu()) & set("34589cJ]UZ"), set())
        self.start(TRACES / "simulated/mesa-msm.pftrace.gz")
        self.assertIn("stages", self.menu()["o"].split("/"))
        self.start(TRACES / "simulated/kgsl.pftrace.gz")
        self.assertIn("counters", self.menu()["o"].split("/"))
        self.start(self.save(self.profile().text()))
        self.keys("9")
        self.assertLessEqual({"p": "mode", "t": "off-CPU", "Enter": "zoom in"}.items(), self.menu().items())

    def test_a_key_in_the_menu_acts_and_closes_it(self):
        self.start(STUTTER)
        self.type("\\B")
        self.see("^:group$", without="Keys")
        self.type("\\")
        self.see(r"^:group \\$")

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

    def test_why_speaks_of_missing_jobs_only_where_it_has_no_late_frames(self):
        self.assertEqual(run("why", TRACES / "weston.dat").stderr, "")
        self.assertIn("no GPU jobs", run("why", ROOT / "tests/cases/desktop/idle.dat").stderr)

    def test_likely_guesses_work(self):
        self.assertEqual(output("help", cwd=self.directory), output("--help"))
        self.assertEqual(output("help", "why", cwd=self.directory), output("why", "--help"))
        self.assertEqual(output("jobs", "--csv", STUTTER), output("jobs", STUTTER))
