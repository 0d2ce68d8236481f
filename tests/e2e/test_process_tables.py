"""Threads' processes from beside the events: the output of ps in Android's captures, and `record`'s own table."""
import gzip
import re
import struct
import subprocess
import zlib

from formats import FORMATS
from support import MS, SECOND, SHARED, Case, needs_shared, output, parse_csv, run, trace_cmd, warnings
from writer import Task, Trace

FORMATS |= {
    "task_newtask/table": ("task", "s32 pid, comm comm, ulong clone_flags", "pid={pid} comm={comm} clone_flags=0"),
}
OPTION_TASKS, START, EVER = 0x6770, 100 * SECOND, 2**62
PROGRAM = "com.example.racing.game"
RENDER, AUDIO, LATER = Task(501, "RenderThread", 0), Task(601, "AudioOut", 0), Task(701, "unrelated", 0)
PROCESSES = f"""USER           PID  PPID     VSZ    RSS WCHAN  PC S NAME                        COMM
root             2     0       0      0 kthreadd 0 S [kthreadd]                 [kthreadd]
u0_a7          500     1 2199108   4316 0       0 S {PROGRAM} --key=secret      app_process64
secret         600     1 2100000   4000 0       0 S /system/bin/audioserver     audioserver
u0_a8          700     1 2200000   4100 0       0 S org.secret.bank             app_process64
"""
THREADS = """USER            PID   TID CMD
u0_a7           500   500 secret main
u0_a7           500   501 RenderThread
u0_a7           500   502 secret worker
secret          600   601 AudioOut
u0_a8           700   701 unrelated
"""
OLD_PROCESSES = f"""USER     PID   PPID  VSIZE  RSS     WCHAN    PC        NAME
u0_a7     500   1     219910 4316  ffffffff 00000000 S {PROGRAM}
media     600   1     210000 4000           00000000 S /system/bin/audioserver
"""
OLD_THREADS = f"""USER     PID   PPID  VSIZE  RSS     WCHAN    PC        NAME
u0_a7     500   1     219910 4316  ffffffff 00000000 S {PROGRAM}
u0_a7     501   500   219910 4316  ffffffff 00000000 S RenderThread
media     600   1     210000 4000           00000000 S /system/bin/audioserver
media     601   600   210000 4000           00000000 S AudioOut
media     701   600   1200   300            00000000 S unrelated
"""
EVERY_THREAD = """USER           PID   TID  PPID     VSZ    RSS WCHAN            ADDR S CMD
u0_a7          500   501     1 2199108   4316 SyS_epoll_wait      0 S RenderThread
media          600   601     1 2100000   4000 0                   0 S AudioOut
"""
DUMP = "PROCESS DUMP\n" + (PROCESSES + THREADS) * 2


def add_turn(trace, time, task):
    trace.add(time, Task(0, "<idle>", 0), "sched_switch/whole", prev_comm="swapper/0", next_comm=task.comm,
              next_pid=task.pid)
    trace.add(time + 2 * MS, task, "sched_switch/whole", prev_comm=task.comm, prev_pid=task.pid, prev_state=1,
              next_comm="swapper/0")


def game(frames=120):
    """Nothing in its events gives a process. The third thread runs only after ten seconds."""
    trace = Trace()
    for frame in range(frames):
        time = START + frame * 16 * MS
        add_turn(trace, time, RENDER)
        trace.add(time + MS, RENDER, "print", buf=f"frame {frame}")
        add_turn(trace, time + 5 * MS, AUDIO)
    add_turn(trace, START + 10 * SECOND, LATER)
    return trace


def page(*scripts):
    blocks = "".join(f'  <script class="trace-data" type="application/text">\n{text}  </script>\n' for text in scripts)
    return f"<!DOCTYPE html>\n<html><body>\n<!-- BEGIN TRACE -->\n{blocks}<!-- END TRACE -->\n</body></html>\n"


