"""Plays a shape on the simulator, and keeps its key: what really happened in each frame."""
import random
import re
from collections import namedtuple
from dataclasses import dataclass, field

from simulator import CALL, START, Latch, Machine, Ring
from support import MS, SECOND, US

GPU_FAULTS = ("gpu", "others", "starved")
FORK = "fork"  # the place of the workers that the first stage forks to
IO_FUNCTION, LOCK_FUNCTION = "folio_wait_bit_common", "rwsem_down_read_slowpath"
HEAD_START = 40 * US  # enough for a thread that is woken to get going
LETTERS = "abcdefghijklmnopqrstuvwxyz"
ODD_LETTERS = (LETTERS, LETTERS + LETTERS.upper(), "0123456789", "xyz0123456789", "klmn  ", "éßøжλ描画", "pqr:/.-_#[]()")

# `links` has a (cause, culprit) for each wait, from the frame's own thread to the root. The first `may_skip` are
# on threads that work on so many frames that they may count as its own. `waiters` waited from `begin` to `end`.
Stall = namedtuple("Stall", "trouble size links may_skip detail waiters begin end")


@dataclass
class Frame:
    number: int
    step: tuple
    returned: Latch
    stalls: list = field(default_factory=list)
    fence: Latch = None
    begin: int = None
    handed_on: int = None  # when its last stage began its span
    submitted: int = None
    end: int = None  # of its last job
    late: bool = None  # None where a stall before it has drained the pipeline, so that either answer is fair
    stall: Stall = None  # the longest


