/*
 * The output of Android's ps, which systrace puts before or after the events under the title "PROCESS DUMP",
 * and the phone's own System Tracing after them. It is any number of these tables, and maybe each twice:
 *
 *   USER PID PPID VSZ RSS WCHAN PC S NAME COMM       processes
 *   USER PID TID CMD                                 threads
 *   USER PID TID PPID VSZ RSS WCHAN ADDR S CMD       threads
 *   USER PID PPID VSIZE RSS WCHAN PC NAME            before Android 8: processes, or each and then its
 * threads
 *
 * A cut has its tables in comments, which other tools pass over.
 */
#ifndef GPUGANTT_INPUT_FORMATS_TEXT_PROCESS_DUMP_H
#define GPUGANTT_INPUT_FORMATS_TEXT_PROCESS_DUMP_H

#include "input/core/task_table.h"
#include "input/unwrap/flow.h"

enum { MOST_DUMP_BYTES = 16 << 20, MOST_STREAMED_DUMP_BYTES = FLOW_CHUNKS * CHUNK_BYTES };

typedef struct {
    TaskTable tasks;
    uint64_t head_end; /* how far the lines before the events were read */
    bool has_tail;     /* those after them were read too */
} ProcessDump;

bool is_process_dump_line(StrView line); /* by its shape alone */
/* The source may be streaming, and is then read no further than it can keep. */
void dump_read_head(ProcessDump *dump, const Source *source, uint64_t begin, StringPool *pool);
void dump_read_tail(ProcessDump *dump, const Source *source, uint64_t most_bytes,
                    StringPool *pool); /* only once */
void dump_write(const TaskTable *tasks, Text *out);

#endif
