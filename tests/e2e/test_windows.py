"""A window, and a cut, have the jobs that the whole trace has there."""
import gzip
import os
import random
import re
import resource
import struct
import subprocess
import unittest

import samples
from support import (BINARY, ENVIRONMENT, MS, SECOND, TRACES, US, Case, answer, jobs, output, parse_csv, pick, run,
                     texts, trace_cmd, without)
from writer import OPTION_OFFSET, OPTION_STATS, Task, Trace

OPTION_UNAME = 5
SAMPLES = sorted([*TRACES.glob("*.dat"), *TRACES.glob("*.txt.gz"), *TRACES.glob("simulated/*.dat.gz"),
                  *TRACES.glob("simulated/*.txt.gz")])
FILLER = Task(9, "filler", 1)


def span_of(path):
    summary = answer("summary", path)
    return summary["start_ns"], summary["end_ns"] - summary["start_ns"]


def window(begin, end):
    return "--window", f"{begin}ns,{end}ns"


def between(begin, end):
    return "--from", f"{max(begin, 0)}ns", "--to", f"{end}ns"


def long_trace():
    """280 MB, which a window does not read whole. Of its 200 s, one job takes 60 to 110, and 170 has a loss."""
    trace, dots = Trace(), "." * 3950
    for number in range(2000):
        start = samples.START + number * 100 * MS
        samples.add_scheduler(trace, samples.Job(number, samples.CLIENTS[0], number + 1, start, start + 20 * US, None,
                                                 start + 7 * MS), "gfx")
        for step in range(35):
            trace.add(start + (10 + step) * MS, FILLER, "print", buf=dots)
    start = samples.START + 60 * SECOND + 50 * MS
    samples.add_scheduler(trace, samples.Job(0, samples.CLIENTS[1], 1, start, start + 20 * US, None, start +
                                             50 * SECOND), "compute")
    trace.lose(samples.START + 170 * SECOND, samples.INTERRUPT.cpu, 9)
    return trace


