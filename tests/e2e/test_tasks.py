"""Who is who: PID namespaces, renames, exec and clone, and a wake-up that races with a sleep."""
from support import MS, SECOND, US, Case, answer, jobs, output, parse_csv, pick, warnings


class Log:
    """ftrace text. A task is (comm, tid), or (comm, tid, tgid) for a trace with that column."""

    def __init__(self):
        self.lines = []

    def add(self, time, task, text, cpu=0, flags="....."):
        tgid = f"({task[2]:>7}) " if len(task) > 2 else ""
        stamp = f"{100 + time // SECOND}.{time % SECOND:09}"
        self.lines.append((time, f"{task[0]:>16}-{task[1]:<7} {tgid}[{cpu:03}] {flags} {stamp}: {text}\n"))

    def mark(self, time, task, text, **more):
        self.add(time, task, f"tracing_mark_write: {text}", **more)

    def switch(self, time, old, new, state="S", cpu=0):
        self.add(time, old, f"sched_switch: prev_comm={old[0]} prev_pid={old[1]} prev_prio=120 prev_state={state} ==> "
                            f"next_comm={new[0]} next_pid={new[1]} next_prio=120", cpu)

    def wake(self, time, waker, woken, cpu=0, event="sched_waking"):
        self.add(time, waker, f"{event}: comm={woken[0]} pid={woken[1]} prio=120 target_cpu=000", cpu)

    def job(self, time, task, number):
        fence = f"dev=0, fence=9:{number}, ring=ring0"
        self.add(time, task, f"drm_sched_job_queue: {fence}")

    def text(self):
        return "# tracer: nop\n" + "".join(line for _, line in sorted(self.lines, key=lambda line: line[0]))


IDLE = ("<idle>", 0)


class Tasks(Case):
    def rows(self, log, *command):
        return parse_csv(output(*command, self.save(log.text())))

    def spans(self, log):
        return pick(self.rows(log, "spans"), "name", "tid", "tgid", "duration_ns")

    def counters(self, log):
        lanes = answer("summary", self.save(log.text()))["lanes"]
        return sorted(lane["marks"] for lane in lanes if lane["name"] == "queue")


class Namespaces(Tasks):
    def test_two_containers_use_one_pid_name_and_cookie(self):
        for pid in (1, 2, 7, 4321):
            with self.subTest(pid=pid):
                log = Log()
                for start, process in ((0, 5000), (MS, 6000)):
                    log.mark(start, ("a", process + 1, process), f"S|{pid}|load|7")
                    log.mark(start + 2 * MS, ("a", process + 1, process), f"C|{pid}|queue|3")
                    log.mark(process * US, ("b", process + 2, process), f"F|{pid}|load|7")
                log.mark(9 * MS, ("b", 5002, 5000), f"C|{pid}|queue|4")
                self.assertEqual(self.spans(log), [("load", "5000", "5000", 5 * MS), ("load", "6000", "6000", 5 * MS)])
                self.assertEqual(self.counters(log), [1, 2])

    def test_a_hosts_process_of_that_number_keeps_its_own(self):
        log = Log()
        for time, task in ((0, ("host", 700, 700)), (MS, ("boxed", 5001, 5000))):
            log.mark(time, task, "B|700|draw")
            log.mark(time + US, task, "C|700|queue|1")
            log.mark(time + 2 * US, task, "E|700")
        self.assertEqual(pick(self.rows(log, "spans"), "tgid"), [("700",), ("5000",)])
        self.assertEqual(self.counters(log), [1, 1])

    def test_with_no_tgids_a_strangers_id_gives_no_process(self):
        strangers = {1: ("systemd", 1), 2: ("kthreadd", 2), 14: ("oom_reaper", 14), 900: ("kworker/3:1", 900)}
        for pid, stranger in strangers.items():
            with self.subTest(stranger):
                log = Log()
                log.switch(0, stranger, IDLE, cpu=1)
                log.mark(MS, ("boxed", 5001), f"B|{pid}|draw")
                log.mark(2 * MS, ("boxed", 5001), f"S|{pid}|load|1")
                log.mark(3 * MS, ("boxed", 5001), "E")
                log.mark(5 * MS, ("helper", 5002), f"F|{pid}|load|1")
                self.assertEqual(self.spans(log), [("draw", "5001", None, 2 * MS), ("load", "5001", None, 3 * MS)])

    def test_a_low_pid_that_its_own_thread_uses_is_believed(self):
        log = Log()
        for time, task in ((0, ("hwc_eventmon", 336)), (MS, ("surfaceflinger", 124))):
            log.mark(time, task, "B|124|draw")
            log.mark(time + US, task, "E")
        self.assertEqual(pick(self.rows(log, "spans"), "tgid"), [("124",), ("124",)])

    def test_a_driver_counts_for_another_process(self):
        log = Log()
        log.mark(0, ("kworker/u8:1", 90, 90), "C|700|queue|1")
        log.mark(MS, ("bystander", 800, 800), "C|700|queue|2", flags="d.h1.")
        log.mark(2 * MS, ("composer", 701, 700), "C|700|queue|3")
        self.assertEqual(self.counters(log), [3])

    def test_a_tid_in_a_marker(self):
        log = Log()
        log.mark(MS, ("boxed", 5001), "upload (duration=1 tid=3)")
        log.mark(5 * MS, ("plain", 6001), "decode (duration=1 tid=6002)")
        self.assertEqual(pick(self.rows(log, "spans"), "name", "tid"), [("upload", "5001"), ("decode", "6002")])


