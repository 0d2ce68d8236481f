"""Threads, CPUs and spans on the screen."""
import random
import re

from support import SHARED, TRACES, answer, needs_shared, output, parse_csv
from terminal import TerminalCase

STUTTER = TRACES / "stutter-smp.dat"


class Machine:
    """Writes the kernel's text for one CPU. Times are in milliseconds."""

    def __init__(self):
        self.lines, self.running = [], ("<idle>", 0)

    def log(self, time, event):
        name, tid = self.running
        self.lines.append(f"{name}-{tid} [000] d... {10 + time / 1000:.6f}: {event}\n")

    def switch(self, time, to, state="S"):
        self.log(time, "sched_switch: prev_comm={} prev_pid={} prev_prio=120 ".format(*self.running)
                 + "prev_state={} ==> next_comm={} next_pid={} next_prio=120".format(state, *to))
        self.running = to

    def wake(self, time, thread):
        self.log(time, "sched_waking: comm={} pid={} prio=120 target_cpu=000".format(*thread))

    def mark(self, time, text):
        self.log(time, f"tracing_mark_write: {text}")


APP, HELPER, HOG, IDLE = ("app", 100), ("helper", 200), ("hog", 300), ("<idle>", 0)


def phone():
    """No GPU jobs. Of 20 frames, the 7th sleeps until a helper wakes it, and the 13th loses its CPU."""
    machine = Machine()
    for number in range(20):
        start = number * 40
        machine.switch(start, APP, "R")
        machine.mark(start + 0.5, f"B|100|doFrame {number}")
        end = start + 4
        if number == 7:
            machine.switch(start + 1, HELPER)
            machine.wake(start + 21, APP)
            machine.switch(start + 22, APP)
            end = start + 24
        elif number == 13:
            machine.switch(start + 1, HOG, "R")
            machine.switch(start + 31, APP)
            end = start + 34
        machine.mark(end - 1, "B|100|swap")
        machine.mark(end - 0.5, "E|100")
        machine.mark(end, "E|100")
        machine.switch(end + 0.5, IDLE, "D" if number == 3 else "S")
        machine.wake(start + 39.9, APP)
    return "".join(machine.lines)


class WithoutJobs(TerminalCase):
    def test_it_opens_on_the_thread_that_draws(self):
        screen = self.start(self.save(phone()))
        self.assertRegex(screen.splitlines()[3], "^ app .*▆")
        self.see("40 spans", r"doFrame \d+ took 3.50 ms on app", "no GPU jobs", r"other threads  2 threads",
                 without="^ +hog")

    def test_the_slowest_frame_leads_to_the_thread_that_had_its_cpu(self):
        self.start(self.save(phone()))
        self.keys("S")
        self.see("doFrame 13 took 33.5 ms on app: 30.0 ms waiting for a CPU", "▒ runnable ▒")
        self.keys("r")
        self.see(r"app \(100\) waited for a CPU for 30.0 ms, preempted, while hog \(300\) had CPU 0")
        self.keys("r")
        self.see(r"hog \(300\) ran for 30.0 ms", r"^ +hog .*CPU 0")
        self.keys("u", "u")
        self.see("doFrame 13 took")

    def test_a_waker_is_one_key_away(self):
        self.start(self.save(phone()))
        self.keys("S", "S")
        self.see("doFrame 7 took 23.5 ms")
        self.keys("[")
        self.see(r"helper \(200\) ran for 21.0 ms", r"^ +helper ")
        self.keys("u")
        self.see("doFrame 7 took")

    def test_states_and_cpus_without_colour_or_unicode(self):
        self.start(self.save(phone()), "--zoom", "120ms,200ms", before="LC_ALL=C NO_COLOR=1")
        self.see(r"^ app +#+.?x blocked x+.*#.*---")
        self.enter(":goto 535ms")
        self.see(r"^ app .*\+ runnable \+", r"^  CPU 0 +\d+% .*\[hog-")

    def test_the_cursor_selects_states_and_steps_through_them(self):
        self.start(self.save(phone()))
        self.keys("S", "BTab", "k")
        self.see(r"app \(100\) waited for a CPU for 30.0 ms")
        self.keys(".")
        self.see(r"app \(100\) ran for 3.50 ms on CPU 0")
        self.keys("S")
        self.see(r"app \(100\) ran for 4.50 ms")

    def test_an_id_that_keeps_coming_back_has_one_lane(self):
        machine = Machine()
        for start in range(0, 100, 20):
            machine.switch(start, HELPER, "R")
            machine.switch(start + 10, IDLE, "X")
        self.start(self.save("".join(machine.lines)))
        self.keys("F")
        lanes = re.findall(r"^  helper .*", self.see("─ Threads").split("Threads")[0], re.M)
        self.assertEqual([len(re.findall(r"▆▆▆+", lane)) for lane in lanes], [5])

    def test_instants_stand_for_the_time_until_the_next(self):
        machine = Machine()
        for number, start in enumerate((0, 10, 20, 45, 55, 65)):
            machine.switch(start, APP, "R")
            machine.mark(start, f"[Compositor] NewFrame idx={number}")
            machine.mark(start + 3, "[Compositor] Present")
            machine.switch(start + 8, IDLE)
        self.start(self.save("".join(machine.lines)), size=(100, 24))
        self.see("◆…Pres", without=r"◆\[Compo\w*[◆ ]")
        self.enter(":select marker 100 10ms")
        self.keys("S")
        self.see(r"25.0 ms to the next; app: 17.0 ms asleep, 8.00 ms\s+running", r"asleep\s+may\s+hide")


