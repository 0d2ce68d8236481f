"""Recorded traces against their reference tables, and against trace-cmd."""
import gzip
import re
import subprocess
import sys

from support import CAUSES, SHARED, TRACES, ROOT, Case, answer, jobs, needs_shared, output, parse_csv, pick, run, trace_cmd

PUBLIC = SHARED / "traces/public"
CLOCK_ESTIMATE = 30_000


class Recorded(Case):
    def assert_matches(self, path, table, within):
        expected = parse_csv((ROOT / "tests/expected" / f"{table}.jobs.csv").read_text())
        actual = jobs(path)
        self.assertEqual(len(actual), len(expected))
        order = lambda row: (row["pid"], row.get("enqueue_ns") or 0, row["block"][-1], row["begin_ns"])
        groups = set()
        for got, wanted in zip(sorted(actual, key=order), sorted(expected, key=order)):
            groups.add(((got["block"], got["ctx"]), (wanted["block"], wanted["ctx"])))
            for key in wanted.keys() - {"block", "ctx"}:
                if key.endswith("_ns"):
                    self.assertAlmostEqual(got[key], wanted[key], delta=within * 2 * got["slices"] * (3 if key in CAUSES else 1), msg=(key, wanted))
                else:
                    self.assertEqual(got[key], wanted[key])
        self.assertEqual({len({pair[side] for pair in groups}) for side in (0, 1)}, {len(groups)})

    def test_every_form_gives_the_reference_jobs(self):
        for name in ("android", "nvdla", "gator", "drm"):
            dat, slack = TRACES / f"{name}.dat", CLOCK_ESTIMATE * (name == "nvdla")
            forms = {"dat": (dat, 0), "text": (TRACES / f"{name}.txt.gz", 1000)}
            for options in ([], ["-t"], ["-R"], ["-l"], ["-R", "-t", "-l"]):
                forms[f"report {options}"] = (self.save(trace_cmd("report", *options, dat), "".join(["r", *options])), 0 if "-t" in options else 1000)
            for version in ("6", "7"):
                trace_cmd("convert", "-i", dat, "-o", self.directory / version, "--file-version", version, "--compression", "none")
                forms[f"version {version}"] = (self.directory / version, 0)
            for form, (path, within) in forms.items():
                with self.subTest(name=name, form=form):
                    self.assert_matches(path, name, within + slack)

    def test_named_buffer(self):
        dat = TRACES / "nvdla-instance.dat"
        for path in (dat, self.save(trace_cmd("report", "-t", dat)), self.save(trace_cmd("report", "-l", dat), "latency")):
            self.assert_matches(path, "nvdla-instance", CLOCK_ESTIMATE)

    def test_hidden_pointers_are_linked_by_order(self):
        hidden = re.sub(rb"(entity|fence)=[0-9a-f]{16}", rb"\1=(____ptrval____)", gzip.decompress((TRACES / "drm.txt.gz").read_bytes()))
        self.assert_matches(self.save(hidden), "drm", 1000)
        done = run("jobs", TRACES / "drm-ptrval.txt.gz")
        self.assertIn("linked by ring, id and order", done.stderr)
        self.assertEqual([row["flags"] for row in parse_csv(done.stdout)], ["inferred guessed"] * 540)

    def test_another_clock_is_estimated_and_can_be_overridden(self):
        truth = jobs(TRACES / "android.dat")
        latency = TRACES / "android.latency.txt.gz"
        for got, wanted in zip(jobs(latency), truth, strict=True):
            self.assertEqual(got["comm"], wanted["comm"])
            self.assertAlmostEqual(got["wait_ns"], wanted["wait_ns"], delta=150_000)
        self.assertIn("another clock", run("jobs", latency).stderr)
        self.assertAlmostEqual(jobs(latency, "--clock-offset=-46.072834s")[0]["wait_ns"], truth[0]["wait_ns"], delta=2000)
        waits = [row["wait_ns"] for row in jobs(TRACES / "android-perf.txt.gz") if row["type"] == "2D"]
        self.assertEqual(len(waits), 40)
        self.assertTrue(all(200_000 < wait < 400_000 for wait in waits), waits)

    def test_overrun_is_counted_and_left_out_of_load(self):
        dat = TRACES / "drm-overrun.dat"
        for path in (dat, TRACES / "drm-overrun.txt.gz", self.save(trace_cmd("report", dat))):
            summary = answer("summary", path)
            self.assertEqual((summary["events"], summary["lost_events"]), (2210, 4958))
            whole_from = max(loss["end_ns"] for loss in summary["losses"])
            self.assertAlmostEqual(whole_from, 7_288_697_000, delta=1000)
            rows = jobs(path)
            self.assertEqual(["loss" in row["flags"] for row in rows], [(row["enqueue_ns"] or row["submit_ns"]) < whole_from for row in rows])
            busy = sum(row["end_ns"] - max(row["begin_ns"], whole_from) for row in rows if row["block"] == "gfx_0.0.0" and row["exec_ns"] and row["end_ns"] > whole_from)
            load = next(block["load_percent"] for block in summary["blocks"] if block["name"] == "gfx_0.0.0")
            self.assertAlmostEqual(load, 100 * busy / (summary["end_ns"] - whole_from), places=2)

    def test_events_equal_trace_cmds(self):
        for dat in [*TRACES.glob("*.dat"), *(path for path in PUBLIC.glob("*.dat") if path.name != "amdgpu.dat")]:
            with self.subTest(dat.name):
                lines = re.findall(rb"^.*?-(\d+) +\[(\d+)\] +(?:\S+ +)??(\d+)\.(\d{9}): (\w+):", trace_cmd("report", "-t", "-N", dat), re.M)
                theirs = [(int(seconds + nanos), int(cpu), int(pid), name.decode()) for pid, cpu, seconds, nanos, name in lines]
                ours = pick(parse_csv(output("events", dat)), "time_ns", "cpu", "pid", "event")
                self.assertGreater(len(ours), 100)
                self.assertTrue(ours == theirs)


