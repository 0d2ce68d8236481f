"""A generated machine: games at 60 fps, among 200 other threads that wake, run and sleep."""
import ctypes
import random
import struct
import sys
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "e2e"))
from formats import FORMATS
from samples import START, Job, add_scheduler
from support import MS, SECOND, US
from writer import IDLE, Dat, Task, Trace

FORMATS["sched_switch/whole"] = ("sched", "comm prev_comm, s32 prev_pid, s32 prev_prio, u64 prev_state, "
                                 "comm next_comm, s32 next_pid, s32 next_prio", "")
FORMATS["sched_waking"] = ("sched", "comm comm, s32 pid, s32 prio, s32 target_cpu", "")
BUSY_CPUS, THREADS_EACH, PAGE, PERIOD = range(4, 12), 25, 4096, 16_666_667
GAMES = [Task(401, "game", 0), Task(402, "browser", 2), Task(403, "shell", 3)]
ZSTD = ctypes.CDLL("libzstd.so.1")


def run_for(trace, task, begin, end):
    idle = IDLE._replace(cpu=task.cpu)
    trace.add(begin - 2 * US, idle, "sched_waking", comm=task.comm, pid=task.pid, target_cpu=task.cpu)
    trace.add(begin, idle, "sched_switch/whole", prev_comm="swapper", next_comm=task.comm, next_pid=task.pid)
    trace.add(end, task, "sched_switch/whole", prev_comm=task.comm, prev_pid=task.pid, prev_state=1, next_comm="swapper")


def add_game(trace, dice, game, frames, stall_every):
    """Three jobs a frame, on a ring of its own."""
    end = 0
    for frame in range(frames):
        start = START + frame * PERIOD
        run_for(trace, game, start + 20 * US, start + 3 * MS)
        for job in range(3):
            at, seqno = start + (1 + job) * 900 * US, 3 * frame + job + 1
            stall = 20 * MS if stall_every and seqno % (3 * stall_every) == 0 else 0
            end = max(end + MS, start + (4 + 2 * job) * MS + dice.randrange(MS)) + stall
            add_scheduler(trace, Job(seqno, game, seqno, at, at + 30 * US, None, end), f"ring{game.cpu}")


def add_workers(trace, dice, rate):
    step = 3 * SECOND * len(BUSY_CPUS) // rate
    for cpu in BUSY_CPUS:
        for at in range(START, START + SECOND - step, step):
            number = cpu * THREADS_EACH + dice.randrange(THREADS_EACH)
            begin = at + 3 * US + dice.randrange(step // 3)
            run_for(trace, Task(1000 + number, f"worker-{number}", cpu), begin, begin + dice.randrange(US, step // 2))


class EverySecond:
    """Pages that repeat, as a sequence that is never whole in memory."""

    def __init__(self, pages, seconds):
        self.pages, self.seconds = pages, seconds

    def __len__(self):
        return len(self.pages) * self.seconds

    def __getitem__(self, part):
        out = bytearray()
        for at in range(part.start, min(part.stop, len(self)), PAGE):
            second, offset = divmod(at, len(self.pages))
            out += struct.pack("<Q", struct.unpack_from("<Q", self.pages, offset)[0] + second * SECOND)
            out += self.pages[offset + 8:offset + PAGE]
        return bytes(out)


class LongDat(Dat):
    """The other threads make `rate` events a second. Their first second repeats."""
    add_others = staticmethod(add_workers)

    def __init__(self, seconds, rate, games=1, stall_every=0, compression="zstd"):
        trace, dice = Trace(), random.Random(1)
        for frame in range(60 * seconds):
            trace.add(START + frame * PERIOD, IDLE._replace(cpu=1), "drm_vblank_event", crtc=0, seq=frame)
        for game in GAMES[:games]:
            add_game(trace, dice, game, 60 * seconds, stall_every)
        self.add_others(trace, dice, rate)
        super().__init__(trace, version=7, compression=compression)
        self.seconds = seconds

    def pages(self, events):
        pages = super().pages(events)
        if not events or events[0].task.cpu < BUSY_CPUS[0]:
            return pages
        repeated = EverySecond(pages, self.seconds)
        return repeated[0:len(repeated)] if self.compression == "none" else repeated

    def block(self, data):
        room = ctypes.create_string_buffer(len(data) + PAGE)
        size = ZSTD.ZSTD_compress(room, ctypes.c_size_t(len(room)), data, ctypes.c_size_t(len(data)), 1)
        return self.pack("II", size, len(data)) + room.raw[:size]
