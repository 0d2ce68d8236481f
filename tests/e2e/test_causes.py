"""Each cause, in a few lines of ftrace text whose times are the answer. Times here are in milliseconds from 100 s."""
import re
import struct

from support import MS, ROOT, SECOND, Case, answer, output, parse_csv, pick, trace_cmd
from writer import IDLE, Task, Trace

WESTON = ROOT / "tests/cases/desktop/weston.dat"
TASKS = {
    "app": (500, 500),
    "helper": (501, 500),
    "server": (720, 700),
    "system": (700, 700),
    "owner": (730, 700),
    "hog": (800, 800),
    "admin": (900, 900),
    "kworker/u8:1": (30, 30),
    "jbd2/sda1-8": (40, 40),
    "<idle>": (0, 0),
    **{f"cc{n}": (1000 + n, 1000 + n) for n in range(4)},
}
TASK, HARD, SOFT = "d..2.", "d.h1.", "..s1."


class Kernel:
    """Each CPU idles from 0, and the trace ends at 200. app is on CPU 0 from 1."""

    def __init__(self, cpus=2, names=None):
        self.events, self.running, self.names = [], {cpu: "<idle>" for cpu in range(cpus)}, names or {}
        for cpu in range(cpus):
            self.log(0, f"cpu_idle: state=1 cpu_id={cpu}", cpu)
        self.wake(0.99, "app", flags=HARD).switch(1, "app")

    def log(self, time, text, cpu=0, flags=TASK):
        task = self.running[cpu]
        tid, tgid = TASKS[task]
        self.events.append(
            (
                time,
                f"{self.names.get(task, task):>16}-{tid:<5} ({tgid or '-----':>5}) [{cpu:03}] {flags} "
                f"{100 + time / 1000:.9f}: {text}\n",
            )
        )
        return self

    def switch(self, time, task, state="S", cpu=0):
        old = self.running[cpu]
        side = lambda key, who: f"{key}_comm={self.names.get(who, who)} {key}_pid={TASKS[who][0]} {key}_prio=120"
        self.log(
            time,
            f"sched_switch: {side('prev', old)} prev_state={'R' if old == '<idle>' else state} ==> "
            f"{side('next', task)}",
            cpu,
        )
        self.running[cpu] = task
        return self

    def wake(self, time, task, cpu=0, flags=TASK, target=0):
        return self.log(
            time, f"sched_waking: comm={task} pid={TASKS[task][0]} prio=120 target_cpu={target:03}", cpu, flags
        )

    def sleep(self, time, state="S", *callers):
        if callers:
            self.log(
                time + 0.001,
                "<stack trace>" + "".join(f"\n => {name}" for name in ("__schedule", "schedule", *callers)),
            )
        return self.switch(time, "<idle>", state)

    def resume(self, time, **options):
        return self.wake(time, "app", **{"flags": HARD, **options}).switch(time, "app")

    def mark(self, time, text, cpu=0):
        return self.log(time, "tracing_mark_write: " + text.replace("#pid", str(TASKS[self.running[cpu]][1])), cpu)

    def refill(self, time, cpu=0):
        return self.log(time, "hrtimer_expire_entry: hrtimer=0xffff1 function=sched_cfs_period_timer now=1", cpu, HARD)

    def text(self):
        for cpu in self.running:
            self.switch(200, "hog" if cpu == 0 else f"cc{cpu}", cpu=cpu)
        return "".join(line for _, line in sorted(self.events, key=lambda event: event[0]))


class CauseCase(Case):
    def why(self, kernel, begin=10, end=50):
        self.path = self.save(kernel.text())
        self.range = ("--tid", 500, "--from", f"{begin}ms", "--to", f"{end}ms")
        return answer("why", self.path, *self.range)

    def said(self):
        return " ".join(output("why", self.path, *self.range).split())

    def assert_causes(self, kernel, times, culprit=None, detail=None, **options):
        why = self.why(kernel, **options)
        self.assertEqual({row["cause"]: round(row["time_ns"] / MS, 3) for row in why["by_cause"]}, times)
        self.assertEqual(pick([why], "cause", "culprit", "detail"), [(max(times, key=times.get), culprit, detail)])
        return why


