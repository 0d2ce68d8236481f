"""bench.py BUILD [--huge] [--prepare] [GROUP...]: times gpugantt beside its baselines.

--huge adds 100 million events (6 GB). --prepare only makes the inputs. The groups are at the end of this file.
"""
import hashlib
import os
import statistics
import subprocess
import sys
import time
from collections import defaultdict, namedtuple
from pathlib import Path

from inputs import SHAPES, make_inputs
from live import measure_live

BUILD = Path(sys.argv[1]).resolve()
WORK, GPUGANTT = BUILD / "bench", BUILD / "gpugantt"
ROUNDS = 5
WITH_PEAK = f"/usr/bin/time -f %M -o {WORK}/peak"

# `against` is another row of the same table. A row that should be `faster` than it shows the inverse ratio.
Row = namedtuple("Row", "what command against target faster", defaults=(None, None, False))
SUMMARY = Row("summary, trace.dat 6", "GPUGANTT summary big.dat")


def spread(values, digits):
    return f"{statistics.median(values):.{digits}f} ({min(values):.{digits}f} to {max(values):.{digits}f})"


def run(command):
    """The seconds, those of all CPUs together, and the peak resident megabytes where it has a WITH_PEAK."""
    (WORK / "peak").write_text("0")
    start, spent = time.perf_counter(), cpu_seconds()
    subprocess.run(command.replace("GPUGANTT", f"{WITH_PEAK} {GPUGANTT}"), shell=True, check=True,
                   stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    return time.perf_counter() - start, cpu_seconds() - spent, peak_megabytes()


def cpu_seconds():
    times = os.times()
    return times.children_user + times.children_system


def peak_megabytes():
    return int((WORK / "peak").read_text()) * 1024 / 1e6


def show(row, seconds, peak, baseline, cpu=None):
    line = f"{row.what:42} {spread(seconds, 3) + ' s':30} {f'CPU {cpu:5.2f} s' if cpu else '':11} {f'{peak:4.0f} MB' if peak else '':7}"
    if row.against:
        ratios = [other / own if row.faster else own / other for own, other in zip(seconds, baseline)]
        line += f"  {spread(ratios, 0 if row.faster else 2)} times {'faster than ' * row.faster}{row.against.what}"
    print(line.rstrip() + f"; target {row.target}" * bool(row.target), flush=True)


def table(*rows):
    """Each round runs every row, and a ratio is within one round: a slow minute then slows both of its sides."""
    run("cat " + " ".join({word for row in rows for word in row.command.split() if (WORK / word).is_file()}))
    results = defaultdict(list)
    for _ in range(ROUNDS):
        for row in rows:
            results[row].append(run(row.command))
    for row in rows:
        seconds, cpu, peaks = zip(*results[row])
        show(row, seconds, max(peaks), [result[0] for result in results[row.against]], statistics.median(cpu))
    print()


def binary():
    report = Row("trace-cmd report -t", "trace-cmd report -t big.dat")
    plain = SUMMARY._replace(against=report, target="60, 150 MB", faster=True)
    packed = Row("summary, trace.dat 7 with zstd", "GPUGANTT summary big7.dat", report, faster=True)
    table(report, plain, packed, Row("reading trace.dat 6 alone", "cat big.dat", report, faster=True),
          Row("summary, one decoding thread", "GPUGANTT summary --threads 1 big.dat", plain),
          Row("summary, Perfetto", "GPUGANTT summary big.pftrace", plain, 2),
          Row("summary, perf.data", "GPUGANTT summary big.perf.data", plain, 2),
          Row("summary, perf.data with -z", "GPUGANTT summary big.perf-z.data", packed, 2))


def text():
    lines = Row("wc -l", "wc -l big.txt")
    plain = Row("summary, text", "GPUGANTT summary big.txt", lines, 4)
    zstd, gzip = Row("zstd -dc", "zstd -dc big.txt.zst"), Row("gzip -dc", "gzip -dc big.txt.gz")
    table(lines, plain, Row("summary, text from a pipe", "cat big.txt | GPUGANTT summary -", plain, 1.5),
          Row("the pipe, only copied to a file", "cat big.txt | cat >copy && rm copy", plain),
          zstd, Row("summary, text with zstd", "GPUGANTT summary big.txt.zst", zstd, 1.2),
          gzip, Row("summary, text with gzip", "GPUGANTT summary big.txt.gz", gzip, 1.2))


def pytorch():
    python = Row("Python's json.load", f"{WITH_PEAK} {sys.executable} -c 'import json, os, sys; json.load(open(sys.argv[1])); os._exit(0)' big.json")
    summary = Row("summary, 1 GB of PyTorch's JSON", "GPUGANTT summary big.json", python, "8, 333 MB", True)
    table(python, summary, Row("the same with one thread", "GPUGANTT summary --threads 1 big.json", python, faster=True))


def samples():
    report = Row("perf report --stdio", "perf report --stdio -i sampled.perf.data")
    table(report, *(Row(f"{name}, a million samples 30 deep", f"GPUGANTT {name} sampled.perf.data", report, 0.5)
                    for name in ("summary", "stacks")))


def commands():
    threads = Row("threads", "GPUGANTT threads big.dat", SUMMARY, "2, 250 MB")
    table(SUMMARY, Row("jobs", "GPUGANTT jobs big.dat", SUMMARY, 3), threads,
          Row("frames", "GPUGANTT frames big.dat", SUMMARY, "1.3, 150 MB"),
          Row("sql, a group-by over the jobs", "GPUGANTT sql 'select comm, type, count(*), percentile(total_ns, 99) from jobs group by 1, 2' big.dat",
              SUMMARY, 2),
          Row("stats --by ctx,1s", "GPUGANTT stats --by ctx,1s --csv big.dat", SUMMARY),
          Row("jobs --to 10s", "GPUGANTT jobs --to 10s big.dat", SUMMARY),
          *(Row(f"summary --window of 10 s, {name}", f"GPUGANTT summary --window 2000,2010 {name}")
            for name in ("big.dat", "big7.dat", "big.txt", "big.perf.data", "big.pftrace")),
          Row("cut of 10 s", "GPUGANTT cut --from 2000 --to 2010 -o - big.dat"))


def mix(name):
    report = Row(f"trace-cmd report -t, {name}", f"trace-cmd report -t {name}.dat")
    summary = Row(f"summary, {name}", f"GPUGANTT summary {name}.dat", report, faster=True)
    table(report, summary, Row(f"threads, {name}", f"GPUGANTT threads {name}.dat", summary),
          Row(f"frames, {name}", f"GPUGANTT frames {name}.dat", summary, 2))


def desktop():
    mix("desktop")


def recorded():
    mix("recorded")


def growth():
    tenth = Row("summary, a tenth of the events", "GPUGANTT summary tenth.dat")
    rows = [tenth, SUMMARY._replace(against=tenth, target=12)]
    for index, what in enumerate(SHAPES):
        rows.append(Row(f"a tenth of {what}", f"GPUGANTT jobs shape{index}-small.dat"))
        rows.append(Row(f"jobs, {what}", f"GPUGANTT jobs shape{index}-large.dat", rows[-1], 12))
    for name in ("huge.dat", "huge7.dat") if "--huge" in sys.argv else ():
        rows.append(Row(f"summary, {name}", f"GPUGANTT summary {name}", rows[1], 12 if name == "huge.dat" else None))
        rows.append(Row("a window of 10 s", f"GPUGANTT summary --window 30000,30010 {name}", rows[-1], "50, 30 MB", True))
    table(*rows)


def sameness():
    """Fails if an answer depends on the number of threads."""
    for arguments in ("summary --json big.dat", "summary --json big7.dat", "summary --json big.txt", "summary --json big.txt.zst",
                      "summary --json big.pftrace", "summary --json big.perf-z.data", "jobs big.dat", "jobs big.json",
                      "stacks sampled.perf.data", "threads --csv big.dat", "frames --csv desktop.dat", "frames --csv recorded.dat"):
        answers = {hashlib.sha256(subprocess.check_output([GPUGANTT, *arguments.split(), "--threads", str(count)],
                                                          stderr=subprocess.STDOUT)).digest()
                   for count in (1, 2, 7)}
        if len(answers) > 1:
            sys.exit(f"{arguments}: the answer depends on --threads")
        print(f"{arguments:42} the same with 1, 2 and 7 threads", flush=True)
    print()


def screen():
    times, summaries, peak = defaultdict(list), [], 0
    runs = [("", ["big.dat"]), ("", ["--others", "big.dat"]), ("", ["--threads", "threads.txt"]),
            ("recorded:", ["recorded.dat"]), ("recorded:", ["--others", "recorded.dat"]),
            ("samples:", ["--flames", "sampled.perf.data"])]
    for _ in range(ROUNDS):
        summaries.append(run(SUMMARY.command)[0])
        for prefix, arguments in runs:
            for line in subprocess.check_output([*WITH_PEAK.split(), BUILD / "bench-screen", *arguments], text=True).splitlines():
                times[prefix + line.split()[0]].append(float(line.split()[1]))
            peak = max(peak, peak_megabytes()) if arguments == ["big.dat"] else peak
    for key, row, megabytes in (("first-screen", Row("the first screen, 200x60", "", SUMMARY, 0.2), 0),
                                ("whole-screen", Row("the whole trace on it, and the jobs' keys", "", SUMMARY), peak)):
        show(row, [milliseconds / 1000 for milliseconds in times.pop(key)], megabytes, summaries)
        del times["recorded:" + key]
    for what, milliseconds in times.items():
        keys = len(milliseconds) // ROUNDS
        each_key = sorted((milliseconds[key::keys] for key in range(keys)), key=statistics.median)
        target = 50 if what.endswith(("sort", "group", "filter", "path")) else 16
        print(f"{what + ' key':42} median {statistics.median(each_key[keys // 2]):.1f} ms, slowest {spread(each_key[-1], 1)} ms; target {target}")
    print()


def live():
    measure_live(BUILD)


GROUPS = {group.__name__: group for group in (binary, text, pytorch, samples, commands, desktop, recorded, growth, sameness, screen, live)}

make_inputs(WORK, "--huge" in sys.argv)
os.chdir(WORK)
os.sync()
if "--prepare" not in sys.argv:
    for name in [word for word in sys.argv[2:] if not word.startswith("-")] or GROUPS:
        GROUPS[name]()
