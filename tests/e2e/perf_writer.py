"""Writes a list of events as perf.data, in any of its variations."""
import subprocess
from collections import defaultdict

from writer import LOST, Dat

IP, TID, TIME, ADDR, READ, CALLCHAIN, ID, CPU, PERIOD, STREAM, RAW, STACK, IDENTIFIER = (
    1 << bit for bit in (*range(11), 13, 16)
)
USUAL = IDENTIFIER | IP | TID | TIME | CPU | PERIOD | RAW
LOST_RECORD, COMM, FORK, SAMPLE = 2, 3, 7, 9
ATTRIBUTE, TRACING_DATA, ROUND, AUXTRACE, COMPRESSED, COMPRESSED_PADDED = 64, 66, 68, 71, 81, 83


class Perf(Dat):
    """A round of `round_events` holds each CPU's events in a run."""

    def __init__(self, trace, fields=USUAL, pipe=False, packed=None, round_events=100, **options):
        super().__init__(trace, **options)
        self.fields, self.pipe, self.packed, self.round_events = fields, pipe, packed, round_events
        self.recorded = sorted({event.name for event in self.events if event.name != LOST})

    def record(self, kind, body=b""):
        return self.pack("IHH", kind, 0, 8 + len(body)) + body

    def id_of(self, name):
        return 500 + self.recorded.index(name)

    def attribute(self, name):
        has_trailers, group_with_ids = 1 << (45 if self.order == ">" else 18), 12
        return self.pack(
            "IIQQQQQ", 2, 64, 100 + self.names.index(name), 1, self.fields, group_with_ids, has_trailers
        ) + bytes(16)

    def chosen(self, order, time, task, number):
        values = {
            TID: self.pack("ii", task.pid, task.pid),
            TIME: self.pack("Q", time),
            CPU: self.pack("II", task.cpu, 0),
            READ: self.pack("5Q", 2, 9, 9, 9, 9),
            CALLCHAIN: self.pack("4Q", 3, 9, 9, 9),
        }
        return b"".join(values.get(field, self.pack("Q", number)) for field in order if self.fields & field)

    def trailer(self, time, task):
        return self.chosen((TID, TIME, ID, STREAM, CPU, IDENTIFIER), time, task, 500)

    def comm(self, time, task):
        return self.record(
            COMM,
            self.pack("ii", task.pid, task.pid) + task.comm.encode()[:15].ljust(16, b"\0") + self.trailer(time, task),
        )

    def fork(self, time, task, parent):
        return self.record(
            FORK, self.pack("iiiiQ", task.pid, parent, task.pid, parent, time) + self.trailer(time, task)
        )

    def sample(self, event):
        if event.name == LOST:
            return self.record(LOST_RECORD, self.pack("QQ", 500, event.values) + self.trailer(event.time, event.task))
        raw = self.payload(event)
        raw += bytes((4 - len(raw)) % 8)
        before = self.chosen(
            (IDENTIFIER, IP, TID, TIME, ADDR, ID, STREAM, CPU, PERIOD, READ, CALLCHAIN),
            event.time,
            event.task,
            self.id_of(event.name),
        )
        return self.record(
            SAMPLE,
            before
            + self.sized("I", raw)
            + (self.sized("Q", b"secret stack ...") + self.pack("Q", 16) if self.fields & STACK else b""),
        )

    def task_names(self):
        return [
            self.comm(0, task)
            for task in {event.task.pid: event.task for event in self.events if event.task.pid}.values()
        ]

    def rounds(self):
        for start in range(0, len(self.events), self.round_events):
            runs = defaultdict(list)
            for event in self.events[start:start + self.round_events]:
                runs[event.task.cpu].append(self.sample(event))
            yield [record for cpu in sorted(runs) for record in runs[cpu]] + [self.record(ROUND)]

    def compress(self, data):
        """One zstd stream, in records that end anywhere."""
        stream = subprocess.run(["zstd", "-q", "-1", "--no-check"], input=data, capture_output=True, check=True).stdout
        size = 65000 if len(stream) > 1 << 20 else 999
        pieces = [stream[at:at + size] for at in range(0, len(stream), size)]
        return b"".join(
            self.record(
                self.packed, piece if self.packed == COMPRESSED else self.sized("Q", piece) + bytes(-len(piece) % 8)
            )
            for piece in pieces
        )

    def tracing_data(self):
        data = (
            b"\x17\x08\x44tracing0.6\0"
            + bytes([self.order == ">", self.long_size])
            + self.pack("I", 4096)
            + b"".join(self.parts().values())
        )
        return data + bytes(-len(data) % 8)

    def write(self, records=None):
        data = b"".join(
            self.task_names() + [record for run in self.rounds() for record in run] if records is None else records
        )
        data = self.compress(data) if self.packed else data
        magic, tracing = self.pack("Q", int.from_bytes(b"PERFILE2", "little")), self.tracing_data()
        if self.pipe:
            attributes = [
                self.record(ATTRIBUTE, self.attribute(name) + self.pack("Q", self.id_of(name)))
                for name in self.recorded
            ]
            return b"".join(
                [
                    magic,
                    self.pack("Q", 16),
                    *attributes,
                    self.record(TRACING_DATA, self.pack("II", len(tracing), 0)),
                    tracing,
                    data,
                ]
            )
        count = len(self.recorded)
        entries = b"".join(
            self.attribute(name) + self.pack("QQ", 104 + 8 * index, 8) for index, name in enumerate(self.recorded)
        )
        start, entry_bytes = 104 + 8 * count + len(entries), len(entries) // count if count else 80
        features = self.pack("Q" if self.long_size == 8 else "I", 1 << 1 | 1 << 3).ljust(
            32, b"\0"
        )  # the tracing data, and a host name
        return b"".join(
            [
                magic,
                self.pack("8Q", 104, entry_bytes, 104 + 8 * count, len(entries), start, len(data), 0, 0),
                features,
                *(self.pack("Q", self.id_of(name)) for name in self.recorded),
                entries,
                data,
                self.pack("4Q", start + len(data) + 32, len(tracing), 0, 0),
                tracing,
            ]
        )