class Interrupts(CauseCase):
    def test_the_innermost_is_named_and_leaves_running_time_whole(self):
        kernel = Kernel().log(12, "softirq_entry: vec=6 [action=TASKLET]", flags=SOFT)
        kernel.log(13, "tasklet_entry: tasklet=0xffff2 function=slow_rx+0x0/0x40 [net]", flags=SOFT)
        kernel.log(20, "irq_handler_entry: irq=45 name=eth0", flags=HARD).log(
            22, "irq_handler_exit: irq=45 ret=handled"
        )
        kernel.log(42, "softirq_exit: vec=6 [action=TASKLET]", flags=SOFT)
        why = self.assert_causes(kernel, {"irq": 30, "cpu": 10}, "tasklet slow_rx")
        self.assertEqual(
            [(step["detail"], step["time_ns"] // MS) for step in why["path"] if step["cause"] == "irq"],
            [
                ("by the TASKLET softirq", 1),
                ("by the tasklet slow_rx", 7),
                ("by the eth0 interrupt", 2),
                ("by the tasklet slow_rx", 20),
            ],
        )
        app = [row for row in parse_csv(output("threads", "--csv", self.path)) if row["comm"] == "app"]
        self.assertEqual(pick(app, "running_ns", "interrupted_ns"), [(199 * MS, 30 * MS)])
        self.assertEqual(list(app[0])[-2:], ["blocked_ns", "interrupted_ns"])

    def test_with_no_interrupt_events_their_time_is_unknown(self):
        rows = parse_csv(output("threads", "--csv", self.save(Kernel().text())))
        self.assertEqual({row["interrupted_ns"] for row in rows}, {None})

    def test_an_entry_without_its_exit_is_no_interrupt(self):
        kernel = Kernel().log(12, "irq_handler_entry: irq=45 name=eth0", flags=HARD)
        self.assert_causes(kernel.log(14, "softirq_entry: vec=3 [action=NET_RX]", flags=SOFT), {"cpu": 40}, "app")

    def test_an_exit_that_was_lost_does_not_lengthen_one(self):
        kernel = Kernel().log(12, "softirq_entry: vec=3 [action=NET_RX]", flags=SOFT)
        kernel.log(40, "softirq_entry: vec=3 [action=NET_RX]", flags=SOFT).log(41, "softirq_exit: vec=3", flags=SOFT)
        self.assert_causes(kernel, {"cpu": 39, "irq": 1}, "app")

    def test_a_wait_for_a_cpu_that_is_in_an_interrupt_blames_no_thread(self):
        kernel = Kernel().switch(5, "hog").log(9, "softirq_entry: vec=3 [action=NET_RX]", flags=SOFT)
        kernel.wake(10, "app", flags=SOFT).log(45, "softirq_exit: vec=3", flags=SOFT).switch(45, "app", "R")
        self.assert_causes(kernel, {"irq": 35, "cpu": 5}, "NET_RX softirq")

    def test_ticks_do_not_break_a_run_up_in_the_text(self):
        kernel = Kernel()
        for time in range(12, 50, 4):
            kernel.log(time, "local_timer_entry: vector=236", flags=HARD).log(
                time + 0.1, "local_timer_exit: vector=236"
            )
        self.assertEqual(len(self.assert_causes(kernel, {"cpu": 39, "irq": 1}, "app")["path"]), 21)
        self.assertRegex(self.said(), r"step to blame .* app running 40\.0 ms on CPU 0, with 1\.00 ms of interrupts$")


class Sleeps(CauseCase):
    def test_a_stack_says_why(self):
        for callers, cause, detail in (
            (
                ("io_schedule", "folio_wait_bit_common", "filemap_fault"),
                "memory",
                "a major page fault > filemap_fault > folio_wait_bit_common",
            ),
            (("io_schedule", "folio_wait_bit", "do_swap_page"), "memory", "a swap-in > do_swap_page > folio_wait_bit"),
            (("schedule_timeout", "reclaim_throttle", "shrink_node"), "memory", "direct reclaim > reclaim_throttle"),
            (("schedule_timeout", "msleep", "panel_on"), "sleep", "msleep"),
            (("schedule_timeout", "dma_fence_default_wait"), "unknown", "dma_fence_default_wait"),
            (("io_schedule_timeout", "i915_request_wait_timeout"), "unknown", "i915_request_wait_timeout"),
            (("schedule_timeout", "wait_for_completion", "i2c_xfer.isra.0+0x1c/0x90 [i2c]"), "unknown", "i2c_xfer"),
        ):
            with self.subTest(callers):
                self.assert_causes(
                    Kernel().sleep(15, "D", *callers).resume(45),
                    {cause: 30, "cpu": 10},
                    "app" if cause == "sleep" else None,
                    detail,
                )

    def test_a_lock_leads_to_its_holder_even_in_a_page_fault(self):
        kernel = Kernel().switch(5, "hog", cpu=1)
        kernel.sleep(15, "D", "rwsem_down_read_slowpath", "down_read", "lock_mm_and_find_vma", "filemap_fault")
        self.assert_causes(
            kernel.resume(45, cpu=1, flags=TASK),
            {"blocked": 30, "cpu": 10},
            "hog",
            "a kernel lock > lock_mm_and_find_vma > rwsem_down_read_slowpath",
        )

    def test_storage_is_named_by_the_completion_that_wakes(self):
        kernel = Kernel().sleep(15, "D").log(30, "block_rq_complete: 8,16 W () 64 + 8 [0]", 1, HARD)
        kernel.log(44.99, "block_rq_complete: 259,0 R () 16 + 8 [0]", flags=HARD)
        self.assert_causes(kernel.resume(45), {"io": 30, "cpu": 10}, "device 259:0")

    def test_a_sleep_in_d_is_not_storage_without_a_sign_of_that(self):
        other_disk = Kernel().sleep(15, "D").log(30, "block_rq_complete: 8,16 W () 64 + 8 [0]", 1, HARD).resume(45)
        timeout = Kernel().sleep(15, "D").resume(45, flags=SOFT)
        gpu = Kernel().sleep(15, "D").log(44.9, "irq_handler_entry: irq=9 name=kgsl-3d0", flags=HARD).resume(45)
        for kernel in (other_disk, timeout, gpu):
            self.assert_causes(kernel, {"unknown": 30, "cpu": 10})
        self.assertIn("record kernel stacks", self.said())

    def test_an_fsync_goes_on_through_the_journal(self):
        kernel = Kernel().switch(5, "jbd2/sda1-8", cpu=1).switch(6, "hog", "R", 1)
        kernel.sleep(15, "D", "jbd2_log_wait_commit", "ext4_sync_file").switch(44, "jbd2/sda1-8", "R", 1)
        why = self.assert_causes(
            kernel.resume(45, cpu=1, flags=TASK), {"io": 30, "cpu": 10}, "jbd2/sda1-8", "jbd2_log_wait_commit"
        )
        self.assertEqual(pick([why], "root_cause", "root_culprit"), [("runnable", "hog")])

    def test_only_its_own_timer_is_a_sleep(self):
        for function, cause in (
            ("hrtimer_wakeup", "sleep"),
            ("timerfd_tmrproc", "sleep"),
            ("vkms_vblank_simulate", "unknown"),
        ):
            kernel = Kernel().sleep(15).log(44.98, "local_timer_entry: vector=236", flags=HARD)
            kernel.log(44.99, f"hrtimer_expire_entry: hrtimer=0xffff1 function={function} now=1", flags=HARD).resume(45)
            self.assert_causes(kernel, {cause: 30, "cpu": 10}, "app" if cause == "sleep" else None)

    def test_with_no_gpu_events_an_interrupt_may_be_a_fences(self):
        self.assert_causes(
            Kernel().mark(2, "B|#pid|draw").sleep(15).resume(45), {"unknown": 30, "cpu": 10}, None, "draw"
        )
        for span, cause, culprit in (("waitForever", "unknown", None), ("inflate", "sleep", "app")):
            kernel = Kernel().mark(2, "B|#pid|Choreographer#doFrame").mark(14, f"B|#pid|{span}").sleep(15).resume(45)
            self.assert_causes(kernel.mark(46, "E|#pid"), {cause: 30, "cpu": 10}, culprit, span)

    def test_reclaim_is_memory_whether_it_runs_or_sleeps(self):
        kernel = (
            Kernel().log(12, "mm_vmscan_direct_reclaim_begin: order=0 gfp_flags=GFP_KERNEL").sleep(15, "D").resume(30)
        )
        kernel.switch(32, "hog", "R").switch(36, "app").log(42, "mm_vmscan_direct_reclaim_end: nr_reclaimed=32")
        self.assert_causes(kernel, {"memory": 26, "cpu": 10, "runnable": 4}, None, "direct reclaim")


class Control(CauseCase):
    def attached(self):
        return Kernel().log(2, "cgroup_attach_task: dst_root=0 dst_id=5 dst_level=1 dst_path=/games pid=500 comm=app")

    def test_a_stop_names_its_sender_and_not_who_ended_it(self):
        kernel = (
            Kernel()
            .switch(5, "admin", cpu=1)
            .log(14, "signal_generate: sig=19 errno=0 code=0 comm=app pid=500 grp=1 res=0", 1)
        )
        kernel.sleep(15, "T").switch(20, "hog", cpu=1).resume(45, cpu=1, flags=TASK)
        self.assert_causes(kernel, {"stopped": 30, "cpu": 10}, "admin")

    def test_the_freezer_with_and_without_a_known_cgroup(self):
        for kernel in (self.attached(), Kernel()):
            kernel.switch(5, "admin", cpu=1).log(14, "cgroup_freeze: root=0 id=5 level=1 path=/games", 1).sleep(15)
            kernel.log(44.99, "cgroup_unfreeze: root=0 id=5 level=1 path=/games", 1).resume(45, cpu=1, flags=TASK)
            self.assert_causes(kernel, {"stopped": 30, "cpu": 10}, "admin")
            self.assertIn("was frozen for 30.0 ms by admin", self.said())

    def test_another_cgroups_freeze_stops_nobody_here(self):
        kernel = self.attached().switch(5, "admin", cpu=1).log(14, "cgroup_freeze: root=0 id=6 level=1 path=/game", 1)
        self.assert_causes(kernel.sleep(15).resume(45), {"unknown": 30, "cpu": 10})

    def test_a_quota_lasts_until_the_refill_after_the_cpu_idled(self):
        kernel = self.attached().sleep(15, "R").switch(30, "hog").refill(40, 1).switch(45, "app")
        self.assert_causes(kernel, {"throttled": 25, "cpu": 10, "runnable": 5}, "/games")

    def test_an_idle_cpu_alone_is_unknown(self):
        self.assert_causes(Kernel().sleep(15, "R").switch(45, "app"), {"unknown": 30, "cpu": 10})
        self.assertIn("record timer:hrtimer_expire_entry", self.said())

    def test_a_busy_cpu_is_a_quotas_doing_only_if_the_refill_takes_it_back(self):
        kernel = self.attached().switch(15, "hog", "R").refill(44.99).switch(45, "app", "R")
        self.assert_causes(kernel, {"throttled": 30, "cpu": 10}, "/games")
        for refilled, state in ((30, "R"), (44.99, "S")):
            kernel = self.attached().switch(15, "hog", "R").refill(refilled).switch(45, "app", state)
            self.assert_causes(kernel, {"runnable": 30, "cpu": 10}, "hog")

    def test_a_crowd_is_named_by_what_it_shares(self):
        for names, culprit, words in (
            (["cc1"] * 3, "cc1", "3 cc1 threads"),
            (["job-1", "job-2", "job-3"], "job-#", "3 job-# threads"),
            (["gcc", "lld", "rustc"], "/build", "3 threads of /build"),
        ):
            kernel = Kernel(names={f"cc{n}": name for n, name in zip((0, 2, 3), names)}).switch(2, "hog", cpu=1)
            for place, n in enumerate((0, 2, 3)):
                kernel.log(
                    3, f"cgroup_attach_task: dst_root=0 dst_id=7 dst_level=1 dst_path=/build pid={1000 + n} comm=x", 1
                )
                kernel.switch(15 + 10 * place, f"cc{n}", "R")
            self.assertEqual(self.why(kernel.switch(45, "app", "R"))["culprit"], culprit)
            self.assertIn(f"waited 30.0 ms for a CPU behind {words}, with all 2 CPUs busy", self.said())


class HandOffs(CauseCase):
    def test_a_work_item_leads_to_whoever_queued_it(self):
        kernel = Kernel(3).switch(2, "hog", cpu=1).switch(3, "kworker/u8:1", cpu=2).sleep(15, "D")
        kernel.log(
            40, "workqueue_queue_work: work struct=00000000aa function=flush_all workqueue=events req_cpu=8 cpu=2", 1
        )
        kernel.log(41, "workqueue_execute_start: work struct 00000000aa: function flush_all", 2)
        why = self.assert_causes(kernel.resume(45, cpu=2, flags=TASK), {"blocked": 30, "cpu": 10}, "hog")
        self.assertEqual(
            [(step["thread"], step["time_ns"] // MS) for step in why["path"] if step["depth"]],
            [("hog", 25), ("kworker/u8:1", 5)],
        )

    def test_a_commits_worker_that_waits_for_a_cpu_is_starved(self):
        for function, cause in (("commit_work", "starved"), ("flush_all", "runnable")):
            kernel = Kernel().switch(1.5, "kworker/u8:1", cpu=1).switch(2, "hog", "I", 1)
            kernel.log(
                14, f"workqueue_queue_work: work struct=00000000aa function={function} workqueue=x req_cpu=8 cpu=1"
            )
            kernel.wake(14, "kworker/u8:1", target=1).sleep(15, "D").switch(44, "kworker/u8:1", "R", 1)
            kernel.log(44.1, f"workqueue_execute_start: work struct 00000000aa: function {function}", 1)
            why = self.why(kernel.resume(45, cpu=1, flags=TASK))
            self.assertEqual(pick([why], "root_cause", "root_culprit"), [(cause, "hog")])

    def called(self, flags="0x10"):
        """With no wake-ups, only binder's events lead to the server, and only the span to the monitor's owner."""
        kernel = (
            Kernel(3)
            .switch(2, "system", cpu=2)
            .switch(3, "owner", cpu=2)
            .log(
                14,
                "binder_transaction: transaction=7 dest_node=5 dest_proc=700 dest_thread=0 reply=0 "
                f"flags={flags} code=0x3",
            )
        )
        return kernel.sleep(15).switch(15, "server", cpu=1).log(16, "binder_transaction_received: transaction=7", 1)

    def answered(self, kernel):
        reply = "binder_transaction: transaction=8 dest_node=0 dest_proc=500 dest_thread=500 reply=1 flags=0x0 code=0x0"
        return kernel.log(45, reply, 1).switch(45, "app")

    def test_a_binder_call_and_a_monitor_need_no_wakeups(self):
        kernel = self.called().mark(16.5, "B|#pid|AIDL::java::IStore::lookUp::server", 1)
        kernel.mark(
            17,
            "B|#pid|monitor contention with owner owner (730) at void a.b.Store.scan(int)(Store.java:1) "
            "waiters=0 blocking from int a.b.Store.lookUp()(Store.java:2)",
            1,
        )
        kernel.switch(18, "<idle>", cpu=1).switch(43, "server", cpu=1).mark(43.5, "E|#pid", 1).mark(44, "E|#pid", 1)
        why = self.assert_causes(
            self.answered(kernel),
            {"blocked": 30, "cpu": 10},
            "server",
            "binder call IStore::lookUp to system > a monitor held in Store.scan",
        )
        self.assertEqual(pick([why], "root_cause", "root_culprit"), [("cpu", "owner")])
        self.assertIn("meanwhile server was blocked for 25.0 ms by owner on a monitor held in Store.scan", self.said())

    def test_a_call_with_no_span_has_its_code(self):
        self.assert_causes(
            self.answered(self.called()), {"blocked": 30, "cpu": 10}, "server", "a binder call to system (code 3)"
        )

    def test_a_call_in_a_trace_dat(self):
        trace, app, server = Trace(), Task(500, "app", 0), Task(720, "server", 1)
        for time, old, new in (
            (0, IDLE, app),
            (0, IDLE._replace(cpu=1), server),
            (15, app, IDLE),
            (45, IDLE, app),
            (60, app, IDLE),
        ):
            trace.add(
                SECOND + time * MS,
                old,
                "sched_switch/whole",
                prev_comm=old.comm,
                prev_pid=old.pid,
                prev_state=1,
                next_comm=new.comm,
                next_pid=new.pid,
            )
        trace.add(SECOND + 14 * MS, app, "binder_transaction", debug_id=7, to_proc=700, code=3, flags=0x10)
        trace.add(SECOND + 16 * MS, server, "binder_transaction_received", debug_id=7)
        trace.add(SECOND + 45 * MS, server, "binder_transaction", debug_id=8, to_proc=500, to_thread=500, reply=1)
        why = answer("why", self.save(trace.dat()), "--tid", 500, "--from", "10ms", "--to", "50ms")
        self.assertEqual(
            pick([why], "cause", "culprit", "detail"), [("blocked", "server", "a binder call to process 700 (code 3)")]
        )

    def test_one_way_and_failed_calls_explain_no_sleep(self):
        for kernel in (self.answered(self.called("0x11")), self.called().switch(45, "app")):
            self.assert_causes(kernel, {"unknown": 30, "cpu": 10})

    def test_the_runtimes_own_number_is_not_taken_for_a_thread(self):
        kernel = (
            Kernel().switch(2, "hog", cpu=1).mark(14, "B|#pid|Lock contention on thread list lock (owner tid: 800)")
        )
        self.assert_causes(
            kernel.sleep(15).switch(45, "app").mark(46, "E|#pid"), {"blocked": 30, "cpu": 10}, None, "thread list lock"
        )

    def test_garbage_collection_is_named(self):
        kernel = Kernel().switch(2, "helper", cpu=1).mark(3, "B|#pid|Background young concurrent copying GC", 1)
        self.why(kernel.sleep(15).resume(45, cpu=1, flags=TASK).mark(46, "E|#pid", 1))
        self.assertIn("meanwhile helper ran on the CPU for 30.0 ms in garbage collection", self.said())

    def test_a_memory_move_is_named(self):
        for move in (True, False):
            kernel = Kernel().switch(2, "hog", cpu=1)
            if move:
                kernel.log(11.99, "amdgpu_bo_move: bo=00000000aa, from=2, to=1, size=67108864", 1)
            job = "dev=0, fence=9:1, ring=sdma0, job count:0, hw job count:1, client_id:9"
            fence = "driver=drm_sched timeline=sdma0 context=9 seqno=1"
            kernel.log(12, f"drm_sched_job_queue: {job}", 1).log(12.1, f"drm_sched_job_run: {job}", 1)
            kernel.log(14.9, f"dma_fence_wait_start: {fence}").sleep(15).log(
                45, "drm_sched_job_done: fence=9:1 signaled", 0, HARD
            )
            why = self.why(kernel.resume(45).log(45.1, f"dma_fence_wait_end: {fence}"))
            self.assertEqual(why["detail"], "a GPU memory move" if move else None)
            self.assertEqual("a memory move" in output("why", self.path, "--job", 1), move)


class Clocks(CauseCase):
    def slow_span(self, length, levels, cpu=0):
        """Five spans of 4 ms at 2 GHz on CPU 0, and then a slow one from 100."""
        kernel = (
            Kernel().log(1, "cpu_frequency: state=2000000 cpu_id=0").log(1, "cpu_frequency: state=1000000 cpu_id=1")
        )
        for time in range(10, 60, 10):
            kernel.mark(time, "B|#pid|work").mark(time + 4, "E|#pid")
        if cpu:
            kernel.switch(90, "<idle>", "R").switch(90.1, "app", cpu=cpu)
        for time, megahertz in levels.items():
            kernel.log(time, f"cpu_frequency: state={megahertz * 1000} cpu_id={cpu}")
        path = self.save(kernel.mark(100, "B|#pid|work", cpu).mark(100 + length, "E|#pid", cpu).text())
        return answer("why", path, "--span", 6)["detail"], " ".join(output("why", path, "--span", 6).split())

    def test_a_low_clock_is_the_reason_if_the_cycles_are_as_usual(self):
        detail, said = self.slow_span(16, {99: 400, 112: 800})
        self.assertEqual(detail, "work > low clock")
        self.assertIn("app ran at an average of 500 MHz (median 2000 MHz)", said)

    def test_more_work_is_not_blamed_on_the_clock(self):
        detail, said = self.slow_span(40, {99: 1000})
        self.assertEqual(detail, "work")
        self.assertIn("also took more cycles", said)

    def test_a_clock_that_held_briefly_is_not_quoted(self):
        detail, said = self.slow_span(20, {109: 300, 111: 2000})
        self.assertEqual((detail, re.findall("MHz", said)), ("work", []))

    def test_a_little_core(self):
        self.assertEqual(self.slow_span(14, {}, cpu=1)[0], "work > little core")


class Starts(CauseCase):
    def started(self, *spans, outcome=None):
        kernel = Kernel(names={"app": "com.example.app"}).switch(2, "system", cpu=1)
        if outcome:
            kernel.mark(8, "S|#pid|launchingActivity#7|0", 1).mark(90, "F|#pid|launchingActivity#7|0", 1)
            kernel.mark(90.01, f"I|#pid|launchingActivity#7:{outcome}:com.example.app", 1)
        kernel.mark(10, "S|#pid|launching: com.example.app|1", 1).mark(90.02, "F|#pid|launching: com.example.app|1", 1)
        for place, name in enumerate(spans):
            kernel.mark(20 + 10 * place, f"B|#pid|{name}").mark(30 + 10 * place, "E|#pid")
        self.path = self.save(kernel.text())
        return answer("summary", self.path)["starts"]

    def test_the_kind_follows_from_the_phases(self):
        for spans, kind in (
            (("bindApplication", "activityStart", "activityResume"), "cold"),
            ((), None),
            (("activityStart", "activityResume"), "warm"),
            (("activityRestart", "activityResume"), "hot"),
        ):
            self.assertEqual(
                pick(self.started(*spans), "application", "kind", "duration_ns"),
                [("com.example.app", kind, 80_020_000)],
            )

    def test_the_platforms_word_and_its_request_come_first(self):
        (start,) = self.started("activityStart", "activityResume", outcome="completed-hot")
        self.assertEqual(pick([start], "kind", "begin_ns", "duration_ns"), [("hot", 100 * SECOND + 8 * MS, 82 * MS)])
        self.assertIn(
            "dispatch 12.0 ms, activityStart 10.0 ms, activityResume 10.0 ms, first frame 50.0 ms", start["text"]
        )
        self.assertEqual(answer("why", self.path, "--span", start["span"])["culprit"], "com.example.app")
        self.assertIn("com.example.app ran on the CPU for 82.0 ms", answer("why", self.path)["starts"][0]["text"])


class LastFrame(Case):
    def test_the_summary_finds_a_thread_that_never_rests_after_it(self):
        """Twelve frames at 100 fps. After the last, the thread sleeps, or computes until the trace ends."""
        for rests, late in ((True, 0), (False, 1)):
            kernel = Kernel()
            for time in range(10, 130, 10):
                kernel.sleep(time - 5).resume(time).mark(time + 1, "B|#pid|draw").mark(time + 3, "E|#pid")
            path = self.save((kernel.sleep(125) if rests else kernel).text())
            for series in (answer("summary", path)["verdicts"], answer("frames", path)["series"]):
                self.assertEqual(pick(series, "frames", "late"), [(12 + late, late)])


class Symbols(Case):
    def test_a_cut_keeps_only_those_that_it_uses(self):
        """The page fault is at 3.0 s, and the slow tasklet at 6.2 s."""
        cut = self.directory / "cut.dat"
        output("cut", WESTON, "--from", "2.9s", "--to", "3.1s", "-o", cut)
        kept = cut.read_bytes()
        self.assertEqual(
            [name in kept for name in (b" t filemap_fault\n", b"slow_tasklet", b"ext4_sync_file\n")],
            [True, False, False],
        )
        self.assertIn(b"=> filemap_fault (", trace_cmd("report", cut))
        self.assertIn("folio_wait_bit_common <- filemap_fault", output("events", cut))

    def test_damaged_ones_name_nothing(self):
        cut = self.directory / "cut.dat"
        output("cut", WESTON, "--from", "2.9s", "--to", "3.1s", "-o", cut)
        data = cut.read_bytes()
        start = re.search(rb"ffffffff[0-9a-f]{8} t \w+\n", data).start()
        (size,) = struct.unpack_from("<I", data, start - 4)
        end = start + size
        for text in (b"0" * 16 + b" t hidden\n", b"ffffffff8 ", b"\0\n \n", b"f" * 40 + b" t x\n"):
            path = self.save(data[:start] + (text * size)[:size] + data[end:])
            self.assertNotIn("filemap_fault", output("why", path) + output("events", path))
