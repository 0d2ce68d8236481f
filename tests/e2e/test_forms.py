"""Every form of one capture gives the same jobs."""
import gzip
import io
import itertools
import random
import re
import struct
import subprocess
import zipfile
import zlib

import samples
from support import INSTANTS, MS, SECOND, TRACES, Case, answer, jobs, output, parse_csv, pick, run, sample_text, texts, trace_cmd
from writer import OPTION_CPUS, OPTION_DATE, OPTION_OFFSET, OPTION_STATS, OPTION_TSC, Task, Trace


def zipped(members, method=zipfile.ZIP_DEFLATED):
    archive = io.BytesIO()
    with zipfile.ZipFile(archive, "w", method) as out:
        for name, content in members.items():
            out.writestr(name, content)
    return archive.getvalue()


class Binary(Case):
    trace, expected = samples.amdgpu(count=150)

    def assert_valid(self, path):
        """trace-cmd opens it, and finds the same events at the same times."""
        theirs = [int(whole + part) for whole, part in re.findall(rb"\](?:-0x\w+)? +(\d+)\.(\d{9}):", trace_cmd("report", "-t", "-R", path))]
        self.assertEqual(len(theirs), len(self.trace.unsorted))
        self.assertTrue([row["time_ns"] for row in parse_csv(output("events", path))] == theirs)

    def test_byte_orders_word_sizes_pages_and_buffers(self):
        for version, big_endian, long_size, (page_size, buffer) in itertools.product((6, 7), (False, True), (4, 8), ((4096, "gpu"), (65536, None), (1 << 18, None))):
            with self.subTest(version=version, big_endian=big_endian, long_size=long_size, page_size=page_size):
                path = self.save(self.trace.dat(version=version, big_endian=big_endian, long_size=long_size, page_size=page_size, buffer=buffer))
                self.assert_valid(path)
                self.assert_rows(jobs(path), self.expected)

    def test_compression(self):
        for compression, big_endian in itertools.product(("zlib", "zstd"), (False, True)):
            path = self.save(self.trace.dat(version=7, compression=compression, big_endian=big_endian))
            self.assert_rows(jobs(path), self.expected)
            if compression in str(trace_cmd("list", "-c")):  # some distributions build it without zlib
                self.assert_valid(path)

    def test_time_options(self):
        options = {(OPTION_OFFSET, b"-5000\0"): lambda time: time - 5000, (OPTION_DATE, b"0x6000000000000\0"): lambda time: time + 0x6000000000000 * 1000,
                   (OPTION_TSC, struct.pack("<IIQ", 3 << 28, 30, 0)): lambda time: time * 3 // 4}
        for (option, convert), version in itertools.product(options.items(), (6, 7)):
            path = self.save(self.trace.dat(version=version, options=[option]))
            self.assert_valid(path)
            self.assert_rows(jobs(path), [{key: convert(row[key]) for key in INSTANTS} for row in self.expected])

    def test_device_times_move_with_the_offset(self):
        trace, expected = samples.android(1)
        self.assert_rows(jobs(self.save(trace.dat(options=[(OPTION_OFFSET, b"7000000000\0")]))), [{"begin_ns": row["begin_ns"] + 7 * SECOND} for row in expected])

    def test_tgid_list_and_unknown_options_are_skipped(self):
        options = [(OPTION_CPUS, b"401 400\n402 400\n"), (32, b"401 400\n"), (999, b"x" * 5000)]
        self.assert_rows(jobs(self.save(self.trace.dat(options=options))), self.expected)

    def test_file_over_4_gb(self):
        offset = 5 << 30
        header, data = self.trace.dat(data_offset=offset)
        path = self.save(header)
        with path.open("r+b") as file:
            file.seek(offset)
            file.write(data)
        self.assert_valid(path)
        self.assert_rows(jobs(path), self.expected)

    def test_no_events(self):
        for form in (Trace().dat(), Trace().dat(version=7), Trace().text()):
            self.assertRegex(texts(answer("summary", self.save(form))["missing"]), "no events at all.*gpugantt record")

    def test_a_clock_that_counts_ticks(self):
        for form in (self.trace.dat(clock="x86-tsc"), self.trace.text(prefix="{comm}-{pid} [{cpu}] {nanos}: ")):
            self.assertIn("--clock-rate", run("jobs", self.save(form)).stderr)
            self.assert_rows(jobs(self.save(form), "--clock-rate", "2GHz"), [{"end_ns": row["end_ns"] // 2} for row in self.expected])

    def test_names_come_from_the_scheduler_when_the_list_lacks_them(self):
        trace, expected = samples.drm_sched()
        for task in samples.CLIENTS:
            trace.add(samples.START, task, "sched_switch", prev_comm=task.comm, prev_pid=task.pid)
        for form in (trace.dat(name_tasks=False), trace.text(prefix="<...>-{pid} [{cpu}] {time}: ")):
            self.assert_rows(jobs(self.save(form)), expected)

    def test_counters_show_a_late_start_and_an_early_stop(self):
        stats = [(OPTION_STATS, b"CPU: 3\noverrun: 12\ndropped events: 0\n\0"), (OPTION_STATS, b"CPU: 0\noverrun: 0\ndropped events: 4\n\0")]
        summary = answer("summary", self.save(self.trace.dat(options=stats)))
        self.assertEqual(pick(summary["losses"], "kind", "cpu", "events"), [("data starts late", 3, 12), ("events dropped", 0, 4)])

    def test_a_loss_in_the_middle(self):
        trace, expected = samples.drm_sched()
        ends = [row["end_ns"] for row in expected]
        trace.lose(ends[20] - 1, samples.INTERRUPT.cpu, 9)
        for form in (trace.dat(), trace.text()):
            rows = jobs(self.save(form))
            self.assertEqual(answer("summary", self.save(form))["lost_events"], 9)
            self.assertEqual(["loss" in row["flags"] for row in rows], [row["enqueue_ns"] < ends[20] and row["end_ns"] >= ends[19] for row in rows])


class Names(Case):
    def test_names_that_begin_and_end_alike_stay_apart(self):
        names = [letter * length for length in range(1, 20) for letter in "xy"] + ["x" * 8 + "y" + "x" * 8] + ["x" * 17]
        trace, client = Trace(), Task(300, "game", 0)
        for number, name in enumerate(names * 2):
            start = samples.START + number * MS
            samples.add_scheduler(trace, samples.Job(number, client, number + 1, start, start + 1000, None, start + 5000), name)
        self.assertEqual([job["block"] for job in jobs(self.save(trace.dat()))], names * 2)


class Text(Case):
    trace, expected = samples.amdgpu()

    def test_layouts(self):
        prefixes = ("{comm}-{pid} [{cpu}] {time}: ", "{comm:>16}-{pid:<5} ({pid:>7}) [{cpu:03}] dNh1 {time}: ",
                    "{comm:>16}-{pid:<5} (-------) [{cpu:04}] 0..s2.1 {time}: ", "{comm:>16} {pid:>5} [{cpu:03}] {time}:   gpu:",
                    "{comm:>16} 1/{pid} [{cpu:03}] {time}:          1 gpu:", "buffer: {comm:>16}-{pid:<5} [{cpu:03}] {time}: ",
                    "{comm}\t-{pid}\t[{cpu}]\t{time}:\t", "{comm:>16}-{pid:<5} [{cpu:03}] {time}: (+12)  ")
        for prefix in prefixes:
            with self.subTest(prefix):
                self.assert_rows(jobs(self.save(self.trace.text(prefix=prefix))), self.expected)

    def test_events_inside_a_function_graph(self):
        lines = [" 99.000000 |   1)   ping-19    |  ...1 |   1.747 us    |    e1000_clean();\n"]
        lines += [line.rstrip() + " */\n" for line in self.trace.lines(prefix="{time} | {cpu}) {comm}-{pid} |  ...1 |    |  /* ")]
        self.assert_rows(jobs(self.save("".join(lines))), [{key: row[key] for key in INSTANTS} for row in self.expected])

    def test_awkward_task_names(self):
        for comm in ("a b-1", "x [001] y", "Intent[E", "(sd-pam)", "k/u8:1-", "渲染线程", "a: b", "#1", "1.5: x:"):
            with self.subTest(comm):
                trace = Trace()
                trace.add(SECOND, Task(7, comm, 0), "gpu_job_enqueue", ctx_id=1, type="3D")
                self.assert_rows(jobs(self.save(trace.text())), [{"comm": comm, "pid": 7}])

    def test_as_people_pass_it_around(self):
        text = sample_text("android")
        html = b'<!DOCTYPE html>\n<script>var s = "\n# tracer: x\n a-1 [0] 1.0: gpu_job_enqueue: ctx_id=1 job_id=1 type=no";' + b" " * 200_000 + b"</script>\n"
        forms = {"CRLF": text.replace(b"\n", b"\r\n"), "CR CR LF": text.replace(b"\n", b"\r\r\n"), "CR": text.replace(b"\n", b"\r"),
                 "BOM": b"\xef\xbb\xbf" + text, "PowerShell": text.replace(b"\n", b"\r\n").decode().encode("utf-16"),
                 "UTF-16BE": b"\xfe\xff" + text.decode().encode("utf-16-be"), "prompts": b"root@board:~# cat trace\n" + text + b"root@board:~# ",
                 "no indentation": re.sub(rb"(?m)^ +", b"", text), "no header": re.sub(rb"(?m)^#.*\n", b"", text), "no last line end": text[:-1],
                 "blank lines": b"\n\n" + text.replace(b"\n", b"  \n\n"), "cut last line": text + b" x-1 [000] 48.9: gpu_job_enqueue: ctx_id=7 jo",
                 "functions": text.replace(b"\n", b"\n sh-1 [000] .... 47.000000: mutex_lock <-pipe_write\n => stack\n", 50),
                 "gzip": gzip.compress(text[:5000]) + gzip.compress(text[5000:]), "zstd": subprocess.run(["zstd"], input=text, capture_output=True).stdout,
                 "zip": zipped({"d/": b"", "d/notes.txt": b"hello\n", "d/trace.txt": text, "__MACOSX/._t": b"\0\5\x16\7"}),
                 "stored zip of gzip": zipped({"t.gz": gzip.compress(text)}, zipfile.ZIP_STORED),
                 "atrace": b"capturing trace... done\nTRACE:\n" + text, "atrace -z": b"TRACE:\n" + zlib.compress(text),
                 "atrace -z through an old adb": (b"capturing trace... done\nTRACE:\n" + zlib.compress(text)).replace(b"\n", b"\r\n"),
                 "systrace": html + b'  <script class="trace-data" type="application/text">\n' + text + b"  </script>\n</html>\n",
                 "old systrace": html + b'<script>\n  var linuxPerfData = "\\\n' + text.replace(b"\n", b"\\n\\\n") + b'dummy-0000  [000] 0.0: 0: x\\n";\n'}
        clean = output("jobs", self.save(text))
        for name, form in forms.items():
            with self.subTest(name):
                self.assertTrue(output("jobs", self.save(form)) == clean)
        self.assertTrue(output("jobs", "-", stdin=forms["gzip"]) == clean)

    def test_trace_dat_wrapped_and_piped(self):
        dat = (TRACES / "drm.dat").read_bytes()
        for form in (dat, gzip.compress(dat), zipped({"trace.dat": dat})):
            self.assertTrue(output("jobs", "-", stdin=form) == output("jobs", TRACES / "drm.dat"))

    def test_lines_out_of_order_and_any_number_of_threads(self):
        trace, expected = samples.amdgpu(count=2500)
        lines = list(trace.lines())
        by_cpu = sorted(lines, key=lambda line: line[26:29])
        for order in (lines, by_cpu, lines[::-1], random.Random(1).sample(lines, len(lines))):
            path = self.save("".join(order))
            self.assert_rows(jobs(path, "--threads", 3), expected)
            times = [row["time_ns"] for row in parse_csv(output("events", path))]
            self.assertTrue(times == [event.time for event in trace.events])
        for path in (self.save(trace.text(), "text"), self.save(trace.dat(), "dat")):
            self.assertEqual(len({output(command, path, "--threads", threads) for threads in (1, 2, 7) for command in ("jobs", "summary")}), 2)

    def test_several_files_form_one_timeline(self):
        lines = list(self.trace.lines())
        paths = [self.save("".join(line for line in lines if f"[00{cpu}]" in line), f"cpu{cpu}") for cpu in range(4)]
        self.assert_rows(jobs(*paths), self.expected)
        self.assert_rows(jobs(*paths, paths[0]), self.expected)
        summary = answer("summary", TRACES / "android.dat", TRACES / "gator.txt.gz")
        self.assertEqual((summary["jobs"], pick(summary["losses"], "kind")), (420 + 1212, [("between files",)]))

    def test_unread_lines_are_counted(self):
        lines = list(samples.amdgpu(count=1000)[0].lines())
        lines[5000:5000] = ["garbage\n", "x" * 300_000 + "\n", " a-1 [000] 101.0: amdgpu_cs_ioctl: sched_job=1, timeline=gfx, context=1x2, seqno=1\n"]
        self.assertIn("3 lines could not be read; the first is line 5001", run("jobs", self.save("".join(lines))).stderr)

    def test_a_range_selects_from_the_whole(self):
        path = self.save(samples.amdgpu(count=4000)[0].dat())
        start = answer("summary", path)["start_ns"]
        wanted = [row for row in jobs(path) if row["enqueue_ns"] < start + 900 * MS and row["end_ns"] >= start + 200 * MS]
        self.assert_rows(jobs(path, "--from", "200ms", "--to", "0.9"), wanted)


class Properties(Case):
    makers = (samples.android, samples.amdgpu, samples.drm_sched, samples.i915, samples.mali, samples.kgsl)

    def forms(self, dice, trace):
        yield trace.text().encode()
        yield trace.dat(version=dice.choice((6, 7)), big_endian=dice.random() < 0.5, long_size=dice.choice((4, 8)), page_size=512,
                        compression=dice.choice(("none", "zlib")))

    def test_a_random_schedule_comes_back(self):
        for seed, make in itertools.product(range(100, 108), self.makers):
            trace, expected = make(seed)
            for form in self.forms(random.Random(seed), trace):
                with self.subTest(seed=seed, driver=make.__name__):
                    self.assert_rows(jobs(self.save(form)), expected)

    def test_a_cut_invents_no_job_and_no_negative_duration(self):
        for seed, make in enumerate(self.makers):
            dice = random.Random(seed)
            trace, _ = make(seed)
            identity = lambda row: (row["ctx"], row["job_id"])
            real = set(map(identity, jobs(self.save(trace.text()))))
            text, dat = self.forms(dice, trace)
            line_ends = [match.start() for match in re.finditer(b"\n", text)]
            cuts = [form[:dice.randrange(len(form))] for form in (text, dat) for _ in range(12)]
            cuts += [text[:end - 1] for end in dice.sample(line_ends[2:], 12)] + [text[end + 1:] for end in dice.sample(line_ends[:-1], 6)]
            for cut in cuts:
                with self.subTest(driver=make.__name__, length=len(cut)):
                    rows = parse_csv(run("jobs", self.save(cut)).stdout)
                    self.assertLessEqual(set(map(identity, rows)), real)
                    self.assertEqual(len(set(map(identity, rows))), len(rows))
                    self.assertEqual([row for row in rows if any(key.endswith("_ns") and (value or 0) < 0 for key, value in row.items())], [])


class Zlib(Case):
    def test_a_bare_stream_at_any_level_and_window(self):
        text = sample_text("drm")
        for level, bits in ((0, 15), (1, 15), (5, 9), (9, 15)):
            packer = zlib.compressobj(level, wbits=bits)
            self.assert_rows(jobs(self.save(packer.compress(text) + packer.flush())), jobs(self.save(text, "plain")))

    def test_text_that_starts_like_one(self):
        self.assertEqual(answer("summary", self.save("x^2-7 [000] 1.000000: a_b: c=1\n"))["events"], 1)
