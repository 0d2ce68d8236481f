/* CPU samples, and the stacks of threads that leave their CPUs. */
#include "stacks.h"

#include "gpugantt/input/call_chain.h"

/* What sets the pace of the samples. Two that ran side by side would count the same time twice. */
enum { BY_CPU_CLOCK, BY_TASK_CLOCK, BY_CYCLES, BY_OURSELVES, PACE_COUNT };

typedef struct {
    const char *label;
    uint32_t stack;
} Link;

typedef struct {
    SampleList by_pace[PACE_COUNT];
    Map functions;  /* by label */
    Map stacks;     /* (caller, label); and (NONE, line) for a whole chain as one */
    VEC(Link) last; /* the last chain, from the outermost: the next mostly starts the same */
} Sampling;

static uint32_t stack_of(Trace *trace, Sampling *sampling, uint32_t caller, const char *label)
{
    SampleSet *samples = &trace->samples;
    uint32_t *stack = map_slot(&sampling->stacks, caller, key_of_address(label));
    if (*stack != NONE)
        return *stack;
    uint32_t *function = map_slot(&sampling->functions, key_of_address(label), 0);
    if (*function == NONE) {
        *function = (uint32_t)samples->functions.count;
        VEC_PUSH(samples->functions, function_of_label(trace->strings, str_of(label)));
    }
    *stack = (uint32_t)samples->stacks.count;
    VEC_PUSH(samples->stacks, (CallStack){*function, caller});
    return *stack;
}

static uint32_t unknown_stack(Trace *trace, Sampling *sampling)
{
    return stack_of(trace, sampling, NONE, intern_format(trace->strings, UNKNOWN_FUNCTION " ()"));
}

static uint32_t stack_of_chain(Trace *trace, Sampling *sampling, const Record *record)
{
    size_t length = record_chain_length(record);
    if (length == 0)
        return unknown_stack(trace, sampling);
    VEC_RESERVE(sampling->last, length);
    Link *last = sampling->last.items;
    size_t depth = 0;
    while (depth < MIN(length, sampling->last.count) &&
           last[depth].label == record->values[length - 1 - depth].name)
        depth++;
    for (; depth < length; depth++) {
        const char *label = record->values[length - 1 - depth].name;
        last[depth] = (Link){label, stack_of(trace, sampling, depth ? last[depth - 1].stack : NONE, label)};
    }
    sampling->last.count = length;
    return last[length - 1].stack;
}

static uint32_t stack_of_line(Trace *trace, Sampling *sampling, const Record *record)
{
    const char *text = record_message(record, 0);
    const char *line = intern(trace->strings, text, strlen(text));
    uint32_t stack = map_get(&sampling->stacks, NONE, key_of_address(line));
    if (stack != NONE)
        return stack;
    for (const char *at = line; *at; at += *at == ';') {
        size_t length = strcspn(at, ";");
        stack = stack_of(trace, sampling, stack, intern(trace->strings, at, length));
        at += length;
    }
    stack = stack == NONE ? unknown_stack(trace, sampling) : stack;
    map_put(&sampling->stacks, NONE, key_of_address(line), stack);
    return stack;
}

static void add_sample(Linker *linker, SampleList *list, uint32_t stack)
{
    const Record *record = linker->record;
    sample_list_add(list, (StackSample){record->time, record->pid > 0 ? link_thread(linker) : NONE, stack,
                                        record->no_cpu ? -1 : record->cpu, record->pid == 0});
}

static void take_chain(Linker *linker, Sampling *sampling, unsigned pace)
{
    add_sample(linker, &sampling->by_pace[pace], stack_of_chain(linker->trace, sampling, linker->record));
}

static void on_cpu_clock(Linker *linker, void *state, const Record *record)
{
    (void)record;
    take_chain(linker, state, BY_CPU_CLOCK);
}

static void on_task_clock(Linker *linker, void *state, const Record *record)
{
    (void)record;
    take_chain(linker, state, BY_TASK_CLOCK);
}

static void on_cycles(Linker *linker, void *state, const Record *record)
{
    (void)record;
    take_chain(linker, state, BY_CYCLES);
}

static void on_switch_chain(Linker *linker, void *state, const Record *record)
{
    Trace *trace = linker->trace;
    if (record->pid <= 0 || record_chain_length(record) == 0)
        return;
    if (!linker->rereads)
        add_sample(linker, &trace->samples.switches, stack_of_chain(trace, state, record));
    explain_sleep_by_chain(linker, record);
}

static void on_own_sample(Linker *linker, void *state, const Record *record)
{
    Sampling *sampling = state;
    add_sample(linker, &sampling->by_pace[BY_OURSELVES], stack_of_line(linker->trace, sampling, record));
}

static void on_own_sleep(Linker *linker, void *state, const Record *record)
{
    add_sample(linker, &linker->trace->samples.switches, stack_of_line(linker->trace, state, record));
}

static void finish(Linker *linker, void *state)
{
    Sampling *sampling = state;
    SampleSet *samples = &linker->trace->samples;
    SampleList *most = sampling->by_pace;
    size_t all = 0;
    for (SampleList *list = sampling->by_pace; list < sampling->by_pace + PACE_COUNT; list++) {
        most = list->count > most->count ? list : most;
        all += list->count;
    }
    if (all > most->count)
        trace_note(linker->trace, NOTE_INFO,
                   "the CPUs were sampled by several events at once; %s sample%s of the less frequent ones "
                   "%s skipped",
                   count_label(all - most->count).text, plural(all - most->count),
                   all - most->count == 1 ? "is" : "are");
    if (most->count)
        trace_note(linker->trace, NOTE_INFO,
                   "the trace has %s CPU sample%s; 'gpugantt stacks' aggregates them by stack",
                   count_label(most->count).text, plural(most->count));
    samples->running = *most;
    *most = (SampleList){0};
    if (samples->is_on_other_clock)
        sample_list_forget_threads(&samples->running);
}

static void release(void *state)
{
    Sampling *sampling = state;
    for (size_t i = 0; i < PACE_COUNT; i++)
        sample_list_free(&sampling->by_pace[i]);
    map_free(&sampling->functions);
    map_free(&sampling->stacks);
    VEC_FREE(sampling->last);
}

#define STACK_FIELD                                                                                          \
    {                                                                                                        \
        .name = "stack", .type = FIELD_MESSAGE, .spellings = "stack=%m"                                      \
    }

static const EventSpec events[] = {
    {.names = CPU_CLOCK_EVENT, .role = ROLE_BACKGROUND, .handle = on_cpu_clock},
    {.names = TASK_CLOCK_EVENT, .role = ROLE_BACKGROUND, .handle = on_task_clock},
    {.names = CYCLES_EVENT, .role = ROLE_BACKGROUND, .handle = on_cycles},
    {.names = SWITCH_CHAIN_EVENT, .role = ROLE_REREAD, .handle = on_switch_chain},
    {OWN_SAMPLE_EVENT, NULL, ROLE_BACKGROUND, on_own_sample, {STACK_FIELD}},
    {OWN_SLEEP_EVENT, NULL, ROLE_BACKGROUND, on_own_sleep, {STACK_FIELD}},
};

const Driver sample_driver = {.name = "samples",
                              DRIVER_EVENTS(events),
                              .state_size = sizeof(Sampling),
                              .finish = finish,
                              .release = release};