class Renames(Tasks):
    """Text names each task as it was last known, whatever it was called then."""

    def test_with_no_pid(self):
        log = Log()
        main = ("game", 500)
        log.job(0, main, 1)
        log.add(MS, main, "task_rename: oldcomm=sh newcomm=game oom_score_adj=0")
        for tid in (501, 502):
            log.add(2 * MS + tid, main, f"task_newtask: pid={tid} comm=game clone_flags=3d0f00 oom_score_adj=0")
        log.job(3 * MS, ("audio", 502), 2)
        log.add(4 * MS, main, "task_rename: oldcomm=game newcomm=audio oom_score_adj=0")
        log.add(5 * MS, main, "task_rename: oldcomm=game newcomm=never-runs oom_score_adj=0")
        log.add(6 * MS, ("render", 501), "task_rename: oldcomm=game newcomm=render oom_score_adj=0")
        for number, task in enumerate((main, ("render", 501), ("audio", 502)), 3):
            log.job(number * 10 * MS, task, number)
        self.assertEqual(pick(jobs(self.save(log.text())), "pid", "comm"),
                         [(500, "sh"), (502, "game"), (500, "game"), (501, "render"), (502, "audio")])


class Clones(Tasks):
    def test_flags_in_either_base(self):
        threads = (0x3D0F00, 0x7D0F00, 0x50F00, 0x80810F00)  # glibc, musl, Go and io_uring
        processes = (0x20000000, 0x20000011, 0x10000000, 0x70000011, 0x1200011, 0x1200000, 0x4111, 0x4100, 0x7C020011)
        for spelling in ("{:x}", "{:d}"):
            log = Log()
            for tid, flags in enumerate(threads + processes, 501):
                log.add(tid * US, ("zygote", 500, 500),
                        f"task_newtask: pid={tid} comm=zygote clone_flags={spelling.format(flags)} oom_score_adj=0")
                log.mark(tid * US + 1, ("child", tid), "B|2|work")
            self.assertEqual([row["tgid"] for row in self.rows(log, "spans")],
                             ["500"] * len(threads) + [str(tid) for tid in range(505, 505 + len(processes))])


