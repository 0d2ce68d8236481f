"""What recording does to applications' markers. It needs no simulated GPU, and so runs on any kernel."""
import os
import re
import select
import signal
import subprocess
import sys
import unittest

from guest import (COPIES_MARKERS, TRACEFS, RecorderCase, change, instances, pids_named, setting,
                   tracing_state, wait_until)
from support import BINARY, US, output, parse_csv

GUEST = {"MODULES": "", "CPUS": "2"}
EVENTS = ("-e", "sched_process_wait")  # without a GPU, some must be named
# Each marker holds a time from just before it, so the next one holds a time from after it.
TIMED = (sys.executable, "-S", "-c", f"""import os, time
marker = os.open("{TRACEFS}/trace_marker", os.O_WRONLY)
for n in range(20):
    os.write(marker, b"before %d" % time.monotonic_ns())
    os.write(marker, b"after %d" % time.monotonic_ns())
    time.sleep(0.02)""")
needs_loan = unittest.skipIf(COPIES_MARKERS, "this kernel's top-level buffer is never borrowed")
needs_copy = unittest.skipUnless(COPIES_MARKERS, "needs Linux 6.17")


def mark(text, cpu=0, times=1):
    """Fails if the kernel refuses it."""
    allowed = os.sched_getaffinity(0)
    os.sched_setaffinity(0, {cpu})
    try:
        with open(TRACEFS / "trace_marker", "wb", buffering=0) as marker:
            for number in range(times):
                marker.write(text.format(number).encode())
    finally:
        os.sched_setaffinity(0, allowed)


def mark_command(text, cpu):
    return "taskset", "-c", str(cpu), "sh", "-c", f"echo {text} >{TRACEFS}/trace_marker; true"


def top_lines():
    """From the pid on: the name before it is looked up at each reading."""
    return [re.sub(r"^ *\S+-(?=\d)", "", line) for line in setting("trace").splitlines() if not line.startswith("#")]


def markers(path="trace.dat"):
    return [(row["time_ns"], row["fields"].partition("buf=")[2].strip())
            for row in parse_csv(output("events", path)) if row["event"] == "print"]


def texts(path="trace.dat"):
    return [text for _, text in markers(path)]


class MarkerCase(RecorderCase):
    def setUp(self):
        super().setUp()
        self.addCleanup(change, "trace", "")


