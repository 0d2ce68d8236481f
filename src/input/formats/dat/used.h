/* A cut's header holds only the formats, the strings and the tasks that its events use. */
#ifndef GPUGANTT_INPUT_FORMATS_DAT_USED_H
#define GPUGANTT_INPUT_FORMATS_DAT_USED_H

#include "writer.h"

#include "input/core/task_table.h"
#include "input/ftrace/formats.h"

bool is_first_use(Map *used, uint64_t key);
/* Adds the strings that the event points to, unless their addresses are among the `used`. */
void dat_outline_strings(DatOutline *outline, Map *used, const Formats *formats, Format *format,
                         StrView event);
void dat_outline_formats(DatOutline *outline, const Formats *formats, const bool *used);

/* The threads that events name: those that logged them, and those in their fields. Zeroed, it is empty. */
typedef struct {
    Map tids;
    VEC(IndexVec) offsets; /* of the fields that hold one, by format */
} NamedTasks;

void named_tasks_add(NamedTasks *named, const Formats *formats, Format *format, StrView event);
void named_tasks_free(NamedTasks *named);

#endif
