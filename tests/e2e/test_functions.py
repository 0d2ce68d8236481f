"""Which function a stretch computed or slept in, from `perf script` text whose stacks are planted."""
from support import MS, SECOND, SHARED, Case, answer, needs_shared

KERNEL, LIBC, GAME = "[kernel.kallsyms]", "/usr/lib/libc.so.6", "/opt/game"
START = [("main", GAME), ("__libc_start_call_main", LIBC), ("_start", GAME)]
SOFTIRQ = [("slow_tasklet", "[camera]"), ("handle_softirqs", KERNEL), ("asm_sysvec_apic_timer_interrupt", KERNEL)]


class Functions(Case):
    def setUp(self):
        super().setUp()
        self.lines = []

    def add(self, at, thread, text, stack=()):
        time = SECOND + at * MS
        self.lines.append(f"{thread[0]} {thread[1]} [000] {time // SECOND}.{time % SECOND:09}: {text}")
        for depth, (name, module) in enumerate(stack):
            address = (0xffffffff81000000 if module[0] == "[" else 0x1000) + 0x100 * (len(stack) - depth) + len(name)
            self.lines.append(f"\t{address:16x} {name}+0x4 ({module})")
        self.lines += [""] * bool(stack)

    def switch(self, at, old, state, new, stack=()):
        self.add(at, old, f"sched:sched_switch: prev_comm={old[0]} prev_pid={old[1]} prev_prio=120 prev_state={state} "
                          f"==> next_comm={new[0]} next_pid={new[1]} next_prio=120", stack)

    def detail(self, stacks, sleep=()):
        """The game runs for 40 ms, and then sleeps for 100 ms if there is a stack for that."""
        game, idle = ("game", 10), ("swapper", 0)
        self.lines = []
        self.switch(0, idle, "R", game)
        for at, stack in enumerate(stacks, 1):
            self.add(at, game, "1000000 cpu-clock: ", stack + START)
        self.switch(40, game, "S", idle, [("__schedule", KERNEL), ("do_nanosleep", KERNEL), *sleep, *START])
        if sleep:
            self.switch(140, idle, "R", game)
        return answer("why", "--tid", 10, self.save("\n".join(self.lines) + "\n"))["detail"]

    def test_a_stretch_has_its_largest_function(self):
        decode, blend = [("decode", GAME)], [("blend", GAME)]
        self.assertEqual(self.detail([decode] * 30 + [blend] * 9), "decode (30 of 39 samples)")
        self.assertEqual(self.detail([decode] * 3), "too few samples (3) to name a function")

    def test_what_an_interrupt_ran_on_is_not_named(self):
        self.assertEqual(self.detail([SOFTIRQ + [("bystander", GAME)]] * 30), "slow_tasklet (30 of 30 samples)")

    def test_a_sleep_has_its_caller_whether_or_not_the_program_is_static(self):
        for library in (LIBC, GAME):
            sleep = [("clock_nanosleep", library), ("usleep", library), ("wait_for_asset", GAME)]
            self.assertEqual(self.detail([], sleep), "wait_for_asset")

    @needs_shared
    def test_a_wait_for_storage_and_the_journal_is_worded_as_one(self):
        frames = answer("frames", SHARED / "traces/desktop/samples.perf.txt.gz")["late_frames"]
        frame = next(frame for frame in frames if frame["cause"] == "io")
        why = answer("why", "--frame", frame["frame"], SHARED / "traces/desktop/samples.perf.txt.gz")
        self.assertRegex(why["sentence"], "waited [^ ]+ ms for I/O")
