/* A cut's header holds only the formats, the strings, the symbols and the tasks that its events use. */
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

/* The kernel's code that events point to. Zeroed, it is empty. */
typedef struct {
    Map addresses, functions;
    VEC(uint64_t) unlisted;
    VEC(IndexVec)
    fields; /* by format: NONE once it is known, then the places of those that may hold a function */
    Text kallsyms;
} UsedSymbols;

void used_symbols_add(UsedSymbols *used, const Formats *formats, Format *format, StrView event);
const char *used_symbols_list(UsedSymbols *used,
                              Kallsyms *table); /* as in /proc; valid until the next call */
void used_symbols_free(UsedSymbols *used);

/* The threads that events name: those that logged them, and those in their fields. Zeroed, it is empty. */
typedef struct {
    Map tids;
    VEC(IndexVec) offsets; /* of the fields that hold one, by format */
} NamedTasks;

void named_tasks_add(NamedTasks *named, const Formats *formats, Format *format, StrView event);
void named_tasks_free(NamedTasks *named);

#endif
