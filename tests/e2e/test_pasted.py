"""Text as people have it, trace.dat from a guest, and events as the kernel prints them."""
import re
import struct

import samples
from support import INSTANTS, SECOND, TRACES, US, Case, jobs, output, parse_csv, pick, run, sample_text, trace_cmd
from test_forms import zipped
from writer import Dat, Task, Trace

OPTION_TIME_SHIFT = 12


def events(*arguments):
    return parse_csv(output("events", *arguments))


class Pasted(Case):
    trace, expected = samples.amdgpu()
    times = [{key: row[key] for key in INSTANTS} for row in expected]

    def test_prefixes(self):
        prefixes = ("> ", ">> ", "> > ", ">", "| ", "{n:6}\t", "{n:4} ", "{n}:", "{n}: ", "{n:3}|",
                    "logs/trace.txt:{n}:", "> {n:3}  ", "[  310.{n:06}] ",
                    "<6>[  310.{n:06}][  T812] ", "kern  :info  : [Fri Dec 25 10:00:00 2026] ",
                    "[  310.{n:06}] board kernel: ", "6,{n},310000000,-;",
                    "Dec 25 10:00:00 board kernel: [  310.{n:06}] ", "2026-12-25T10:00:00.123456+00:00 board kernel: ",
                    "[2026-12-25 10:00:00] [  310.000000] ")
        self.trace.lose(self.trace.events[-1].time + US, 0, 5)
        texts = self.trace.text(), self.trace.text(prefix="{comm}-{pid} [{cpu}] {time}: ")
        self.trace.unsorted.pop()
        for text in texts:
            clean = run("jobs", self.save(text))
            self.assertIn("5 events", clean.stderr)
            for prefix in prefixes if text is texts[0] else set(prefixes) - {"{n:4} "}:  # which could be part of a name
                with self.subTest(prefix):
                    done = run("jobs", self.save("".join(prefix.format(n=n) + line for n,
                                                         line in enumerate(text.splitlines(True), 1))))
                    self.assertEqual(done.stderr, clean.stderr)
                    self.assertTrue(done.stdout == clean.stdout)

    def test_names_that_look_like_prefixes(self):
        for comm in ("[vkps] Update", "12 monkeys", "3:1", "7: x", "a:1:b", "kernel: x"):
            with self.subTest(comm):
                trace = Trace()
                trace.add(SECOND, Task(7, comm, 0), "gpu_job_enqueue", ctx_id=1, type="3D")
                self.assert_rows(jobs(self.save(trace.text())), [{"comm": comm}])

    def test_no_break_spaces(self):
        for form in (self.trace.text().replace("  ", "\u00a0 "), self.trace.text().replace(" ", "\u00a0")):
            self.assert_rows(jobs(self.save(form)), self.expected)
        self.assertEqual(events(self.save("a-1 [0] 1.0: x: y\u00a0z\n"))[0]["text"], "y\u00a0z")

    def test_no_cpu_column(self):
        for prefix in ("{comm:>16} {pid:>7} {time}:   gpu:", "{comm:>16} 1/{pid} {time}:     1 gpu:",
                       "{comm}-{pid} {time}: "):
            path = self.save(self.trace.text(prefix=prefix))
            self.assert_rows(jobs(path), self.expected)
            self.assertEqual({row["cpu"] for row in events(path)}, {None})

    def test_a_dump_in_the_kernels_log(self):
        log = ("[    1.000000] amdgpu: using 4 rings\n[    2.000000] audit: type=1400\n"
               "[  310.000000] Dumping ftrace buffer:\n[  310.000000] -------------\n")
        prefix = "[  310.200500] {comm:>8.8}-{pid:<7} {cpu:3}d..1. {micros}us : "
        path = self.save(log + "".join(self.trace.lines(prefix=prefix)))
        self.assert_rows(jobs(path), self.times)
        self.assertEqual(len(events(path)), len(self.trace.events))

    def test_tp_printk(self):
        for prefix in ("[{time:>12}] ", "[{time:>12}] board kernel: ", "Dec 25 10:00:00 board kernel: [{time:>12}] ",
                       "4,1,{micros},-;"):
            self.assert_rows(jobs(self.save("[    1.000000] usb: new device\n" +
                                            "".join(self.trace.lines(prefix=prefix)))),
                             [row | {"pid": None} for row in self.times])
        self.assert_rows(jobs(self.save("".join(self.trace.lines(prefix="[{time:>12}][ T{pid}] ")))),
                         [{"pid": row["pid"]} for row in self.expected])
        self.assert_fails(3, "short-monotonic", "jobs",
                          self.save("".join(self.trace.lines(prefix="Dec 25 10:00:00 board kernel: "))))
        self.assert_fails(3, "not a trace", "jobs", self.save("[    1.000000] amdgpu: using 4 rings\n"))

    def test_perfettos_converter(self):
        text = self.trace.text(prefix="{comm:>16}-{pid:<5} (-----) [{cpu:03}] .... {time}: ")
        text = re.sub(r"(entity|fence)=(?:0x)?([0-9a-f]{8,16})\b",
                      lambda match: f"{match[1]}={int(match[2], 16) | 0xffff << 48}", text)
        self.assertIn("fence=1844", text)
        self.assert_rows(jobs(self.save("TRACE:\n" + text)), self.expected)

    def test_the_name_decides_nothing(self):
        for name in ("a.etl", "a.dat", "a.zip", "a.json"):
            self.assert_rows(jobs(self.save(self.trace.text(), name)), self.expected)

    def test_utf16(self):
        text = "".join(f"a-1 [0] 1.{number:06}: tracing_mark_write: é{'😀' * (number % 50)}.\n"
                       for number in range(2000))
        for encoding in ("utf-16-le", "utf-16-be"):
            self.assertTrue(output("events", self.save(("\ufeff" + text).encode(encoding))) ==
                            output("events", self.save(text)))
            self.assert_fails(3, "UTF-16 with no byte-order mark", "events", self.save(text.encode(encoding)))

    def test_zip(self):
        late = "a line of some log\n" * 9000 + self.trace.text()
        self.assert_rows(jobs(self.save(zipped({"log.txt": late, "dmesg.txt": "[ 1.000000] cpu_idle: state=1\n"}))),
                         self.expected)
        self.assert_fails(3, "truncated.*zip -FF", "jobs", self.save(zipped({"log.txt": late})[:-200]))


