"""The generated machine on 16 CPUs, with `record`'s default events: interrupts, idle states, work and stacks."""
from machine import FORMATS, IDLE, SECOND, START, THREADS_EACH, US, LongDat, Task

CPUS, EVENTS_A_TURN, HARDIRQ, SOFTIRQ = range(4, 16), 9.9, 0x08, 0x10
SLEEPING, BLOCKED, IDLE_WORKER = 1, 2, 0x80
STACKS = ["io_schedule folio_wait_bit_common filemap_read vfs_read ksys_read",
          "io_schedule submit_bio_wait blkdev_issue_flush ext4_sync_file __x64_sys_fsync",
          "io_schedule folio_wait_bit_common filemap_fault __do_fault handle_mm_fault"]
TRACER = "trace_event_raw_event_sched_switch __traceiter_sched_switch __schedule schedule"
STACKS = [f"{TRACER} {stack} do_syscall_64".split() for stack in STACKS]
CALLERS = [f"caller{depth or ''}" for depth in range(len(STACKS[0]))]
FUNCTIONS = sorted({"hrtimer_wakeup", "vmstat_update"}.union(*STACKS))
ADDRESSES = {name: 0xffffffff81000000 + 0x1000 * place for place, name in enumerate(FUNCTIONS)}

FORMATS.update({
    "sched_wakeup": FORMATS["sched_waking"],
    "cpu_idle": ("power", "u32 state, u32 cpu_id", ""),
    "cpu_frequency": ("power", "u32 state, u32 cpu_id", ""),
    "local_timer_entry": ("irq_vectors", "s32 vector", ""),
    "local_timer_exit": ("irq_vectors", "s32 vector", ""),
    "hrtimer_expire_entry": ("timer", "ptr hrtimer, s64 now, ptr function", ""),
    "irq_handler_entry": ("irq", "s32 irq, str name", ""),
    "irq_handler_exit": ("irq", "s32 irq, s32 ret", ""),
    "softirq_entry": ("irq", "u32 vec", ""),
    "softirq_exit": ("irq", "u32 vec", ""),
    "block_rq_complete": ("block", "u32 dev, u64 sector, u32 nr_sector, s32 error", ""),
    "workqueue_queue_work": ("workqueue", "ptr work, ptr function, s32 req_cpu, s32 cpu", ""),
    "workqueue_execute_start": ("workqueue", "ptr work, ptr function", ""),
    "kernel_stack": ("ftrace", ", ulong ".join(["s32 size", *CALLERS]), "")})


def add_turn(trace, dice, task, time, length, left_as):
    """An interrupt wakes the task on its idle CPU, and it runs for that long. Returns the state in which it leaves."""
    idle, is_kworker = IDLE._replace(cpu=task.cpu), task.comm.startswith("kworker")
    work = dict(work=0xffff888000000000 + 64 * task.pid, function=ADDRESSES["vmstat_update"])

    def log(event, by=idle, flags=0, **values):
        nonlocal time
        time += dice.randrange(300, 1500)
        trace.add(time, by, event, flags=flags, **values)

    log("cpu_idle", state=0xffffffff, cpu_id=task.cpu)
    if left_as == BLOCKED:
        log("irq_handler_entry", flags=HARDIRQ, irq=40 + task.cpu, name=f"nvme0q{task.cpu}")
        log("block_rq_complete", flags=HARDIRQ, dev=259 << 20, sector=dice.randrange(1 << 30), nr_sector=8)
    else:
        log("local_timer_entry", flags=HARDIRQ, vector=236)
        log("hrtimer_expire_entry", flags=HARDIRQ, now=time, function=ADDRESSES["hrtimer_wakeup"])
    if is_kworker:
        log("workqueue_queue_work", flags=HARDIRQ, cpu=task.cpu, **work)
    for event in ("sched_waking", "sched_wakeup"):
        log(event, flags=HARDIRQ, comm=task.comm, pid=task.pid, target_cpu=task.cpu)
    log("irq_handler_exit" if left_as == BLOCKED else "local_timer_exit", flags=HARDIRQ)
    log("sched_switch/whole", prev_comm="swapper", next_comm=task.comm, next_pid=task.pid)
    if is_kworker:
        log("workqueue_execute_start", task, **work)
    if dice.random() < 0.3:
        for event in ("softirq_entry", "softirq_exit"):
            log(event, task, SOFTIRQ, vec=9)
    if dice.random() < 0.1:
        log("cpu_frequency", task, state=dice.choice((1_400_000, 2_800_000, 4_200_000)), cpu_id=task.cpu)
    time += length
    state = IDLE_WORKER if is_kworker else BLOCKED if dice.random() < 0.12 else SLEEPING
    log("sched_switch/whole", task, prev_comm=task.comm, prev_pid=task.pid, prev_state=state, next_comm="swapper")
    if state == BLOCKED:
        stack = [ADDRESSES[name] + 0x40 for name in dice.choice(STACKS)]
        log("kernel_stack", task, size=len(stack), **dict(zip(CALLERS, stack)))
    log("cpu_idle", state=1, cpu_id=task.cpu)
    return state


class RecordedDat(LongDat):
    @staticmethod
    def add_others(trace, dice, rate):
        step = int(EVENTS_A_TURN * SECOND * len(CPUS) / rate)
        for cpu in CPUS:
            states = {}
            for at in range(START, START + SECOND - step, step):
                number = cpu * THREADS_EACH + dice.randrange(THREADS_EACH)
                task = Task(1000 + number, f"worker-{number}" if number % THREADS_EACH else f"kworker/{cpu}:1", cpu)
                begin, length = at + dice.randrange(step // 3), dice.randrange(US, step // 2)
                states[task] = add_turn(trace, dice, task, begin, length, states.get(task))

    def payload(self, event):
        body = super().payload(event)
        return body[:2] + bytes([event.values.get("flags", 0)]) + body[3:]

    def parts(self):
        symbols = "".join(f"{address:x} T {name}\n" for name, address in ADDRESSES.items())
        return super().parts() | {19: self.sized("I", symbols.encode())}
