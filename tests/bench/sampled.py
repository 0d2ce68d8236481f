"""A million CPU samples 30 deep as perf.data, in a library of 1,000 functions that is built beside it."""
import random
import struct

from perf_stacks_writer import MARKS, USER, Profile, Program, Sample
from perf_writer import ROUND, SAMPLE
from support import MS, SECOND
from writer import Task

SAMPLES, DEPTH, FUNCTIONS, STACKS, THREADS, ROUND_SAMPLES = 10**6, 30, 1000, 2000, 8, 1000


def make_sampled(path):
    """Each stack branches off an earlier one, as a program's do, and is sampled anywhere in its last function."""
    dice = random.Random(1)
    program = Program(path.with_name("libsampled.so"), [f"_ZN4game10step_{number:05}Ev" for number in range(FUNCTIONS)])
    starts = [program.address(name) for name in program.offsets]
    stacks = [dice.choices(starts, k=DEPTH)]
    while len(stacks) < STACKS:
        shared = DEPTH - 1 - min(int(dice.expovariate(1 / 4)), DEPTH - 2)
        stacks.append(dice.choice(stacks)[:shared] + dice.choices(starts, k=DEPTH - shared))
    callers = [struct.pack(f"<{DEPTH - 1}Q", *(start + 32 for start in reversed(stack[:-1]))) for stack in stacks]
    tasks = [Task(100 + cpu, "worker", cpu) for cpu in range(THREADS)]
    writer = Profile(program, [Sample(0, task, ("_text",)) for task in tasks])
    records = writer.preamble()
    for number in range(SAMPLES):
        task, place = tasks[number // (ROUND_SAMPLES // THREADS) % THREADS], dice.randrange(STACKS)
        tick = number // ROUND_SAMPLES * (ROUND_SAMPLES // THREADS) + number % (ROUND_SAMPLES // THREADS)
        address = stacks[place][-1] + dice.randrange(64)
        fields = struct.pack(
            "<QQiiQQQQQQ",
            writer.id_of("samples"),
            address,
            task.pid,
            task.pid,
            SECOND + tick * MS + task.cpu,
            task.cpu,
            MS,
            DEPTH + 1,
            MARKS[USER],
            address,
        )
        records.append(writer.marked(SAMPLE, USER, fields + callers[place]))
        records += [writer.record(ROUND)] * ((number + 1) % ROUND_SAMPLES == 0)
    path.write_bytes(writer.write(records))
