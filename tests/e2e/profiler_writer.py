"""A simulated training loop, written as PyTorch's profiler and as Nsight Systems would write it, with its true jobs."""
import json
import random
import sqlite3
from collections import namedtuple

US, MS = 10**3, 10**6
BASE, START = 1_751_410_836 * 10**9, 1_419_247_332_596_028
COMPUTE, NCCL = 7, 20
LAYERS = 8
# In the shipped sample, the softmax of SLOW_STEP takes 12 times as long as usual, and LATE_STEP's batch comes late.
SLOW_STEP, LATE_STEP, LATE_BY = 5, 9, 15 * MS

Kernel = namedtuple("Kernel", "type name micros")
GEMM = Kernel("ampere_sgemm_128x64_nn", "ampere_sgemm_128x64_nn", 260)
GELU = Kernel("vectorized_elementwise_kernel", (
    "void at::native::vectorized_elementwise_kernel<4, at::native::GeluCUDAKernelImpl(at::TensorIteratorBase&, "
    "at::native::GeluType)::{lambda()#2}::operator()() const::{lambda()#2}::operator()() const::{lambda(float)#1}, "
    "std::array<char*, 2ul> >(int, at::native::GeluCUDAKernelImpl(at::TensorIteratorBase&, at::native::GeluType)::"
    "{lambda()#2}::operator()() const::{lambda()#2}::operator()() const::{lambda(float)#1}, std::array<char*, 2ul>)"),
              45)
SOFTMAX = Kernel("softmax_warp_forward", "void (anonymous namespace)::softmax_warp_forward<float, float, float, 10, "
                 "false, false>(float*, float const*, int, int, int, bool const*, int, bool)", 700)
ALL_REDUCE = Kernel("ncclDevKernel_AllReduce_Sum_f32_RING_LL", "ncclDevKernel_AllReduce_Sum_f32_RING_LL"
                    "(ncclDevKernelArgsStorage<4096ul>)", 500)
SGD = Kernel("multi_tensor_apply_kernel", "void at::native::(anonymous namespace)::multi_tensor_apply_kernel<"
             "at::native::(anonymous namespace)::TensorListMetadata<2>, float>(float)", 300)
GEOMETRY = {"queued": 0, "context": 1, "registers per thread": 96, "shared memory": 12544, "blocks per SM": 2.370370,
            "warps per SM": 9.481482, "grid": [16, 16, 1], "block": [128, 1, 1], "est. achieved occupancy %": 15}

Event = namedtuple("Event", "category name pid tid begin end args")