def table(*rows, order="<"):
    return OPTION_TASKS, b"".join(struct.pack(order + "IIqq", *row[:4]) + row[4].encode() + b"\0\0" for row in rows)


def processes(*arguments, **options):
    rows = parse_csv(output("threads", "--csv", *arguments, **options))
    return sorted((int(row["tid"]), row["tgid"] and int(row["tgid"])) for row in rows)


def series(*arguments):
    return {row["series"] for row in parse_csv(output("frames", "--csv", "--marker", "^frame", *arguments))}


class ProcessDumps(Case):
    def test_every_place_and_layout(self):
        text = game().text()
        for name, content, program in (
                ("first script", page(DUMP, text), PROGRAM), ("last script", page(text, DUMP), PROGRAM),
                ("before", DUMP + text, PROGRAM), ("after", text + DUMP, PROGRAM),
                ("adb's line ends", (DUMP + text).replace("\n", "\r\n"), PROGRAM),
                ("gzip, before", gzip.compress((DUMP + text).encode()), PROGRAM),
                ("gzip, after", gzip.compress((text + DUMP).encode()), PROGRAM),
                ("old", page("PROCESS DUMP\n" + OLD_PROCESSES + OLD_THREADS, text), PROGRAM),
                ("old atrace", b"TRACE:\n" + zlib.compress(text.encode()) + OLD_THREADS.encode(), PROGRAM),
                ("atrace", b"TRACE:\n" + zlib.compress(text.encode()) + EVERY_THREAD.encode(), "RenderThread")):
            with self.subTest(name):
                path = self.save(content)
                self.assertEqual(processes(path)[:2], [(501, 500), (601, 600)])
                self.assertEqual(processes(path)[2], (701, 701 if "old" in name else None if name == "atrace" else 700))
                self.assertEqual(processes(path, "--window", "1s,1.5s")[:2], [(501, 500), (601, 600)])
                self.assertEqual((series(path), warnings(path)), ({program}, ""))

    def test_a_long_dump_in_a_pipe(self):
        crowd = "".join(f"u0_a9 {9000 + n // 50 * 50} {9000 + n} a thread of many\n" for n in range(20000))
        dump = DUMP.replace("CMD\n", "CMD\n" + crowd, 1)
        for content in (dump + game().text(), game(2000).text() + dump):
            self.assertEqual(processes("-", stdin=content.encode()), [(501, 500), (601, 600), (701, 700)])

    def test_what_is_in_doubt_is_left_unknown(self):
        moved = THREADS.replace("600   601", "650   601")
        dump = "PROCESS DUMP\n" + PROCESSES + THREADS + PROCESSES + moved[:-len("1 unrelated\n")]
        self.assertEqual(processes(self.save(game().text() + dump)), [(501, 500), (601, None), (701, 700)])

    def test_the_kernel_overrules_it(self):
        text = game().text(prefix="{comm:>16}-{pid:<7} (    400) [{cpu:03}] ..... {time:>12}: ")
        path = self.save(DUMP + text)
        self.assertEqual((processes(path)[0], series(path)), ((501, 400), {"RenderThread"}))

    def test_lines_keep_their_numbers(self):
        content = page(DUMP, game().text() + "damaged\n")
        self.assertIn(f"line {content.splitlines().index('damaged') + 1}", warnings(self.save(content)))

    def test_a_cut_keeps_the_threads_that_it_names_and_no_others(self):
        small = self.save(output("cut", self.save(page(DUMP, game().text())), "--to", "1s", "-o", "-"), "small")
        self.assertEqual((processes(small), series(small)), ([(501, 500), (601, 600)], {PROGRAM}))
        self.assertNotRegex(small.read_text(), r"secret|unrelated|u0_a|kthreadd|/system|\b(502|70[01])\b")
        self.assertEqual(output("cut", small, "-o", "-").count(PROGRAM), 1)

    @needs_shared
    def test_a_real_phone(self):
        path = SHARED / "traces/android/smooth-scroll.html.zst"
        text = subprocess.run(["zstd", "-dc", path], capture_output=True, check=True).stdout.decode()
        listed = {int(pid) for pid in re.findall(r"^\w+ +(\d+) +\d+ +\d+ +\d+ ", text, re.M)}
        without_tgids = self.save(re.sub(r" \( *[-\d]+\) \[", " [", text))
        found = {tid: tgid for tid, tgid in processes(without_tgids) if tid in listed}
        self.assertGreater(len(found), 100)
        self.assertEqual(list(found), list(found.values()))