class Guest(Case):
    def test_time_shift_as_trace_cmd_applies_it(self):
        trace, _ = samples.amdgpu()
        times = [samples.START + offset for offset in (90_000_000, 10_000_000, 10_000_000, 50_000_000)]
        cpus = [(times, (7000, -333, -333, 12345), (3,) * 4, (1,) * 4), (times[:1], (5 * SECOND,), (2,), (0,)),
                (times[:2], (-100, -907), (1, 1), (0, 0))]
        pack = lambda values: struct.pack(f"<{len(values)}q", *values)
        for flags, has_fractions in ((0, True), (1, True), (1, False)):
            option = struct.pack("<QII", 1, flags, len(cpus)) + b"".join(struct.pack("<I", len(cpu[0])) +
                                                                         b"".join(map(pack, cpu[:3])) for cpu in cpus)
            path = self.save(trace.dat(options=[(OPTION_TIME_SHIFT, option +
                                                 b"".join(pack(cpu[3]) for cpu in cpus) * has_fractions)]))
            theirs = [(int(whole + part), int(cpu)) for cpu, whole,
                      part in re.findall(rb"\[(\d+)\](?:-0x\w+)? +(\d+)\.(\d{9}):",
                                         trace_cmd("report", "-t", "-R", path))]
            self.assertNotEqual(sorted(theirs), [(event.time, event.task.cpu) for event in trace.events])
            self.assertTrue(sorted(pick(events(path), "time_ns", "cpu")) == sorted(theirs))
        self.assert_fails(3, "damaged in the options", "jobs",
                          self.save(trace.dat(options=[(OPTION_TIME_SHIFT, option[:30])])))