class Earlier(MarkerCase):
    def setUp(self):
        super().setUp()
        mark("earlier")
        mark("earlier, in\ntwo lines", cpu=1)
        self.earlier = top_lines()
        self.assertEqual(len(self.earlier), 3)

    def assert_kept(self):
        self.assertEqual(top_lines()[:len(self.earlier)], self.earlier)

    def test_they_stay_where_they_were_and_out_of_the_recording(self):
        self.assertNotIn("markers", self.record(*EVENTS, "--", *mark_command("hello", 1)))
        self.assertEqual(texts(), ["hello"])
        self.assert_kept()

    def test_live_keeps_them_too(self):
        output("live", *EVENTS, "--", *mark_command("hello", 1))
        self.assert_kept()

    def test_new_markers_are_on_the_monotonic_clock(self):
        for clock in ("local", "tai", "mono"):
            with self.subTest(clock):
                self.change("trace_clock", clock, "local")
                mark("earlier")
                self.record(*EVENTS, "-o", "t.dat", "--", *TIMED)
                found = markers("t.dat")
                self.assertEqual(len(found), 40)
                for (time, before), (_, after) in zip(found[::2], found[1::2]):
                    # An emulated kernel takes this long to tell the time.
                    self.assertGreater(time, int(before.split()[1]) - 50 * US)
                    self.assertLess(time, int(after.split()[1]) + 50 * US)

    @needs_loan
    def test_a_buffer_that_is_full_is_kept_whole(self):
        self.change("buffer_size_kb", 20, 1408)
        for overwrite in (1, 0):
            with self.subTest(overwrite=overwrite):
                self.change("options/overwrite", overwrite, 1)
                change("trace", "")
                try:
                    mark("earlier {}", times=2000)
                except OSError:
                    self.assertEqual(overwrite, 0)
                earlier, state = top_lines(), tracing_state()
                self.assertTrue(400 < len(earlier) < 2000)
                self.record(*EVENTS, "-o", "t.dat", "--", *TIMED)
                self.assertEqual((len(texts("t.dat")), top_lines(), tracing_state()), (40, earlier, state))

    def test_after_a_failure(self):
        self.assert_fails(3, "cannot run", "record", *EVENTS, "--", "nonesuch")
        self.assert_kept()

    def test_after_a_kill(self):
        process = self.begin(*EVENTS)
        process.send_signal(signal.SIGSTOP)
        mark("unread")
        process.kill()
        wait_until(lambda: not pids_named("gpugantt-sweep") and not instances())
        self.assert_kept()

    def test_after_a_kill_of_the_sweeper_too(self):
        process = self.begin(*EVENTS)
        os.kill(*pids_named("gpugantt-sweep"), signal.SIGKILL)
        process.kill()
        process.wait()
        self.record(*EVENTS, "--", *mark_command("hello", 0))
        self.assertEqual(texts(), ["hello"])
        self.assert_kept()

    @needs_loan
    def test_a_kill_between_any_two_steps_of_giving_back(self):
        """The instance's name and the snapshot are set as a run leaves them after each step."""
        steps = [("snapshot", 1), ("trace_marker", "unread"), ("tracing_on", 0), None, ("snapshot", 1),
                 ("tracing_on", 1), ("snapshot", 0)]
        for done in range(len(steps) + 1):
            with self.subTest(done):
                os.mkdir(TRACEFS / "instances/gpugantt-1.local.1.1408")
                for step in steps[:done]:
                    if step:
                        change(*step)
                    else:
                        with open(TRACEFS / "trace_pipe") as pipe:
                            self.assertIn("unread", pipe.readline())
                self.record(*EVENTS, "-o", "t.dat", "--", "true")
                self.assertEqual((top_lines(), instances()), (self.earlier, []))

    @needs_loan
    def test_a_session_that_starts_meanwhile_leaves_them_in_the_snapshot(self):
        self.addCleanup(change, "buffer_size_kb", 1408)
        self.addCleanup(change, "snapshot", 0)
        process = self.begin(*EVENTS)
        self.change("events/sched/sched_process_exec/enable", 1, 0)
        process.terminate()
        self.assertIn(f"earlier markers are in {TRACEFS}/snapshot", self.finish(process))
        self.assertIn(self.earlier[0], setting("snapshot"))

    @needs_loan
    def test_a_clock_that_cannot_be_converted_is_left_alone(self):
        self.change("trace_clock", "counter", "local")
        mark("earlier")
        self.earlier = top_lines()
        self.assertRegex(self.record(*EVENTS, "--", "true"), "markers are not recorded: .* holds earlier markers")
        self.assert_kept()


class Applications(MarkerCase):
    def test_they_can_mark_while_the_file_is_saved(self):
        for earlier in (0, 1):
            with self.subTest(earlier=earlier):
                change("trace", "")
                mark("earlier", times=earlier)
                process = self.begin(*EVENTS, "-o", "-", stdout=subprocess.PIPE)
                mark("{} " + "x" * 200, times=1000)  # more than a pipe holds
                process.terminate()
                select.select([process.stdout], [], [])
                mark("while saving")
                self.assertEqual(len(instances()), 1)
                saved = self.save(process.stdout.buffer.read())
                self.finish(process)
                self.assertEqual(len(texts(saved)), 1000)
                self.assertIn("while saving", top_lines()[-1])

    @needs_copy
    def test_they_can_mark_when_someone_turns_our_instance_off(self):
        process = self.begin(*EVENTS)
        own = f"instances/{instances()[0]}"
        wait_until(lambda: setting(f"{own}/options/copy_trace_marker") == "1")
        change(f"{own}/tracing_on", 0)
        wait_until(lambda: setting(f"{own}/options/copy_trace_marker") == "0")
        mark("taken")
        process.terminate()
        self.assertIn("turned tracing off", self.finish(process))


