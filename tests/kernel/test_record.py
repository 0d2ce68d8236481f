"""record among the machine's other users of tracing, and however it ends."""
import os
import re
import signal
import subprocess
import sys

from guest import (COPIES_MARKERS, TRACEFS, RecorderCase, change, instances, is_recording, lab, pids_named, setting,
                   tracing_state, wait_until)
from support import jobs, output, parse_csv, run, trace_cmd

# Three jobs and a marker.
WORK = ("sh", "-c", "for i in 1 2 3; do printf 'push 0 0 1000000 -1' >/proc/gpulab; printf 'wait 0 0' >/proc/gpulab; "
        f"done; echo hello >{TRACEFS}/trace_marker; true")
# Numbered markers. 9000 fill many runs of pages, and still fit in the buffer however late it is read.
FLOOD = (sys.executable, "-S", "-c", f"""import os, sys
marker = os.open("{TRACEFS}/trace_marker", os.O_WRONLY)
for n in range(int(sys.argv[1])):
    os.write(marker, b"flood %d %s" % (n, b"x" * 200))""")


def event_names(path):
    return {row["event"] for row in parse_csv(output("events", path))}


def has_marker(path):
    return "hello" in output("events", path)


class RecordCase(RecorderCase):
    def assert_holds_work(self, path="trace.dat", marker=True):
        self.assertEqual((len(jobs(path)), has_marker(path)), (3, marker))


class Content(RecordCase):
    def test_jobs_and_markers_reach_trace_cmd_too(self):
        done = run("record", "--", *WORK)
        self.assertIn("3 jobs", done.stdout)
        count = int(re.fullmatch(r"gpugantt: recorded trace.dat: ([\d,]+) events\n", done.stderr)[1].replace(",", ""))
        self.assert_holds_work()
        self.assertIn("trace clock 'mono'", output("summary", "trace.dat"))
        report = trace_cmd("report", "-t", "trace.dat").decode()
        self.assertEqual(len(re.findall(r"^.* \[\d+\].* \d+\.\d{9}: ", report, re.M)), count)
        self.assertRegex(report, r"sh-\d+ .* print: +tracing_mark_write: hello")
        self.assertEqual(jobs(self.save(report, "report")), jobs("trace.dat"))

    def test_an_idle_gpu_is_not_blamed_on_the_recorder(self):
        summary = " ".join(output("record", "-d", "0.2").split())
        self.assertIn("the GPU was idle", summary)
        self.assertNotIn("trace-cmd", summary)

    def test_the_choice_of_events(self):
        lab("vblank")
        self.record("--", "sh", "-c", 'printf vblank >/proc/gpulab; "$@"', "-", *WORK)
        cpu = {"sched_switch", "sched_waking"}
        rest = {"drm_sched_job", "dma_fence_signaled", "task_newtask"}
        self.assertLessEqual(cpu | rest | {"drm_vblank_event"}, event_names("trace.dat"))
        self.record("--no-cpu", "-e", "raw_syscalls", "-e", "signal:*_gen*", "-e", "sched_process_wait", "--", *WORK)
        names = event_names("trace-2.dat")
        self.assertLessEqual(rest | {"sys_enter", "sys_exit", "signal_generate", "sched_process_wait"}, names)
        self.assertEqual(names & (cpu | {"signal_deliver"}), set())
        self.assertEqual({job["comm"] for job in jobs("trace-2.dat")}, {"sh"})
        self.assert_fails(3, "-e 'irq:none': this kernel has no such event", "record", "-e", "irq:none")

    def test_a_long_recording_keeps_every_event_in_order(self):
        self.assertNotIn("lost", self.record("--", *FLOOD, "8000"))
        self.assertEqual(re.findall(r"buf=flood (\d+)", output("events", "trace.dat")), [str(n) for n in range(8000)])

    def test_losses_are_counted_and_marked(self):
        process = self.begin("-b", "8", "--no-cpu", "-e", "syscalls:sys_enter_getpgid")
        process.send_signal(signal.SIGSTOP)
        for _ in range(3000):
            os.getpgid(0)
        process.send_signal(signal.SIGINT)
        process.send_signal(signal.SIGCONT)
        said = self.finish(process)
        lost = re.search(r"([\d,]+) more were lost .* try --buffer 32\n", said)[1]
        kept = output("events", "trace.dat").count("sys_enter_getpgid")
        self.assertLess(kept, 1000)
        self.assertGreaterEqual(kept + int(lost.replace(",", "")), 3000)
        self.assertRegex(output("summary", "trace.dat"), f"{lost} events")

    def test_lost_markers_get_a_buffer_that_would_hold_them(self):
        process = self.begin("-b", "64")
        process.send_signal(signal.SIGSTOP)
        subprocess.run([*FLOOD, "9000"])
        process.send_signal(signal.SIGINT)
        process.send_signal(signal.SIGCONT)
        self.assertIn("try --buffer 256" if COPIES_MARKERS else "try --buffer 16384", self.finish(process))

    def test_standard_output_carries_only_the_trace(self):
        for name in ("-", "/dev/stdout"):
            done = subprocess.run(["sh", "-c", 'gpugantt record -o "$0" -- "$@" | gpugantt -', name,
                                   "sh", "-c", 'echo chatter; "$@"', "-", *WORK], capture_output=True, text=True)
            self.assertIn("3 jobs", done.stdout)
            self.assertIn("chatter", done.stderr)
        self.assertEqual(os.listdir(), [])


