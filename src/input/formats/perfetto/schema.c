#include "schema.h"

#define WAKEUP "comm$ pid- prio- success- target_cpu-"
#define CLOCK "name$ state cpu_id"
#define FENCE "context driver$ seqno timeline$"
#define OLD_JOB "entity* fence* hw_job_count- id job_count name$"
#define JOB "name$ job_count hw_job_count- dev$ fence_context fence_seqno client_id"
#define DEPENDENCY "fence_context fence_seqno ctx seqno"
#define VIRTIO "ctx_id dev- fence_id flags name$ num_free seqno type vq"
#define MALI_SYNC "id info_val1 info_val2 kctx_id kctx_tgid-"
#define MALI_FENCE "info_val1 info_val2 kctx_tgid- kctx_id id"
#define MALI_INTERRUPT "kctx_tgid- kctx_id info_val"
#define DISPLAY_MARKER "pid- trace_name$ trace_begin name$ type value-"

const TypedEvent typed_events[] = {
    {3, "print", "ip* buf$"},
    {4, "sched_switch", "prev_comm$ prev_pid- prev_prio- prev_state- next_comm$ next_pid- next_prio-"},
    {11, "cpu_frequency", "state cpu_id"},
    {12, "cpu_frequency_limits", "min_freq max_freq cpu_id"},
    {13, "cpu_idle", "state cpu_id"},
    {14, "clock_enable", CLOCK},
    {15, "clock_disable", CLOCK},
    {16, "clock_set_rate", CLOCK},
    {17, "sched_wakeup", WAKEUP},
    {18, "sched_blocked_reason", "pid- caller@ io_wait"},
    {20, "sched_waking", WAKEUP},
    {21, "ipi_entry", "reason$"},
    {22, "ipi_exit", "reason$"},
    {24, "softirq_entry", "vec"},
    {25, "softirq_exit", "vec"},
    {26, "softirq_raise", "vec"},
    {36, "irq_handler_entry", "irq- name$ handler"},
    {37, "irq_handler_exit", "irq- ret-"},
    {38, "sync_pt", "timeline$ value$"},
    {39, "sync_timeline", "name$ value$"},
    {40, "sync_wait", "name$ status- begin"},
    {50, "binder_transaction", "debug_id- target_node- to_proc- to_thread- reply- code flags"},
    {51, "binder_transaction_received", "debug_id-"},
    {52, "binder_set_priority", "proc- thread- old_prio new_prio desired_prio"},
    {58, "workqueue_execute_start", "work* function@"},
    {59, "workqueue_queue_work", "work* function@ workqueue$ req_cpu- cpu-"},
    {67, "cgroup_attach_task", "dst_root- dst_id- pid- comm$ cname$ dst_level- dst_path$"},
    {80, "tracing_mark_write", "pid- trace_name$ trace_begin"},
    {114, "sched_wakeup_new", WAKEUP},
    {125, "block_rq_complete", "dev sector nr_sector errors- rwbs$ cmd$ error-"},
    {235, "task_newtask", "pid- comm$ clone_flags oom_score_adj-"},
    {236, "task_rename", "pid- oldcomm$ newcomm$ oom_score_adj-"},
    {237, "sched_process_exec", "filename$ pid- old_pid-"},
    {238, "sched_process_exit", "comm$ pid- tgid- prio-"},
    {239, "sched_process_fork", "parent_comm$ parent_pid- child_comm$ child_pid-"},
    {240, "sched_process_free", "comm$ pid- prio-"},
    {313, "rss_stat", "member- size- curr mm_id"},
    {316, "fence_init", FENCE},
    {317, "fence_destroy", FENCE},
    {318, "fence_enable_signal", FENCE},
    {319, "fence_signaled", FENCE},
    {320, "clk_enable", "name$"},
    {321, "clk_disable", "name$"},
    {322, "clk_set_rate", "name$ rate"},
    {323, "binder_transaction_alloc_buf", "data_size debug_id- offsets_size extra_buffers_size"},
    {325, "signal_generate", "code- comm$ group- pid- result- sig-"},
    {326, "oom_score_adj_update", "comm$ oom_score_adj- pid-"},
    {331, "0", "flag- name$ pid- value-"},
    {332, "gpu_frequency", "gpu_id state"},
    {333, "sde_tracing_mark_write", "pid- trace_name$ trace_type value- trace_begin"},
    {340, "gpu_mem_total", "gpu_id pid size"},
    {348, "dpu_tracing_mark_write", DISPLAY_MARKER},
    {349, "g2d_tracing_mark_write", "pid- 4:name$ type value-"},
    {350, "mali_tracing_mark_write", "name$ pid- type value-"},
    {353, "sched_pi_setprio", "comm$ newprio- oldprio- pid-"},
    {409, "drm_vblank_event", "crtc- high_prec seq time-"},
    {410, "drm_vblank_event_delivered", "crtc- file* seq"},
    {411, "drm_sched_job", OLD_JOB},
    {412, "drm_run_job", OLD_JOB},
    {413, "drm_sched_process_job", "fence*"},
    {414, "dma_fence_init", FENCE},
    {415, "dma_fence_emit", FENCE},
    {416, "dma_fence_signaled", FENCE},
    {417, "dma_fence_wait_start", FENCE},
    {418, "dma_fence_wait_end", FENCE},
    {467, "lwis_tracing_mark_write", "lwis_name$ type pid- func_name$ value-"},
    {468, "virtio_gpu_cmd_queue", VIRTIO},
    {469, "virtio_gpu_cmd_response", VIRTIO},
    {470, "mali_KCPU_CQS_SET", MALI_SYNC},
    {471, "mali_KCPU_CQS_WAIT_START", MALI_SYNC},
    {472, "mali_KCPU_CQS_WAIT_END", MALI_SYNC},
    {473, "mali_KCPU_FENCE_SIGNAL", MALI_FENCE},
    {474, "mali_KCPU_FENCE_WAIT_START", MALI_FENCE},
    {475, "mali_KCPU_FENCE_WAIT_END", MALI_FENCE},
    {482, "mali_CSF_INTERRUPT_START", MALI_INTERRUPT},
    {483, "mali_CSF_INTERRUPT_END", MALI_INTERRUPT},
    {484, "samsung_tracing_mark_write", "pid- trace_name$ trace_begin trace_type value-"},
    {488, "gpu_work_period", "gpu_id uid start_time_ns end_time_ns total_active_duration_ns"},
    {490, "panel_write_generic", DISPLAY_MARKER},
    {509, "kgsl_gpu_frequency", "gpu_freq gpu_id"},
    {534, "adreno_cmdbatch_queued", "id timestamp queued flags prio"},
    {535, "adreno_cmdbatch_submitted",
     "id timestamp inflight- flags ticks secs usecs prio- rb_id- rptr wptr q_inflight- dispatch_queue-"},
    {536, "adreno_cmdbatch_sync", "id timestamp ticks prio-"},
    {537, "adreno_cmdbatch_retired",
     "id timestamp inflight- recovery flags start retire prio- rb_id- rptr wptr q_inflight- fault_recovery "
     "dispatch_queue submitted_to_rb retired_on_gmu active"},
    {541, "devfreq_frequency", "dev_name$ freq prev_freq busy_time total_time"},
    {548, "mali_gpu_power_state", "change_ns from_state- to_state-"},
    {553, "hrtimer_expire_entry", "hrtimer* now- function@"},
    {557, "timer_expire_entry", "timer* now function@ baseclk"},
    {559, "local_timer_entry", "vector-"},
    {560, "local_timer_exit", "vector-"},
    {591, "drm_sched_job_add_dep", DEPENDENCY},
    {592, "drm_sched_job_done", "fence_context fence_seqno"},
    {593, "drm_sched_job_queue", JOB},
    {594, "drm_sched_job_run", JOB},
    {595, "drm_sched_job_unschedulable", DEPENDENCY},
    {601, "gpu_power_state", "old_state- new_state-"},
};
const size_t typed_event_count = COUNT_OF(typed_events);

