"""The function that made a few frames late is named, though another is hotter, however it was sampled."""
import os
import re
import shutil
import subprocess
from pathlib import Path

from guest import TRACEFS, RecorderCase
from support import BINARY, ROOT, answer, output, parse_csv, run, trace_cmd, warnings

GUEST = {"CLOCK": "exact"}
GAME = ("sh", "-c", "./hitch 130 > planted.csv")
PERF = (
    "perf",
    "record",
    "-q",
    "-o",
    "perf.data",
    "-a",
    "-g",
    "-k",
    "mono",
    "-e",
    "cpu-clock/period=2004008/",  # 499 Hz: at 500, samples fall in step with every third frame
    "-e",
    "sched:sched_switch",
)


def count(function, *arguments):
    return sum(
        int(line.split()[-1])
        for line in output("stacks", *arguments).splitlines()
        if function in line.rsplit(" ", 1)[0].split(";")
    )


class Profile(RecorderCase):
    def setUp(self):
        super().setUp()
        shutil.copy(shutil.which("hitch"), ".")

    def assert_named(self, *files, has_markers=True):
        """With no markers, a sleep between two submissions may be a pause, and makes no frame late."""
        planted = parse_csv(Path("planted.csv").read_text())
        late = [
            frame
            for frame in parse_csv(output("frames", "--csv", *files))
            if frame["late"] == "1" and frame["comm"] == "hitch"
        ]
        self.assertEqual(len(planted), 4)
        for fault in (fault for fault in planted if has_markers or fault["function"] == "slow_function"):
            details = [frame["detail"] for frame in late if frame["begin_ns"] < fault["time_ns"] < frame["end_ns"]]
            self.assertRegex(str(details), rf"^\['.*{fault['function']}", late)
            self.assertNotIn("hot_function", str(details))
        self.assertAlmostEqual(count("hot_function", *files), 130 * 6 / 2, delta=30)
        self.assertAlmostEqual(count("slow_function", *files), 3 * 30 / 2, delta=5)
        self.assertAlmostEqual(count("wait_for_asset", "--asleep", *files), 30_000, delta=1000)
        self.assertAlmostEqual(count("do_nanosleep", "--asleep", "--filter", "comm=hitch", *files), 30_000, delta=1000)

    def test_one_file_explains_itself_without_the_program(self):
        self.assertNotIn("warning", self.record("--profile", "--", *GAME))
        os.remove("hitch")
        self.assert_named("trace.dat")
        self.assertEqual(warnings("trace.dat"), "")
        Path("trace.txt").write_bytes(trace_cmd("report", "-t", "trace.dat"))
        self.assertRegex(
            Path("trace.txt").read_text(), r"cpu_sample: +stack=.*main \(hitch\);slow_function \(hitch\)\n"
        )
        self.assertEqual(count("slow_function", "trace.txt"), count("slow_function", "trace.dat"))
        output("cut", "trace.dat", "--to", "300ms", "-o", "small.dat")
        self.assertGreater(count("hot_function", "small.dat"), 20)
        self.assertNotIn(b"slow_function", Path("small.dat").read_bytes())

    def test_perf_record_alone(self):
        others = ("sched:sched_waking", "gpu_scheduler:*", "drm:drm_vblank_event", "dma_fence:dma_fence_signaled")
        subprocess.run([*PERF, *(word for event in others for word in ("-e", event)), "--", *GAME], check=True)
        self.assert_named("perf.data", has_markers=False)
        os.remove("hitch")  # perf has put it in its cache
        self.assert_named("perf.data", has_markers=False)

    def test_perf_record_beside_a_trace_dat(self):
        self.record("--", *PERF[:-2], "--", *GAME)
        details = [
            frame["detail"] or ""
            for frame in parse_csv(output("frames", "--csv", "trace.dat", "perf.data"))
            if frame["late"] == "1" and frame["comm"] == "hitch"
        ]
        self.assertEqual(sum("slow_function" in detail for detail in details), 3, details)

    def test_a_program_that_already_runs_at_another_rate(self):
        self.spawn("./hitch", "2000", stdout=subprocess.DEVNULL)
        self.record("--profile-rate", "200", "-d", "2")
        frames = len(parse_csv(output("jobs", "trace.dat")))
        self.assertAlmostEqual(count("hot_function", "trace.dat"), frames * 6 / 5, delta=frames / 4)

    def test_live_names_what_it_catches(self):
        lines = output("live", "--profile", "--count", "99", "--series", "hitch", "--", *GAME).splitlines()
        named = [answer("why", "--frame", line.split()[2], line.split(": ")[0])["sentence"] for line in lines]
        self.assertEqual(sum("slow_function" in sentence for sentence in named), 3, lines)
        self.assertIn(b"slow_function", trace_cmd("report", lines[-1].split(": ")[0]))

    def test_a_flood_of_sleeps_is_thinned_and_says_so(self):
        said = self.record("--profile", "--", "switches", "100000")
        self.assertIn("over 1,000 sleeps a second", said)
        self.assertGreater(count("do_syscall_64", "trace.dat"), 100)

    def test_a_kernel_that_forbids_it_names_the_setting_and_the_rest_is_recorded(self):
        for folder in (ROOT, self.directory):
            folder.chmod(0o777)
        Path("/proc/sys/kernel/perf_event_paranoid").write_text("2")
        with_files_only = ("setpriv", "--reuid=1000", "--inh-caps=+dac_override", "--ambient-caps=+dac_override")
        done = subprocess.run(
            [*with_files_only, *BINARY, "record", "--no-open", "--profile", "--tracefs", TRACEFS, "-d", "0.3"],
            capture_output=True,
            text=True,
        )
        self.assertEqual(done.returncode, 0, done.stderr)
        self.assertRegex(done.stderr, "without CPU samples: kernel.perf_event_paranoid is 2")
        self.assertGreater(int(re.search(r"recorded trace.dat: ([\d,]+)", done.stderr)[1].replace(",", "")), 0)
        self.assertIn("no CPU samples", run("stacks", "trace.dat").stderr)
