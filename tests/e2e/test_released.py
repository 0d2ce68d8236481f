"""What a release offered keeps working: its command lines, exit codes, CSV columns and JSON keys, and its files.

To add a release, run this file with GPUGANTT set to its binary, and keep a small file of each kind that it
writes in tests/inputs/written-by-VERSION.tar.xz.
"""
import functools
import gzip
import json
import re
import shlex
import tarfile

from support import MS, ROOT, SECOND, TRACES, US, Case, jobs, output, parse_csv, pick, run, trace_cmd, warnings
from terminal import TerminalCase

RELEASES = ROOT / "tests/expected/released"
READING = "--from 100ms --to 1.5s --threads 2 --clock-offset 0 -o -"
LINES = [
    "android.dat", "android.dat --json", "summary --json drm-overrun.dat", "summary --json simulated/drm-sched.dat.gz",
    "summary --json simulated/nvgpu-raw_data.gz", "summary --json nvdla.dat", f"summary android.dat {READING}",
    "summary android.dat drm.txt.gz --clock-rate 19.2MHz",
    "android.dat --baseline drm.dat --zoom 1s,1.1s --sort -exec --flat --by-context --color never --ascii --mouse",
    "android.dat --measure total --log --stages --job 3 --marker DrawFrame",
    "jobs android.dat", "jobs --slices android.dat", "jobs simulated/intel.i915perf.gz", f"jobs {READING} drm.dat",
    """jobs android.dat --filter 'Render|camera type~^3D$ comm!~Xorg pid=123 prio<2 exec_ns>2ms total>p99 "GPU 0"'""",
    "jobs drm.dat --filter 'flags=inferred begin>=1s queue<=1ms ring!=0 unknown==0 waits_on~fence signals!=x'",
    "stats android.dat", "stats --csv android.dat --measure all", "stats --json android.dat",
    "stats android.dat --table basic", "stats android.dat --table raw", "stats android.dat --table histogram --log",
    "stats simulated/nvgpu-raw_data.gz --stages --csv",
    "events android.dat", "events drm.dat --job 2", "events drm.txt.gz --filter prev_state=S",
    "why android.dat", "why --json android.dat", "why --json android.dat --job 277", "why --json nvdla.dat --job 62",
    "why --json simulated/intel.i915perf.gz --job 2", "delays --json android.dat", "gaps --json drm.dat",
    "frames --json android.dat --marker ^DrawFrame", "frames simulated/drm-sched.dat.gz --json",
    "diff --json android.dat android.txt.gz", "export nvdla.dat", "export simulated/xe.dat.gz",
    "check android.dat --budget 'p50(total)<16ms' --budget 'mean(wait) <= 1s' --budget 'min(exec)>1ns type=3D'",
    "check --json android.dat --budget 'max(total)<16ms' --budget 'median(others)>=0' --budget 'p99.9(exec)<1s'",
    "record --dry-run --tracefs /nonexistent -d 5 -o x.dat --no-open", "--help", "-h", "--version", "-V", "why --help",
    "", "jobs", "jobs --nothing android.dat", "jobs android.dat --filter 'exce>2ms'", "why android.dat --job 9999",
    "check android.dat --budget 'p99(ring)<1ms'", "diff android.dat", "jobs missing.dat", "jobs README.md",
    "jobs android.dat -o /nonexistent/x.csv",
    "summary --json stutter.dat --window 1s,2s", "summary --json stutter.perf.data.zst",
    "summary --json simulated/mesa-msm.pftrace.gz", "frames --csv stutter.dat --series game --target 60Hz",
    "frames --json stutter.dat --filter 'late=1 cause=gpu'", "why --json stutter.dat",
    "why --json stutter.dat --frame 136", "threads --csv stutter.dat",
    "threads --json stutter.dat --filter 'runnable>1ms'", "spans stutter.dat", "stages simulated/mesa-msm.pftrace.gz",
    "stats --csv stutter.dat --of frames", "stats --json stutter.dat --of spans",
    "diff --json stutter.dat stutter-smp.dat", "diff --json stutter.dat stutter-smp.dat --of spans",
    "export stutter.dat",
    "check --json stutter.dat --budget 'late(frames)<1%' --budget 'p99(frame)<16ms'"
    " --budget 'fps>58' --budget 'load<90%'", "check android.dat --require-measured --budget 'p50(total)<16ms'",
    "cut stutter.txt.gz --from 1s --to 1.1s -o -", "record --dry-run --tracefs /nonexistent --no-cpu -e irq -b 4096",
    "live --replay stutter.dat --trigger late --keep 1s --count 1 -o /dev/null",
]


