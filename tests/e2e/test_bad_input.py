"""Bad input gives a clear message, and output is whole or absent."""
import csv
import gzip
import io
import json
import os
import random
import resource
import struct
import subprocess

import samples
from support import BINARY, ENVIRONMENT, SECOND, TRACES, Case, jobs, output, parse_csv, run, sample_text
from writer import Task, Trace

ANDROID = TRACES / "android.dat"


def hostile_names():
    trace = Trace()
    for number, name in enumerate(('=cmd|"a,b"', "\x1b]0;title\x07\x1b[2J", "@x\udcff\udc9b", "-2+3", "\u202eevil\\", "图形" * 4)):
        time = SECOND * (1 + number)
        trace.add(time, Task(10 + number, name.encode(errors="ignore").decode(), 0), "gpu_job_enqueue", ctx_id=1 + number, type=name)
        trace.add(time + 1000, Task(9, "w", 0), "gpu_sched_switch", gpu_name=name, timestamp=time + 1000, next_ctx_id=1 + number)
        trace.add(time + SECOND // 2, Task(9, "w", 0), "gpu_sched_switch", gpu_name=name, timestamp=time + SECOND // 2)
    return trace.dat()


class Refusals(Case):
    def test_other_formats_are_named(self):
        cases = {b"": "is empty", b"PERFFILE" + bytes(100): "perf script",
                 struct.pack("<I", 65536) + bytes(68) + b"\2\0\2\xc0" + bytes(99): "ETL", b"\xfd7zXZ\0\0": "xz -dc", b'{"name":[]}': "JSON, but not a trace",
                 b"NVIDIA Tegra Profiler Report 2026\0": "nsys export --type sqlite", b"SQLite format 3\0" + bytes(99): "SQLite file that is damaged",
                 b"hello\nworld\n": "timestamp in 2 lines", random.Random(1).randbytes(99999): "not a trace", bytes(257) + b"ustar\0": "tar xf",
                 b"\x17\x08\x44tracing9\0\0\x08\0\x10\0\0": "version '9'", b"<html><p>no</p></html>\n": "not a trace"}
        for content, wording in cases.items():
            with self.subTest(wording):
                done = self.assert_fails(3, f"^gpugantt: {self.directory}/trace: .*{wording}", "summary", self.save(content))
                self.assertEqual((done.stdout, done.stderr.count("\n")), ("", 1))
        self.assert_fails(3, "a directory", "summary", self.directory)
        self.assert_fails(3, "missing.dat: No such file", "summary", "missing.dat")
        self.assert_fails(3, "not a trace", "summary", "/dev/zero")

    def test_limits(self):
        self.assert_fails(3, "unpacks to over 500 times", "summary", self.save(gzip.compress(gzip.compress(b"\n" * (80 << 20), 1))))
        blocks = "".join(f"a-1 [0] 1.{core:06}: gpu_activity_start: unit=1 core={core} comm=a pid=1\n" for core in range(5000))
        self.assert_fails(3, "over 4096 blocks", "summary", self.save(blocks))
        dat = Trace().dat()
        self.assert_fails(3, "claims 1000000 CPUs", "summary", self.save(dat.replace(b"\1\0\0\0options", struct.pack("<I", 10**6) + b"options")))
        runaway = self.save("x-1 [0] 1.0: gpu_job_enqueue: ctx_id=1 job_id=1 type=" + "a" * 60 + "!\n")
        for command in ("jobs", "events"):
            self.assert_fails(2, "backtracks too much", command, runaway, "--filter", "(a|aa)+$")

    def test_wrong_usage(self):
        cases = {"no file": ["jobs"], "unknown option --nope": ["jobs", ANDROID, "--nope"], "does not apply": ["jobs", ANDROID, "--json"],
                 "needs a time": ["jobs", ANDROID, "--from", "soon"], "later than": ["jobs", ANDROID, "--from", "2s", "--to", "1s"],
                 "no field 'exce'.* exec ": ["jobs", ANDROID, "--filter", "exce>2ms"], "column 4: a parenthesis is not closed": ["jobs", ANDROID, "--filter", "3D (ab"],
                 "neither a command": ["sumary", ANDROID], "has 420 jobs": ["why", ANDROID, "--job", "421"], "two files": ["diff", ANDROID],
                 "needs one of": ["stats", ANDROID, "--measure", "speed"], "only once": ["jobs", ANDROID, "--filter", "a", "--filter", "b"]}
        for wording, arguments in cases.items():
            with self.subTest(wording):
                self.assert_fails(2, wording, *arguments)


class Damage(Case):
    def test_a_cut_file_gives_what_it_holds_and_says_where(self):
        forms = {"version 6": samples.android(1, 400)[0].dat()[:-6000], "version 7": ANDROID.read_bytes()[:-9000],
                 "gzip": gzip.compress(sample_text("android"))[:-9000]}
        for name, form in forms.items():
            with self.subTest(name):
                done = run("jobs", self.save(form))
                self.assertRegex(done.stderr, r"warning: .*trace: offset \d+: .*truncated")
                self.assertGreater(len([row for row in parse_csv(done.stdout) if row["exec_ns"]]), 100)
        self.assert_fails(3, r"offset \d+: the file is truncated", "jobs", self.save(ANDROID.read_bytes()[:3000]))

    def test_a_damaged_page_is_a_loss(self):
        dat = bytearray(samples.android(1, 400)[0].dat())
        page = len(dat) - 3 * 4096
        dat[page + 8:page + 12] = b"\xff\xff\xff\x0f"
        done = run("summary", "--json", self.save(dat))
        self.assertIn(f"offset {page}: a page of events is damaged", done.stderr)
        self.assertEqual([loss["kind"] for loss in json.loads(done.stdout)["losses"]], ["file damaged"])

    def test_random_damage_is_read_or_refused_by_name(self):
        dice = random.Random(7)
        for original in (samples.amdgpu()[0].dat(page_size=512), samples.tegra()[0].dat(version=7, compression="zlib"), samples.msm()[0].text().encode()):
            for _ in range(40):
                damaged = bytearray(original)
                for _ in range(dice.choice((1, 10, 100))):
                    damaged[dice.randrange(len(damaged))] = dice.choice((0, 255, dice.randrange(256)))
                done = run("summary", "--json", self.save(damaged))
                self.assertTrue(json.loads(done.stdout) if done.returncode == 0 else done.returncode == 3 and str(self.directory) in done.stderr)

    def test_a_file_that_shrinks_while_it_is_read(self):
        path = self.save(samples.amdgpu(count=3000)[0].text())
        with subprocess.Popen([*BINARY, "events", path], stdout=subprocess.PIPE, stderr=subprocess.PIPE, env=ENVIRONMENT) as process:
            process.stdout.read(1)
            os.truncate(path, 1000)
            _, errors = process.communicate()
        self.assertEqual((process.returncode, errors.decode()), (3, f"gpugantt: {path}: the file changed while it was being read\n"))


class Output(Case):
    def test_names_stay_text(self):
        path = self.save(hostile_names())
        for command in ("summary", "jobs", "stats", "events", "why", "gaps", "export"):
            self.assertNotRegex(output(command, path), "[\x00-\x09\x0b-\x1f\x7f-\x9f\u202e]")
        for command in (["jobs"], ["jobs", "--slices"], ["events"], ["stats", "--csv"]):
            rows = list(csv.reader(io.StringIO(output(*command, path))))
            self.assertEqual({len(row) for row in rows}, {len(rows[0])})
            self.assertEqual([cell for row in rows for cell in row if cell[:1] in tuple("=+-@")], [])
        self.assertEqual([row["type"] for row in jobs(path)][:3], ['\'=cmd|"a,b"', "\\x1b]0;title\\x07\\x1b[2J", "'@x\\xff\\x9b"])
        self.assertEqual([block["name"] for block in json.loads(output("summary", "--json", path))["blocks"]][1:3], ["\x1b]0;title\x07\x1b[2J", "@x\ufffd\ufffd"])
        self.assertEqual(len([event for event in json.loads(output("export", path))["traceEvents"] if event["ph"] == "X"]), 6)

    def test_an_input_is_never_replaced(self):
        path = self.save(ANDROID.read_bytes())
        (self.directory / "link").symlink_to(path)
        for target in (path, self.directory / "link"):
            self.assert_fails(3, "is an input", "jobs", path, "-o", target)
        self.assertTrue(path.read_bytes() == ANDROID.read_bytes())

    def test_a_failed_write_leaves_the_old_file(self):
        old = self.save("old", "out.csv")
        limit = lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (4096, 4096))
        self.assert_fails(3, "out.csv: cannot write", "jobs", ANDROID, "-o", old, preexec_fn=limit)
        self.assert_fails(3, "No such file", "jobs", "missing.dat", "-o", old)
        self.assertEqual([(path.name, path.read_text()) for path in self.directory.iterdir()], [("out.csv", "old")])
        output("jobs", ANDROID, "-o", old)
        self.assertTrue(old.read_text() == output("jobs", ANDROID))

    def test_full_disk_and_closed_pipe(self):
        with open("/dev/full", "w") as full:
            done = subprocess.run([*BINARY, "jobs", ANDROID], stdout=full, stderr=subprocess.PIPE, env=ENVIRONMENT)
        self.assertEqual((done.returncode, done.stderr), (3, b"gpugantt: standard output: cannot write: No space left on device\n"))
        with subprocess.Popen([*BINARY, "events", ANDROID], stdout=subprocess.PIPE, stderr=subprocess.PIPE, env=ENVIRONMENT) as process:
            process.stdout.readline()
            process.stdout.close()
            self.assertEqual((process.stderr.read(), process.wait()), (b"", 0))