const NamedEvents named_events[] = {
    {19, "", "sched_cpu_hotplug"},
    {23, "", "ipi_raise"},
    {27, "i2c_", "read write result reply"},
    {31, "smbus_", "read write result reply"},
    {35, "", "lowmemory_kill"},
    {41, "ext4_", "da_write_begin da_write_end sync_file_enter sync_file_exit"},
    {45, "", "block_rq_issue"},
    {46, "mm_vmscan_", "direct_reclaim_begin direct_reclaim_end kswapd_wake kswapd_sleep"},
    {53, "binder_", "lock locked unlock"},
    {56, "workqueue_", "activate_work execute_end"},
    {60, "regulator_",
     "disable disable_complete enable enable_complete enable_delay set_voltage set_voltage_complete"},
    {68, "cgroup_", "mkdir remount rmdir transfer_tasks destroy_root release rename setup_root"},
    {76, "mdp_", "cmd_kickoff commit perf_set_ot sspp_change"},
    {81, "mdp_",
     "cmd_pingpong_done compare_bw perf_set_panic_luts sspp_set cmd_readptr_done misr_crc perf_set_qos_luts "
     "trace_counter cmd_release_bw mixer_update perf_set_wm_levels video_underrun_done cmd_wait_pingpong "
     "perf_prefill_calc perf_update_bus"},
    {96, "", "rotator_bw_ao_as_context mm_filemap_add_to_page_cache mm_filemap_delete_from_page_cache"},
    {99, "mm_compaction_",
     "begin defer_compaction deferred defer_reset end finished isolate_freepages isolate_migratepages "
     "kcompactd_sleep kcompactd_wake migratepages suitable try_to_compact_pages wakeup_kcompactd"},
    {113, "", "suspend_resume"},
    {115, "block_",
     "bio_backmerge bio_bounce bio_complete bio_frontmerge bio_queue bio_remap dirty_buffer getrq plug "
     "rq_abort"},
    {126, "", "block_rq_insert"},
    {128, "block_", "rq_remap rq_requeue sleeprq split touch_buffer unplug"},
    {241, "sched_process_", "hang wait"},
    {243, "f2fs_",
     "do_submit_bio evict_inode fallocate get_data_block get_victim iget iget_exit new_inode readpage "
     "reserve_new_block set_page_dirty submit_write_page sync_file_enter sync_file_exit sync_fs truncate "
     "truncate_blocks_enter truncate_blocks_exit truncate_data_blocks_range truncate_inode_blocks_enter "
     "truncate_inode_blocks_exit truncate_node truncate_nodes_enter truncate_nodes_exit "
     "truncate_partial_nodes "
     "unlink_enter unlink_exit vm_page_mkwrite write_begin write_checkpoint write_end"},
    {298, "",
     "kfree kmalloc kmalloc_node kmem_cache_alloc kmem_cache_alloc_node kmem_cache_free migrate_pages_end "
     "migrate_pages_start migrate_retry"},
    {307, "mm_page_", "alloc alloc_extfrag alloc_zone_locked free free_batched pcpu_drain"},
    {314, "ion_heap_", "shrink grow"},
    {324, "", "signal_deliver"},
    {328, "", "mm_event_record sys_enter sys_exit"},
    {334, "", "mark_victim ion_stat ion_buffer_create ion_buffer_destroy scm_call_start scm_call_end"},
    {341, "",
     "thermal_temperature cdev_update cpuhp_exit cpuhp_multi_enter cpuhp_enter cpuhp_latency "
     "fastrpc_dma_stat"},
    {351, "", "dma_heap_stat cpuhp_pause"},
    {354, "sde_", "evtlog perf_calc_crtc perf_crtc_update perf_set_qos_luts perf_update_bus"},
    {359, "",
     "rss_stat_throttled netif_receive_skb net_dev_xmit inet_sock_set_state tcp_retransmit_skb "
     "cros_ec_sensorhub_data napi_gro_receive_entry napi_gro_receive_exit kfree_skb"},
    {404, "", "wakeup_source_activate wakeup_source_deactivate ufshcd_command ufshcd_clk_gating console"},
    {419, "", "f2fs_iostat f2fs_iostat_latency sched_cpu_util_cfs v4l2_qbuf v4l2_dqbuf"},
    {424, "vb2_v4l2_", "buf_queue buf_done qbuf dqbuf"},
    {428, "dsi_", "cmd_fifo_status rx tx"},
    {431, "android_fs_", "dataread_end dataread_start datawrite_end datawrite_start fsync_end fsync_start"},
    {437, "funcgraph_", "entry exit"},
    {439, "virtio_video_", "cmd cmd_done resource_queue resource_queue_done"},
    {443, "mm_shrink_slab_", "start end"},
    {465, "cma_alloc_", "start info"},
    {481, "", "suspend_resume_minimal"},
    {485, "", "binder_command binder_return sched_switch_with_ctrs"},
    {489, "", "rpm_status"},
    {491, "", "sched_migrate_task dpu_dsi_cmd_fifo_status dpu_dsi_rx dpu_dsi_tx"},
    {495, "f2fs_", "background_gc gc_begin gc_end"},
    {498, "fastrpc_dma_", "free alloc unmap map"},
    {502, "",
     "google_icc_event google_irm_event device_pm_callback_start device_pm_callback_end "
     "thermal_exynos_acpm_bulk "
     "thermal_exynos_acpm_high_overhead dcvsh_freq"},
    {510, "mali_PM_MCU_",
     "HCTL_CORES_DOWN_SCALE_NOTIFY_PEND HCTL_CORES_NOTIFY_PEND HCTL_CORE_INACTIVE_PEND HCTL_MCU_ON_RECHECK "
     "HCTL_SHADERS_CORE_OFF_PEND HCTL_SHADERS_PEND_OFF HCTL_SHADERS_PEND_ON HCTL_SHADERS_READY_OFF IN_SLEEP "
     "OFF "
     "ON ON_CORE_ATTR_UPDATE_PEND ON_GLB_REINIT_PEND ON_HALT ON_HWCNT_DISABLE ON_HWCNT_ENABLE ON_PEND_HALT "
     "ON_PEND_SLEEP ON_SLEEP_INITIATE PEND_OFF PEND_ON_RELOAD POWER_DOWN RESET_WAIT"},
    {533, "", "bcl_irq_trigger"},
    {538, "", "pixel_mm_kswapd_wake pixel_mm_kswapd_done sched_wakeup_task_attr"},
    {542, "", "kprobe_event param_set_value_cpm do_sys_open open_exec block_io_start block_io_done"},
    {549, "disp_", "dpu_underrun vblank_irq_enable"},
    {551, "hrtimer_", "start cancel"},
    {554, "", "hrtimer_expire_exit timer_start timer_cancel"},
    {558, "", "timer_expire_exit"},
    {605, "disp_", "frame_done_timeout frame_start_timeout"},
    {607, "mm_vmscan_memcg_reclaim_", "begin end"},
    {609, "disp_", "frame_done_missing frame_start_missing"},
};
const size_t named_event_count = COUNT_OF(named_events);

