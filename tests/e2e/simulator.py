"""A small machine that logs ftrace text: CPUs with priorities, interrupts, and one GPU ring.

A thread runs tasks, which are generators. One yields a time to compute for, or a state to sleep in. Its code
runs only while its thread has a CPU, so all that it logs and every thread that it wakes is physically possible.
"""
import heapq
import itertools
from collections import Counter, defaultdict, deque

from support import SECOND, US

START = 100 * SECOND
WAKE_LATENCY = 8 * US
CALL = 2 * US  # what a system call costs


class Thread:
    def __init__(self, machine, name, tid, leader, cpu, priority):
        self.machine, self.name, self.tid, self.cpu, self.priority = machine, name, tid, cpu, priority
        self.leader = leader or self
        self.state, self.reason, self.is_idle = "S", None, True
        self.left = self.until = self.turn = 0
        self.tasks = deque()
        self.life = self.serve()

    def serve(self):
        while True:
            while self.tasks:
                yield from self.tasks.popleft()
                yield CALL
            self.is_idle = True
            yield "S"

    def give(self, task):
        self.tasks.append(task)
        if self.is_idle:
            self.is_idle = False
            self.machine.wake(self)


class Latch:
    """Opens once it has been released `count` times."""

    def __init__(self, machine, count=1):
        self.machine, self.count, self.sleepers = machine, count, []

    def release(self):
        self.count -= 1
        while self.sleepers and not self.count:
            self.machine.wake(self.sleepers.pop())

    def release_after(self, task):
        yield from task
        self.release()

    def wait(self, state="S", reason=None):
        yield CALL
        if self.count:
            self.sleepers.append(self.machine.current)
            self.machine.current.reason = reason
            yield state


class Machine:
    def __init__(self, interrupt_cpu=0):
        self.now, self.interrupt_cpu = START, interrupt_cpu
        self.agenda, self.order, self.events, self.threads = [], itertools.count(), [], []
        self.running, self.waiting = {}, defaultdict(list)
        self.cpu = self.current = None  # where code runs now, and in which thread unless it is an interrupt's

    def thread(self, name, leader=None, cpu=None, priority=120):
        """It has a CPU to itself unless one is given. With no leader it is a process."""
        count = len(self.threads)
        self.threads.append(Thread(self, name, 500 + count, leader, count if cpu is None else cpu, priority))
        return self.threads[-1]

    def at(self, time, *call):
        heapq.heappush(self.agenda, (time, next(self.order), call))

    def interrupt(self, time, handler, *arguments):
        self.at(time, self.handle, handler, arguments)

    def handle(self, handler, arguments):
        self.cpu, self.current = self.interrupt_cpu, None
        handler(*arguments)

    def log(self, text, flags="....."):
        self.events.append((self.now, self.cpu, self.running.get(self.cpu), flags if self.current else "d.h1.", text))

    def sleep_until(self, time):
        timer = Latch(self)
        self.interrupt(time, timer.release)
        return timer.wait()

    def wake(self, thread):
        self.log(f"sched_waking: comm={thread.name} pid={thread.tid} prio={thread.priority} "
                 f"target_cpu={thread.cpu:03}", "d..2.")
        if thread.state == "D":
            self.log(f"sched_blocked_reason: pid={thread.tid} {thread.reason}", "d..2.")
        thread.state = "R"
        self.waiting[thread.cpu].append(thread)
        self.at(self.now + WAKE_LATENCY, self.schedule, thread.cpu)

    def schedule(self, cpu):
        old, waiting = self.running.get(cpu), self.waiting[cpu]
        new = min(waiting, key=lambda thread: thread.priority, default=None)
        goes_on = old and old.state == "R"
        if new is old or goes_on and (not new or new.priority >= old.priority):
            return
        side = lambda name, thread: (f"{name}_comm={thread.name} {name}_pid={thread.tid} {name}_prio={thread.priority}"
                                     if thread else f"{name}_comm=swapper/{cpu} {name}_pid=0 {name}_prio=120")
        state = old.state if old else "R"
        self.events.append((self.now, cpu, old, "d..2.",
                            f"sched_switch: {side('prev', old)} prev_state={state} ==> {side('next', new)}"))
        self.running[cpu] = new
        if old:
            old.left, old.turn = old.until - self.now, old.turn + 1
        if goes_on:
            waiting.append(old)
        if new:
            waiting.remove(new)
            self.compute(new, new.left + CALL)

    def compute(self, thread, length):
        thread.until = self.now + length
        self.at(thread.until, self.step, thread, thread.turn)

    def step(self, thread, turn):
        if turn != thread.turn:  # it was preempted
            return
        self.cpu, self.current = thread.cpu, thread
        asked = next(thread.life)
        if isinstance(asked, str):
            thread.state = asked
            self.schedule(thread.cpu)
        else:
            self.compute(thread, int(asked))

    def run(self, until):
        while until.count:
            self.now, _, (function, *arguments) = heapq.heappop(self.agenda)
            function(*arguments)

    def text(self, hidden=(), tgids=True, digits=9):
        lines = []
        for time, cpu, thread, flags, text in self.events:
            if not text.startswith(hidden):
                name, tid, tgid = (thread.name, thread.tid, thread.leader.tid) if thread else ("<idle>", 0, "-------")
                lines.append(f"{name:>16}-{tid:<7} {f'({tgid:>7}) ' * tgids}[{cpu:03}] {flags} "
                             f"{time // SECOND}.{f'{time % SECOND:09}'[:digits]}: {text}\n")
        return "".join(lines)


class Fence(Latch):
    def __init__(self, machine, context, seqno):
        super().__init__(machine)
        self.context, self.seqno, self.time = context, seqno, None

    def signal(self):
        self.time = self.machine.now
        self.machine.log(f"drm_sched_job_done: fence={self.context}:{self.seqno} signaled")
        self.release()

    def wait(self):
        if self.count:
            fields = f"driver=drm_sched timeline=gfx context={self.context} seqno={self.seqno}"
            self.machine.log(f"dma_fence_wait_start: {fields}")
            yield from super().wait()
            self.machine.log(f"dma_fence_wait_end: {fields}")
        yield CALL


class Ring:
    """The driver's thread hands jobs to the GPU, which runs them in order. Each process has one context."""

    def __init__(self, machine, driver):
        self.machine, self.driver, self.seqnos, self.free = machine, driver, Counter(), START

    def submit(self, length):
        context = 2 * self.machine.current.leader.tid
        self.seqnos[context] += 1
        fence = Fence(self.machine, context, self.seqnos[context])
        fields = f"dev=0, fence={context}:{fence.seqno}, ring=gfx, job count:0, hw job count:1, client_id:{context}"
        self.machine.log(f"drm_sched_job_queue: {fields}")
        yield CALL
        self.driver.give(self.launch(fence, fields, int(length)))
        yield CALL
        return fence

    def launch(self, fence, fields, length):
        yield CALL
        self.machine.log(f"drm_sched_job_run: {fields}")
        self.free = max(self.free, self.machine.now) + length
        self.machine.interrupt(self.free, fence.signal)