class WithJobs(TerminalCase):
    def test_the_opening_does_not_depend_on_the_size(self):
        for path in (STUTTER, TRACES / "android.dat", self.save(phone())):
            selected = {re.search(r"^ (job|span|frame) \d+ ", self.start(path, size=size), re.M)[0]
                        for size in ((60, 20), (80, 24), (200, 55))}
            self.assertEqual(len(selected), 1)

    def test_spans_and_threads_are_filtered_sorted_and_exported_as_by_the_commands(self):
        self.start(STUTTER, size=(100, 30))
        self.keys("o", "o")
        self.enter("/DrawFrame")
        self.keys("S")
        spans = output("spans", STUTTER, "--filter", "DrawFrame")
        longest = max(parse_csv(spans), key=lambda row: row["duration_ns"])
        self.see("150 match", "DrawFrame: duration, n=150", f"^ span {longest['id']} ")
        self.enter("e")
        self.see("Wrote 150 rows to spans.csv")
        self.assertEqual((self.directory / "spans.csv").read_text(), spans)
        self.keys("o")
        self.enter(":sort -runnable")
        threads = output("threads", "--csv", STUTTER)
        starved = max(parse_csv(threads), key=lambda row: row["runnable_ns"])
        self.see("threads: running", rf"^ {re.escape(starved['comm'])} \({starved['tid']}\)")
        self.enter("e")
        self.see("Wrote")
        self.assertEqual((self.directory / "threads.csv").read_text(), threads)
        self.keys("o")
        self.see("189 jobs")

    def test_from_a_job_to_its_waiter_and_back_to_the_job(self):
        self.start(STUTTER, "--job", 47, size=(100, 40))
        self.see(r"^  RenderThread .*≈ job 47 ≈")
        self.keys("]")
        self.see(r"RenderThread waited 26.5 ms for job 47")
        self.keys("[")
        self.see("job 47 took")

    def test_lanes_are_found_pinned_and_folded(self):
        self.start(STUTTER, "--job", 47, size=(100, 50))
        self.see(r"▾ game \d+  2 of 3 threads", "▸ other threads", without="^  irq-hog")
        self.enter(":lane irq-hog")
        self.see("^▸ irq-hog")
        self.keys("*", "R")
        self.assertRegex(self.see("Read again").splitlines()[2], "irq-hog")
        self.keys("C")
        self.see(r"▸ game \d+  3 threads", without="^  RenderThread")
        self.enter(":47")
        self.keys("]")
        self.see("^. RenderThread")

    def test_empty_lanes_give_way(self):
        self.start(TRACES / "drm.dat", "--job", 108)
        self.keys(*"w" * 12)
        self.see("^ gfx_0.0.0", without="^ sdma0")
        self.keys("F")
        self.see("^ sdma0")

    def test_fit_shows_the_complete_data_and_then_the_whole(self):
        self.start(TRACES / "drm-overrun.dat")
        self.keys("F")
        self.see(r"^ +[45]\d\d ms ", without="^ gfx_0.0.0 .*╱")
        self.keys("F")
        self.see(r"^ +984 ms ", "^ gfx_0.0.0 .*╱╱╱")

    def test_contexts_differ_without_colour(self):
        screen = self.start(STUTTER, "--job", 48, "--zoom", "0.68s,0.8s", size=(160, 40), before="NO_COLOR=1")
        self.keys("C")
        swatches = dict(re.findall(r"^▸ (\S) (\S+), ctx", self.see("^▸ . ml-worker"), re.M))
        lane = re.search(r"^ gfx_0.0.0 .*", screen, re.M)[0]
        self.assertEqual(len(swatches), len(re.findall(r"^▸ \S \S+, ctx", self.screen(), re.M)))
        self.assertIn(next(fill for fill, name in swatches.items() if name == "RenderThread"), lane)
        self.assertEqual(len(re.findall(r"\x1b\[7m", self.screen("-e").splitlines()[3])), 1)

    def test_random_keys(self):
        keys = [*"jjjkkgGwsadfF,.cH*UxSr[]u()o<>ItCpnNmvyYzR6", "Enter", "Tab", "BTab", "NPage"]
        for seed, arguments in enumerate(([STUTTER], [self.save(phone())], [STUTTER, "--window", "1s,1.5s"])):
            self.start(*arguments, size=(200, 55) if seed == 0 else (80, 24))
            dice = random.Random(seed)
            for _ in range(40):
                self.keys(*dice.choices(keys, k=8))
            self.quit()


