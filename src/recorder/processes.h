/* What /proc says about other processes. */
#ifndef GPUGANTT_RECORDER_PROCESSES_H
#define GPUGANTT_RECORDER_PROCESSES_H

#include "gpugantt/recorder/tracing.h"

typedef VEC(pid_t) Pids;

Label task_name(pid_t pid);        /* "" once it has gone */
Pids process_family(pid_t eldest); /* it, and then its descendants */
Pids all_processes(void);
Pids process_threads(pid_t process);
pid_t living_thread_process(pid_t thread); /* 0 once it has exited */
/* Its name, made whole where the kernel cut it. NULL for a kernel thread, and once it has exited. */
const char *program_name(pid_t process, StringPool *pool);
const char *process_cgroup(pid_t process, StringPool *pool); /* NULL for the root, and where it is unknown */
/* False in a PID namespace with a /proc of its own, whose ids are not those in the kernel's events. */
bool proc_has_kernel_ids(void);
/* Another process that has open a file which empties the top-level buffer; 0 when there is none. */
pid_t top_buffer_reader(void);

#endif
