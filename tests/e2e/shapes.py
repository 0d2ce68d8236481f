"""Shapes of games, drawn from seeds. `play` gives a shape's ftrace text, and its key, known by construction."""
import random
from collections import namedtuple
from functools import lru_cache

from scene import FORK, GPU_FAULTS, Scene
from support import MS, SECOND

# A hog preempts a thread that is "runnable", and has the CPU before one that is "queued" wakes. An interrupt ends
# "io", and wakes a kworker to end "deferred io".
FAULTS = ("cpu", "runnable", "queued", "io", "deferred io", *GPU_FAULTS)
# The waiter asks for the work behind a futex or a pipe. The holder of a mutex or a kernel lock began by itself.
LINKS = ("futex", "pipe", "mutex", "lock")
DECOYS = ("spinner", "audio", "saver", "reader", "overlay")

# The thread of the stage `place` waits through `chain` for one that has the fault; if `early`, before its span.
Trouble = namedtuple("Trouble", "fault place chain early", defaults=((), False))
# One frame: its (trouble, length) pairs, the pause before it, a factor on its work, and which worker has most of it.
Step = namedtuple("Step", "stalls pause pace pick", defaults=((), 0, 1, 0))
DEFAULTS = dict(
    seed=0,  # of the names
    plan=(),  # a Step for each frame
    hertz=60,
    refreshes=1,  # from one frame to the next; with 0 it does not wait for the display
    work=(MS, 3 * MS),  # of each stage, which hands the frame to the next; the last one submits
    jobs=(5 * MS,),
    routine=(),  # (trouble, length) pairs that every frame has
    lag=0,  # how many frames the first stage may be ahead of the last
    queue=1,  # how many frames the last stage may be ahead of the GPU
    pool=0,  # how many threads take turns at the last stage
    fork=0,  # how many threads the first stage forks to
    one_cpu=False,  # for all stages
    relay=False,  # whether another process passes the display's tick on
    decoys=(),
    numbered=True,  # the workers of a pool, and the frames' spans
    odd_names=False,
    spans=True, fence_waits=True, reasons=False, flips=False, tgids=True, digits=9)  # what the text shows
Shape = namedtuple("Shape", DEFAULTS, defaults=DEFAULTS.values())


def draw_trouble(dice, shape, faults=FAULTS):
    fault, place = dice.choice(faults), dice.choice([*range(len(shape.work))] + [FORK] * bool(shape.fork))
    chain = tuple(dice.choices(LINKS, k=dice.choice((0, 0, 1, 1, 2, 3))))
    if fault in GPU_FAULTS and chain and not {"pipe", "lock"} & set(chain):
        chain = (*chain[:-1], "pipe")  # a job of the game's own process would be a part of the frame
    if chain or fault in GPU_FAULTS:
        return Trouble(fault, place, chain)
    if place == FORK:
        return Trouble(fault.replace("queued", "runnable"), place)
    return Trouble(fault, place, early=fault == "queued" or dice.random() < 0.2)


def draw_stall(dice, shape, trouble):
    return trouble, int(dice.uniform(1.7, 4) * shape.refreshes * SECOND / shape.hertz)


def draw_game(dice, seed):
    chance = lambda share: dice.random() < share
    hertz = dice.choice((30, 60, 60, 72, 90, 120, 144, 165, 240, dice.randint(30, 240)))
    refreshes = dice.choice([1] * 6 + [cap for cap in (1.25, 2, 2, 3, 4) if hertz / cap >= 24])
    stages, pool, fork = dice.choice(((1, 0, 0), (2, 0, 0), (2, 0, 0), (dice.randint(3, 4), 0, 0),
                                      (2, dice.randint(2, 5), 0), (dice.randint(1, 2), 0, dice.randint(2, 5))))
    lag = 0 if pool or chance(0.5) else stages - 1
    # A good frame fits in one refresh, unless the stages work on several frames at once.
    overlaps = lag and refreshes == 1 and not fork and chance(0.5)
    weights = [dice.uniform(1, 3) for _ in range(stages + 1)]
    whole = sum(weights) + weights[0] * bool(fork)
    unit = SECOND / hertz * (0.15 if overlaps else dice.uniform(0.3, 0.65) / whole)
    *work, gpu = (int(weight * unit) for weight in weights)
    shape = Shape(seed, (), hertz, refreshes, tuple(work), dice.choice(((gpu,), (gpu // 8, gpu * 3 // 4, gpu // 8))),
                  lag=lag, queue=dice.randint(bool(overlaps), 2), pool=pool, fork=fork, one_cpu=not lag and chance(0.3),
                  relay=chance(0.3), decoys=tuple(decoy for decoy in DECOYS if chance(0.3)), numbered=chance(0.6),
                  odd_names=chance(0.6), spans=chance(0.6), fence_waits=chance(0.5), reasons=chance(0.3),
                  flips=chance(0.2), tgids=bool(pool) or chance(0.7), digits=dice.choice((6, 9)))
    server = Trouble(dice.choice(("cpu", "gpu")), stages - 1, ("pipe",))
    return shape._replace(routine=((server, SECOND // hertz // 20),) * chance(0.3))


def draw(seed):
    dice = random.Random(seed)
    shape, count = draw_game(dice, seed), dice.randint(40, 70)
    troubles = [draw_trouble(dice, shape) for _ in range(dice.randint(1, 3))]
    share = dice.choice((0, 0.03, 0.05, 0.1, 0.1, 0.2, dice.random(), dice.random(), 1))
    bad = dice.sample(range(1, count), round(share * (count - 1)))  # the first frame has no interval to judge
    paused = dice.sample(range(1, count), dice.choice((0, 0, 1, 5)))
    stalls = [draw_stall(dice, shape, trouble) for trouble in troubles * dice.choice((1, 20))]
    return shape._replace(plan=tuple(
        Step((dice.choice(stalls),) * (number in bad),
             dice.randint(120, 600) * MS * (number in paused), dice.uniform(0.95, 1.05), dice.randrange(60))
        for number in range(count)))


@lru_cache(maxsize=128)
def play(shape):
    return Scene(shape).play()