class Schedule(Tasks):
    def times(self, log, state):
        return {(row["tid"], row["comm"]): row[f"{state}_ns"] for row in self.rows(log, "threads", "--csv")}

    def exec_log(self):
        log = Log()
        log.switch(0, IDLE, ("spawner", 701), "R")
        log.switch(0, IDLE, ("launcher", 700), "R", cpu=1)
        log.switch(0, ("audio", 900), IDLE, cpu=2)
        log.switch(20 * MS, IDLE, ("audio", 900), "R", cpu=2)
        return log

    def test_exec_blocks_before_it_is_logged(self):
        for leader in (("launcher", 700), ("launcher", 701)):  # it may leave its CPU under the other's id
            with self.subTest(leader):
                log = self.exec_log()
                log.switch(MS, leader, IDLE, "Z", cpu=1)
                log.switch(2 * MS, ("tool", 700), IDLE, "D")
                log.switch(5 * MS, IDLE, ("tool", 700), "R")
                log.add(6 * MS, ("tool", 700), "sched_process_exec: filename=/bin/tool pid=700 old_pid=701")
                log.switch(9 * MS, ("tool", 700), IDLE)
                running = self.times(log, "running")
                self.assertEqual((running["701", "spawner"], running["700", "tool"]), (2 * MS, 4 * MS))
                self.assertEqual(self.times(log, "blocked")["700", "tool"], 3 * MS)
                self.assertEqual(self.times(log, "sleeping")["900", "audio"], 20 * MS)

    def test_exec_long_after_the_leader_left(self):
        log = Log()
        log.switch(0, IDLE, ("spawner", 701), "R")
        log.add(2 * MS, ("tool", 700), "sched_process_exec: filename=/bin/tool pid=700 old_pid=701")
        log.switch(9 * MS, ("tool", 700), IDLE)
        self.assertEqual(self.times(log, "running"), {("701", "spawner"): 2 * MS, ("700", "tool"): 7 * MS})

    def test_a_waking_just_before_the_sleep(self):
        painter, feeder = ("painter", 501), ("feeder", 502)
        # The wake-ups, and how long it then waits for its CPU. It leaves at 10 ms, and runs at 30.
        cases = (([(10 * MS - 2 * US, "sched_waking")], 20 * MS),
                 ([(10 * MS - 9 * US, "sched_waking"), (25 * MS, "sched_waking")], 5 * MS),
                 ([(10 * MS - 9 * US, "sched_waking"), (10 * MS - 8 * US, "sched_wakeup")], 0),
                 ([(2 * MS, "sched_waking")], 0))
        for wakeups, runnable in cases:
            for state in "SD":
                with self.subTest(wakeups, state=state):
                    log = Log()
                    log.switch(0, IDLE, painter, "R")
                    log.switch(0, IDLE, feeder, "R", cpu=1)
                    for time, event in wakeups:
                        log.wake(time, feeder, painter, cpu=1, event=event)
                    log.switch(10 * MS, painter, IDLE, state)
                    log.switch(30 * MS, IDLE, painter, "R")
                    self.assertEqual(self.times(log, "runnable")["501", "painter"], runnable)

    def test_who_had_the_cpu_in_a_long_queue(self):
        """Each of 40 threads runs twice, for 100 us more than the one before."""
        log, time, last = Log(), 0, IDLE
        for turn in range(80):
            log.switch(time, last, ("t", 1000 + turn % 40), "R")
            time, last = time + (turn % 40 + 1) * 100 * US, ("t", 1000 + turn % 40)
        waits = [wait for wait in answer("threads", self.save(log.text()))["waits"] if wait["wait_ns"] > 78 * MS - 1]
        self.assertEqual({(wait["tid"], wait["behind_tid"], wait["behind_ns"]) for wait in waits},
                         {(tid, 1039, 4 * MS) for tid in range(1000, 1039)} | {(1039, 1038, 3900 * US)})


class Names(Tasks):
    def types(self, *names):
        log = Log()
        for place, name in enumerate(names):
            log.mark(place * MS, ("app", 500), f"B|500|{name}")
            log.mark(place * MS + US, ("app", 500), "E")
        rows = self.rows(log, "stats", "--of", "spans", "--csv")
        return {row["type"]: row["n"] for row in rows if row["measure"] == "duration"}

    def test_hexadecimal_numbers(self):
        self.assertEqual(self.types(*(f"kick tail={number:x}" for number in range(300))), {"kick tail=#": 300})
        self.assertEqual(self.types(*(f"bo {number:X} map" for number in range(300))), {"bo # map": 300})
        self.assertEqual(self.types("buf_7f3a", "buf_1b", "buf_ff"), {"buf_#": 3})
        self.assertEqual(self.types("head=a0 tail=1c", "head=ff tail=ab"), {"head=# tail=#": 2})

    def test_words_stay_words(self):
        names = ("op=add", "op=dec", "conv 2d", "conv add", "gemm_f16", "gemm_bf16", "face", "fade", "fc1", "db1")
        self.assertEqual(self.types(*names), dict.fromkeys(names, 1))

    def test_openharmony(self):
        log, app = Log(), ("gallery", 3300)
        texts = ("B|3300|H:[a92ab1,0,0]#layout|M62|w=512", "C|3300|H:queue 5", "C|3300|H:queue|7|M62", "E|3300|M62",
                 "S|3300|H:[a92ab1,1,0]#open album|41|M62|images|", "S|3300|H:open album 42",
                 "F|3300|H:open album 42", "F|3300|H:[a92ab1,2,1]#open album|41|M62")
        for place, text in enumerate(texts):
            log.mark(place * MS, app, text)
        self.assertEqual(pick(self.rows(log, "spans"), "name", "duration_ns"),
                         [("H:layout", 3 * MS), ("H:open album", 3 * MS), ("H:open album", MS)])
        self.assertIn(("H:queue", 2), pick(answer("summary", self.save(log.text()))["lanes"], "name", "marks"))