class Scene:
    def __init__(self, shape):
        self.shape, self.refresh = shape, SECOND // shape.hertz
        self.period = int(self.refresh * shape.refreshes)
        self.machine, self.names, self.threads, self.frames, self.flipped = Machine(), {}, {}, [], 0
        self.main = self.thread("stage 0")
        self.stages = [[self.main]] + [[self.thread(f"stage {place}", self.main, cpu=0 if shape.one_cpu else None)]
                                       for place in range(1, len(shape.work) - bool(shape.pool))]
        self.stages += [self.crew("pool", shape.pool)] * bool(shape.pool)
        self.forks = self.crew(FORK, shape.fork)
        self.ring = Ring(self.machine, self.thread("driver", priority=98))
        self.machine.interrupt_cpu = self.thread("spinner").cpu if "spinner" in shape.decoys else 0
        # The trace may not tell the game's process, and then its frames are those of the thread that submits.
        self.game = ("--filter", f"pid={self.stages[-1][0].tid}")

    def name(self, role):
        """No two differ only in their numbers. Each fits a comm, with room for a number."""
        dice = random.Random(f"{self.shape.seed} {role}") if role not in self.names else None
        stem = lambda name: re.sub(r"\d", "", name)
        while role not in self.names:
            letters = dice.choice(ODD_LETTERS) if self.shape.odd_names else LETTERS
            name = "".join(dice.choices(letters, k=dice.randint(2, 13) if self.shape.odd_names else 9))
            name = name.encode()[:13].decode(errors="ignore").strip()
            if name[:1].isalnum() and stem(name) not in map(stem, self.names.values()):
                self.names[role] = name
        return self.names[role]

    def thread(self, role, leader=None, name=None, **options):
        if role not in self.threads:
            self.threads[role] = self.machine.thread(name or self.name(role), leader, **options)
        return self.threads[role]

    def crew(self, role, size):
        return [self.thread(f"{role} {count}", self.main, self.shape.numbered and f"{self.name(role)}{count}")
                for count in range(size)]

    def span(self, role, task, number=""):
        tgid = self.machine.current.leader.tid
        self.machine.log(f"tracing_mark_write: B|{tgid}|{self.name(f'span of {role}')}{number}")
        yield CALL
        yield from task
        self.machine.log(f"tracing_mark_write: E|{tgid}")
        yield CALL

    def start(self, thread, task):
        """By its own timer, so that nothing in the trace ties it to the thread that it will hold up."""
        self.machine.interrupt(self.machine.now, thread.give, task)
        yield HEAD_START

    # The game

    def lead(self):
        shape, machine = self.shape, self.machine
        for number, step in enumerate(shape.plan):
            if step.stalls and self.period:  # so that no stall hides behind another
                yield from self.finish()
            frame = Frame(number, step, Latch(machine))
            self.frames.append(frame)
            frame.begin = machine.now + step.pause + 2 * HEAD_START
            frame.begin += (START + CALL - frame.begin) % (self.period or 1)
            machine.interrupt(frame.begin - HEAD_START // 2, self.ambush, frame, 0, self.main)
            if self.period or step.pause:
                tick = Latch(machine)
                relay = (self.thread("relay").give, tick.release_after([HEAD_START])) if shape.relay else None
                machine.interrupt(frame.begin, *relay or [tick.release])
                yield from tick.wait()
            else:
                yield 2 * HEAD_START
            yield from self.stage(frame, 0)
        yield from self.finish()
        yield from machine.sleep_until(machine.now + self.refresh)

    def finish(self):
        for frame in self.frames[-1:]:
            yield from frame.returned.wait()
            yield from frame.fence.wait()

    def stage(self, frame, place):
        yield from self.meet_troubles(frame, place, early=True)
        frame.handed_on = self.machine.now
        number = f" {frame.number}" * (place == 0 and self.shape.numbered)
        yield from self.span(f"stage {place}", self.work(frame, place), number)
        if place == len(self.stages) - 1:
            frame.returned.release()

    def work(self, frame, place):
        shape, step = self.shape, frame.step
        yield shape.work[place] * step.pace
        if place == 0 and self.forks:
            joined = Latch(self.machine, len(self.forks))
            for count, worker in enumerate(self.forks):
                worker.give(joined.release_after(self.span(FORK, self.share(frame, count))))
                yield CALL
            yield from joined.wait()
        yield from self.meet_troubles(frame, place)
        if place == len(self.stages) - 1:
            yield from self.present(frame)
            return
        heir = self.stages[place + 1][step.pick % len(self.stages[place + 1])]
        self.machine.interrupt(self.machine.now, self.ambush, frame, place + 1, heir)
        yield HEAD_START
        heir.give(self.stage(frame, place + 1))
        if place == 0 and frame.number >= shape.lag:
            yield from self.frames[frame.number - shape.lag].returned.wait()

    def share(self, frame, count):
        is_picked = count == frame.step.pick % len(self.forks)
        yield self.shape.work[0] * (1 if is_picked else 0.6)
        if is_picked:
            yield from self.meet_troubles(frame, FORK)

    def present(self, frame):
        shape = self.shape
        ours = [(trouble, size) for trouble, size in frame.step.stalls + shape.routine
                if trouble.fault in GPU_FAULTS and not trouble.chain]
        for trouble, size in ours:
            yield from self.hinder(trouble, size)
        for count, length in enumerate(shape.jobs, 1):
            extra = sum(size for trouble, size in ours if trouble.fault == "gpu" and count == len(shape.jobs))
            frame.fence = yield from self.ring.submit(length * frame.step.pace + extra)
        begin = frame.submitted = self.machine.now
        if frame.number >= shape.queue:
            yield from self.frames[frame.number - shape.queue].fence.wait()
        for trouble, size in ours:
            self.note(frame, trouble, size, begin, begin + size, is_waiting=shape.queue == 0)

    # Troubles

    def meet_troubles(self, frame, place, early=False):
        for trouble, size in frame.step.stalls + self.shape.routine:
            if (trouble.place, trouble.early) == (place, early) and (trouble.chain or trouble.fault not in GPU_FAULTS):
                task = self.pass_on(trouble, size, self.helpers(trouble))
                yield from task if early else self.span(trouble, task)
                self.note(frame, trouble, size, self.machine.now - size, self.machine.now)

    def helpers(self, trouble):
        """A thread for each link. A pipe or a kernel lock leads to another process."""
        threads = [self.main]
        for depth, link in enumerate(trouble.chain):
            leader = threads[-1].leader if link in ("futex", "mutex") else None
            threads.append(self.thread(f"{trouble} {depth}", leader))
        return threads[1:]

    def pass_on(self, trouble, size, helpers):
        if not helpers:
            yield from self.suffer(trouble, size)
            return
        helper, link, done = helpers[0], trouble.chain[-len(helpers)], Latch(self.machine)
        task = done.release_after(self.span(f"{trouble} {len(helpers)}", self.pass_on(trouble, size, helpers[1:])))
        if trouble.fault == "queued" and len(helpers) == 1:
            yield from self.start(self.hog(trouble, helper), [size])
        if link in ("mutex", "lock"):
            yield from self.start(helper, task)
        else:
            helper.give(task)
        yield from done.wait(*("D", f"iowait=0 caller={LOCK_FUNCTION}+0x2a/0x4c0") * (link == "lock"))

    def hog(self, trouble, victim):
        hog = self.thread(f"hog of {trouble}", priority=49)
        hog.cpu = victim.cpu if hog.is_idle else hog.cpu
        return hog

    def ambush(self, frame, place, victim):
        """A hog takes the CPU just before the victim is woken."""
        for trouble, size in frame.step.stalls:
            if (trouble.fault, trouble.place, trouble.chain) == ("queued", place, ()):
                self.hog(trouble, victim).give([size])

    def hinder(self, trouble, size):
        if trouble.fault == "starved":
            yield from self.start(self.hog(trouble, self.ring.driver), [size])
        elif trouble.fault == "others":
            yield from self.start(self.thread(f"rival of {trouble}"), self.ring.submit(size))

    def suffer(self, trouble, size):
        machine, fault = self.machine, trouble.fault
        yield HEAD_START + size * (fault == "cpu")
        if fault == "runnable":
            yield from self.start(self.hog(trouble, machine.current), [size])
        elif fault in ("io", "deferred io"):
            done = Latch(machine)
            deferred = (self.thread("kworker", name="kworker/u8:1").give, done.release_after([HEAD_START]))
            machine.interrupt(machine.now + size, *[done.release] if fault == "io" else deferred)
            yield from done.wait("D", f"iowait=1 caller={IO_FUNCTION}+0x13c/0x350")
        elif fault in GPU_FAULTS:
            yield from self.hinder(trouble, size)
            fence = yield from self.ring.submit(size if fault == "gpu" else HEAD_START)
            yield from fence.wait()

    # The key

    def root(self, trouble, victim):
        if trouble.fault == "gpu" and victim.leader is not self.main:
            return "others", (victim.leader if self.shape.tgids or self.shape.spans else victim).name
        if trouble.fault in ("cpu", "gpu"):
            return trouble.fault, victim.name
        if trouble.fault in ("io", "deferred io"):
            return "io", IO_FUNCTION if self.shape.reasons else None
        if trouble.fault == "others":
            return "others", self.name(f"rival of {trouble}")
        return trouble.fault.replace("queued", "runnable"), self.name(f"hog of {trouble}")

    def note(self, frame, trouble, size, begin, end, is_waiting=True):
        if (trouble, size) not in frame.step.stalls:
            return
        shape, thread, helpers = self.shape, self.machine.current, self.helpers(trouble)
        links = [("blocked", helper.name) for helper in helpers] + [self.root(trouble, (helpers or [thread])[-1])]
        is_common = sum(trouble in dict(step.stalls) for step in shape.plan) >= 0.4 * len(shape.plan)
        apart = ("lock", "pipe") if shape.tgids or shape.spans else ("lock",)
        may_skip = is_common * [*(link in apart for link in trouble.chain), True].index(True)
        spans = [trouble] * (not trouble.early) + [f"{trouble} 1"] * (bool(helpers) and trouble.fault != "queued")
        detail = [self.name(f"span of {role}") for role in spans if shape.spans]
        waiters = sorted({thread.tid, (thread if shape.lag else self.main).tid}) * is_waiting
        frame.stalls.append(Stall(trouble, size, links, may_skip, detail, waiters, begin, end))

    def judge(self):
        for before, frame in zip([None] + self.frames, self.frames):
            frame.end = frame.fence.time
            frame.stall = max(frame.stalls, key=lambda stall: stall.size, default=None)
            is_prompt = not before or frame.end - before.end < 1.45 * max(self.period, self.refresh)
            if frame.stall or is_prompt or frame.step.pause or frame.end - frame.begin < self.refresh:
                frame.late = bool(frame.stall)

    # What goes on around the game

    def vblank(self, count):
        self.machine.log(f"drm_vblank_event: crtc=0, seq={count}")
        ready = sum(1 for frame in self.frames if frame.fence and frame.fence.time) if self.shape.flips else 0
        if ready > self.flipped:
            self.machine.log(f"drm_vblank_event_delivered: file=00000000aa55aa55, crtc=0, seq={count}")
        self.flipped = ready
        self.machine.interrupt(START + count * self.refresh, self.vblank, count + 1)

    def repeat(self, period, make_task):
        while True:
            yield from self.machine.sleep_until(self.machine.now + period - (self.machine.now - START) % period)
            yield from make_task()

    def add_decoys(self):
        """Each looks guilty, or like a source of frames, and holds nothing up."""
        def read():
            done = Latch(self.machine)
            self.machine.interrupt(self.machine.now + 5 * self.refresh, done.release)
            yield from done.wait("D", f"iowait=1 caller={IO_FUNCTION}+0x13c/0x350")

        decoys = dict(spinner=(None, [3600 * SECOND]),
                      audio=(self.main, self.repeat(10_666_667, lambda: self.span("audio", [300 * US]))),
                      saver=(self.main, self.repeat(310 * MS, lambda: self.span("saver", [90 * MS]))),
                      reader=(self.main, self.repeat(7 * self.refresh, read)),
                      overlay=(None, self.repeat(self.refresh, lambda: self.ring.submit(self.refresh // 50))))
        for role in self.shape.decoys:
            self.machine.interrupt(START + US, self.thread(role, decoys[role][0]).give, decoys[role][1])

    def play(self):
        shape, over = self.shape, Latch(self.machine)
        self.machine.interrupt(START, self.vblank, 1)
        self.machine.interrupt(START + US, self.main.give, over.release_after(self.lead()))
        self.add_decoys()
        self.machine.run(until=over)
        self.judge()
        shown = dict(tracing_mark=shape.spans, dma_fence=shape.fence_waits, sched_blocked=shape.reasons)
        self.text = self.machine.text(tuple(event for event in shown if not shown[event]), shape.tgids, shape.digits)
        return self
