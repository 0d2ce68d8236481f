/* GPU drivers that gpugantt knows of and makes no jobs from, so that their users are told why. */
#include "gpugantt/drivers/table.h"

const UnreadDriver unread_drivers[] = {
    {"gk20a_|nvgpu_", "nvgpu", true, "its events are not read, but its software profiler's raw_data is"},
    {"nvhost_", "nvhost", true,
     "its own events are not read, but job_submit and job_timestamps are, on kernels that have them"},
    {"mali_CSF_|mali_KCPU_|mali_PM_MCU_", "Arm's driver for Mali GPUs with CSF firmware", false,
     "the kernel does not see their jobs, which only Perfetto's GPU render stages show"},
    {"nouveau_", "nouveau", false,
     "it has no job events, and only NVK's work goes through the DRM scheduler (gpu_scheduler)"},
    {"qxl_", "qxl", false, "it has no job events"},
    {"vmwgfx_", "vmwgfx", false, "it has no job events"},
};
const size_t unread_driver_count = COUNT_OF(unread_drivers);
