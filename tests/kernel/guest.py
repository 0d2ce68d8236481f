"""What the tests in the guest share. They change the kernel's tracing at will, so they run nowhere else."""
import os
import subprocess
import time
from pathlib import Path

from support import BINARY, HANG_SECONDS, run
from terminal import TerminalCase

if "gpugantt_guest=1" not in Path("/proc/cmdline").read_text().split():
    raise SystemExit("These tests run only in a guest: use 'make test-kernel'.")

TRACEFS = Path("/sys/kernel/tracing")
COPIES_MARKERS = (TRACEFS / "options/copy_trace_marker").exists()
SETTINGS = ("tracing_on", "trace_clock", "current_tracer", "set_event", "buffer_size_kb", "trace_options",
            "tracing_cpumask", "buffer_percent", "saved_cmdlines_size", "events/sched/sched_switch/filter")


def setting(name):
    return (TRACEFS / name).read_text().strip()


def change(name, value):
    (TRACEFS / name).write_text(f"{value}\n")


def instances():
    return sorted(os.listdir(TRACEFS / "instances"))


def tracing_state():
    state = {name: setting(name) for name in SETTINGS}
    # The first use of tracing turns "7 (expanded: 1408)" into that size, rounded up to whole pages.
    state["buffer_size_kb"] = int(state["buffer_size_kb"].rstrip(")").split()[-1]) // 4
    return state | {"instances": instances(), "has_snapshot": "Snapshot is freed" not in setting("snapshot")}


def is_recording():
    """Whether an instance has its events on and is running."""
    try:
        return any(setting(f"instances/{name}/set_event") and setting(f"instances/{name}/tracing_on") == "1"
                   for name in instances())
    except OSError:
        return False


def wait_until(condition):
    deadline = time.monotonic() + HANG_SECONDS
    while not condition():
        assert time.monotonic() < deadline, f"{condition.__name__} never held"
        time.sleep(0.05)


def lab(*lines):
    """Commands for the simulated GPU; lab/gpulab.c lists them."""
    with open("/proc/gpulab", "wb", buffering=0) as device:
        for line in lines:
            device.write(line.encode())


class KernelCase(TerminalCase):
    """Runs in its own directory, and fails if the kernel's tracing is not afterwards as it was."""

    def setUp(self):
        super().setUp()
        os.chdir(self.directory)
        self.addCleanup(os.chdir, "/")
        before = tracing_state()
        self.addCleanup(lambda: self.assertEqual(tracing_state(), before))


def is_running(pid):
    try:
        return Path(f"/proc/{pid}/stat").read_text().rsplit(")")[-1].split()[0] != "Z"
    except OSError:
        return False


def pids_named(name):
    found = subprocess.run(["/busy/busybox", "pidof", name], capture_output=True, text=True).stdout
    return [int(pid) for pid in found.split() if is_running(pid)]


class RecorderCase(KernelCase):
    def record(self, *arguments):
        done = run("record", "--no-open", *arguments)
        self.assertEqual(done.returncode, 0, done.stderr)
        return done.stderr

    def spawn(self, *command, **options):
        process = subprocess.Popen(command, **options)
        self.addCleanup(process.communicate)
        self.addCleanup(process.kill)
        return process

    def begin(self, *arguments, before=(), **options):
        process = self.spawn(*before, *BINARY, "record", "--no-open", *arguments, stderr=subprocess.PIPE, text=True,
                             **options)
        wait_until(is_recording)
        return process

    def finish(self, process, status=0):
        process.wait(HANG_SECONDS)
        said = process.stderr.read()
        self.assertEqual(process.returncode, status, said)
        return said

    def change(self, name, value, back):
        change(name, value)
        self.addCleanup(change, name, back)