class Windows(Case):
    def assert_same(self, actual, expected, *ignored):
        self.assert_rows(without(actual, "id", *ignored), without(expected, "id", *ignored))

    def test_joined_they_give_the_whole(self):
        self.assertGreater(len(SAMPLES), 35)
        for path in SAMPLES:
            with self.subTest(path.name):
                length = span_of(path)[1] + 1
                edges = [0, *sorted(random.Random(path.name).sample(range(1, length), 2)), length]
                joined = {tuple(row.values()) for edge in zip(edges, edges[1:])
                          for row in without(jobs(path, *window(*edge)), "id")}
                self.assertTrue(joined == {tuple(row.values()) for row in without(jobs(path), "id")})

    def test_a_recording_is_selected_from(self):
        path = TRACES / "simulated/intel.i915perf.gz"
        length = span_of(path)[1]
        self.assert_same(jobs(path, *window(length // 3, length // 2)), jobs(path, *between(length // 3, length // 2)))

    def test_it_says_what_it_is_and_counts_from_the_files_start(self):
        path = TRACES / "drm.dat"
        summary = answer("summary", path, "--window", "1,1.2")
        self.assertIn("window from 1.000 s to 1.200 s of a trace that lasts 2.", texts(summary["notes"]))
        self.assertLess(summary["events"], answer("summary", path)["events"] / 5)
        self.assert_same(jobs(path, "--window", "1,1.2", "--from", "1.1"), jobs(path, "--from", "1.1", "--to", "1.2"))
        self.assertTrue(output("events", path, "--window", "1,1.2") ==
                        output("events", path, "--from", "1", "--to", "1.2"))
        self.assert_same(jobs("-", "--window", "1,1.2", stdin=gzip.compress(path.read_bytes())),
                         jobs(path, "--window", "1,1.2"))
        done = run("jobs", path, "--window", "50,60")
        self.assertEqual((done.returncode, parse_csv(done.stdout)), (0, []))
        self.assertIn("past the end", done.stderr)
        self.assertNotIn("trace-cmd", done.stderr)
        for wrong in ("2,1", "1", "-1,1", "a,b"):
            self.assert_fails(2, "needs two times", "jobs", path, "--window", wrong)

    def test_seeking_in_a_long_trace(self):
        trace = long_trace()
        by_cpu = lambda: sorted((line for line in trace.lines() if "LOST" not in line), key=lambda line: line[26:29])
        forms = {"dat": trace.dat, "text": trace.text, "by CPU": lambda: "".join(by_cpu()),
                 "zlib": lambda: trace.dat(version=7, compression="zlib", big_endian=True)}
        paths = [self.save(make(), name) for name, make in forms.items()] + [self.directory / "zstd"]
        trace_cmd("convert", "-i", paths[0], "-o", paths[-1], "--file-version", "7", "--compression", "zstd")
        for path in paths:
            whole = jobs(path)
            windows = ((109, 110), (61, 62), (169, 171), (0, 1), (199, 300))
            for begin, end in windows[:{"dat": 5, "by CPU": 1}.get(path.name, 3)]:
                with self.subTest(path.name, begin=begin):
                    wanted = [row for row in whole if row["enqueue_ns"] < samples.START + end * SECOND
                              and row["end_ns"] >= samples.START + begin * SECOND]
                    self.assert_same(jobs(path, "--window", f"{begin},{end}"), wanted)
        # Only margins are read, so what lasts longer than those may be missing, and a budget reads it all.
        self.assertIn("may be incomplete", run("spans", paths[0], "--window", "80,81").stderr)
        self.assertEqual(run("check", paths[0], "--window", "80,81", "--budget", "max(total)<1s").returncode, 1)

    def test_a_damaged_block_costs_only_itself(self):
        dat = bytearray(samples.amdgpu(count=1000)[0].dat(version=7, compression="zlib"))
        whole = jobs(self.save(dat))
        block = [match.start() - 4 for match in re.finditer(struct.pack("<I", 40960) + b"x\x9c", dat)][1]
        dat[block + 8:block + 40] = bytes(32)
        done = run("jobs", self.save(dat), "--window", "0,1000")
        self.assertIn(f"offset {block}: a compressed block is damaged", done.stderr)
        self.assertEqual(parse_csv(done.stdout)[-1]["end_ns"], whole[-1]["end_ns"])


def limit_memory():
    resource.setrlimit(resource.RLIMIT_AS, (48 << 20, 48 << 20))


def starts_with_little_memory():
    return subprocess.run([*BINARY, "--version"], capture_output=True, env=ENVIRONMENT,
                          preexec_fn=limit_memory).returncode == 0


def many_jobs(count):
    line = "a-1 [0] {0}.{1:03}0: drm_sched_job_queue: name=gfx dev=0 fence=2:{2}\n".format
    return "".join(line(100 + number // 1000, number % 1000, number).replace("queue", stage).replace("0: drm",
                                                                                                     f"{step}: drm")
                   for number in range(count) for step, stage in enumerate(("queue", "run", "done")))


class Memory(Case):
    def test_a_command_names_a_window_that_fits(self):
        if not starts_with_little_memory():
            raise unittest.SkipTest("a sanitizer or an emulator needs more address space")
        path = self.save(many_jobs(200_000))
        done = self.assert_fails(3, "too big for the free memory.* --window 0,", "jobs", path, "--threads", 1,
                                 preexec_fn=limit_memory)
        suggested = done.stderr.split()[-1]
        rows = jobs(path, "--threads", 1, "--window", suggested, preexec_fn=limit_memory)
        self.assertEqual(len(rows), round(float(suggested[2:]) * 1000))
        done = run("check", path, "--threads", 1, "--window", suggested, "--budget", "max(total)<1s",
                   preexec_fn=limit_memory)
        self.assertEqual((done.returncode, "UNDECIDED" in done.stdout), (1, True))


class Cuts(Case):
    def cut(self, path, begin, end):
        """Its jobs within the range are the source's, but for their own numbers."""
        small = self.directory / "small"
        output("cut", path, *between(begin, end), "-o", small)
        shift = span_of(path)[0] - span_of(small)[0]
        for command, ignored in (("jobs", ("id", "ctx")), ("events", ())):
            self.assert_rows(without(parse_csv(output(command, small, *between(begin + shift, end + shift))), *ignored),
                             without(parse_csv(output(command, path, *between(begin, end))), *ignored))
        if small.read_bytes().startswith(b"\x17\x08Dtracing"):
            self.assertEqual(answer("summary", small)["files"][0]["format"], "trace.dat 6")
            self.assertEqual(len(re.findall(rb"\d\.\d{9}: ", trace_cmd("report", "-t", "-R", small))),
                             answer("summary", small)["events"])
        return small

    def test_samples(self):
        for name in ("android.dat", "drm.dat", "drm.txt.gz", "drm-overrun.dat", "drm-overrun.txt.gz",
                     "nvdla-instance.dat", "gator.txt.gz",
                     "android-perf.txt.gz", "simulated/i915.dat.gz", "simulated/kgsl.dat.gz", "simulated/mali.txt.gz"):
            with self.subTest(name):
                length = span_of(TRACES / name)[1]
                small = self.cut(TRACES / name, length // 4, length // 3)
                self.assertLess(answer("summary", small)["events"], answer("summary", TRACES / name)["events"])

    def test_every_kind_of_trace_dat(self):
        trace, expected = samples.amdgpu()
        trace.add(samples.START, samples.CLIENTS[0], "sched_switch", prev_comm="game", prev_pid=401)
        trace.lose(expected[15]["end_ns"] - 2 * US, samples.INTERRUPT.cpu, 9)
        for form in ({"big_endian": True, "long_size": 4}, {"version": 7, "compression": "zstd", "buffer": "gpu"},
                     {"version": 7, "compression": "zlib", "page_size": 65536,
                      "options": [(OPTION_OFFSET, b"7000000000\0")]}):
            with self.subTest(**form):
                small = self.cut(self.save(trace.dat(**form)), expected[10]["enqueue_ns"] - samples.START,
                                 expected[20]["end_ns"] - samples.START)
                self.assertEqual(pick(answer("summary", small)["losses"], "cpu", "events"), [(3, 9)])

    def test_a_cpu_that_starts_late_stays_marked(self):
        trace, expected = samples.amdgpu()
        trace.unsorted = [event for event in trace.unsorted
                          if event.task.cpu != 3 or event.time > expected[30]["end_ns"]]
        small = self.cut(self.save(trace.dat(options=[(OPTION_STATS, b"CPU: 3\noverrun: 12\n\0")])), 0, 20 * MS)
        self.assertEqual({"loss" in row["flags"] for row in jobs(small)}, {True})

    def test_the_host_and_the_kernels_symbols_are_left_out(self):
        trace, _ = samples.amdgpu()
        trace.add(samples.START + 100 * SECOND, Task(5, "private-task", 0), "print", buf="later")
        empty = struct.pack("<IIQ", 0, 0, len("5 private-task\n77 kworker/u8:1\n401 game\n402 compositor\n"))
        symbols = b"ffffffff81000000 T private_symbol\n"
        dat = trace.dat(options=[(OPTION_UNAME, b"Linux private-host 6.1.0 x86_64\0")], data_offset=1 << 16)
        header = dat[0].replace(empty, struct.pack("<I", len(symbols)) + symbols + empty[4:])
        self.assertIn(symbols, header)
        syslog = "Dec 25 10:00:00 private-host kernel: [  7.000000] "
        logged = "".join(syslog + line for line in trace.lines())
        for form, kept in ((header.ljust(1 << 16, b"\0") + dat[1], b"6.1.0 x86_64"), (logged, b"amdgpu_cs_ioctl")):
            small = self.cut(self.save(form), 0, 50 * MS).read_bytes()
            self.assertNotIn(b"private", small)
            self.assertIn(kept, small)

    def test_what_cannot_be_cut(self):
        old, drm = self.save("old", "old.dat"), TRACES / "drm.dat"
        self.assert_fails(3, "only trace.dat, .* and ftrace text can be cut", "cut",
                          TRACES / "simulated/intel.i915perf.gz", "-o", old)
        self.assert_fails(3, "past the end", "cut", drm, "--from", "1min", "-o", old)
        self.assert_fails(3, "no events in that range", "cut", self.save("a-1 [0] 1.0: x: y\na-1 [0] 9.0: x: y\n",
                                                                         "sparse"), "--from", 2, "--to", 3, "-o", old)
        self.assert_fails(3, "old.dat: cannot write", "cut", drm, "-o", old,
                          preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (9999, 9999)))
        self.assert_fails(3, "is an input", "cut", old, "-o", old)
        self.assert_fails(2, "needs -o", "cut", drm)
        self.assert_fails(2, "one file", "cut", drm, drm, "-o", old)
        self.assertEqual((sorted(os.listdir(self.directory)), old.read_text()), (["old.dat", "sparse"], "old"))
