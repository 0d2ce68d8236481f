"""A simulated phone with no frame timeline: applications queue buffers, and SurfaceFlinger latches and composes them.

The key is what the simulation did, so it does not depend on how gpugantt reads the markers.
"""
from typing import NamedTuple

from support import MS, SECOND, US

START, PERIOD, FLINGER, BINDER, TIMER = 50 * SECOND, 16_666_667, 300, 301, 302
LATCH_PHASE = 9 * MS


class Draw(NamedTuple):
    """One frame, which its application asks for `idle` refreshes after it first could."""
    work: int = 3 * MS
    idle: int = 0
    has_input: bool = False


class App(NamedTuple):
    pid: int
    name: str
    draws: tuple
    is_game: bool = False  # one thread draws and swaps, and sleeps by its own timer
    drops: bool = False  # the compositor takes its newest buffer, and discards the rest


class Buffer:
    def __init__(self, app, begin, queued, input_time):
        self.app, self.begin, self.queued, self.input = app, begin, queued, input_time
        self.latched = self.presented = None


class Phone:
    """`transactions` is Android 12 and later. Each thread has a CPU to itself."""

    def __init__(self, apps, transactions, scheduler=True, hangs=None):
        self.events, self.cpus, self.transactions, self.scheduler = [], {}, transactions, scheduler
        self.names = {FLINGER: ("surfaceflinger", FLINGER), BINDER: ("Binder:300_1", FLINGER), TIMER: ("app", FLINGER)}
        self.buffers = [buffer for app in apps for buffer in self.play(app, hangs)]
        self.compositions = []
        self.compose(apps, max(buffer.queued for buffer in self.buffers) + (60 if hangs else 5) * PERIOD)
        self.text = "".join(line for _, _, line in sorted(self.events))

    def log(self, time, tid, text, cpu=None, flags="....."):
        name, pid = self.names.get(tid, ("<idle>", "-----"))
        cpu = self.cpus.setdefault(tid, len(self.cpus)) if cpu is None else cpu
        self.events.append((time, len(self.events),
                            f"{name}-{tid} ({pid}) [{cpu:03}] {flags} {time // SECOND}.{time % SECOND:09}: {text}\n"))

    def mark(self, time, tid, kind, text=""):
        self.log(time, tid, f"tracing_mark_write: {kind}|{self.names[tid][1]}{text and '|' + text}")

    def span(self, tid, name, begin, end):
        self.mark(begin, tid, "B", name)
        if end:
            self.mark(end, tid, "E")

    def run(self, tid, begin, end, waker=0):
        """With no waker, an interrupt wakes it."""
        if not self.scheduler:
            return
        cpu, name = self.cpus.setdefault(tid, len(self.cpus)), self.names[tid][0]
        self.log(begin - 3 * US, waker, f"sched_waking: comm={name} pid={tid} prio=120 target_cpu={cpu:03}",
                 None if waker else cpu, "d..2." if waker else "d.h2.")
        self.log(begin - 2 * US, 0, f"sched_switch: prev_comm=swapper/{cpu} prev_pid=0 prev_prio=120 prev_state=R ==> "
                 f"next_comm={name} next_pid={tid} next_prio=120", cpu)
        if end:
            self.log(end + US, tid, f"sched_switch: prev_comm={name} prev_pid={tid} prev_prio=120 prev_state=S ==> "
                     f"next_comm=swapper/{cpu} next_pid=0 next_prio=120")

    def play(self, app, hangs):
        main, render = app.pid, app.pid + 1
        self.names |= {main: (app.name, app.pid), render: ("GameThread" if app.is_game else "RenderThread", app.pid)}
        tick = 1
        for number, draw in enumerate(app.draws):
            tick += draw.idle
            begin = START + tick * PERIOD + 100 * US + app.pid % 7 * 30 * US
            token = f" {1000 + number}" * self.transactions
            call = begin + draw.work
            if app.is_game:
                self.run(render, begin, call + 500 * US)
                self.span(render, "eglSwapBuffers", call - 100 * US, call + 500 * US)
            else:
                handover = call - MS
                is_hung = number == hangs
                self.run(main, begin, None if is_hung else handover + 100 * US)
                self.span(main, f"Choreographer#doFrame{token}", begin, None if is_hung else handover + 100 * US)
                if is_hung:
                    return
                if draw.has_input:
                    self.span(main, "deliverInputEvent src=0x1002", begin + 200 * US, begin + 300 * US)
                self.run(render, handover, call + 500 * US, main)
                self.span(render, f"DrawFrames{token}" if token else "DrawFrame", handover, call + 500 * US)
            self.span(render, "queueBuffer", call, call + 400 * US)
            yield Buffer(app, begin, call, begin + 200 * US if draw.has_input else None)
            tick = (call + 600 * US - START) // PERIOD + 1

    def count(self, time, tid, app, value):
        self.mark(time, tid, "C", f"{'BufferTX - ' * self.transactions}{app.name}/Main#{app.pid}|{value}")

    def arrival(self, buffer):
        return buffer.queued + (700 if self.transactions else 20) * US

    def compose(self, apps, end):
        waiting = {app: [] for app in apps}
        coming = sorted(self.buffers, key=self.arrival)
        for tick in range((end - START) // PERIOD):
            now = START + tick * PERIOD + LATCH_PHASE
            self.mark(now - 50 * US, TIMER, "C", f"VSYNC-sf|{tick % 2}")
            while coming and self.arrival(coming[0]) < now:
                buffer = coming.pop(0)
                waiting[buffer.app].append(buffer)
                if not self.transactions:
                    self.span(BINDER, "queueBuffer", self.arrival(buffer) - 5 * US, self.arrival(buffer) + 5 * US)
                self.count(self.arrival(buffer), BINDER, buffer.app, len(waiting[buffer.app]))
            if not any(waiting.values()):
                continue
            names = (f"commit {tick}", f"composite {tick}") if self.transactions else (
                "handleMessageInvalidate", "handleMessageRefresh")
            self.run(FLINGER, now, now + 2 * MS)
            self.span(FLINGER, names[0], now, now + 10 * US)
            self.span(FLINGER, names[1], now + 20 * US, now + 2 * MS)
            self.compositions.append(now + 2 * MS)
            for app, queue in waiting.items():
                if queue:
                    taken = len(queue) if app.drops else 1
                    queue[taken - 1].latched, queue[taken - 1].presented = tick, now + 2 * MS
                    del queue[:taken]
                    self.count(now + 5 * US, FLINGER, app, len(queue))

    def of(self, app):
        return [buffer for buffer in self.buffers if buffer.app == app]
