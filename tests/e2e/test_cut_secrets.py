"""A secret in every place where trace.dat and text can hold one. None may reach a cut, or what `live` saves."""
import re
import struct

import samples
from formats import FORMATS
from support import MS, SECOND, Case, answer, jobs, output, parse_csv, pick, trace_cmd
from writer import OPTION_DATE, OPTION_OFFSET, OPTION_STATS, OPTION_TSC, Dat, Task

FORMATS |= {
    "secret_probe": ("aaa_secret_system", "u32 secret_field", "secret_field={secret_field}"),
    "secret_tracer": ("ftrace", "u32 secret_field", "secret_field={secret_field}"),
    "roomy": ("lab", "u8 flag, u64 after_a_hole, comm comm, str note, ptr message, u8 last", "flag={flag}"),
    "bytes": ("lab", "comm address", "address"),
}
OPTION_TIME_SHIFT = 12
NEEDED_STRING, UNUSED_STRING = 0xffffffff81000010, 0xffffffff81000020
ADDRESS = "\x20\x01\0\0kept bytes"
GAME = samples.CLIENTS[0]
LATE = samples.START + 3 * SECOND


def workload():
    trace, expected = samples.amdgpu()
    trace.add(samples.START + MS, GAME, "roomy", flag=1, after_a_hole=2, comm="game\0secret", note="a note\0secret",
              message=NEEDED_STRING, last=3)
    trace.add(samples.START + MS, GAME, "bytes", address=ADDRESS)
    trace.add(samples.START + 2 * MS, GAME, "print", buf="a marker")
    trace.add(samples.START + 3 * MS, Task(88, "shell", 0), "sched_switch", prev_comm="shell", prev_pid=88)
    trace.add(LATE, Task(88, "z-secret-later", 0), "print", buf="secret marker")
    trace.add(LATE, Task(5, "secret-task", 0), "secret_probe")
    trace.add(LATE, GAME, "secret_tracer")
    trace.add(LATE, GAME, "roomy", message=UNUSED_STRING)
    return trace, expected


class Planted(Dat):
    def format_file(self, name):
        printed = b'"%pI6", REC->address' if name == "bytes" else b'"event"'
        return super().format_file(name).replace(b'"event"', printed)

    def payload(self, event):
        body = bytearray(super().payload(event))
        if event.name == "roomy":
            body[9:16] = b"secret!"
        return bytes(body) + b"secret!!"

    def pages(self, events):
        """Each page gets a discarded event, and is filled up behind its data."""
        whole, pages = super().pages(events), b""
        discarded = self.entry(29, 1) + self.pack("I", 12) + b"secret!!"
        for at in range(0, len(whole), self.page_size):
            time, size = struct.unpack_from(self.order + "QQ", whole, at)
            data = whole[at + 16:at + 16 + size]
            data += discarded if size + len(discarded) <= self.page_size - 16 else b""
            pages += (self.pack("QQ", time, len(data)) + data + b"secret" * self.page_size)[:self.page_size]
        return pages

    def parts(self):
        parts = super().parts()
        page, _, _ = parts[16].partition(b"header_event\0")
        page = page[len(b"header_page\0") + 8:] + b"# secret\n"
        parts[16] = b"header_page\0" + self.sized("Q", page) + b"header_event\0" + self.sized("Q", b"# secret\n")
        parts[19] = self.sized("I", b"ffffffff81000000 T secret_symbol\t[secret_module]\n")
        parts[20] = self.sized("I", b'%#x : "needed text"\n%#x : "secret text"\n' % (NEEDED_STRING, UNUSED_STRING))
        parts[21] = self.sized("Q", parts[21][8:] + b"6 secret-idler\nsecret line\n")
        return parts


def planted_options():
    one_sample = struct.pack("<IIIQqQQ", 0, 1, 1, 0, 0, 1, 0)
    return [(OPTION_DATE, b"0x0 secret\0secret"), (OPTION_OFFSET, b"0 secret\0secret"),
            (OPTION_STATS, b"CPU: 0\noverrun: 0\nsecret: 1\n\0"), (5, b"Linux secret-host 6.1.0 x86_64\0secret"),
            (5, b"Linux secret host with blanks\0"), (6, b"secret hook\0"), (9, b"secret recorder\0"),
            (9, b"gpugantt 0.2.0 secret\0secret"), (10, b"191 1 /home/secret/game\n1000 2000 /secret.so\n\0"),
            (11, b"secret!!"), (OPTION_TIME_SHIFT, b"secret!!" + one_sample + b"secret"),
            (13, b"secret guest\0" + bytes(12)), (OPTION_TSC, struct.pack("<IIQ", 1, 0, 0) + b"secret"),
            (99, b"secret"), (0x6770, struct.pack("<IIqq", 6, 6, 0, 2**62) + b"secret-program\0")]


