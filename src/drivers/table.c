/* Every driver. A new one is a file and a row here. */
#include "gpugantt/drivers/table.h"

#define DRIVERS(ROW)                                                                                         \
    ROW(android_driver)   /* gpu_job_enqueue, gpu_sched_switch */                                            \
    ROW(gator_driver)     /* gpu_activity_* */                                                               \
    ROW(mali_driver)      /* mali_job_slots_event, mali_timeline_event */                                    \
    ROW(rogue_driver)     /* PowerVR */                                                                      \
    ROW(tegra_driver)     /* NVDLA, PVA and the Tegra DRM engines */                                         \
    ROW(host1x_driver)    /* after tegra_driver, whose jobs it gives way to */                               \
    ROW(drm_sched_driver) /* the scheduler that most DRM drivers share */                                    \
    ROW(amdgpu_driver)                                                                                       \
    ROW(i915_driver)                                                                                         \
    ROW(xe_driver)                                                                                           \
    ROW(msm_driver)                                                                                          \
    ROW(kgsl_driver)                                                                                         \
    ROW(v3d_driver)                                                                                          \
    ROW(vc4_driver)                                                                                          \
    ROW(radeon_driver)                                                                                       \
    ROW(virtio_gpu_driver)                                                                                   \
    ROW(ivpu_driver)                                                                                         \
    ROW(dma_fence_driver)        /* ends other drivers' jobs; threads that wait */                           \
    ROW(marker_driver)           /* trace_marker; before all that need the writers' processes */             \
    ROW(render_stage_driver)     /* after all that make the kernel's jobs */                                 \
    ROW(track_driver)            /* the rest of Perfetto's own events */                                     \
    ROW(cuda_driver)             /* and ROCm, from their profilers */                                        \
    ROW(android_graphics_driver) /* what its spans' names say */                                             \
    ROW(android_runtime_driver)  /* calls, locks and garbage collection */                                   \
    ROW(android_start_driver)                                                                                \
    ROW(move_driver)       /* GPU memory */                                                                  \
    ROW(gpu_fence_driver)  /* dma_fence_init; after all that add such fences */                              \
    ROW(engine_driver)     /* what the blocks are for */                                                     \
    ROW(display_driver)    /* vblanks */                                                                     \
    ROW(power_driver)      /* frequency, memory and work periods */                                          \
    ROW(task_driver)       /* threads' lives, names and processes */                                         \
    ROW(task_state_driver) /* the same, from other kernels */                                                \
    ROW(cpu_power_driver)  /* frequencies and idle states, on demand */                                      \
    ROW(irq_driver)                                                                                          \
    ROW(mm_driver)                                                                                           \
    ROW(block_driver)                                                                                        \
    ROW(sample_driver)  /* CPU samples, and the stacks of switches */                                        \
    ROW(stack_driver)   /* where threads sleep */                                                            \
    ROW(control_driver) /* signals and cgroups */                                                            \
    ROW(workqueue_driver)                                                                                    \
    ROW(binder_driver)                                                                                       \
    ROW(sched_driver) /* threads on the CPUs, likewise */

#define DECLARE_DRIVER(name) extern const Driver name;
#define ADDRESS(name) &(name),

DRIVERS(DECLARE_DRIVER)

const Driver *const drivers[] = {DRIVERS(ADDRESS)};
const size_t driver_count = COUNT_OF(drivers);
