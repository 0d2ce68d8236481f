"""gpugantt record, as far as a folder can stand in for tracefs. tests/kernel has the rest."""
import gzip
import os
import re
import shlex
import subprocess
import unittest
from pathlib import Path

from support import BINARY, Case, output, run

MANUAL = Path("/usr/share/man/man1/trace-cmd-record.1.gz")
EVENTS = ("gpu_scheduler/drm_sched_job", "dma_fence/dma_fence_signaled", "drm/drm_vblank_event", "sched/sched_switch", "sched/sched_process_fork",
          "sched/sched_stat_wait", "irq/softirq_entry", "irq/softirq_exit")


class Record(Case):
    def setUp(self):
        super().setUp()
        self.tracefs = self.directory / "tracing"
        for event in EVENTS:
            for folder in (self.tracefs / "events" / event, (self.tracefs / "events" / event).parent):
                folder.mkdir(parents=True, exist_ok=True)
                (folder / "enable").write_text("0\n")
        (self.tracefs / "trace_clock").write_text("[local] global mono mono_raw\n")
        (self.tracefs / "tracing_on").write_text("1\n")
        self.options = dict(cwd=self.directory, env={"GPUGANTT_TRACEFS": str(self.tracefs)})

    def line(self, *arguments):
        return shlex.split(output("record", "--dry-run", *arguments, **self.options))

    def events(self, *arguments):
        return sorted(word.split(":")[1] for word in self.line(*arguments) if ":" in word)

    def test_the_line_asks_for_what_the_kernel_offers(self):
        self.assertEqual(self.line("-d", "2"), "trace-cmd record -C mono -b 16384 -o trace.dat -e gpu_scheduler:drm_sched_job -e dma_fence:dma_fence_signaled "
                                               "-e drm:drm_vblank_event -e sched:sched_process_fork -e sched:sched_switch -e irq:softirq_entry -e irq:softirq_exit sleep 2".split())
        (self.tracefs / "trace_clock").write_text("[local] mono_raw\n")
        self.assertEqual(self.line("-b", "64", "-o", "a b.dat")[:6], ["trace-cmd", "record", "-b", "64", "-o", "a b.dat"])

    def test_the_line_for_any_kernel_asks_for_stacks(self):
        line = shlex.join(self.line("--tracefs", self.directory / "none"))
        self.assertIn("-e sched:sched_switch -R 'stacktrace if prev_state & 2' ", line)
        self.assertNotIn("-R", self.line("--tracefs", self.directory / "none", "--no-cpu"))

    def test_arguments_never_meet_a_shell(self):
        command = ["app", "$(touch x); 'a b'", "--help"]
        self.assertEqual(self.line("--", *command)[-3:], command)
        self.assertEqual(self.line("-d", "0.5", *command)[-5:], ["timeout", "0.500", *command])

    def test_the_choice_of_events(self):
        usual = self.events("--no-cpu")
        self.assertEqual(sorted([*usual, "sched_switch", "softirq_entry", "softirq_exit"]), self.events())
        for pattern, added in (("irq", ["softirq_entry", "softirq_exit"]), ("irq:*_exit", ["softirq_exit"]), ("irq/softirq_exit", ["softirq_exit"]),
                               ("sched_stat_wait", ["sched_stat_wait"]), ("drm", [])):
            self.assertEqual(self.events("--no-cpu", "-e", pattern), sorted(usual + added))
        for arguments in ((), ("--dry-run",)):
            self.assert_fails(3, "-e 'drm:softirq_exit': this kernel has no such event", "record", *arguments, "-e", "drm:softirq_exit", **self.options)
        self.assert_fails(2, "--buffer '1': needs kilobytes", "record", "-b", "1", **self.options)

    def test_each_obstacle_has_its_remedy(self):
        self.assert_fails(3, "no tracefs .* mount -t tracefs", "record", "--tracefs", self.directory / "none", **self.options)
        self.assert_fails(3, "none/t.dat: cannot write", "record", "-o", "none/t.dat", **self.options)
        self.assert_fails(3, "tracing/instances: cannot open", "record", **self.options)
        for event in ("gpu_scheduler", "drm"):
            (self.tracefs / "events" / event).rename(self.directory / event)
        self.assert_fails(3, "no GPU or display events.* load the GPU's driver", "record", **self.options)

    def test_a_failure_leaves_the_file_and_no_instance(self):
        """A folder gives a new instance no files. That of a killed run is cleared, and a stranger's is not."""
        for name in ("gpugantt-1", "gpugantt-1-mine", "other"):
            (self.tracefs / "instances" / name).mkdir(parents=True)
        old = self.save("good", "t.dat")
        self.assert_fails(3, r"instances/gpugantt-\d+/tracing_on: cannot write", "record", "-o", old, "--", "touch", "ran", **self.options)
        self.assertEqual((old.read_text(), sorted(os.listdir(self.directory))), ("good", ["t.dat", "tracing"]))
        self.assertEqual(sorted(os.listdir(self.tracefs / "instances")), ["gpugantt-1-mine", "other"])

    @unittest.skipIf(len(BINARY) > 1, "needs a native binary")
    def test_no_permission(self):
        self.directory.chmod(0o755)
        self.tracefs.chmod(0)
        self.addCleanup(self.tracefs.chmod, 0o755)
        binary = self.save(Path(BINARY[0]).read_bytes(), "gpugantt")
        binary.chmod(0o755)
        done = subprocess.run([binary, "record", "--tracefs", self.tracefs], user=65534 if os.geteuid() == 0 else None, capture_output=True, text=True)
        self.assertEqual(done.returncode, 3)
        self.assertRegex(done.stderr, "no permission.*sudo")

    def test_dry_run_for_another_machine(self):
        line = shlex.split(run("record", "--dry-run", "--tracefs", "/nonexistent", "-e", "irq").stdout)
        self.assertLessEqual({"-i", "irq", "amdgpu:amdgpu_cs_ioctl", "kgsl:adreno_cmdbatch_retired", "nvdla_ftrace:job_submit"}, set(line))

    @unittest.skipUnless(MANUAL.exists(), "needs trace-cmd's manual")
    def test_the_options_are_trace_cmds(self):
        documented = set(re.findall(r"^\\fB\\(-\w)\\fR", gzip.decompress(MANUAL.read_bytes()).decode(), re.M))
        used = {word for word in output("record", "--dry-run", "--tracefs", "/nonexistent").split() if word.startswith("-")}
        self.assertEqual(used, {"-i", "-C", "-b", "-o", "-e", "-R"})
        self.assertLessEqual(used, documented)