class Printing(Case):
    def printed(self, print_format, **options):
        trace = Trace()
        trace.add(SECOND, Task(7, "a", 0), "gpu_sched_switch", gpu_name="GPU 0", timestamp=1 << 40, next_ctx_id=0x45,
                  next_prio=-2)
        dat = Dat(trace, **options)
        plain = dat.format_file
        dat.format_file = lambda name: plain(name).replace(b'"event"', print_format.encode())
        done = run("events", self.save(dat.write()))
        self.assertEqual(done.returncode, 0)
        self.assertEqual([line for line in done.stderr.splitlines() if not line.startswith("gpugantt: ")], [])
        return parse_csv(done.stdout)[0]

    def test_the_kernels_own_text(self):
        for name in ("drm", "gator", "stutter"):
            unhashed = lambda path: sorted((row["cpu"], re.sub("[0-9a-f]{16}", "", row["text"] or ""))
                                           for row in events(path))
            self.assertTrue(unhashed(TRACES / f"{name}.dat") == unhashed(TRACES / f"{name}.txt.gz"))
        for pattern in ("prev_state=S", "tracing_mark_write"):
            counts = {len(events(TRACES / name, "--filter", pattern)) for name in ("drm.dat", "drm.txt.gz")}
            self.assertEqual(counts, {sample_text("drm").count(pattern.encode())})

    def test_expressions(self):
        cases = {'"%s: %5d|%-4x|%#x|%llu%%", __get_str(gpu_name), REC->next_prio, REC->next_ctx_id, 0, REC->timestamp':
                 "GPU 0:    -2|45  |0x0|1099511627776%",
                 '"%u %hhd %hu", REC->next_prio, REC->next_ctx_id + 0x80, (u8)REC->next_prio': "4294967294 -59 254",
                 '"%d %d %d", 1 + REC->next_ctx_id * 2 - 3 - 4, REC->next_ctx_id & 1 << 2 | 8, '
                 '!REC->next_job_id + -(~REC->next_job_id)': "132 12 2",
                 '"%s %c%c", REC->next_prio < 0 ? "be" "low" : "above", REC->next_ctx_id, '
                 'REC->next_job_id ? \'y\' : \'n\'': "below En",
                 '"%s", __print_flags(REC->next_ctx_id, "|", { (1UL << 0), "A" }, { SOME_ENUM, "B" }, '
                 '{ 4, "C" }, { 0, ((void *)0) })': "A|C|0x40",
                 '"%s \\"%p\\"\\n", __print_symbolic(REC->next_prio, {-2, "ENOENT"}), '
                 '(void *)(unsigned long)REC->next_ctx_id': 'ENOENT "0000000000000045"'}
        for print_format, text in cases.items():
            for big_endian in (False, True):
                with self.subTest(print_format):
                    self.assertEqual(self.printed(print_format, big_endian=big_endian)["text"], text)

    def test_what_cannot_be_printed_gives_the_fields(self):
        for print_format in ('"%d", 1 / REC->next_job_id', '"%d", REC->next_prio % 0', '"%d", REC->next_prio / 2',
                             '"%s", REC->next_prio', '"%d"', '"x", 1',
                             '"%999999999d", 1', '"%*d", 9, 9', '"%n", REC->next_prio', '"%pI4", REC->timestamp',
                             '"%d", REC->missing', '"%d", REC->next_prio[9999]',
                             '"%s", __print_hex(REC->gpu_name, 99999)', '"%s", dev_name(REC->timestamp)',
                             '"%d", ({ 1; })', '"%d', '"%', "", '"%s", "a',
                             '"%d", ' + "(" * 9000 + "1" + ")" * 9000, '"%d", ' + "-" * 9000 + "1",
                             '"%d", REC->next_prio' + "+1" * 9000, '"%d", ' + "1?1:" * 9000 + "1"):
            with self.subTest(print_format[:50]):
                row = self.printed(print_format)
                self.assertEqual(row["text"], row["fields"])
                self.assertIn("next_prio=-2", row["text"])
