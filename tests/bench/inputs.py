"""Makes the benchmark's traces, most of them from traces/drm.dat."""
import ctypes
import gzip
import os
import re
import struct
import subprocess
import sys
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "e2e"))
import pftrace
from machine import LongDat
from perf_data import Repeated
from perf_writer import COMPRESSED
from pytorch import write_pytorch
from recorded import RecordedDat
from sampled import make_sampled
from samples import CLIENTS, START, Job, add_scheduler
from support import MS, TRACES, US, trace_cmd
from writer import Task, Trace

PAGE, COPIES = 4096, 1400


def moving_parts(header, pages):
    """Where one CPU's pages hold sequence numbers, which must differ between copies."""
    counters = {int(number): [int(offset) for offset in re.findall(rb" (?:seqno|id);\toffset:(\d+)", fields)]
                for number, fields in re.findall(rb"ID: (\d+)\nformat:(.*?)print fmt", header, re.S)}
    places = []
    for page in range(0, len(pages), PAGE):
        at, end = page + 16, page + 16 + struct.unpack_from("<I", pages, page + 8)[0] % (1 << 27)
        while at < end:
            word, length = struct.unpack_from("<II", pages, at)
            kind = word % 32
            assert kind not in (0, 29, 31), "the sample has only short events and time extensions"
            places += [at + 4 + offset for offset in counters[length % 65536]] if kind < 29 else []
            at += 4 + 4 * kind if kind < 29 else 8
    return places


def repeat(copies, target):
    """The sample, end to end, 2.4 s and 4096 sequence numbers apart."""
    trace_cmd("convert", "-i", TRACES / "drm.dat", "-o", target.with_name("one.dat"), "--file-version", "6", "--compression", "none")
    one = (target.with_name("one.dat")).read_bytes()
    table = one.index(b"flyrecord\0") + 10
    cpus = [one[offset:offset + size] for offset, size in struct.iter_unpack("<QQ", one[table:table + 48])]
    header = bytearray(one[:struct.unpack_from("<Q", one, table)[0]])
    for cpu, pages in enumerate(cpus):
        struct.pack_into("<QQ", header, table + 16 * cpu, len(header) + copies * sum(map(len, cpus[:cpu])), copies * len(pages))
    with target.open("wb") as out:
        out.write(header)
        for pages in map(bytearray, cpus):
            words, times = memoryview(pages).cast("I"), memoryview(pages).cast("Q")
            places = [place // 4 for place in moving_parts(bytes(header), pages)]
            for _ in range(copies):
                out.write(pages)
                for place in places:
                    words[place] += 4096
                for place in range(0, len(times), PAGE // 8):
                    times[place] += 2400 * MS


def compress(plain, model, target):
    """`plain`'s pages behind the header of `model`, a shorter version 7 file. trace-cmd convert fails on one this long."""
    zstd = ctypes.CDLL("libzstd.so.1")
    room = ctypes.create_string_buffer(20 * PAGE)
    packed = model.read_bytes()
    table = packed.rindex(b"\0local\0") + 7 + 8
    section, options = struct.unpack_from("<Q", packed, table - 23)[0], table - 23 - 6 - 16
    header, tail = bytearray(packed[:struct.unpack_from("<Q", packed, table + 4)[0]]), bytearray(packed[options:])
    with plain.open("rb") as source, target.open("wb") as out:
        head = source.read(len(packed) // 10)
        out.write(header)
        for cpu, (offset, size) in enumerate(struct.iter_unpack("<QQ", head[head.index(b"flyrecord\0") + 10:][:48])):
            source.seek(offset)
            start, blocks = out.seek(-out.tell() % PAGE, os.SEEK_CUR), range(0, size, 10 * PAGE)
            out.write(struct.pack("<I", len(blocks)))
            for at in blocks:
                pages = source.read(min(10 * PAGE, size - at))
                length = zstd.ZSTD_compress(room, ctypes.c_size_t(len(room)), pages, ctypes.c_size_t(len(pages)), 1)
                out.write(struct.pack("<II", length, len(pages)) + ctypes.string_at(room, length))
            struct.pack_into("<IQQ", tail, table - options + 20 * cpu, cpu, start, out.tell() - start - 4)
        struct.pack_into("<Q", header, section + 8, out.tell() - section - 16)
        header = header.replace(struct.pack("<HIQ", 0, 8, options), struct.pack("<HIQ", 0, 8, out.tell()))
        out.write(tail)
        out.seek(0)
        out.write(header)


def shape(count, make, target):
    trace = Trace()
    for number in range(count):
        make(trace, number)
    target.write_bytes(trace.dat())


def never_finishes(trace, number):
    trace.add(START + number * US, CLIENTS[0], "drm_sched_job_queue", name="gfx", fence_context=2, fence_seqno=number)


def job_of(client, wait):
    def make(trace, number):
        start = START + number * 20 * US
        add_scheduler(trace, Job(number, client(number), number, start, start + wait, None, start + wait + 19 * US), "gfx")
    return make


SHAPES = {"jobs that never finish": (10**6, never_finishes),
          "10,000 contexts": (200_000, job_of(lambda number: Task(1 + number % 10_000, "app", 0), US)),
          "a queue 10,000 deep": (200_000, job_of(lambda number: CLIENTS[number % 2], 200 * MS)),
          "256 CPUs": (200_000, job_of(lambda number: Task(1, "app", number % 256), US))}


def make_inputs(work, with_huge):
    """Only those that `work` lacks."""
    def make(name, write):
        if not (work / name).exists():
            write(work / "partial")
            (work / "partial").rename(work / name)

    def shell(command):
        return lambda target: subprocess.run(command.format(target), shell=True, check=True, capture_output=True, cwd=work)

    def written(content):
        return lambda target: target.write_bytes(content())

    work.mkdir(exist_ok=True)
    make("big.dat", lambda target: repeat(COPIES, target))
    make("tenth.dat", lambda target: repeat(COPIES // 10, target))
    make("big7.dat", shell("trace-cmd convert --file-version 7 --compression zstd -i big.dat -o {}"))
    for name, packing in (("big.perf.data", None), ("big.perf-z.data", COMPRESSED)):
        make(name, written(lambda: Repeated((work / "one.dat").read_bytes(), packing).copies(COPIES)))
    sample = gzip.decompress((TRACES / "simulated/drm.pftrace.gz").read_bytes())
    make("big.pftrace", written(lambda: b"".join(pftrace.copies(sample, COPIES))))
    make("big.txt", shell("trace-cmd report -t big.dat > {}"))
    make("big.txt.zst", shell("zstd -1 < big.txt > {}"))
    make("big.txt.gz", shell("gzip -1 < big.txt > {}"))
    make("big.json", write_pytorch)
    make("sampled.perf.data", make_sampled)
    # Three games make 1,620 GPU events a second, which is 1 in 20.
    make("desktop.dat", written(lambda: LongDat(310, 30_200, games=3, stall_every=200, compression="none").write()))
    make("recorded.dat", written(lambda: RecordedDat(310, 30_200, games=3, stall_every=200, compression="none").write()))
    for index, (most, add) in enumerate(SHAPES.values()):
        for size, count in (("small", most // 10), ("large", most)):
            make(f"shape{index}-{size}.dat", lambda target: shape(count, add, target))
    if with_huge:
        make("huge.dat", lambda target: repeat(COPIES * 10, target))
        make("huge7.dat", lambda target: compress(work / "huge.dat", work / "big7.dat", target))