#define SLICE "name$ track is_legacy is_child"

const TypedEvent entry_events[ENTRY_KIND_COUNT] = {
    [ENTRY_SLICE_BEGIN] = {0, "track_slice_begin", SLICE " frame_state affects_smoothness layer_tree"},
    [ENTRY_SLICE_END] = {0, "track_slice_end", SLICE},
    [ENTRY_INSTANT] = {0, "track_instant", SLICE},
    [ENTRY_TRACK_COUNTER] = {0, "track_counter", "name$ track value. unit$"},
    [ENTRY_RENDER_STAGE] = {0, "gpu_render_stage",
                            "queue$ stage$ duration_ns context submission_id gpu_id gpu sequence"},
    [ENTRY_QUEUE_SUBMIT] = {0, "vk_queue_submit", "submission_id duration_ns vk_queue*"},
    [ENTRY_GPU_COUNTER] = {0, "gpu_counter", "name$ value. unit$ gpu_id looks_forward"},
    [ENTRY_GPU_MEMORY] = {0, "gpu_mem_total", "gpu_id pid size"},
    [ENTRY_GPU_FREQUENCY] = {0, "gpu_frequency", "gpu_id state"},
    [ENTRY_FRAME] = {0, "frame_timeline",
                     "token- jank_type present_type on_time_finish layer$ duration_ns due_ns- deadline_ns- "
                     "display_token-"},
    [ENTRY_PACKETS_LOST] = {0, "packets_lost", "gap_ns had_stages had_task_states"},
    [ENTRY_TASK_STATE] = {0, "generic_kernel_task_state", "cpu- tid- comm$ state$ prio- is_idle"},
    [ENTRY_TASK_RENAME] = {0, "generic_kernel_task_rename", "tid- comm$"},
    [ENTRY_CPU_FREQUENCY] = {0, "cpu_frequency", "state cpu_id"},
    [ENTRY_SAMPLE] = {0, "perf_sample", "cpu- stack kind"},
};