@needs_copy
class Copying(MarkerCase):
    """Probes, in an instance of the test's own, log what the recorder does to its instance, and when it waits."""
    PROBES = ("p:watch/open do_sys_openat2 path=+u0($arg2):ustring", "p:watch/write ksys_write digit=+u0($arg2):char",
              "p:watch/wait synchronize_rcu", "p:watch/remove tracefs_syscall_rmdir")

    def setUp(self):
        super().setUp()
        self.change("kprobe_events", "\n".join(self.PROBES), "")
        os.mkdir(TRACEFS / "instances/watch")
        self.addCleanup(os.rmdir, TRACEFS / "instances/watch")
        change("instances/watch/trace_clock", "mono")
        change("instances/watch/events/watch/enable", 1)

    def begin(self):
        process = self.spawn(*BINARY, "record", "--no-open", *EVENTS, stderr=subprocess.DEVNULL)
        wait_until(lambda: "copy_trace_marker=1" in self.steps())
        return process

    def steps(self):
        steps, path = [], ""
        logged = setting("instances/watch/trace")
        for name, value in re.findall(r"gpugantt.*-\d+ .*: (\w+): \(.*?\)(?: \w+=.(.*).)?", logged):
            if name == "open":
                path = value
            elif name != "write":
                steps.append(name)
            elif found := re.search(r"/gpugantt-\d+/.*?(tracing_on|copy_trace_marker)$", path):
                steps.append(f"{found[1]}={value}")
                path = ""
        return " ".join(steps)

    def assert_safe(self):
        """Of the first instance: it copies only while it is on, and is removed only after a wait."""
        self.assertRegex(self.steps(), r"^(wait )*tracing_on=0 (wait )*tracing_on=1 copy_trace_marker=1 "
                                       r"(copy_trace_marker=0 tracing_on=0 )+(wait )+remove")

    def test_at_the_end(self):
        self.record(*EVENTS, "--", "true")
        self.assert_safe()

    def test_at_the_end_of_live(self):
        output("live", *EVENTS, "--", "true")
        self.assert_safe()

    def test_at_a_failure(self):
        self.assert_fails(3, "cannot run", "live", *EVENTS, "--", "nonesuch")
        self.assert_safe()

    def test_at_a_signal(self):
        for number in (signal.SIGHUP, signal.SIGKILL):
            with self.subTest(number):
                change("instances/watch/trace", "")
                self.begin().send_signal(number)
                wait_until(lambda: not pids_named("gpugantt-sweep") and instances() == ["watch"])
                self.assert_safe()

    def test_at_the_next_run(self):
        process = self.begin()
        os.kill(*pids_named("gpugantt-sweep"), signal.SIGKILL)
        process.kill()
        process.wait()
        self.record(*EVENTS, "--", "true")
        self.assert_safe()


class Settings(MarkerCase):
    def test_a_cpumask_loses_no_markers_and_is_put_back(self):
        self.change("tracing_cpumask", 1, 3)
        for earlier in (0, 1):
            with self.subTest(earlier=earlier):
                mark("earlier", times=earlier)
                self.record(*EVENTS, "-o", "t.dat", "--", *mark_command("hello", 1))
                self.assertEqual((texts("t.dat"), setting("tracing_cpumask")), (["hello"], "1"))
                self.assertRaises(OSError, mark, "refused", cpu=1)

    def test_they_are_put_back_after_a_kill(self):
        self.change("tracing_cpumask", 2, 3)
        self.change("options/overwrite", 0, 1)
        self.change("tracing_on", 0, 1)
        before = tracing_state()
        self.begin(*EVENTS).kill()
        wait_until(lambda: not pids_named("gpugantt-sweep") and not instances())
        self.assertEqual(tracing_state(), before)

    def test_the_top_levels_filters_and_options_do_not_reach_the_recording(self):
        self.change("tracing_on", 0, 1)
        self.change("options/record-cmd", 0, 1)
        self.change("set_event_pid", 1, "")
        self.change("events/sched/sched_process_wait/filter", "pid == 1", 0)
        self.record(*EVENTS, "--no-cpu", "--", "sh", "-c", '"$@"; true', "-", *mark_command("hello", 1))
        seen = {(row["comm"], row["event"]) for row in parse_csv(output("events", "trace.dat"))}
        self.assertLessEqual({("sh", "print"), ("sh", "sched_process_wait")}, seen)

    def test_markers_that_are_turned_off_are_told_of(self):
        remedy = f"markers are not recorded: .* echo 1 > {TRACEFS}/options/markers"
        process = self.begin(*EVENTS)
        self.change("options/markers", 0, 1)
        process.terminate()
        self.assertRegex(self.finish(process), "from now on, .*" + remedy)
        self.assertRegex(self.record(*EVENTS, "--", "true"), remedy)