@needs_shared
class RealCaptures(TerminalCase):
    def test_the_longest_compositor_frame(self):
        path = SHARED / "traces/public/amdgpu.dat"
        self.start(path)
        self.enter(":marker NewFrame")
        self.keys("G", "k", "k", "k", "k", "Enter", "q", "Enter", "z")
        longest = max(parse_csv(output("frames", "--csv", path, "--marker", "NewFrame")),
                      key=lambda row: row["interval_ns"] or 0)
        self.see(f"frame {longest['frame']} of RenderThread", "RenderThread +running")

    def test_waits_show_without_switches(self):
        self.start(SHARED / "traces/public/adreno-kgsl.txt.gz", "--job", 309, size=(200, 40))
        self.see(r"^  GL updater .*≈ job \d+ ≈")

    def test_merged_requests_leave_no_holes_and_the_load_is_the_summarys(self):
        path = SHARED / "traces/public/i915-desktop-lowlevel.txt.gz"
        self.start(path, "--job", 43, size=(120, 40))
        self.see("^ rcs0 .*█", "^ {14}.*▒▒▒", without="^ rcs0 .*▒")
        self.keys("F")
        self.see(rf"^ rcs0 +{round(answer('summary', path)['blocks'][0]['load_percent'])}% ")


class Causes(TerminalCase):
    def test_a_long_interrupt_is_named_on_its_cpu_and_in_the_path(self):
        self.start(TRACES / "weston.dat", "--frame", 1102, size=(140, 50))
        self.see(r"CPU 0 .*tasklet slow_tasklet", r"irq +\d+% .*tasklet slow_tasklet",
                 "frame 1102 .*!weston interrupted")
