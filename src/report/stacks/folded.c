#include "gpugantt/report/flame_reports.h"

/* Only a thread's name can hold the separator. */
static void add_part(Text *line, const char *name)
{
    size_t start = line->count;
    text_add_clean(line, name);
    for (size_t i = start; i < line->count; i++)
        if (line->items[i] == ';')
            line->items[i] = ':';
}

void write_folded(Output *output, const FlameGraph *graph)
{
    Text line = {0};
    VEC(size_t) ends = {0}; /* of the line, at each depth */
    VEC_COVER(ends, 0);
    for (uint32_t at = flame_after(graph, FLAME_ROOT, true); at != NONE && output_drain(output);
         at = flame_after(graph, at, true)) {
        const Flame *flame = &graph->flames.items[at];
        line.count = ends.items[flame->depth - 1];
        text_add(&line, flame->depth > 1 ? ";" : "");
        add_part(&line, flame->name);
        VEC_COVER(ends, flame->depth);
        ends.items[flame->depth] = line.count;
        int64_t count =
            graph->is_asleep ? saturating_add(flame->own, MICROSECOND / 2) / MICROSECOND : flame->own;
        if (count == 0)
            continue;
        text_append(&output->text, line.items, line.count);
        text_add_char(&output->text, ' ');
        text_add_signed(&output->text, count);
        text_add_char(&output->text, '\n');
    }
    VEC_FREE(line);
    VEC_FREE(ends);
}

static Label weight_label(const FlameGraph *graph, int64_t weight)
{
    return graph->is_asleep ? duration_label(weight) : count_label((uint64_t)weight);
}

void describe_flame(Text *out, const FlameGraph *graph, const Flame *flame, const char *compared)
{
    int64_t total = flame->total[SIDE_SHOWN];
    text_add(out, flame->name);
    if (*flame->module && flame->is_named)
        text_format(out, " (%s)", flame->module);
    text_format(out, ": %s %s%s, %s", weight_label(graph, total).text, graph->is_asleep ? "asleep" : "sample",
                graph->is_asleep ? "" : plural((uint64_t)total),
                percent_label(total, flames_total(graph, SIDE_SHOWN)).text);
    if (compared && flames_total(graph, SIDE_COMPARED))
        text_format(out, ", against %s (%s) in %s",
                    percent_label(flame->total[SIDE_COMPARED], flames_total(graph, SIDE_COMPARED)).text,
                    weight_label(graph, flame->total[SIDE_COMPARED]).text, compared);
    else if (compared)
        text_format(out, ", with none in %s to compare", compared);
    if (flame->own && flame->child != NONE)
        text_format(out, "; self %s", weight_label(graph, flame->own).text);
}

const char *lack_of_stacks(const Trace *trace, bool is_asleep)
{
    if (is_asleep)
        return trace->samples.switches.count && trace_has_switches(trace)
                   ? NULL
                   : "the trace has no off-CPU stacks; record them with 'gpugantt record --profile', or "
                     "'perf record -a -g -e sched:sched_switch -e sched:sched_waking'";
    return trace->samples.running.count ? NULL
                                        : "the trace has no CPU samples; record them with 'gpugantt record "
                                          "--profile', or 'perf record -g'";
}
