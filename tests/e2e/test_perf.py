"""perf.data: real recordings against what perf script prints of them, and generated files against trace.dat."""
import gzip
import re
import struct
import subprocess
import tarfile

import perf_writer as perf
import samples
from perf_writer import Perf
from support import (
    MS,
    ROOT,
    SECOND,
    SHARED,
    TRACES,
    US,
    Case,
    answer,
    jobs,
    needs_shared,
    output,
    parse_csv,
    pick,
    run,
    texts,
    warnings,
)
from writer import Task, Trace

FORMS = (
    {},
    {"pipe": True},
    {"packed": perf.COMPRESSED},
    {"pipe": True, "packed": perf.COMPRESSED_PADDED},
    {"big_endian": True},
    {"big_endian": True, "long_size": 4, "packed": perf.COMPRESSED},
    {"round_events": 1},
    {"fields": perf.TID | perf.TIME | perf.ADDR | perf.ID | perf.STREAM | perf.CPU | perf.RAW},
    {"fields": perf.USUAL | perf.READ | perf.CALLCHAIN | perf.STACK},
)


def events(*arguments, **options):
    return parse_csv(output("events", *arguments, **options))


def losses(path):
    return sorted(pick(answer("summary", path)["losses"], "cpu", "begin_ns", "end_ns", "events"))


def printed(text):
    """perf puts 0x before a pointer, where the kernel does not."""
    return [
        (int(seconds + nanos), int(cpu), name, fields.replace("=0xffff", "=ffff"), int(pid), comm)
        for comm, pid, cpu, seconds, nanos, name, fields in re.findall(
            r"(?m)^ *(.*?) +(-?\d+) \[(\d+)\] +(\d+)\.(\d+): +\w+:(\w+): (.*)", text
        )
    ]


class Recorded(Case):
    def unpack(self):
        with tarfile.open(ROOT / "tests/inputs/perf-recordings.tar.xz") as archive:
            for member in filter(tarfile.TarInfo.isfile, archive):
                (self.directory / member.name).parent.mkdir(exist_ok=True)
                self.save(archive.extractfile(member).read(), member.name)

    def assert_events(self, path, text, same_ids=True):
        tracepoints = [event for event in events(path) if event["event"] != "cpu-clock"]
        got, wanted = pick(tracepoints, "time_ns", "cpu", "event", "text", "pid", "comm"), printed(text)
        self.assertGreater(len(wanted), 200)
        self.assertEqual(len(got), len(wanted))
        for ours, theirs in zip(sorted(got), sorted(wanted)):
            # perf has no id for a task that has ended, and no name for one whose record it lost.
            compared = 4 if theirs[4] <= 0 or not same_ids else 5 if theirs[5].startswith(":") else 6
            self.assertEqual(ours[:compared], theirs[:compared])
            self.assertTrue(same_ids or theirs[4] <= 0 or ours[5] == theirs[5], ours)

    def test_a_game_gives_what_its_text_does(self):
        for name in ("stutter", "stutter-smp"):
            path, text = TRACES / f"{name}.perf.data.zst", TRACES / f"{name}.perf.txt.gz"
            self.assert_events(path, gzip.decompress(text.read_bytes()).decode())
            for command in (["jobs"], ["frames", "--csv"]):
                self.assertEqual(output(*command, path), output(*command, text))
            times = lambda source: pick(
                parse_csv(output("threads", "--csv", source)),
                "tid",
                "running_ns",
                "runnable_ns",
                "sleeping_ns",
                "blocked_ns",
            )
            self.assertEqual(times(path), times(text))
            self.assertEqual(warnings(path), "")

    @needs_shared
    def test_a_compressed_recording_of_the_same_game(self):
        for name in ("stutter", "stutter-smp"):
            path = SHARED / f"traces/recorded/{name}.perf-z.data"
            self.assertEqual(answer("summary", path)["files"][0]["format"], "perf.data, zstd")
            subprocess.run(
                [SHARED / "tools/check-faults", ROOT / f"tests/expected/{name}.faults.csv"],
                text=True,
                check=True,
                input=output("frames", "--csv", path),
                stdout=subprocess.DEVNULL,
            )

    def test_every_way_of_recording(self):
        self.unpack()
        warned = {"task": "only some tasks were recorded.*perf record -a$", "freq": "sched_switch were sampled",
                  "dwarf-z": "need unwinding.*perf script"}
        for name in (
            "graph",
            "dwarf-z",
            "mixed",
            "task",
            "many-fields",
            "group",
            "overwrite",
            "threads-z",
            "lost",
            "lost-end",
            "pipe-z",
            "ns",
            "freq",
        ):
            with self.subTest(name):
                path = self.directory / f"{name}.data"
                self.assert_events(path, path.with_suffix(".txt").read_text(), same_ids=name != "ns")
                summary = answer("summary", path)
                self.assertRegex(texts(summary["warnings"]), warned.get(name, "^$"))
                self.assertEqual(bool(summary["losses"]), name in ("overwrite", "lost", "lost-end"))

    def test_losses(self):
        self.unpack()
        self.assertEqual(
            losses(self.directory / "lost.data"),
            [(0, 373108660414, 373557565786, 344), (1, 373070931970, 373557264447, 485)],
        )
        self.assertEqual(
            [(cpu, count) for cpu, _, _, count in losses(self.directory / "lost-end.data")], [(0, 909), (1, 1231)]
        )

    def test_what_cannot_be_read_says_what_to_do(self):
        self.unpack()
        clock, page_faults = (struct.pack("<IIQ", 1, 128, counter) for counter in (0, 2))
        faults = self.save((self.directory / "cpu-only.data").read_bytes().replace(clock, page_faults))
        self.assert_fails(3, "no tracepoints, and no timestamped.*perf record -a .*gpugantt-events", "summary", faults)
        self.assert_fails(
            3,
            "only the header.*name its directory",
            "summary",
            "-",
            stdin=(self.directory / "threads-z.data/data").read_bytes(),
        )
        killed, lender = self.directory / "killed.data", self.directory / "formats.data"
        self.assert_fails(3, "offset 310080: .*perf was killed.*name that perf.data first", "summary", killed)
        self.assertEqual(len(jobs(lender, killed)), 78)
        self.assertRegex(warnings(lender, killed), "read with those of .*formats.data.*truncated")


