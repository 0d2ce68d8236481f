"""A secret in every place where a container can hold one. None may reach a cut, or what `live` saves."""
import re
import struct

import perf_writer
import perfetto_writer as pb
import samples
from formats import FORMATS
from perfetto_writer import packet
from support import MS, SECOND, SHARED, Case, answer, jobs, needs_shared, output, parse_csv, pick, trace_cmd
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


class PlantedPerf(perf_writer.Perf, Planted):
    def task_names(self):
        mapping = self.record(1, self.pack("iiQQQ", 401, 401, 0, 4096, 0) + b"/home/secret/x.so\0".ljust(24, b"\0")
                              + self.trailer(0, GAME))
        return [mapping, self.comm(0, GAME), self.comm(0, Task(6, "secret-idler", 0)),
                self.comm(LATE + 1, GAME._replace(comm="secret-later"))]


def numbers(*values):
    return b"".join(map(pb.varint, values))


def planted_perfetto():
    """The stretch is the first 50 ms. Every name that starts with 'needed' is one that its events use."""
    at = samples.START
    process = lambda pid, *words, **more: {1: pid, 2: 1, 3: list(words), 9: "secret"}
    compact = {5: ["secret-before", "needed-comm", "secret-wakee"], 1: numbers(at + MS, LATE - at), 2: numbers(1, 1),
               3: numbers(701, 702), 4: numbers(120, 120), 6: numbers(1, 0),
               7: numbers(LATE), 8: numbers(703), 9: numbers(0), 10: numbers(120), 11: numbers(2), 13: b"secret"}
    described = lambda number, name: {1: number, 2: {1: name, 2: [{1: "value", 3: 1, 5: 4}]}}
    ftrace = [
        packet({13: 1, 12: {26: [{1: 1, 2: "needed_symbol"}, {1: 2, 2: "secret_symbol"}]}, 1: {
            1: 0, 4: compact, 8: {1: "secret error"}, 10: 0,
            11: [described(65536, "needed_probe"), described(65537, "secret_probe")],
            2: [{1: at, 2: 700, 3: {2: "B|700|needed marker\n"}}, {1: at + 2 * MS, 2: 701, 18: {1: 701, 2: 1}},
                {1: at + 3 * MS, 2: 701, 65536: {1: 1}}, {1: at + 4 * MS, 2: 700, 3: {2: "E|700\n"}},
                {1: LATE, 2: 702, 18: {1: 702, 2: 2}}, {1: LATE, 2: 702, 65537: {1: 1}},
                {1: LATE, 2: 702, 3: {2: "B|702|secret marker\n"}}]}}),
        packet({2: {1: [process(700, "/home/secret/needed-game", "--token=secret"), process(702, "secret-tool"),
                        process(800, "needed-title --password secret"), process(57, "secret-stranger"),
                        {**process(900, "needed-sandbox"), 6: [2]}],
                    2: [{1: 701, 2: "secret-old-name", 3: 700}, {1: 704, 2: "secret-sibling", 3: 700},
                        {1: 901, 2: "needed-inner", 3: 900, 4: [57]}]}}, at),
        packet({2: {1: [process(700, "secret-after-exec")]}}, LATE)]
    on = lambda time, fields, **more: packet({11: fields, 13: 2, 79: 800, **more}, time, 2)
    tracks = [
        packet({13: 1, 79: 800, 3: 1000, 59: {11: {11: 1, 31: "secret"}, 12: {1: "secret"}}, 12: {
            1: {1: 1, 2: "secret category"}, 2: [{1: 1, 2: "needed name"}, {1: 2, 2: "secret name"}],
            3: {1: 1, 2: "secret key"}, 4: {1: 1, 2: "/secret/file.cc"}, 29: {1: 1, 2: "https://secret"}}}, sequence=2),
        *(packet({60: descriptor, 79: 800}, sequence=2) for descriptor in (
            {1: 9, 3: {1: 800, 2: ["title", "--secret"], 6: "needed-title --secret", 8: "secret label"}},
            {1: 1, 5: 9, 4: {1: 800, 2: 801, 5: "needed-thread"}, 7: {1: "secret"}},
            {1: 2, 5: 9, 2: "secret group"}, {1: 3, 5: 2, 2: "needed track", 14: "secret description"},
            {1: 4, 5: 9, 2: "secret track"}, {1: 5, 5: 9, 4: {1: 800, 2: 802, 5: "secret-thread"}})),
        on(at + MS, {9: 1, 10: 1, 3: 1, 4: {10: "secret", 6: "secret"}, 21: {1: "secret log"}, 22: "secret"}),
        on(at + 2 * MS, {9: 2}), on(at + 3 * MS, {9: 3, 11: 3, 23: "needed instant"}),
        on(LATE, {9: 3, 11: 4, 10: 2}), packet({60: {1: 3, 5: 2, 2: "secret later name"}, 79: 800}, sequence=2),
        packet({60: {1: 6, 4: {1: 2, 2: 57}}, 79: 900}, sequence=5),
        packet({11: {9: 3, 11: 6, 23: "needed in a sandbox"}, 79: 900}, at + MS, 5)]
    counters = {1: [{1: 1, 2: "needed counter", 3: "secret description"}, {1: 2, 2: "secret counter"}]}
    gpu = [
        packet({13: 1, 12: {24: [{1: 1, 2: "needed queue", 3: "secret"}, {1: 2, 2: "needed stage"},
                                 {1: 1 << 32, 2: "secret label"}],
                            47: [{1: 1, 2: counters}, {1: 2, 2: {1: {1: 1, 2: "secret set"}}}]}}, sequence=3),
        packet({53: {1: 1, 2: MS, 13: 1, 14: 2, 6: {1: "secret", 2: "secret"}}}, at + MS, 3),
        packet({53: {1: 2, 2: MS, 13: 1, 14: 1 << 32, 17: "secret"}}, LATE, 3),
        packet({52: {4: 1, 2: {1: 1, 2: 5}}}, at + MS, 3), packet({52: {4: 2, 2: {1: 1, 2: 5}}}, LATE, 3),
        packet({53: {7: {2: {1: "needed old queue", 2: "secret"}, 3: [{1: "secret stage"}, {1: "needed old stage"}]}}},
               sequence=4),
        packet({53: {1: 1, 2: MS, 3: 0, 4: 1}}, at + MS, 4),
        packet({52: {1: counters}}, sequence=4), packet({52: {2: {1: 1, 2: 5}}}, at + MS, 4),
        packet({65: {1: {5: "secret object"}}}, at + MS, 4),
        pb.surface_frame(1, 700, "needed layer", (at, at + 16 * MS), (at + MS, at + 9 * MS)),
        pb.surface_frame(2, 702, "secret layer", (LATE, LATE + 16 * MS), (LATE, LATE + 9 * MS))]
    kernel = [packet({117: {1: 5, 2: "needed-qnx", 3: 1001, 4: 3}}, at + MS, 6),
              packet({120: {1: 1001, 2: "secret-rename"}}, LATE, 6),
              packet({122: {1: [{1: 1000, 3: "/secret/needed-server -p secret"}, {1: 1100, 3: "secret"}],
                            2: [{1: 1001, 2: 1000, 3: "secret-rename"}, {1: 1101, 2: 1100, 3: "secret"}]}}, sequence=6)]
    # logcat, the configuration, packages, the system, properties, statistics and what we have never heard of
    others = [packet({number: {1: {1: "secret"}}}, time) for number in (39, 33, 47, 45, 86, 34, 35, 9, 300)
              for time in (None, at + MS)]
    return b"".join(ftrace + tracks + gpu + kernel + others + [pb.snapshot({pb.BOOTTIME: at}, fields={99: "secret"})])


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

    def test_a_cut_of_perf_data(self):
        trace, expected = workload()
        for pipe in (False, True):
            small = self.cut(PlantedPerf(trace, fields=perf_writer.USUAL | perf_writer.STACK, pipe=pipe).write())
            self.assert_clean(small)
            self.assert_keeps(small, expected)
            self.assertIn("comm=game note=a note", output("events", small))

    def test_a_cut_of_a_perfetto_trace(self):
        plain = planted_perfetto()
        for content in (plain, pb.packed(plain, "zlib")):
            small = self.cut(content)
            self.assert_clean(small)
            for needed in ("_symbol", "-comm", "_probe", " marker", "-game", "-title", "-sandbox", "-inner", " name",
                           "-thread", " track", " instant", " counter", " queue", " stage", " old queue", " old stage",
                           " layer", "-qnx", "-server"):
                self.assertIn(b"needed" + needed.encode(), small.read_bytes())
            whole = output("events", self.save(plain), "--to", "50ms")
            self.assertEqual(*(pick(parse_csv(rows), "time_ns", "pid", "event", "fields")
                               for rows in (output("events", small), whole)))

    @needs_shared
    def test_a_phones_processes_stay_out_of_a_cut(self):
        path, small = SHARED / "traces/perfetto/pixel6a-mali.pftrace", self.directory / "small"
        output("cut", path, "--from", "1", "--to", "1.01", "-o", small)
        packages = lambda file: set(re.findall(rb"com\.(?:google|android)\.[a-z0-9.]+", file.read_bytes()))
        self.assertGreater(len(packages(path)), 50)
        self.assertLess(len(packages(small)), 5)
        self.assertNotRegex(small.read_bytes(), rb"--[a-z_]{4}|/system/bin|/vendor/bin")