@needs_shared
class Shared(Case):
    def test_check_jobs(self):
        cases = [("public/amdgpu.dat",), ("public/adreno-kgsl.txt.gz", "--finished"), ("public/i915-desktop-lowlevel.txt.gz",),
                 ("public/i915-h264enc-no-lowlevel.txt",), ("intel/skl-4ctx.i915perf", "--within", "100"), ("intel/tgl-3ctx.i915perf", "--within", "100"),
                 ("recorded/android.dat", "--why"), ("recorded/drm.v6.dat", "--why"), ("recorded/gator.noirq.txt.gz", "--within", "1000"),
                 ("recorded/nvdla.tgid.txt.gz", "--why", "--within", "30000")]
        for name, *options in cases:
            with self.subTest(name):
                table = SHARED / "traces" / (name.split(".")[0] + ".jobs.csv")
                done = subprocess.run([sys.executable, SHARED / "tools/check-jobs", table, *options], text=True, capture_output=True,
                                      input=output("jobs", SHARED / "traces" / name))
                self.assertEqual(done.returncode, 0, done.stdout)

    def test_amdgpu_percentiles_and_late_cpus(self):
        row = next(row for row in parse_csv(output("stats", "--csv", PUBLIC / "amdgpu.dat")) if (row["type"], row["measure"]) == ("gfx", "exec"))
        self.assertEqual((row["n"], row["p50_ns"], row["p99_ns"]), (639, 354_535, 5_121_731))
        patched = bytearray((PUBLIC / "amdgpu.dat").read_bytes())
        patched[5943649] = 32
        for path in (PUBLIC / "amdgpu.dat", self.save(trace_cmd("report", "-t", self.save(patched)), "text")):
            summary = answer("summary", path)
            self.assertEqual((summary["events"], summary["jobs"]), (53507, 783))
            self.assertEqual(max(loss["end_ns"] for loss in summary["losses"]), 630660_288800428)

    def test_every_text_capture_is_read_whole(self):
        counts = {"adreno-kgsl.txt.gz": 13684, "i915-desktop-lowlevel.txt.gz": 3017, "i915-tiny-lowlevel.txt": 24, "excerpt-dma-fence.txt": 7,
                  "i915-h264enc-no-lowlevel.txt": 2394, "atrace-zlib.ctrace": 1042, "systrace-legacy-escaped.txt.gz": 31478,
                  "systrace-surfaceflinger.html.gz": 2506, "text-5flags-wide-tgid.txt.gz": 13900, "text-bracket-in-comm.txt": 143,
                  "text-syscalls-no-colon.txt": 1052, "text-funcgraph-latency.txt": 631}
        for name, count in counts.items():
            with self.subTest(name):
                summary = answer("summary", PUBLIC / name)
                self.assertEqual((summary["events"], summary["unread_lines"], summary["incomplete_ns"]), (count, 0, 0))

    def test_msm_exec_equals_elapsed(self):
        path = PUBLIC / "excerpt-msm-submit.txt"
        elapsed = {int(job): int(nanos) for job, nanos in re.findall(r"retired: id=(\d+) .* elapsed=(\d+)", path.read_text())}
        self.assertEqual({row["job_id"]: row["exec_ns"] for row in jobs(path) if row["end_ns"]}, elapsed)

    def test_v3d_compute_job(self):
        self.assertEqual(pick(jobs(PUBLIC / "v3d-rpi4-csd.txt"), "block", "exec_ns"), [("v3d_csd", 23_000), ("v3d_cache_clean", 41_000)])

    def test_intel_counters_match_igts_reader(self):
        for name in ("skl-4ctx", "tgl-3ctx"):
            path = SHARED / "traces/intel" / f"{name}.i915perf"
            items = re.findall(r"hw_id=0x(\w+) \n.*\n.*\n.*: (\d+)\n.*GpuBusy: (\S+)\n.*EuActive: (\S+)\n.*EuStall: (\S+)", path.with_suffix(".reader.txt").read_text())
            for row, (context, hertz, *percentages) in zip(jobs(path), items, strict=True):
                self.assertEqual(int(row["ctx"]), int(context, 16))
                self.assertAlmostEqual(float(row["gpu_freq_mhz"]), int(hertz) / 1e6, delta=0.1)
                for key, wanted in zip(("gpu_busy_pct", "eu_active_pct", "eu_stall_pct"), percentages):
                    self.assertAlmostEqual(float(row[key]), float(wanted), delta=0.01)
