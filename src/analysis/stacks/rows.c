#include "gpugantt/analysis/sample_rows.h"

#include "gpugantt/analysis/analysis.h"

enum { TIME, TID, PID, COMM, CPU, FUNCTION, MODULE, STACK, SAMPLE_COLUMNS };

static const ColumnInfo sample_columns[SAMPLE_COLUMNS] = {
    [TIME] = {"time", .kind = KIND_INSTANT},  [TID] = {"tid", .kind = KIND_NUMBER},
    [PID] = {"pid", .kind = KIND_NUMBER},     [COMM] = {"comm", .kind = KIND_TEXT, .searched = true},
    [CPU] = {"cpu", .kind = KIND_NUMBER},     [FUNCTION] = {"function", .kind = KIND_TEXT},
    [MODULE] = {"module", .kind = KIND_TEXT}, [STACK] = {"stack", .kind = KIND_TEXT, .searched = true},
};

const char *sample_comm(const Trace *trace, const StackSample *sample)
{
    if (sample->thread == NONE)
        return sample->is_idle ? "swapper" : "[unknown]";
    const char *comm = thread_comm_at(trace, sample->thread, sample->time);
    return *comm ? comm : thread_label(trace, sample->thread);
}

static int64_t value_of(const Trace *trace, const StackSample *sample, ColumnIndex column)
{
    switch (column) {
    case TIME:
        return sample->time;
    case TID:
        return sample->is_idle          ? 0
               : sample->thread == NONE ? UNKNOWN
                                        : tid_or_unknown(trace->threads.items[sample->thread].pid);
    case PID:
        return sample->is_idle ? 0 : tid_or_unknown(thread_process(trace, sample->thread));
    case CPU:
        return sample->cpu < 0 ? UNKNOWN : sample->cpu;
    default:
        return UNKNOWN;
    }
}

/* NULL for a column that holds none. */
static const char *name_of(const Trace *trace, const StackSample *sample, ColumnIndex column)
{
    const Function *function = stack_function(&trace->samples, sample->stack);
    return column == COMM       ? sample_comm(trace, sample)
           : column == FUNCTION ? function->name
           : column == MODULE   ? function->module
                                : NULL;
}

static bool text_of(const Trace *trace, const StackSample *sample, ColumnIndex column, Text *out)
{
    const char *name = name_of(trace, sample, column);
    if (name)
        text_add(out, name);
    else if (column == STACK)
        stack_add_folded(out, &trace->samples, sample->stack);
    return name || column == STACK;
}

static uint32_t entity_of(Analysis *analysis, const StackSample *sample, ColumnIndex column)
{
    const char *name = name_of(analysis->trace, sample, column);
    return name ? name_entity(analysis, name) : column == STACK ? sample->stack : NONE;
}

static uint32_t count_functions(const Analysis *analysis)
{
    return (uint32_t)analysis->trace->samples.functions.count;
}

static const char *function_name(const Analysis *analysis, uint32_t function)
{
    return analysis->trace->samples.functions.items[function].name;
}

static uint32_t count_threads(const Analysis *analysis)
{
    return (uint32_t)analysis->trace->threads.count;
}

static const char *label_of_thread(const Analysis *analysis, uint32_t thread)
{
    return thread == NONE ? "no thread" : thread_label(analysis->trace, thread);
}

/* Defines the kind of row for one of the set's lists. A sleep may last into any later range. */
#define ROWS_OF(list, kind, its_noun, lasts)                                                                 \
    static uint32_t count_##list(const Analysis *analysis)                                                   \
    {                                                                                                        \
        return (uint32_t)analysis->trace->samples.list.count;                                                \
    }                                                                                                        \
    static int64_t list##_value(Analysis *analysis, uint32_t row, ColumnIndex column)                        \
    {                                                                                                        \
        return value_of(analysis->trace, &analysis->trace->samples.list.items[row], column);                 \
    }                                                                                                        \
    static bool list##_text(Analysis *analysis, uint32_t row, ColumnIndex column, Text *out)                 \
    {                                                                                                        \
        return text_of(analysis->trace, &analysis->trace->samples.list.items[row], column, out);             \
    }                                                                                                        \
    static uint32_t list##_entity(Analysis *analysis, uint32_t row, ColumnIndex column)                      \
    {                                                                                                        \
        return entity_of(analysis, &analysis->trace->samples.list.items[row], column);                       \
    }                                                                                                        \
    static Interval list##_when(Analysis *analysis, uint32_t row)                                            \
    {                                                                                                        \
        Nanos time = analysis->trace->samples.list.items[row].time;                                          \
        return (Interval){time, (lasts) ? TIME_LIMIT : time};                                                \
    }                                                                                                        \
    static uint32_t list##_function(const Analysis *analysis, uint32_t row)                                  \
    {                                                                                                        \
        const SampleSet *samples = &analysis->trace->samples;                                                \
        return samples->stacks.items[samples->list.items[row].stack].function;                               \
    }                                                                                                        \
    static uint32_t list##_thread(const Analysis *analysis, uint32_t row)                                    \
    {                                                                                                        \
        return analysis->trace->samples.list.items[row].thread;                                              \
    }                                                                                                        \
    const RowSchema kind = {.noun = (its_noun),                                                              \
                            .columns = sample_columns,                                                       \
                            .column_count = SAMPLE_COLUMNS,                                                  \
                            .csv_column_count = SAMPLE_COLUMNS,                                              \
                            .count = count_##list,                                                           \
                            .value = list##_value,                                                           \
                            .text = list##_text,                                                             \
                            .entity = list##_entity,                                                         \
                            .when = list##_when,                                                             \
                            .type_count = count_functions,                                                   \
                            .type = list##_function,                                                         \
                            .type_name = function_name,                                                      \
                            .group_count = count_threads,                                                    \
                            .group = list##_thread,                                                          \
                            .group_label = label_of_thread}

ROWS_OF(running, sample_kind, "sample", false);
ROWS_OF(switches, switch_kind, "sleep", true);