def key_paths(value, path=""):
    """Each key, with the kind of value that it holds."""
    if isinstance(value, list):
        return {found for item in value for found in key_paths(item, path + "[]")}
    if isinstance(value, dict):
        return {found for key, item in value.items() for found in key_paths(item, f"{path}.{key}") | {f"{path}.{key}"}}
    kinds = {bool: "flag", int: "number", float: "number", str: "text"}
    return set() if value is None else {f"{path}: {kinds[type(value)]}"}


@functools.cache
def observe(line):
    done = run(*shlex.split(line), cwd=TRACES)
    first = done.stdout.partition("\n")[0]
    return {"exit": done.returncode, "columns": first.split(",") if re.fullmatch(r"\w+(,\w+)+", first) else [],
            "keys": sorted(key_paths(json.loads(done.stdout))) if first.startswith("{") else []}


class Released(Case):
    def test_every_release_still_works(self):
        releases = sorted(RELEASES.glob("*.jsonl"))
        self.assertTrue(releases)
        for release in releases:
            for then in map(json.loads, release.read_text().splitlines()):
                with self.subTest(release=release.stem, line=then["line"]):
                    now = observe(then["line"])
                    self.assertEqual(now["exit"], then["exit"])
                    self.assertEqual(now["columns"][:len(then["columns"])], then["columns"])
                    self.assertEqual(sorted(set(then["keys"]) - set(now["keys"])), [])


def times_in(text):
    found = re.findall(r" (\d+)\.(\d{6,9}): ", text)
    return sorted(int(whole) * SECOND + int(part.ljust(9, "0")) for whole, part in found)


def event_times(path):
    return [row["time_ns"] for row in parse_csv(output("events", path))]


class Written(TerminalCase):
    """The recordings are of a marker, then jobs of 1, 2 and 40 ms on the simulated GPU. The cuts are 1 s to 1.1 s of
    the samples drm and stutter.perf.
    """

    def file(self, release, name):
        with tarfile.open(ROOT / f"tests/inputs/written-by-{release}.tar.xz") as archive:
            return self.save(archive.extractfile(name).read(), name)

    def test_recordings(self):
        for release, name in ("0.1.0", "record.dat"), ("0.2.0", "record.dat"), ("0.2.0", "live.dat"):
            with self.subTest(release=release, name=name):
                path = self.file(release, name)
                self.assertEqual([(job["comm"], job["exec_ns"] // MS) for job in jobs(path)],
                                 [("sh", 1), ("sh", 2), ("sh", 40)])
                self.assertEqual(event_times(path), times_in(trace_cmd("report", "-t", path).decode()))
                self.assertIn("buf=hello", output("events", path))
                self.assertEqual(warnings(path), "")

    def test_cuts_of_jobs(self):
        table = parse_csv((ROOT / "tests/expected/drm.jobs.csv").read_text())
        start = times_in(gzip.decompress((TRACES / "drm.txt.gz").read_bytes()).decode())[0]
        wanted = [job for job in table if start + SECOND < job["enqueue_ns"] < start + 1100 * MS]
        self.assertGreater(len(wanted), 10)
        for name, precision in ("cut.dat", 1), ("cut.txt", US), ("cut.pftrace", 1):
            with self.subTest(name):
                path = self.file("0.2.0", name)
                rounded = lambda time: (time + precision // 2) // precision * precision
                keys = {(job["pid"], rounded(job["enqueue_ns"]), rounded(job["end_ns"])) for job in wanted}
                self.assertLessEqual(keys, set(pick(jobs(path), "pid", "enqueue_ns", "end_ns")))
                self.assertEqual(warnings(path), "")

    def test_a_cut_of_perf_data(self):
        printed = times_in(gzip.decompress((TRACES / "stutter.perf.txt.gz").read_bytes()).decode())
        within = lambda times: [time for time in times if SECOND <= time - printed[0] < 1100 * MS]
        self.assertGreater(len(within(printed)), 100)
        self.assertEqual(within(event_times(self.file("0.2.0", "cut.perf.data"))), within(printed))

    def test_the_prompts_history(self):
        (self.directory / "state/gpugantt").mkdir(parents=True)
        self.file("0.2.0", "history").rename(self.directory / "state/gpugantt/history")
        self.start(TRACES / "stutter.dat")
        self.keys("/", "Up")
        self.see("^/exec>2ms$")
        self.escape(without="^/exec")
        self.keys(":", "Up")
        self.see("^:goto 1s$")


if __name__ == "__main__":
    RELEASES.mkdir(exist_ok=True)
    records = "".join(json.dumps({"line": line} | observe(line)) + "\n" for line in LINES)
    (RELEASES / f"{output('--version').split()[1]}.jsonl").write_text(records)
