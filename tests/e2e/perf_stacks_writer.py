"""Builds programs with known functions, and writes samples in them as perf.data, perf script's text or Perfetto."""
import re
import struct
import subprocess
from collections import Counter, namedtuple

import perf_writer as perf
import perfetto_writer as pb
from formats import seconds
from writer import Trace

KERNEL, USER = 1, 2
MARKS = {KERNEL: 2**64 - 128, USER: 2**64 - 512}
MMAP2, BUILD_ID, EXEC, MAPPED_BUILD_ID = 10, 67, 1 << 13, 1 << 14
CPU_CLOCK, PAGE_FAULTS, CYCLES = (1, 0), (1, 2), (0, 0)
KERNEL_TEXT = 0xFFFFFFFF81000000
KERNEL_FUNCTIONS = ("_text", "__schedule", "schedule", "do_nanosleep", "do_syscall_64", "clear_page", "secret_call")

# `stack` has the functions' symbols from the outermost. A name that is not the program's is the kernel's.
Sample = namedtuple("Sample", "time task stack")


def tool(*words):
    return subprocess.run(list(map(str, words)), check=True, capture_output=True, text=True).stdout


class Program:
    """A library whose code does not stand in the file where it is linked to, as with lld."""

    def __init__(self, path, symbols, build_id="ab" * 20, base=0x7F0000000000):
        self.path, self.build_id, self.base = path, build_id, base
        path.parent.mkdir(parents=True, exist_ok=True)
        source = path.with_name("source.s")
        source.write_text(
            ".text\n"
            + "".join(f'.type "{name}", %function\n"{name}": .fill 64\n.size "{name}", 64\n' for name in symbols)
        )
        tool(
            "cc",
            "-shared",
            "-nostdlib",
            "-Wl,-Ttext-segment=0x200000",
            f"-Wl,--build-id={'0x' + build_id if build_id else 'none'}",
            "-o",
            path,
            source,
        )
        offset, linked, size = (
            int(word, 16)
            for word in re.search(r"LOAD +(\S+) (\S+) \S+ (\S+) \S+ R E", tool("readelf", "-lW", path)).groups()
        )
        self.offset, self.size, self.inode = (
            offset // 4096 * 4096,
            -(-(offset % 4096 + size) // 4096) * 4096,
            path.stat().st_ino,
        )
        self.linked = {name: int(address, 16) for address, name in re.findall(r"(?m)^(\w+) t (.*)", tool("nm", path))}
        self.offsets = {name: address - linked + offset for name, address in self.linked.items()}

    def address(self, name):
        return self.base + self.offsets[name] - self.offset


def kernel_address(name, text=KERNEL_TEXT):
    return text + 64 * KERNEL_FUNCTIONS.index(name)


def kallsyms(text=KERNEL_TEXT):
    return "".join(f"{kernel_address(name, text):x} T {name}\n" for name in KERNEL_FUNCTIONS)


def folded(samples):
    return Counter(";".join([sample.task.comm, *sample.stack]) for sample in samples)


def chain_of(program, stack):
    """(mode, address) from the innermost. Each call is its function's last instruction, so it returns to the next."""
    chain = []
    for name in reversed(stack):
        mode = USER if name in program.offsets else KERNEL
        start = program.address(name) if mode == USER else kernel_address(name)
        chain.append((mode, start + (64 if chain and chain[-1][0] == mode else 0)))
    return chain


class Profile(perf.Perf):
    """`sleeps` has the stack of each switch that has one, by its time."""

    def __init__(self, program, samples, trace=None, sleeps=None, counter=CPU_CLOCK, path=None, clock=1, **options):
        super().__init__(trace or Trace(), fields=options.pop("fields", perf.USUAL | perf.CALLCHAIN), **options)
        self.program, self.samples, self.sleeps, self.counter = program, samples, sleeps or {}, counter
        self.path, self.clock_id, self.stack = path or program.path, clock, ()
        self.trace, self.recorded = trace or Trace(), [*self.recorded, "samples"]

    def marked(self, kind, misc, body):
        return self.pack("IHH", kind, misc, 8 + len(body)) + body

    def attribute(self, name):
        flags = sum(1 << (63 - bit if self.order == ">" else bit) for bit in (18, *[25] * (self.clock_id is not None)))
        kind, fields = (
            (self.counter, self.fields & ~perf.RAW)
            if name == "samples"
            else ((2, 100 + self.names.index(name)), self.fields)
        )
        return self.pack("IIQQQQQ44xi", kind[0], 96, kind[1], 1, fields, 12, flags, self.clock_id or 0)

    def chosen(self, order, time, task, number):
        if perf.CALLCHAIN not in order:
            return super().chosen(order, time, task, number)
        chain, words = chain_of(self.program, self.stack), []
        for place, (mode, address) in enumerate(chain):
            words += [MARKS[mode]] * (place == 0 or chain[place - 1][0] != mode) + [address]
        fixed = super().chosen(order[:-1], time, task, number)
        fixed = fixed[:8] + self.pack("Q", chain[0][1] if chain else 0) + fixed[16:]
        return fixed + self.pack(f"{len(words) + 1}Q", len(words), *words) * bool(self.fields & perf.CALLCHAIN)

    def sample(self, event):
        self.stack = self.sleeps.get(event.time, ())
        return super().sample(event)

    def cpu_sample(self, time, task, stack):
        self.stack = stack
        body = self.chosen(
            (perf.IDENTIFIER, perf.IP, perf.TID, perf.TIME, perf.CPU, perf.PERIOD, perf.CALLCHAIN),
            time,
            task,
            self.id_of("samples"),
        )
        return self.marked(
            perf.SAMPLE, chain_of(self.program, stack)[0][0], body + bytes(8 * bool(self.fields & perf.STACK))
        )

    def mapping(self, time, task, misc, start, size, offset, path, build_id=None, inode=0):
        identity = (
            struct.pack("B3x20s", len(build_id) // 2, bytes.fromhex(build_id))
            if build_id
            else self.pack("3Q", 0, inode, 0)
        )
        name = str(path).encode() + b"\0"
        return self.marked(
            MMAP2,
            misc | MAPPED_BUILD_ID * bool(build_id),
            self.pack("iiQQQ", task.pid, task.pid, start, size, offset)
            + identity
            + self.pack("II", 5, 2)
            + name
            + bytes(-len(name) % 8)
            + self.trailer(time, task),
        )

    def program_mapping(self, time, task, program=None, path=None):
        program = program or self.program
        return self.mapping(
            time,
            task,
            USER,
            program.base,
            program.size,
            program.offset,
            path or program.path,
            program.build_id,
            program.inode,
        )

    def preamble(self):
        tasks = sorted({sample.task[:2]: sample.task for sample in self.samples}.values())
        kernel = self.mapping(
            0, tasks[0]._replace(pid=-1), KERNEL, KERNEL_TEXT, 4096, KERNEL_TEXT, "[kernel.kallsyms]_text", "cd" * 20
        )
        return [
            kernel,
            *(
                record
                for task in tasks
                for record in (self.comm(0, task), self.program_mapping(0, task, path=self.path))
            ),
        ]

    def write(self, records=None):
        timed = [(event.time, self.sample(event)) for event in self.events] + [
            (each.time, self.cpu_sample(*each)) for each in self.samples
        ]
        return super().write(
            records or self.preamble() + [record for _, record in sorted(timed, key=lambda pair: pair[0])]
        )

    def text(self, counter="cpu-clock:ppp"):
        def frames(stack):
            return "".join(
                f"\t{self.program.offsets[name]:16x} {name}+0x4 ({self.path})\n"
                if name in self.program.offsets
                else f"\t{kernel_address(name):16x} {name}+0x4 ([kernel.kallsyms])\n"
                for name in reversed(stack)
            ) + "\n" * bool(stack)

        head = "{comm} {pid:5} [{cpu:03}] {time:>12}: "
        events = zip(self.events, self.trace.lines(prefix=head + "sched:"))
        timed = [(event.time, line + frames(self.sleeps.get(event.time, ()))) for event, line in events]
        timed += [
            (time, head.format(time=seconds(time), **task._asdict()) + f"1000000 {counter}: \n" + frames(stack))
            for time, task, stack in self.samples
        ]
        return "".join(line for _, line in sorted(timed, key=lambda pair: pair[0]))

    def perfetto(self, names=True, timebase=None):
        """Its writer clears its state every few samples, and gives the tables in the order of their numbers."""
        out = b""
        for start in range(0, len(self.samples), 7):
            run = self.samples[start:start + 7]
            functions = {name: iid for iid, name in enumerate(sorted({name for each in run for name in each.stack}), 1)}
            own, parts = self.program.linked, [*str(self.path).split("/")[1:], "kernel"]
            tables = {
                5: [{1: iid, 2: name} for name, iid in functions.items()],
                6: [
                    {
                        1: iid,
                        2: iid if names or name not in own else None,
                        3: 1 if name in own else 2,
                        4: own.get(name, 0),
                    }
                    for name, iid in functions.items()
                ],
                7: [{1: iid, 2: [functions[name] for name in each.stack]} for iid, each in enumerate(run, 1)],
                16: {1: 1, 2: bytes.fromhex(self.program.build_id)},
                17: [{1: iid, 2: part} for iid, part in enumerate(parts, 1)],
                19: [{1: 1, 2: 1, 7: list(range(1, len(parts)))}, {1: 2, 7: len(parts)}],
            }
            out += pb.packet({13: pb.CLEARS, 12: tables, 59: {12: {1: timebase or {2: 1000, 4: 1}}}}, sequence=5)
            out += b"".join(
                pb.packet({13: pb.NEEDS, 66: {1: task.cpu, 2: task.pid, 3: task.pid, 4: iid}}, time, 5)
                for iid, (time, task, _) in enumerate(run, 1)
            )
        tasks = sorted({sample.task[:2] for sample in self.samples})
        return out + pb.packet({2: {2: [{1: pid, 2: comm, 3: pid} for pid, comm in tasks]}})
