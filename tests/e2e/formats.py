"""The layout and the text of each event that the tests write: (system, fields, text)."""


def seconds(nanos):
    micros = (nanos + 500) // 1000
    return f"{micros // 10**6}.{micros % 10**6:06}"


def signed(value):
    return value - (1 << 32) if value >> 31 else value


OLD_JOB = ("gpu_scheduler", "ptr entity, ptr fence, str name, u64 id, u32 job_count, s32 hw_job_count",
           "entity={entity:016x}, id={id}, fence={fence:016x}, ring={name}, job count:0, hw job count:1")
JOB = ("gpu_scheduler", "str name, u32 job_count, s32 hw_job_count, str dev, u64 fence_context, u64 fence_seqno, u64 client_id",
       "dev={dev}, fence={fence_context}:{fence_seqno}, ring={name}, job count:0, hw job count:1, client_id:{client_id}")
DEPENDENCY = "u64 fence_context, u64 fence_seqno, u64 ctx, u64 seqno"
AMDGPU = ("amdgpu", "u64 sched_job_id, str timeline, u32 context, u32 seqno, str ring, u32 num_ibs",
          "sched_job={sched_job_id}, timeline={timeline}, context={context}, seqno={seqno}, ring_name={timeline}, num_ibs=1")
AMDGPU_617 = ("amdgpu", "str timeline, u64 context, u64 seqno, str ring, u32 num_ibs",
              "timeline={timeline}, fence={context}:{seqno}, ring_name={timeline}, num_ibs=1")
FENCE = ("dma_fence", "str driver, str timeline, u32 context, u32 seqno", "driver={driver} timeline={timeline} context={context} seqno={seqno}")
SYNCPOINT = ("tegra", "u32 job_id, u32 syncpt_id, u32 threshold", "job_id={job_id} syncpt_id={syncpt_id} threshold={threshold}")
REQUEST, REQUEST_TEXT = "u32 dev, u64 ctx, u16 class, u16 instance, u32 seqno", "dev={dev}, engine={class}:{instance}, ctx={ctx}, seqno={seqno}"
OLD_REQUEST = ("i915", "u32 dev, u32 ring, u32 ctx, u32 seqno, u32 global", "dev={dev}, ring={ring}, ctx={ctx}, seqno={seqno}, global={global}")
XE_JOB = ("xe", "str dev, u32 seqno, u32 lrc_seqno, u8 gt_id, u16 guc_id, u32 guc_state, u32 flags, s32 error, ptr fence, u64 batch_addr",
          "dev={dev}, fence={fence:016x}, seqno={seqno}, lrc_seqno={seqno}, gt={gt_id}, guc_id={guc_id}, "
          "batch_addr=0x0000001a0000, guc_state=0x3, flags=0x0, error=0")
XE_JOB_612 = ("xe", "str dev, u32 seqno, u16 guc_id, s32 error, ptr fence", "dev={dev}, fence={fence:016x}, seqno={seqno}, guc_id={guc_id}, error={error}")
V3D_JOB = ("v3d", "u32 dev, u64 seqno", "dev={dev}, seqno={seqno}")
VC4_JOB = ("vc4", "u32 dev, u64 seqno", "dev=0, seqno={seqno}")
RADEON_FENCE = ("radeon", "u32 dev, s32 ring, u32 seqno", "dev={dev}, ring={ring}, seqno={seqno}")
VIRTIO_61 = ("virtio_gpu", "s32 dev, u32 vq, ptr name, u32 type, u32 flags, u64 fence_id, u32 ctx_id",
             "vdev={dev} vq={vq} name=control type=0x{type:x} flags=0x{flags:x} fence_id={fence_id} ctx_id={ctx_id}")
VIRTIO = ("virtio_gpu", VIRTIO_61[1].replace("ptr", "str") + ", u32 num_free, u32 seqno", VIRTIO_61[2] + " num_free=255 seqno={seqno}")
IVPU_WORDS = {"create": 0xffffffffc0b4a1e3, "submit": 0xffffffffc0b4a0f0, "done": 0xffffffffc0b4a155}  # their addresses

