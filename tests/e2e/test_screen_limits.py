"""The screen under long work, stray input, and traces in which what matters is rare."""
import os
import re
import shutil
import signal

from support import TRACES, answer
from terminal import TerminalCase

ANDROID = TRACES / "android.dat"
# Slow to fail on a run of a's, but short of where a pattern is cut off.
SLOW_PATTERN = "^(a|aa){0,13}[yz][yz]"


def line(microseconds, event, pid=1):
    return f"app-{pid} [000] .... {10 + microseconds / 1e6:.6f}: {event}\n"


def switch(microseconds, context, job):
    return line(microseconds, f"gpu_sched_switch: gpu_name=GPU ts={10 + microseconds / 1e6:.9f} "
                              f"next_ctx_id={context} next_prio=0 next_job_id={job}")


def gpu_job(number, begin, end, kind="3D", queued=None, context=1):
    """Android's events for one job."""
    enqueue = line(queued or begin - 1, f"gpu_job_enqueue: ctx_id={context} job_id={number} type={kind}", context)
    return enqueue + switch(begin, context, number) + switch(end, 0, 0)


class LongWork(TerminalCase):
    def slow_trace(self):
        return self.save("".join(gpu_job(n, 100 * n + 10, 100 * n + 50, f"{'a' * 40}{n}") for n in range(1, 20001)))

    def test_the_first_ctrl_c_or_escape_stops_a_search(self):
        self.start(self.save("".join(line(100 * number, f"noise: {'a' * 40}") for number in range(200000))))
        self.keys("7")
        for key in ("C-c", "Escape"):
            self.keys("/", "C-u")
            self.enter(f"{SLOW_PATTERN}{key[0]}?")
            self.wait_for(r"Searching the events\.\.\. \d+%  Esc or Ctrl-C stops")
            self.keys(key)
            self.see("Searching the events was stopped", r"\? help")
        self.quit()

    def test_a_stopped_filter_changes_nothing(self):
        self.start(self.slow_trace(), "--filter", "id<=3", ready="3 match")
        self.enter(f":filter {SLOW_PATTERN}")
        self.wait_for(r"Filtering\.\.\. ")
        self.keys("C-c")
        self.see("Filtering was stopped", "/id<=3 +3 match")
        self.enter(":filter id<=5")
        self.see("5 match")
        self.quit()

    def test_typing_on_drops_the_work_for_the_old_line(self):
        self.start(self.slow_trace())
        self.type(f"/{SLOW_PATTERN}")
        self.wait_for(r"Filtering\.\.\. ")
        self.keys("C-u")
        self.enter("id=7")
        self.see("/id=7 +1 match")

    def test_a_signal_ends_long_work(self):
        self.start(self.slow_trace())
        self.enter(f":filter {SLOW_PATTERN}")
        self.wait_for(r"Filtering\.\.\. ")
        os.kill(self.process(), signal.SIGTERM)
        self.see("^status 143 sane")


class LargeTraces(TerminalCase):
    def test_a_large_trace_has_states_and_reads_a_jobs_events_again(self):
        """Too large to keep which events made each job."""
        threads = "prev_comm={0} prev_pid={1} prev_prio=1 prev_state=S ==> next_comm={2} next_pid={3} next_prio=1"
        turn = [f"sched_switch: {threads.format(*names)}" for names in (("app", 1, "b", 2), ("b", 2, "app", 1))]
        noise = "a-1 [0] 10.000000: n: x\n" * 300
        self.start(self.save("".join(
            gpu_job(n, 100 * n + 10, 100 * n + 50) + line(100 * n + 60, turn[0]) + line(100 * n + 90, turn[1], 2)
            + noise.replace("10.000000", f"{10 + (100 * n + 95) / 1e6:.6f}") for n in range(1, 10001))), "--job", 7777)
        self.see("^ app .*▆.*─")
        self.keys("J")
        self.see("Events of job 7777", "gpu_job_enqueue: ctx_id=1 job_id=7777", without="job_id=777[68]")
        self.keys("q", "F")
        self.see("^ app +[▁-█]{60}")
        self.keys("o")
        self.see("2 threads", r"app +1 +700 ms")


class StrayInput(TerminalCase):
    def test_mouse_reports_never_block(self):
        """Whole or cut short, and with the mouse just turned on or just turned off."""
        for keys in ("M\x1b[<0;5;5M", "MM\x1b[<0;5;5M", "M\x1b[<0;5", "MM\x1b[M !!", "M\x1b[M "):
            opening = self.start(ANDROID)
            self.type(keys)
            self.see(without=re.escape(opening))  # the message, or what a report that was cut short clicked on
            os.kill(self.process(), signal.SIGTERM)
            self.see("^status 143 sane")

    def test_an_export_never_replaces_the_baseline_or_waits_on_a_pipe(self):
        old = shutil.copy(ANDROID, self.directory / "old.csv")
        os.mkfifo(self.directory / "pipe")
        self.start(ANDROID, "--baseline", old)
        self.enter("eold.csv")
        self.keys("y")
        self.see("is an input")
        self.assertEqual(old.read_bytes(), ANDROID.read_bytes())
        self.enter("epipe")
        self.see("is a pipe")


class RareThings(TerminalCase):
    def test_a_column_that_one_job_in_thousands_fills(self):
        jobs = [gpu_job(number, 100 * number + 10, 100 * number + 50) for number in range(1, 10001)]
        held_up = gpu_job(1, 900060, 900070, queued=900020, context=2)
        lines = sorted("".join([*jobs, held_up]).splitlines(True), key=lambda text: text.split()[3])
        self.start(self.save("".join(lines)), size=(160, 24))
        self.see(r"total +others +idle")

    def test_jobs_that_a_full_stack_covers_can_be_reached(self):
        request = "dev=0, engine=0:0, ctx={}, seqno=1".format
        adds = [line(number, f"i915_request_add: {request(number)}") for number in range(1, 13)]
        ends = [line(1000 - number, f"i915_request_retire: {request(number)}") for number in range(12, 0, -1)]
        self.start(self.save("".join(adds + ends)), "--job", 1, size=(100, 50))
        self.see(r"covered +10")
        self.keys(*"." * 11)
        self.see("^ job 12 took")
        self.keys(*"," * 11)
        self.see("^ job 1 took")

    def test_unseen_time_is_drawn_and_the_load_is_a_lower_bound(self):
        """The ring is busy until 9 ms with a job from before the capture, whose beginning nobody saw."""
        job = "sched_job=52, timeline=gfx, context=31, seqno=9, ring_name=gfx, num_ibs=1"
        path = self.save("".join(f"app-7 [000] .... {time}: {event}\n" for time, event in (
            ("3.000000", f"amdgpu_cs_ioctl: {job}"), ("3.000020", f"amdgpu_sched_run_job: {job}"),
            ("3.009000", "dma_fence_signaled: driver=drm_sched timeline=gfx context=45 seqno=400"),
            ("3.012000", "dma_fence_signaled: driver=drm_sched timeline=gfx context=31 seqno=9"))))
        self.start(path)
        self.keys("F")
        shown = re.search(r"^ gfx +≥(\d+)% ·{20}", self.see("≥"), re.M)
        self.assertAlmostEqual(int(shown[1]), answer("summary", path)["blocks"][0]["load_percent"], delta=1)