class PerfScript(Case):
    SWITCH = "prev_comm=a prev_pid={} prev_prio=120 prev_state=S ==> next_comm=a next_pid={} next_prio=120"

    def test_samples_chains_and_modifiers(self):
        samples = ("250000 cycles:P:  ffffffff81a00010 schedule+0x40 ([kernel.kallsyms])", "1 cpu-clock:pppH: ",
                   "9 cpu_core/cycles/P:      7f00ab main+0x1 (/usr/bin/a)", "10101 cycles: ", "cycles:u: ",
                   "5 cpu/event=0x3c,period=9/u: ", "PERF_RECORD_SWITCH_CPU_WIDE OUT preempt  next pid/tid: 0/0")
        chain = "\tffffffff81a00010 __schedule+0x310 ([kernel.kallsyms])\n\t           1a2b0 [unknown] ([unknown])\n" \
                "            7f00ab std::map<int, int>::at(int const&)+0x1 (/usr/bin/a)\n\t    7f00ab\n\n"
        for name in ("sched:sched_switch", "sched:sched_switch:k", "sched:sched_switch/call-graph=fp,max-stack=4/",
                     "sched:sched_switch/period=1/k", "1 sched:sched_switch"):
            with self.subTest(name):
                lines = [f"a 0 [001] 70.000000: {name}: {self.SWITCH.format(0, 501)}\n",
                         *(f"a 501 [001] 70.001000: {sample}\n" for sample in samples),
                         f"a 501 [001] 70.004000: {name}: {self.SWITCH.format(501, 0)}\n"]
                path = self.save(chain.join(lines))
                self.assertEqual(warnings(path), "")
                self.assertEqual(pick(answer("summary", path)["event_counts"], "name", "count"),
                                 [("cycles", 4), ("sched_switch", 2), ("cpu-clock", 1)])
                self.assertEqual(pick(parse_csv(output("threads", "--csv", path)), "running_ns"), [(4 * MS,)])


class FallbackTimer(Case):
    def job(self, ring, flags, delay, interrupt=False):
        log = Log()
        for number, (submit, end, how) in enumerate(((0, MS, "d.h2."), (10 * MS, 10 * MS + delay, flags))):
            log.add(submit, ("app", 500), f"drm_sched_job_queue: dev=0, fence=9:{number}, ring={ring}")
            log.add(submit, ("kworker", 90), f"drm_sched_job_run: dev=0, fence=9:{number}, ring={ring}")
            if interrupt:
                log.add(end - 3 * US, IDLE, "amdgpu_iv: ih:0 client_id:20 src_id:181", flags=how)
            log.add(end, IDLE, f"drm_sched_job_done: fence=9:{number} signaled", flags=how)
        path = self.save(log.text())
        busy = answer("summary", path)["blocks"][0]["busy_ns"]
        return "late-end" in jobs(path)[1]["flags"], jobs(path)[1]["exec_ns"], busy

    def test_its_end_is_a_bound_and_no_gpu_time(self):
        self.assertEqual(self.job("gfx_0.0.0", "d.s2.", 504 * MS), (True, None, MS))
        self.assertEqual(self.job("sdma0", "d.s2.", 200 * MS), (True, None, MS))  # armed for an earlier fence
        self.assertEqual(self.job("comp_1.0.0", "", 504 * MS), (True, None, MS))

    def test_a_long_job_is_not_taken_for_one(self):
        self.assertEqual(self.job("gfx_0.0.0", "d.h2.", 504 * MS), (False, 504 * MS, 505 * MS))
        self.assertEqual(self.job("gfx_0.0.0", "", 504 * MS, interrupt=True), (False, 504 * MS, 505 * MS))
        self.assertEqual(self.job("v3d_render", "d.s2.", 504 * MS), (False, 504 * MS, 505 * MS))