class Generated(Case):
    def test_every_form_gives_the_jobs_and_events_of_trace_dat(self):
        trace, expected = samples.amdgpu()
        listed = events(self.save(trace.dat()))
        for form in FORMS:
            with self.subTest(**form):
                content = Perf(trace, **form).write()
                self.assert_rows(jobs("-", stdin=content), expected)
                self.assertEqual(
                    pick(events(self.save(content)), "time_ns", "cpu", "pid", "comm", "event"),
                    pick(listed, "time_ns", "cpu", "pid", "comm", "event"),
                )

    def test_every_driver(self):
        for name, make in samples.SAMPLES.items():
            with self.subTest(name):
                trace, expected = make()
                self.assert_rows(jobs(self.save(Perf(trace).write())), expected)

    def test_samples_with_no_cpu_or_task(self):
        trace, expected = samples.amdgpu()
        path = self.save(Perf(trace, fields=perf.ID | perf.TIME | perf.RAW).write())
        self.assertEqual(pick(jobs(path), "pid", "end_ns"), pick(expected, "pid", "end_ns"))
        self.assertEqual({row["cpu"] for row in events(path)}, {None})
        self.assert_fails(
            3,
            "samples have no timestamps or no raw fields",
            "jobs",
            self.save(Perf(trace, fields=perf.ID | perf.TIME).write()),
        )

    def test_names_follow_forks_and_renames_in_time_order(self):
        trace, child = Trace(), Task(9, "", 1)
        for time in (20, 40, 60):
            trace.add(time, child, "print", buf="x")
        file = Perf(trace)
        # The child's CPU is emptied first, so its records precede its parent's.
        records = [
            file.comm(30, child._replace(comm="second")),
            *map(file.sample, trace.events),
            file.comm(5, Task(8, "parent", 0)),
            file.fork(10, child, 8),
            file.comm(15, Task(8, "renamed", 0)),
            file.fork(50, child, 8),
        ]
        self.assertEqual(
            [row["comm"] for row in events(self.save(file.write(records)))], ["parent", "second", "renamed"]
        )

    def test_a_coarse_clock_keeps_each_cpus_order(self):
        trace = Trace()
        for number in range(8000):
            trace.add(number // 3000 * MS, Task(5, "app", number % 2), "print", buf=str(number))
        rows = events(self.save(Perf(trace, round_events=900).write()))
        for cpu in (0, 1):
            numbers = [int(row["fields"].split("=")[-1]) for row in rows if row["cpu"] == cpu]
            self.assertEqual(numbers, list(range(cpu, 8000, 2)))

    def test_a_loss_lasts_from_the_cpus_last_sample_to_its_next(self):
        trace, expected = samples.amdgpu()
        trace.lose(expected[15]["end_ns"] - 2 * US, samples.INTERRUPT.cpu, 9)
        dat = self.save(trace.dat(), "dat")
        for form in FORMS[:4]:
            path = self.save(Perf(trace, **form).write())
            self.assertEqual(losses(path), losses(dat))
            self.assertEqual(jobs(path), jobs(dat))
        self.assertIn("loss", "".join(row["flags"] or "" for row in jobs(path)))

    def test_what_follows_a_record_outside_its_size_is_stepped_over(self):
        trace, expected = samples.amdgpu()
        file = Perf(trace)
        records = file.task_names() + [*map(file.sample, trace.events)]
        records.insert(50, file.record(perf.AUXTRACE, file.pack("Q", len(records[20])) + bytes(32)) + records[20])
        path = self.save(file.write(records))
        self.assertEqual((answer("summary", path)["events"], warnings(path)), (len(trace.events), ""))

    def test_a_cut_pipe_keeps_what_precedes(self):
        trace, expected = samples.amdgpu(count=1500)
        for packed in (None, perf.COMPRESSED):
            content = Perf(trace, pipe=True, packed=packed).write()
            path = self.save(content[: len(content) * 2 // 3])
            self.assertRegex(warnings(path), f"offset {len(content) * 2 // 3}: the recording is truncated")
            whole = [row for row in jobs(path) if not re.search("loss|partial|guessed", row["flags"])]
            self.assertGreater(len(whole), 700)
            self.assert_rows(whole, expected[: len(whole)])

    def test_damage_is_stepped_over_and_marked(self):
        trace, expected = samples.amdgpu()
        file = Perf(trace)
        for place, value in (
            (6, b"\0\0"),
            (6, b"\xf8\x01"),
            (0, b"\xff\xff"),
            (8, b"\x07\x07"),
            (39, b"\xff"),
            (43, b"\xff"),
            (56, b"\xff\xff"),
            (60, b"\x01\x01"),
        ):
            with self.subTest(place=place, value=value):
                records = file.task_names() + [*map(file.sample, trace.events)]
                records[60] = records[60][:place] + value + records[60][place + len(value):]
                content = file.write(records)
                path = self.save(content)
                summary = answer("summary", path)
                self.assertRegex(
                    texts(summary["warnings"]),
                    f"offset {content.index(records[60])}: a record is damaged; skipped 1 damaged part$",
                )
                self.assertEqual(summary["events"], len(trace.events) - 1)
                self.assertEqual(
                    {loss["cpu"] for loss in summary["losses"]}, {event.task.cpu for event in trace.events}
                )

    def test_a_file_cut_anywhere_is_refused_or_warned_of(self):
        trace, _ = samples.amdgpu(count=3)
        for form in FORMS[:2]:
            file = Perf(trace, **form)
            content = file.write()
            for length in range(9, len(content) - 100, 397):
                done = run("jobs", self.save(content[:length]))
                self.assertRegex(done.stderr, r"offset \d+: .*(truncated|no event formats)", length)

    def test_limits(self):
        trace, _ = samples.amdgpu(count=1)
        file = Perf(trace, packed=perf.COMPRESSED)
        self.assert_fails(
            3,
            "unpacks to far more than its size",
            "jobs",
            self.save(file.write([file.record(perf.ROUND, bytes(65000))] * 1500)),
        )
        many = bytearray(Perf(trace).write() + bytes(6 << 20))
        struct.pack_into("<Q", many, 32, 80 * 70000)
        self.assert_fails(3, "claims over 65536 kinds of event", "jobs", self.save(many))

    def test_a_window_of_long_runs(self):
        trace, expected = samples.amdgpu(count=2500)
        dat, window = self.save(trace.dat(), "dat"), ("--window", "4,5")
        for form in ({"round_events": 9000}, {"round_events": 700, "packed": perf.COMPRESSED}):
            path = self.save(Perf(trace, **form).write())
            self.assertEqual(jobs(path, *window), jobs(dat, *window))
        self.assertGreater(len(jobs(path, *window)), 200)

    def test_cpus_that_were_left_out_are_said_in_a_cut_too(self):
        """Each attribute here has one id, so one CPU was recorded."""
        writer = Perf(samples.amdgpu()[0], pipe=True)
        for online, note in ((1, "^$"), (4, "only 1 of 4 CPUs was recorded")):
            content, cpus = writer.write(), writer.record(80, writer.pack("QII", 7, online, online))
            path = self.save(content[:16] + cpus + content[16:])
            output("cut", path, "--to", "50ms", "-o", self.directory / "small")
            for source in (path, self.directory / "small"):
                self.assertRegex(warnings(source), note)

    def test_a_cut_keeps_jobs_names_and_losses_and_no_more(self):
        trace, expected = samples.amdgpu()
        trace.lose(expected[15]["end_ns"] - 2 * US, samples.INTERRUPT.cpu, 9)
        trace.add(samples.START + 100 * SECOND, Task(5, "private-task", 0), "print", buf="later")
        stretch = ("--from", "30ms", "--to", "70ms")
        self.assertTrue(30 * MS < expected[15]["end_ns"] - expected[0]["enqueue_ns"] < 70 * MS)
        for form in FORMS[3:]:
            with self.subTest(**form):
                path, small = self.save(Perf(trace, **form).write()), self.directory / "small"
                output("cut", path, *stretch, "-o", small)
                times = lambda rows: set(pick(rows, "comm", "enqueue_ns", "submit_ns", "end_ns"))
                self.assertLessEqual(times(jobs(path, *stretch)), times(jobs(small)))
                self.assertLess(len(jobs(small)), len(expected))
                self.assertEqual(losses(small), losses(path))
                self.assertNotRegex(small.read_bytes(), b"private-task|secret")
