"""Writes one list of events as ftrace text, or as trace.dat in any of its variations."""
import struct
import subprocess
import zlib
from collections import defaultdict, namedtuple

from formats import FORMATS, seconds

Task = namedtuple("Task", "pid comm cpu")
Event = namedtuple("Event", "time task name values")
IDLE = Task(0, "<idle>", 0)
LOST = "lost"
OPTION_DATE, OPTION_STATS, OPTION_BUFFER, OPTION_CLOCK, OPTION_OFFSET, OPTION_CPUS, OPTION_TSC = 1, 2, 3, 4, 7, 8, 14


def fields_of(name):
    return [tuple(field.split()) for field in FORMATS[name][1].split(", ")]


class Trace:
    def __init__(self):
        self.unsorted = []

    def add(self, time, task, event, /, **values):
        given = {name: "" if kind in ("str", "comm", "rest") else 0 for kind, name in fields_of(event)} | values
        self.unsorted.append(Event(time, task, event, given))

    def lose(self, time, cpu, count):
        """Marks a loss before that CPU's next event."""
        self.unsorted.append(Event(time, IDLE._replace(cpu=cpu), LOST, count))

    @property
    def events(self):
        return sorted(self.unsorted, key=lambda event: (event.time, event.task.cpu))

    def lines(self, prefix="{comm:>16}-{pid:<7} [{cpu:03}] ..... {time:>12}: "):
        for time, task, name, values in self.events:
            if name == LOST:
                yield f"CPU:{task.cpu} [LOST {values} EVENTS]\n"
                continue
            text = FORMATS[name][2]
            shown = "tracing_mark_write" if name == "print" else name.split("/")[0]
            yield (prefix.format(time=seconds(time), nanos=time, micros=time // 1000, **task._asdict()) +
                   f"{shown}: {text(values) if callable(text) else text.format(**values)}\n")

    def text(self, **options):
        return "# tracer: nop\n#\n" + "".join(self.lines(**options))

    def dat(self, **options):
        return Dat(self, **options).write()


class Dat:
    def __init__(self, trace, version=6, big_endian=False, long_size=8, page_size=4096, compression="none",
                 buffer=None, options=(), clock="local", data_offset=0, name_tasks=True):
        self.events, self.version, self.long_size, self.page_size = trace.events, version, long_size, page_size
        self.order, self.compression, self.buffer, self.clock = ">" if big_endian else "<", compression, buffer, clock
        self.options, self.data_offset, self.name_tasks = list(options), data_offset, name_tasks
        self.names = sorted({event.name for event in self.events if event.name != LOST} | {"print"})
        self.cpus = 1 + max((event.task.cpu for event in self.events), default=0)
        self.layouts = {name: self.lay_out(name) for name in self.names}

    def pack(self, codes, *values):
        return struct.pack(self.order + codes, *values)

    def lay_out(self, name):
        """(kind, name, offset, size) of each field, as a C compiler would place them."""
        offset, layout = 8, []
        for kind, field in fields_of(name):
            size = {"ptr": self.long_size, "ulong": self.long_size, "str": 4, "comm": 16, "rest": 0}.get(kind)
            size = int(kind[1:]) // 8 if size is None else size
            offset += -offset % (1 if kind in ("comm", "rest") else size)
            layout.append((kind, field, offset, size))
            offset += size
        return layout

    def format_file(self, name):
        line = "\tfield:{};\toffset:{};\tsize:{};\tsigned:{:d};\n".format
        declarations = {"ptr": "void * {}", "ulong": "unsigned long {}", "str": "__data_loc char[] {}", "comm": "char {}[16]", "rest": "char {}[]"}
        common = (line("unsigned short common_type", 0, 2, 0) + line("unsigned char common_flags", 2, 1, 0) +
                  line("unsigned char common_preempt_count", 3, 1, 0) + line("int common_pid", 4, 4, 1))
        own = "".join(line(declarations.get(kind, kind + " {}").format(field), offset, size, kind[0] == "s")
                      for kind, field, offset, size in self.layouts[name])
        return f'name: {name.split("/")[0]}\nID: {100 + self.names.index(name)}\nformat:\n{common}\n{own}\nprint fmt: "event"\n'.encode()

    def payload(self, event):
        layout = self.layouts[event.name]
        body = bytearray(self.pack("HBBi", 100 + self.names.index(event.name), 0, 0, event.task.pid).ljust(layout[-1][2] + layout[-1][3], b"\0"))
        for kind, field, offset, size in layout:
            value = event.values[field]
            if kind in ("str", "rest"):
                text = value.encode(errors="surrogateescape") + (b"\n\0" if kind == "rest" else b"\0")
                value = len(text) << 16 | len(body)
                body += text
            if kind == "comm":
                body[offset:offset + size] = value.encode().ljust(size, b"\0")
            elif size:
                body[offset:offset + size] = (value % (1 << 8 * size)).to_bytes(size, "big" if self.order == ">" else "little")
        return bytes(body) + bytes(-len(body) % 4)

    def entry(self, kind, delta):
        return self.pack("I", kind << 27 | delta if self.order == ">" else delta << 5 | kind)

    def pages(self, events):
        long_code, room = "Q" if self.long_size == 8 else "I", self.page_size - 8 - 2 * self.long_size
        pages, missed, previous = [], 0, 0
        for event in events:
            if event.name == LOST:
                missed = event.values
                continue
            body = self.payload(event)
            fresh = not pages or missed or len(pages[-1][2]) + len(body) + 16 > room
            if fresh:
                pages.append((event.time, missed, bytearray()))
            data, delta, previous, missed = pages[-1][2], 0 if fresh else event.time - previous, event.time, 0
            if delta >> 27:
                data += self.entry(30, delta % (1 << 27)) + self.pack("I", delta >> 27)
                delta = 0
            data += (self.entry(len(body) // 4, delta) if len(body) <= 112 else self.entry(0, delta) + self.pack("I", len(body) + 4)) + body
        return b"".join((self.pack("Q" + long_code, time, len(data) | (3 << 30 if missed else 0)) + data +
                         self.pack(long_code, missed)).ljust(self.page_size, b"\0") for time, missed, data in pages)

    def sized(self, code, data):
        return self.pack(code, len(data)) + data

    def parts(self):
        """Version 7's section id -> what both versions hold there."""
        data_offset = 8 + self.long_size
        page = (f"\tfield: u64 timestamp;\toffset:0;\tsize:8;\tsigned:0;\n\tfield: local_t commit;\toffset:8;\tsize:{self.long_size};\tsigned:1;\n"
                f"\tfield: int overwrite;\toffset:8;\tsize:1;\tsigned:1;\n"
                f"\tfield: char data;\toffset:{data_offset};\tsize:{self.page_size - data_offset};\tsigned:1;\n")
        systems = defaultdict(list)
        for name in self.names:
            systems[FORMATS[name][0]].append(self.sized("Q", self.format_file(name)))
        listed = lambda formats: self.pack("I", len(formats)) + b"".join(formats)
        tasks = sorted({event.task[:2] for event in self.events if event.task.pid and self.name_tasks})
        return {16: b"header_page\0" + self.sized("Q", page.encode()) + b"header_event\0" + self.sized("Q", b"# compressed entry header\n"),
                17: listed(systems.pop("ftrace")),
                18: listed([system.encode() + b"\0" + listed(formats) for system, formats in systems.items()]),
                19: self.sized("I", b""), 20: self.sized("I", b""),
                21: self.sized("Q", "".join(f"{pid} {comm}\n" for pid, comm in tasks).encode())}

    def option(self, number, data):
        return self.pack("H", number) + self.sized("I", data)

    def buffers(self):
        """Name -> each CPU's pages. With a named buffer, only scheduler events stay in the top one."""
        home = lambda event: self.buffer if self.buffer and event.name != "sched_switch" else ""
        by_place = defaultdict(list)
        for event in self.events:
            by_place[home(event), event.task.cpu].append(event)
        return {name: [self.pages(by_place[name, cpu]) for cpu in range(self.cpus)] for name in dict.fromkeys(["", self.buffer or ""])}

    def write(self):
        start = b"\x17\x08\x44tracing%d\0" % self.version + bytes([self.order == ">", self.long_size]) + self.pack("I", self.page_size)
        return self.version_6(start) if self.version == 6 else self.version_7(start)

    def version_6(self, start):
        """With a data offset, returns the header and the data apart, for a sparse file."""
        clock = self.sized("Q", f"[{self.clock}] global\n".encode())
        table_size = 10 + 16 * self.cpus + len(clock)
        buffers = self.buffers()

        def head(named_table):
            options = [self.option(OPTION_CLOCK, b""), *(self.option(*option) for option in self.options)]
            options += [self.option(OPTION_BUFFER, self.pack("Q", named_table) + self.buffer.encode() + b"\0")] if self.buffer else []
            return start + b"".join(self.parts().values()) + self.pack("I", self.cpus) + b"options  \0" + b"".join(options) + bytes(2)

        header = head(len(head(0)) + table_size)
        first = len(header) + table_size * len(buffers)
        first = offset = self.data_offset or first + -first % self.page_size
        for cpus in buffers.values():
            header += b"flyrecord\0"
            for pages in cpus:
                header, offset = header + self.pack("QQ", offset, len(pages)), offset + len(pages)
            header += clock
        data = b"".join(pages for cpus in buffers.values() for pages in cpus)
        return (header, data) if self.data_offset else header.ljust(first, b"\0") + data

    def block(self, data):
        packed = zlib.compress(data) if self.compression == "zlib" else subprocess.run(["zstd", "-q"], input=data, capture_output=True, check=True).stdout
        return self.pack("II", len(packed), len(data)) + packed

    def version_7(self, start):
        compressed = self.compression != "none"
        section = lambda number, flags, data: self.pack("HHI", number, flags, 0) + self.sized("Q", data)
        out = bytearray(start + self.compression.encode() + b"\0" + b"1\0" + bytes(8))
        pointer = len(out) - 8
        options = self.option(OPTION_CPUS, self.pack("I", self.cpus)) + b"".join(self.option(*option) for option in self.options)
        for number, data in self.parts().items():
            options += self.option(number, self.pack("Q", len(out)))
            out += section(number, compressed, self.block(data) if compressed else data)
        for name, cpus in self.buffers().items():
            begin, places = len(out), b""
            out += bytes(16)
            for cpu, pages in enumerate(cpus):
                if pages:
                    out += bytes(-len(out) % self.page_size)
                    blocks = [self.block(pages[at:at + 10 * self.page_size]) for at in range(0, len(pages) * compressed, 10 * self.page_size)]
                    places += self.pack("IQQ", cpu, len(out), sum(map(len, blocks)) or len(pages))
                    out += self.pack("I", len(blocks)) + b"".join(blocks) if compressed else pages
            out[begin:begin + 16] = self.pack("HHIQ", OPTION_BUFFER, compressed, 0, len(out) - begin - 16)
            options += self.option(OPTION_BUFFER, self.pack("Q", begin) + f"{name}\0{self.clock}\0".encode() +
                                   self.pack("II", self.page_size, len(places) // 20) + places)
        out[pointer:pointer + 8] = self.pack("Q", len(out))
        return bytes(out + section(0, 0, options + self.option(0, bytes(8))) + section(15, 0, b"\0"))