class Training:
    """`jobs` has the rows that `gpugantt jobs` must give. Times here are without BASE; those in `jobs` have it."""

    def __init__(self, steps=12, rank=0, pid=4100, device=0, seed=1, with_faults=True):
        self.random, self.rank, self.pid, self.device = random.Random(seed), rank, pid, device
        self.now, self.tid, self.correlation, self.operator = START, pid, 100, None
        self.free, self.last, self.awaited = {COMPUTE: 0, NCCL: 0}, {}, {}
        self.host, self.gpu, self.jobs = [], [], []
        for number in range(1, steps + 1):
            self.step(number, with_faults)

    def about(self, micros):
        return int(micros * US * self.random.uniform(0.97, 1.03))

    def span(self, category, name, body=lambda: None, micros=4):
        begin, outer, place = self.now, self.operator, len(self.host)
        self.host.append(None)
        self.operator = name if category == "cpu_op" else outer
        self.now += self.about(micros)
        body()
        self.now += self.about(1)
        self.operator = outer
        self.host[place] = Event(category, name, self.pid, self.tid, begin, self.now, {
            "External id": place, "Record function id": 0, "Sequence number": place // 7, "Fwd thread id": 1,
            "Ev Idx": place})

    def op(self, name, body=lambda: None):
        self.span("cpu_op", name, body)

    def call(self, name, until=0):
        self.correlation += 1
        begin, self.now = self.now, max(self.now, until) + self.about(5)
        self.gpu.append(Event("cuda_runtime", name, self.pid, self.tid, begin, self.now,
                              {"External id": len(self.host), "cbid": 211, "correlation": self.correlation}))
        self.now += US
        return begin

    def on_stream(self, category, name, stream, begin, end, **args):
        self.gpu.append(Event(category, name, self.device, stream, begin, end, {
            "External id": len(self.host), "device": self.device, "stream": stream, "correlation": self.correlation,
            **args}))

    def launch(self, kernel, stream=COMPUTE, slower=1, call="cudaLaunchKernel", category="kernel", size=None):
        enqueue, awaited = self.call(call), self.awaited.pop(stream, None)
        begin = max(enqueue + self.about(8), self.free[stream] + US, awaited["end_ns"] - BASE + US if awaited else 0)
        end = self.free[stream] = begin + self.about(kernel.micros * slower)
        self.on_stream(category, kernel.name, stream, begin, end, **({"bytes": size} if size else GEOMETRY))
        self.last[stream] = {
            "block": f"gpu{self.device}/stream{stream}", "job_id": self.correlation, "type": kernel.type,
            "pid": self.tid,
            "enqueue_ns": BASE + enqueue, "begin_ns": BASE + begin, "end_ns": BASE + end, "flags": None,
            "waits_on": awaited and f"{awaited['block']}:{awaited['job_id']}",
            "kind": "copy" if size else "communication" if kernel is ALL_REDUCE else "compute", "name": kernel.name,
            "operator": self.operator, "bytes": size and str(size)}
        self.jobs.append(self.last[stream])

    def copy(self, direction, memories, size, micros):
        self.launch(Kernel(f"Memcpy {direction}", f"Memcpy {direction} ({memories})", micros),
                    call="cudaMemcpyAsync", category="gpu_memcpy", size=size)

    def wait(self, stream, other):
        self.call("cudaEventRecord")
        begin = self.call("cudaStreamWaitEvent")
        self.on_stream("cuda_sync", "Stream Wait Event", stream, begin + US, begin + 2 * US, wait_on_stream=other,
                       wait_on_cuda_event_record_corr_id=self.correlation - 1)
        self.awaited[stream] = self.last[other]

    def read_loss(self):
        self.copy("DtoH", "Device -> Pinned", 4, 2)
        begin = self.call("cudaStreamSynchronize", until=self.free[COMPUTE])
        self.on_stream("cuda_sync", "Stream Sync", COMPUTE, begin + US, self.now - 2 * US)

    def linear(self):
        self.op("aten::t", lambda: self.op("aten::transpose", lambda: self.op("aten::as_strided")))
        self.op("aten::addmm", lambda: (self.call("cudaStreamIsCapturing"), self.launch(GEMM)))

    def backward(self):
        self.tid = self.pid + 30
        for layer in range(LAYERS):
            self.op("autograd::engine::evaluate_function: AddmmBackward0", lambda: [self.linear() for _ in range(2)])
            if layer % 4 == 3:
                self.op("c10d::allreduce_", lambda: (self.wait(NCCL, COMPUTE), self.launch(ALL_REDUCE, NCCL)))
        self.tid = self.pid

    def step(self, number, with_faults):
        def body():
            self.span("user_annotation", "enumerate(DataLoader)#_MultiProcessingDataLoaderIter.__next__", micros=80,
                      body=lambda: setattr(self, "now", self.now + LATE_BY * (with_faults and number == LATE_STEP)))
            self.op("aten::copy_", lambda: self.copy("HtoD", "Pinned -> Device", 3 << 20, 130))
            for _ in range(LAYERS):
                self.op("aten::linear", self.linear)
                self.op("aten::gelu", lambda: self.launch(GELU))
            self.op("aten::_softmax",
                    lambda: self.launch(SOFTMAX, slower=12 if with_faults and number == SLOW_STEP else 1))
            self.backward()
            self.wait(COMPUTE, NCCL)
            self.span("user_annotation", "Optimizer.step#SGD.step",
                      lambda: self.op("aten::_foreach_add_", lambda: self.launch(SGD)))
            self.op("aten::item", self.read_loss)
        self.span("user_annotation", f"ProfilerStep#{number}", body)

    def head(self):
        return ('{\n  "schemaVersion": 1,\n  "deviceProperties": '
                f'[{{"id": {self.device}, "name": "Simulated GPU"}}],\n'
                f'  "distributedInfo": {{"backend": "nccl", "rank": {self.rank}, "world_size": 2}},\n'
                '  "traceEvents": [')

    def tail(self):
        names = [("process_name", 0, "python3"), ("thread_name", self.pid, f"thread {self.pid} (python3)"),
                 ("thread_name", self.pid + 30, f"thread {self.pid + 30} (pt_autograd_0)")]
        return ",".join("\n  " + json.dumps({"name": what, "ph": "M", "pid": self.pid, "tid": tid,
                                             "args": {"name": name}})
                        for what, tid, name in names) + f'\n  ],\n  "baseTimeNanoseconds": {BASE}\n}}\n'

    def pytorch(self):
        """As PyTorch does, it writes the operators first, and the base last."""
        return self.head() + "".join(map(event_text, self.host + self.gpu)) + self.tail()