class Neighbours(RecordCase):
    def setUp(self):
        super().setUp()
        self.addCleanup(change, "trace", "")

    def assert_goes_without_markers(self, reason):
        before = tracing_state()
        said = self.record("--", *WORK)
        if not COPIES_MARKERS:
            self.assertRegex(said, f"markers are not recorded: .*{reason}")
        self.assert_holds_work(marker=COPIES_MARKERS)
        self.assertEqual(tracing_state(), before)

    def test_a_session_is_left_alone(self):
        self.change("events/sched/sched_switch/filter", "next_pid == 1", "0")
        self.change("events/sched/sched_switch/enable", 1, 0)
        self.change("trace_clock", "global", "local")
        self.change("buffer_size_kb", 500, 1408)
        change("trace_marker", "precious")
        self.assert_goes_without_markers("another tracing session")
        self.assertIn("precious", setting("trace"))

    def test_a_finished_trace_is_left_alone(self):
        change("events/sched/sched_process_exec/enable", 1)
        subprocess.run("true")
        change("events/sched/sched_process_exec/enable", 0)
        self.assert_goes_without_markers("holds an earlier trace")
        self.assertIn("sched_process_exec", setting("trace"))

    def test_a_snapshot_is_left_alone(self):
        change("trace_marker", "precious")
        self.change("snapshot", 1, 0)
        self.assert_goes_without_markers("snapshot")
        self.assertIn("precious", setting("snapshot"))

    def test_beside_a_reader_of_trace_pipe(self):
        with open(TRACEFS / "trace_pipe") as pipe:
            reader = self.spawn("cat", stdin=pipe, stdout=subprocess.PIPE, text=True)
        self.assert_goes_without_markers(rf"cat \(pid {reader.pid}\) is reading it")
        self.assertIn("hello", reader.stdout.readline())

    def test_an_idle_buffer_gets_its_settings_back(self):
        self.change("tracing_on", 0, 1)
        self.change("trace_clock", "global", "local")
        self.change("buffer_size_kb", 20, 1408)
        self.change("options/overwrite", 0, 1)
        before = tracing_state()
        self.record("--", *WORK)
        self.assert_holds_work()
        self.assertEqual(tracing_state(), before)

    def test_a_session_that_starts_meanwhile_keeps_its_events(self):
        self.addCleanup(change, "buffer_size_kb", 1408)  # the size is left to the newcomer
        process = self.begin()
        self.change("trace_clock", "global", "local")
        self.change("events/sched/sched_process_exec/enable", 1, 0)
        if not COPIES_MARKERS:
            process.stderr.readline()
            self.assertIn("markers are no longer recorded", process.stderr.readline())
        subprocess.run(WORK)
        process.terminate()
        self.finish(process)
        self.assert_holds_work(marker=COPIES_MARKERS)
        self.assertIn("sched_process_exec", setting("trace"))
        self.assertIn("[global]", setting("trace_clock"))

    def test_two_at_once_and_a_stranger(self):
        os.mkdir(TRACEFS / "instances/gpugantt-1-mine")
        self.addCleanup(os.rmdir, TRACEFS / "instances/gpugantt-1-mine")
        first = self.begin()
        self.assert_goes_without_markers("another gpugantt")
        first.terminate()
        self.assertIn("recorded trace-2.dat", self.finish(first))
        self.assert_holds_work("trace-2.dat")
        self.assertEqual(instances(), ["gpugantt-1-mine"])