FORMATS = {
    "print": ("ftrace", "ulong ip, rest buf", "{buf}"),
    "sched_switch": ("sched", "comm prev_comm, s32 prev_pid", "prev_comm={prev_comm} prev_pid={prev_pid} prev_prio=120 prev_state=S ==> next_comm=swapper/0 next_pid=0 next_prio=120"),
    "gpu_job_enqueue": ("gpu", "u32 ctx_id, u32 job_id, str type", "ctx_id={ctx_id} job_id={job_id} type={type}"),
    "sched_switch/whole": ("sched", "comm prev_comm, s32 prev_pid, s32 prev_prio, s64 prev_state, comm next_comm, s32 next_pid, s32 next_prio",
                           lambda values: "prev_comm={prev_comm} prev_pid={prev_pid} prev_prio=120 prev_state={0} ==> next_comm={next_comm} next_pid={next_pid} next_prio=120"
                           .format({0: "R", 1: "S", 16: "X"}[values["prev_state"]], **values)),
    "binder_transaction": ("binder", "s32 debug_id, s32 target_node, s32 to_proc, s32 to_thread, s32 reply, u32 code, u32 flags",
                           "transaction={debug_id} dest_node={target_node} dest_proc={to_proc} dest_thread={to_thread} reply={reply} flags={flags:#x} code={code:#x}"),
    "binder_transaction_received": ("binder", "s32 debug_id", "transaction={debug_id}"),
    "gpu_sched_switch": ("gpu", "str gpu_name, u64 timestamp, u32 next_ctx_id, s32 next_prio, u32 next_job_id",
                         lambda v: "gpu_name={gpu_name} ts={0} next_ctx_id={next_ctx_id} next_prio={next_prio} next_job_id={next_job_id}".format(seconds(v["timestamp"]), **v)),
    "gpu_activity_start": ("gpu", "s32 gpu_unit, s32 gpu_core, comm comm, s32 pid", "unit={gpu_unit} core={gpu_core} comm={comm} pid={pid}"),
    "gpu_activity_stop": ("gpu", "s32 gpu_unit, s32 gpu_core", "unit={gpu_unit} core={gpu_core}"),
    "mali_job_slots_event": ("mali", "u32 event_id, u32 tgid, u32 pid, u8 job_id", "event={event_id} tgid={tgid} pid={pid} job_id={job_id}"),
    "mali_timeline_event": ("mali", "u32 event_id, u32 d0, u32 d1, u32 d2, u32 d3, u32 d4", "event={event_id}"),
    "rogue_job_enqueue": ("rogue", "u32 gpu_id, u32 ctx_id, u32 int_id, u32 ext_id, str kick_type",
                          "gpu={gpu_id}, ctx_id={ctx_id} int_id={int_id} ext_id={ext_id} kick_type={kick_type}"),
    "rogue_sched_switch": ("rogue", "str work_type, u32 switch_type, u64 timestamp, u32 gpu_id, u32 next_ctx_id, u32 next_prio, u32 next_int_id, u32 next_ext_id",
                           lambda v: "ts={0} gpu={gpu_id} next_ctx_id={next_ctx_id} next_int_id={next_int_id} next_ext_id={next_ext_id} next_prio={next_prio} "
                                     "work_type={work_type} switch_type={1}".format(seconds(v["timestamp"]), ("", "begin", "end")[v["switch_type"]], **v)),
    "rogue_events_lost": ("rogue", "u32 event_source, u32 gpu_id, u32 last_ordinal, u32 curr_ordinal", "event_source=GPU gpu=0 last_ordinal={last_ordinal} curr_ordinal={curr_ordinal}"),
    "job_submit": ("tegra", "ptr dev, u32 class_id, u32 job_id, u32 num_fences, u64 hw_timestamp", "15340000.engine class={class_id:02x} id={job_id} fences={num_fences} ts={hw_timestamp}"),
    "job_prefence": SYNCPOINT,
    "job_postfence": SYNCPOINT,
    "job_timestamps": ("tegra", "u32 job_id, u64 begin, u64 end", "job_id={job_id} begin={begin} end={end}"),
    "drm_sched_job": OLD_JOB,
    "drm_run_job": OLD_JOB,
    "drm_sched_process_job": ("gpu_scheduler", "ptr fence", "fence={fence:016x} signaled"),
    "drm_sched_job_wait_dep": ("gpu_scheduler", "str name, u64 id, ptr fence, u64 ctx, u32 seqno", "job ring={name}, id={id}, depends fence={fence:016x}, context={ctx}, seq={seqno}"),
    "drm_sched_job_queue": JOB,
    "drm_sched_job_run": JOB,
    "drm_sched_job_done": ("gpu_scheduler", "u64 fence_context, u64 fence_seqno", "fence={fence_context}:{fence_seqno} signaled"),
    "drm_sched_job_add_dep": ("gpu_scheduler", DEPENDENCY, "fence={fence_context}:{fence_seqno} depends on fence={ctx}:{seqno}"),
    "drm_sched_job_unschedulable": ("gpu_scheduler", DEPENDENCY, "fence={fence_context}:{fence_seqno} depends on unsignalled fence={ctx}:{seqno}"),
    "amdgpu_cs_ioctl": AMDGPU,
    "amdgpu_sched_run_job": AMDGPU,
    "amdgpu_cs_ioctl/6.17": AMDGPU_617,
    "amdgpu_sched_run_job/6.17": AMDGPU_617,
    "dma_fence_signaled": FENCE,
    "dma_fence_wait_start": FENCE,
    "dma_fence_wait_end": FENCE,
    "i915_request_add": ("i915", REQUEST + ", u32 tail", REQUEST_TEXT + ", tail=1184"),
    "i915_request_submit": ("i915", REQUEST + ", u32 tail", REQUEST_TEXT + ", tail=1184"),
    "i915_request_retire": ("i915", REQUEST + ", u32 tail", REQUEST_TEXT + ", tail=1184"),
    "i915_request_in": ("i915", REQUEST + ", u32 port, s32 prio", REQUEST_TEXT + ", prio={prio}, port={port}"),
    "i915_request_out": ("i915", REQUEST + ", u32 completed", REQUEST_TEXT + ", completed?={completed}"),
    "i915_gem_request_add": OLD_REQUEST,
    "i915_gem_request_retire": OLD_REQUEST,
    "intel_engine_notify": ("i915", "u32 dev, u32 ring, u32 seqno, u8 waiters", "dev={dev}, ring={ring}, seqno={seqno}, waiters=1"),
    "xe_sched_job_exec": XE_JOB,
    "xe_sched_job_run": XE_JOB,
    "xe_sched_job_exec/6.12": XE_JOB_612,
    "xe_sched_job_run/6.12": XE_JOB_612,
    "xe_sched_job_set_error": XE_JOB_612,
    "xe_exec_queue_submit": ("xe", "str dev, u32 class, u32 logical_mask, u8 gt_id, u16 width, u16 guc_id",
                             "dev={dev}, {class}:0x{logical_mask:x}, gt={gt_id}, width=1, guc_id={guc_id}, guc_state=0x3, flags=0x0"),
    "xe_hw_fence_signal": ("xe", "str dev, u64 ctx, u32 seqno, ptr fence", "dev={dev}, ctx=0x{ctx:016x}, fence={fence:016x}, seqno={seqno}"),
    "xe_exec_queue_create": ("xe", "str dev, u32 class, u32 logical_mask, u8 gt_id, u16 width, u16 guc_id",
                             "dev={dev}, {class}:0x{logical_mask:x}, gt={gt_id}, width=1, guc_id={guc_id}, guc_state=0x0, flags=0x0"),
    "msm_gpu_submit": ("drm_msm_gpu", "s32 pid, u32 id, u32 ringid, u32 nr_cmds, u32 nr_bos", "id={id} pid={pid} ring={ringid} bos=14 cmds=2"),
    "msm_gpu_submit_flush": ("drm_msm_gpu", "s32 pid, u32 id, u32 ringid, u32 seqno, u64 ticks",
                             lambda v: "id={id} pid={pid} ring={ringid}:{0} ticks={ticks}".format(signed(v["seqno"]), **v)),
    "msm_gpu_submit_retired": ("drm_msm_gpu", "s32 pid, u32 id, u32 ringid, u32 seqno, u64 elapsed, u64 clock, u64 start_ticks, u64 end_ticks",
                               lambda v: "id={id} pid={pid} ring={ringid}:{0} elapsed={elapsed} ns mhz=585 start={start_ticks} end={end_ticks}".format(signed(v["seqno"]), **v)),
    "adreno_cmdbatch_queued": ("kgsl", "u32 id, u32 timestamp, u32 queued, u32 flags, u32 prio", "ctx={id} ctx_prio={prio} ts={timestamp} queued=1 flags=CTX_SWITCH|EOF"),
    "adreno_cmdbatch_sync": ("kgsl", "u32 id, u32 timestamp, u64 ticks, s32 prio", "ctx={id} ctx_prio={prio} ts={timestamp} ticks={ticks}"),
    "adreno_cmdbatch_submitted": ("kgsl", "u32 id, u32 timestamp, s32 inflight, u32 flags, u64 ticks, s32 prio, s32 rb_id",
                                  "ctx={id} ctx_prio={prio} ts={timestamp} inflight=1 flags=none ticks={ticks} time=50.1234 rb_id=2 r/w=1a0/1f4, q_inflight=1 dq_id=0"),
    "adreno_cmdbatch_retired": ("kgsl", "u32 id, u32 timestamp, s32 inflight, u32 recovery, u32 flags, u64 start, u64 retire, s32 prio, s32 rb_id",
                                "ctx={id} ctx_prio={prio} ts={timestamp} inflight=0 recovery=none flags=none start={start} retire={retire} rb_id=2, r/w=1f4/1f4, q_inflight=0"),
    "adreno_cmdbatch_queued/depth": ("kgsl", "u32 id, u32 timestamp, u32 queued, u32 flags", "ctx={id} ts={timestamp} queued={queued} flags=none"),
    "adreno_cmdbatch_retired/active": ("kgsl", "u32 id, u32 timestamp, u64 start, u64 retire, s32 prio, u64 active",
                                       "ctx={id} ctx_prio={prio} ts={timestamp} start={start} retire={retire} retired_on_gmu=0 active={active}"),
    "syncpoint_timestamp": ("kgsl", "u32 syncobj_context_id, u32 context_id, u32 timestamp", "ctx={syncobj_context_id} sync ctx={context_id} ts={timestamp}"),
    "syncpoint_fence_expire": ("kgsl", "str fence_name, u32 syncobj_context_id", "ctx={syncobj_context_id} fence={fence_name}"),
    "v3d_submit_cl": ("v3d", "u32 dev, u8 is_render, u64 seqno, u32 ctnqba, u32 ctnqea",
                      lambda v: "dev={dev}, {0}, seqno={seqno}, 0x00120000..0x0012000e".format("RCL" if v["is_render"] else "BCL", **v)),
    "v3d_bcl_irq": V3D_JOB,
    "v3d_rcl_irq": V3D_JOB,
    "vc4_submit_cl_ioctl": ("vc4", "u32 dev, u32 bin_cl_size, u32 shader_rec_size, u32 bo_count", "dev=0, bin_cl_size={bin_cl_size}, shader_rec_size=96, bo_count=7"),
    "vc4_submit_cl": ("vc4", "u32 dev, u8 is_render, u64 seqno, u32 ctnqba, u32 ctnqea",
                      lambda v: "dev=0, {0}, seqno={seqno}, 0xde000000..0xde000120".format("RCL" if v["is_render"] else "BCL", **v)),
    "vc4_bcl_end_irq": VC4_JOB,
    "vc4_rcl_end_irq": VC4_JOB,
    "vc4_wait_for_seqno_begin": ("vc4", "u32 dev, u64 seqno, u64 timeout", "dev=0, seqno={seqno}, timeout=18446744073709551615"),
    "vc4_wait_for_seqno_end": VC4_JOB,
    "radeon_cs": ("radeon", "u32 ring, u32 dw, u32 fences", "ring={ring}, dw=1840, fences={fences}"),
    "radeon_fence_emit": RADEON_FENCE,
    "radeon_fence_wait_begin": RADEON_FENCE,
    "radeon_fence_wait_end": RADEON_FENCE,
    "virtio_gpu_cmd_queue": VIRTIO,
    "virtio_gpu_cmd_response": VIRTIO,
    "virtio_gpu_cmd_queue/6.1": VIRTIO_61,
    "virtio_gpu_cmd_response/6.1": VIRTIO_61,
    "job": ("vpu", "ptr event, u32 ctx_id, u32 engine_id, u32 job_id",
            lambda v: "{0} context:{ctx_id} engine:{engine_id} job:{job_id}".format(next(word for word in IVPU_WORDS if IVPU_WORDS[word] == v["event"]), **v)),
    "host1x_channel_submit": ("host1x", "str name, u32 cmdbufs, u32 relocs, u32 syncpt_id, u32 syncpt_incrs",
                              "name={name}, cmdbufs=2, relocs=0, syncpt_id={syncpt_id}, syncpt_incrs=1"),
    "host1x_channel_submitted": ("host1x", "str name, u32 syncpt_base, u32 syncpt_max",
                                 lambda v: f"name={v['name']}, syncpt_base={signed(v['syncpt_base'])}, syncpt_max={signed(v['syncpt_max'])}"),
    "host1x_channel_submitted/6.1": ("host1x", "ptr name, u32 syncpt_base, u32 syncpt_max",
                                     "name=(0x{name:x}:15340000.vic)[UNSAFE-MEMORY], syncpt_base={syncpt_base}, syncpt_max={syncpt_max}"),
    "host1x_channel_submit_complete": ("host1x", "str name, s32 count, u32 thresh", lambda v: f"name={v['name']}, count={v['count']}, thresh={signed(v['thresh'])}"),
    "host1x_syncpt_load_min": ("host1x", "u32 id, u32 val", lambda v: f"id={v['id']}, val={signed(v['val'])}"),
    "gpu_mem_total": ("gpu_mem", "u32 gpu_id, u32 pid, u64 size", "gpu_id={gpu_id} pid={pid} size={size}"),
    "drm_vblank_event": ("drm", "s32 crtc, u32 seq", "crtc={crtc}, seq={seq}"),
    "gpu_frequency": ("power", "u32 state, u32 gpu_id", "state={state} gpu_id={gpu_id}"),
    "gpu_frequency/kgsl": ("kgsl", "u32 gpu_freq, u32 gpu_id", "gpu_freq={gpu_freq}Khz gpu_id={gpu_id}"),
    "devfreq_frequency": ("devfreq", "str dev_name, ulong freq, ulong prev_freq", "dev_name={dev_name:30} freq={freq:<12} prev_freq={prev_freq:<12} load=71"),
    "gpu_work_period": ("power", "u32 gpu_id, u32 uid, u64 start_time_ns, u64 end_time_ns, u64 total_active_duration_ns",
                        "gpu_id={gpu_id} uid={uid} start_time_ns={start_time_ns} end_time_ns={end_time_ns} total_active_duration_ns={total_active_duration_ns}"),
}