def micros(time):
    return f"{time // 1000}.{time % 1000:03}"


def event_text(event):
    place = f'"pid": {event.pid}, "tid": {event.tid}'
    text = (f'\n  {{\n    "ph": "X", "cat": "{event.category}", "name": "{event.name}", {place},\n'
            f'    "ts": {micros(event.begin)}, "dur": {micros(event.end - event.begin)},\n'
            f'    "args": {{\n      {json.dumps(event.args)[1:-1]}\n    }}\n  }},')
    if "correlation" in event.args:
        phase = "s" if event.name in ("cudaLaunchKernel", "cudaMemcpyAsync") else "f"
        text += (f'\n  {{\n    "ph": "{phase}", "id": {event.args["correlation"]}, {place}, '
                 f'"ts": {micros(event.begin)},\n'
                 '    "cat": "ac2g", "name": "ac2g"' + ', "bp": "e"' * (phase == "f") + "\n  },")
    return text


ON_GPU = "start, end, deviceId, streamId, correlationId, globalPid"
NSIGHT_TABLES = {
    "StringIds": "id, value", "ThreadNames": "nameId, globalTid", "TARGET_INFO_SESSION_START_TIME": "utcEpochNs",
    "TARGET_INFO_CUDA_DEVICE": "gpuId, cudaId, pid", "TARGET_INFO_GPU": "id, name",
    "NVTX_EVENTS": "start, end, eventType, text, globalTid, textId",
    "CUPTI_ACTIVITY_KIND_RUNTIME": "start, end, globalTid, correlationId, nameId",
    "CUPTI_ACTIVITY_KIND_KERNEL": f"{ON_GPU}, demangledName", "CUPTI_ACTIVITY_KIND_GRAPH_TRACE": f"{ON_GPU}, graphId",
    "CUPTI_ACTIVITY_KIND_MEMCPY": f"{ON_GPU}, bytes, copyKind, srcKind, dstKind",
    "CUPTI_ACTIVITY_KIND_SYNCHRONIZATION": f"{ON_GPU}, syncType, eventId",
    "CUPTI_ACTIVITY_KIND_CUDA_EVENT": "streamId, correlationId, globalPid, eventId"}


def write_nsight(path, *trainings, epoch=BASE):
    """Each training is a process that sees only its own GPU, as device 0, and uses one event for every wait."""
    database, strings = sqlite3.connect(path), {}
    string = lambda text: strings.setdefault(text, len(strings) + 1)
    add = lambda table, *row: database.execute(f"insert into {table} values ({','.join('?' * len(row))})", row)
    database.execute("pragma page_size = 512")
    for table, columns in NSIGHT_TABLES.items():
        database.execute(f"create table {table} ({columns})")
    add("TARGET_INFO_SESSION_START_TIME", epoch)
    for training in trainings:
        process = 1 << 48 | training.pid << 24
        add("TARGET_INFO_CUDA_DEVICE", training.device, 0, training.pid)
        add("TARGET_INFO_GPU", training.device, "Simulated GPU")
        add("ThreadNames", string("python3"), process | training.pid)
        for number, (category, name, _, tid, begin, end, args) in enumerate(training.host + training.gpu):
            on_gpu = (begin, end, 0, tid, args.get("correlation"), process)
            if category in ("cpu_op", "user_annotation"):
                add("NVTX_EVENTS", begin, end, 59, name + f", op_id = {number}" * (category == "cpu_op"), process | tid,
                    None)
            elif category == "cuda_runtime":
                add("CUPTI_ACTIVITY_KIND_RUNTIME", begin, end, process | tid, args["correlation"],
                    string(name + "_v7000"))
            elif category == "kernel":
                add("CUPTI_ACTIVITY_KIND_KERNEL", *on_gpu, string(name))
            elif category == "gpu_memcpy":
                add("CUPTI_ACTIVITY_KIND_MEMCPY", *on_gpu, args["bytes"], *((1, 1, 2) if "HtoD" in name else (2, 2, 1)))
            elif name == "Stream Sync":
                add("CUPTI_ACTIVITY_KIND_SYNCHRONIZATION", *on_gpu, 3, 2**32 - 1)
            else:
                add("CUPTI_ACTIVITY_KIND_SYNCHRONIZATION", *on_gpu, 2, 6)
                add("CUPTI_ACTIVITY_KIND_CUDA_EVENT", args["wait_on_stream"], args["wait_on_cuda_event_record_corr_id"],
                    process, 6)
    for text, number in strings.items():
        add("StringIds", number, text)
    database.commit()
    database.close()
    return path