class Endings(RecordCase):
    def test_every_ending_signal_saves(self):
        for number, arguments in ((signal.SIGINT, ("-d", "1000")), (signal.SIGTERM, ("-d", "1000")),
                                  (signal.SIGHUP, ()), (signal.SIGQUIT, ()),
                                  (signal.SIGTERM, ("-d", "1000", "--", "sleep", "2000"))):
            with self.subTest(number):
                process = self.begin("-o", "t.dat", *arguments)
                subprocess.run(WORK)
                process.send_signal(number)
                self.finish(process)
                self.assert_holds_work("t.dat")
                self.assertEqual((os.listdir(), instances(), pids_named("sleep")), (["t.dat"], [], []))
                os.remove("t.dat")

    def test_a_script_can_interrupt_it_and_nohup_shields_it(self):
        process = self.begin(before=("sh", "-c", 'trap "" INT HUP; exec "$@"', "-"))
        process.send_signal(signal.SIGHUP)
        subprocess.run(WORK)
        self.assertTrue(is_recording())
        process.send_signal(signal.SIGINT)
        self.finish(process)
        self.assert_holds_work()

    def test_the_duration_ends_the_command_and_its_children(self):
        self.assertNotIn("warning", self.record("-d", "2", "--", "sh", "-c", "sleep 2000; true"))
        self.assertEqual(pids_named("sleep"), [])

    def test_a_command_that_will_not_end_is_named(self):
        process = self.begin("--", "sh", "-c", 'trap "" TERM; exec sleep 2000 2>&-')
        wait_until(lambda: pids_named("sleep"))
        process.terminate()
        pid = int(re.search(r"sh \(pid (\d+)\) .* still running", self.finish(process))[1])
        os.kill(pid, signal.SIGKILL)
        self.assertIn("sched_switch", event_names("trace.dat"))

    def test_a_command_that_fails_is_still_recorded(self):
        self.assertIn("sh ended with status 7", self.record("--", "sh", "-c", '"$@"; exit 7', "-", *WORK))
        self.assert_holds_work()

    def test_ctrl_c_and_typing_reach_the_command(self):
        self.start("record", "-d", "1000", "--", "sh", "-c", 'echo ready; read line; "$@"; echo got $line; sleep 2000',
                   "-", *WORK, ready="^ready")
        self.enter("typed")
        self.see("got typed")
        self.keys("C-c")
        self.see(r"trace\.dat .* 3 jobs")
        self.assertEqual(pids_named("sleep"), [])
        self.keys("Q")
        self.see("status 0 sane")

    def test_a_terminal_that_hangs_up(self):
        self.start("record", ready="Ctrl-C stops")
        subprocess.run(WORK)
        self.tmux("kill-server")
        wait_until(lambda: not pids_named("gpugantt"))
        self.assert_holds_work()

    def test_a_killed_run_is_cleared_at_once(self):
        before = tracing_state()
        self.begin().kill()
        wait_until(lambda: not pids_named("gpugantt-sweep") and not instances())
        self.assertEqual((tracing_state(), os.listdir()), (before, []))

    def test_what_a_killed_run_left_is_cleared_by_the_next(self):
        before = tracing_state()
        process = self.begin()
        os.kill(*pids_named("gpugantt-sweep"), signal.SIGKILL)
        process.kill()
        process.wait()
        self.assertEqual(len(instances()), 1)
        self.record("--", *WORK)
        self.assert_holds_work()
        self.assertEqual(tracing_state(), before)


class Failures(RecordCase):
    def assert_spares(self, path, wording, *arguments):
        path.write_text("good")
        done = self.assert_fails(3, wording, "record", "-o", path, *arguments)
        self.assertNotIn("recorded", done.stderr)
        self.assertEqual((path.read_text(), os.listdir(path.parent)), ("good", [path.name]))

    def small_disk(self, size):
        os.mkdir("disk")
        subprocess.run(["mount", "-t", "tmpfs", "-o", f"size={size}", "none", "disk"], check=True)
        self.addCleanup(subprocess.run, ["umount", "disk"], check=True)
        return self.directory / "disk/t.dat"

    def test_a_disk_that_fills_during_the_run(self):
        self.assert_spares(self.small_disk("300k"), "t.dat: cannot write: No space left", "--", *FLOOD, "1000000000")
        self.assertEqual(pids_named("python3"), [os.getpid()])

    def test_a_disk_that_fills_at_the_end(self):
        self.assert_spares(self.small_disk("16k"), "t.dat: cannot write: No space left", "--", *WORK)

    def test_saving_needs_little_more_room_than_the_file(self):
        path = self.small_disk("3000k")
        self.record("--no-cpu", "-o", path, "--", *FLOOD, "9000")
        self.assertGreater(path.stat().st_size, 2000 << 10)

    def test_a_command_that_does_not_exist(self):
        self.assert_spares(self.directory / "t.dat", "nonesuch: cannot run: No such file", "--", "nonesuch")

    def test_a_buffer_that_does_not_fit(self):
        self.assert_spares(self.directory / "t.dat", "no memory .* smaller --buffer", "-b", "4000000", "-d", "1")

    def test_a_reader_that_goes_away(self):
        reading, writing = os.pipe()
        process = self.begin("-o", "-", stdout=writing)
        os.close(reading)
        os.close(writing)
        self.assertIn("broken pipe", self.finish(process, 3))
