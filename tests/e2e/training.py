"""Plays a training loop on a model of CUDA's streams, and writes it as PyTorch would. Times are microseconds."""
import json
from contextlib import contextmanager

CALL, DISPATCH = 5, 2
ALL_REDUCE = "ncclDevKernel_AllReduce_Sum_f32_RING_LL(ncclDevKernelArgsStorage<4096ul>)"


class Training:
    def __init__(self, rank=None, ranks=0, start=1000):
        self.events, self.now, self.free, self.jobs = [], start, {}, 0
        self.pid = self.tid = 100 + 10 * (rank or 0)
        self.header = {} if rank is None else {"distributedInfo": {"rank": rank, "world_size": ranks}}

    def add(self, category, name, begin, end, pid, tid, **args):
        self.events.append({"ph": "X", "cat": category, "name": name, "pid": pid, "tid": tid, "ts": begin,
                            "dur": end - begin, "args": args})

    @contextmanager
    def span(self, name, category="user_annotation", **args):
        begin = self.now
        self.now += 1
        yield
        self.now += 1
        self.add(category, name, begin, self.now, self.pid, self.tid, **args)

    def step(self, number):
        return self.span(f"ProfilerStep#{number}")

    def work(self, name, length, category="cpu_op"):
        self.jobs += 1
        self.add(category, name, self.now, self.now + length, self.pid, self.tid, correlation=self.jobs)
        self.now += length

    def launch(self, name, length=None, stream=7, category="kernel", after=0, until=None):
        """`after` is when an event that the trace does not name was recorded. Returns when the job ends."""
        self.jobs += 1
        call = "cudaLaunchKernel" if category == "kernel" else "cudaMemcpyAsync"
        self.add("cuda_runtime", call, self.now, self.now + CALL, self.pid, self.tid, correlation=self.jobs)
        self.now += CALL
        begin = max(self.now, self.free.get(stream, 0), after) + DISPATCH
        self.free[stream] = until or begin + length
        self.add(category, name, begin, self.free[stream], 0, stream, device=0, stream=stream, correlation=self.jobs)
        return self.free[stream]

    def synchronise(self):
        self.jobs += 1
        end = max(self.now, *self.free.values()) + DISPATCH
        self.add("cuda_runtime", "cudaDeviceSynchronize", self.now, end, self.pid, self.tid, correlation=self.jobs)
        self.now = end

    @contextmanager
    def backward(self):
        self.tid += 1
        yield
        self.tid -= 1

    def text(self):
        return json.dumps({"schemaVersion": 1, **self.header, "traceEvents": self.events})