class RecordersTable(Case):
    ROWS = [(500, 500, -EVER, EVER, PROGRAM), (501, 500, -EVER, EVER, ""), (502, 500, -EVER, EVER, ""),
            (600, 600, -EVER, EVER, "audioserver"), (601, 600, -EVER, EVER, ""),
            (700, 700, -EVER, EVER, "secret-bank"), (701, 700, -EVER, EVER, "")]

    def test_either_byte_order_and_version(self):
        for order, version in ("<", 6), (">", 7):
            path = self.save(game().dat(options=[table(*self.ROWS, order=order)], big_endian=order == ">",
                                        version=version))
            self.assertEqual((processes(path), series(path)), ([(501, 500), (601, 600), (701, 700)], {PROGRAM}))

    def test_an_id_that_is_used_again(self):
        trace, reborn = game(), START + 20 * SECOND
        trace.add(START + 6 * MS, AUDIO, "print", buf="mix")
        trace.add(reborn - SECOND, AUDIO, "sched_switch/whole", prev_comm=AUDIO.comm, prev_pid=AUDIO.pid,
                  prev_state=16, next_comm="swapper/0")
        trace.add(reborn, LATER, "task_newtask/table", pid=AUDIO.pid, comm="second", clone_flags=0x10900)
        for second in range(1, 20):
            add_turn(trace, reborn + second * SECOND, AUDIO._replace(comm="second"))
        rows = [(601, 600, -EVER, reborn, ""), (601, 700, reborn, EVER, "")]
        path = self.save(trace.dat(options=[table(*rows)]))
        for begin, end, tgid in ((0, 1, 600), (30, 35, 700)):
            self.assertIn((601, tgid), processes(path, "--window", f"{begin},{end}"))
            output("cut", path, "--from", begin, "--to", end, "-o", self.directory / "small")
            self.assertIn((601, tgid), processes(self.directory / "small"))

    def test_a_name_from_before_an_exec_is_not_used_after_it(self):
        rows = [(500, 500, -EVER, START + 3 * SECOND, "launcher"), (501, 500, -EVER, EVER, "")]
        path = self.save(game().dat(options=[table(*rows)]))
        output("cut", path, "--to", "1s", "-o", self.directory / "before")
        self.assertEqual((series(path), series(self.directory / "before")), ({"RenderThread"}, {"launcher"}))

    def test_a_cut_keeps_the_threads_that_it_names_and_no_others(self):
        small = self.directory / "small"
        output("cut", self.save(game().dat(options=[table(*self.ROWS)])), "--to", "1s", "-o", small)
        self.assertEqual((processes(small), series(small)), ([(501, 500), (601, 600)], {PROGRAM}))
        for tid, tgid, *_ in self.ROWS:
            self.assertEqual(struct.pack("<II", tid, tgid) in small.read_bytes(), tid in (500, 501, 600, 601), tid)
        self.assertNotIn(b"secret", small.read_bytes())
        self.assertIn(b"sched_switch", trace_cmd("report", small))

    def test_damage_costs_only_the_table(self):
        number, whole = table(*self.ROWS)
        for data in (whole[:-1], whole[:-9], table((501, 0, 0, 1, ""))[1], table((501, 500, 5, 1, ""))[1]):
            path = self.save(game().dat(options=[(number, data)]))
            self.assertEqual(processes(path), [(501, None), (601, None), (701, None)])
            self.assertIn("process table is damaged", run("threads", "--csv", path).stderr)