class Secrets(Case):
    def assert_clean(self, path):
        self.assertEqual(re.findall(rb"(?i)[ -~]{0,20}secret[ -~]{0,20}", path.read_bytes()), [])

    def assert_keeps(self, path, expected):
        found = pick(jobs(path), "enqueue_ns", "end_ns")
        self.assertGreater(len(found), 3)
        self.assertEqual(found[:3], pick(expected, "enqueue_ns", "end_ns")[:3])

    def cut(self, content):
        small = self.directory / "small"
        output("cut", self.save(content), "--to", "50ms", "-o", small)
        return small

    def assert_keeps_dat(self, path, expected):
        self.assert_clean(path)
        self.assert_keeps(path, expected)
        for needed in (b"needed text", b"Linux (none) 6.1.0 x86_64\0", b"gpugantt 0.2.0\0", ADDRESS.encode()):
            self.assertIn(needed, path.read_bytes())
        events = {row["event"]: row for row in reversed(parse_csv(output("events", path)))}
        self.assertRegex(events["roomy"]["fields"], "^flag=1 after_a_hole=2 comm=game note=a note message=.* last=3$")
        self.assertEqual((events["print"]["comm"], events["sched_switch"]["comm"]), ("game", "shell"))
        self.assertEqual(len(re.findall(rb"\d\.\d{9}: ", trace_cmd("report", "-t", "-R", path))),
                         answer("summary", path)["events"])

    def test_a_cut_of_trace_dat(self):
        trace, expected = workload()
        for form in ({}, {"version": 7, "compression": "zstd"}, {"clock": "secret-clock"}):
            with self.subTest(**form):
                content = Planted(trace, buffer="secret-project", options=planted_options(), **form).write()
                self.assert_keeps_dat(self.cut(content), expected)

    def test_an_event_with_no_format_keeps_only_its_header(self):
        trace, expected = workload()
        trace.add(samples.START + MS, GAME, "secret_probe", secret_field=0x73656372)
        dat = Planted(trace).write()
        self.assertEqual(dat.count(b"name: secret_probe"), 1)
        small = self.cut(dat.replace(b"name: secret_probe", b"gone: secret_probe"))
        self.assert_clean(small)
        self.assertNotIn(struct.pack("<I", 0x73656372), small.read_bytes())
        self.assertEqual(output("events", small).count(",unknown,"), 1)

    def test_what_live_saves(self):
        trace, expected = workload()
        saved = self.directory / "caught.dat"
        # Whenever it looks, 60 s hold the start, and the events that come an hour later are not due.
        trace.unsorted = [event._replace(time=event.time + 3600 * SECOND * (event.time == LATE))
                          for event in trace.unsorted]
        source = self.save(Planted(trace, buffer="secret-project", options=planted_options()).write())
        output("live", "--replay", source, "--trigger", "total>0", "--count", "1", "--keep", "60s", "-o", saved)
        self.assert_keeps_dat(saved, expected)

    def test_a_cut_of_text(self):
        trace, expected = workload()
        lines = list(trace.lines())
        stack = lines[0].split(": ")[0] + ": <stack trace>\n => needed_frame\n"
        noise = ("# secret comment\n", "secret, and no event\n", " => secret, in no stack\n", "CPU 3 is empty secret\n",
                 "version = secret\n", " => secret, after the stack has ended\n")
        body = stack + noise[0] + noise[-1]
        body += "".join(line + noise[number % len(noise)] for number, line in enumerate(lines))
        body += lines[-1].split(": ")[0] + ": <stack trace>\n => secret_frame\n"
        body = body.replace("a marker", "a marker\0secret")
        header = "# tracer: secret\n# hostname : secret\n# cmdline : perf record secret\ncpus=4 secret\n"
        prefixed = lambda prefix: re.sub(r"(?m)^(?= +\S+-\d+ +\[)", prefix, body)
        script = '<script class="trace-data" type="application/text">\n{}</script>\n'.format
        page = ("<!DOCTYPE html>\n<title>secret</title>\n"
                + script("PROCESS DUMP\nUSER PID TID CMD\nsecret 6 7 secret\n")
                + script(header + body) + script('{"argv": "secret"}\n')
                + script('ATRACE_PROCESS_DUMP\n{"secret": 1}\n') + "secret\n")
        forms = {"plain": header + body, "instance": prefixed("secret-project: "),
                 "grep": prefixed("secret.txt:12:"), "syslog": prefixed("Dec 25 10:00:00 secret kernel: [  7.000000] "),
                 "html": page}
        for name, content in forms.items():
            with self.subTest(name):
                small = self.cut(content)
                self.assert_clean(small)
                self.assert_keeps(small, expected)
                events = parse_csv(output("events", small))
                self.assertEqual({row["comm"] for row in events if row["pid"] == GAME.pid}, {"game"})
                for needed in ("a marker\n", "<stack trace>\n => needed_frame\n"):
                    self.assertIn(needed, small.read_text())
