/*
 * perf script's samples and call chains. A chain follows its sample, with a line for each frame:
 *
 *   address [symbol[+0xoffset]] [(module)]
 *
 * With no chain, the sample's own line ends in the same.
 */
#include "lines.h"
#include "scan.h"

/* As in cycles, cpu_core/cycles/ or cpu-clock/period=1000000/. */
ChainKind text_sample_kind(const EventLine *line)
{
    static const struct {
        const char *name;
        ChainKind kind;
    } counters[] = {{"cpu-clock", CHAIN_OF_CPU_CLOCK}, {"task-clock", CHAIN_OF_TASK_CLOCK},
                    {"cycles", CHAIN_OF_CYCLES},       {"cpu-cycles", CHAIN_OF_CYCLES},
                    {"cpu_cycles", CHAIN_OF_CYCLES},   {"ref-cycles", CHAIN_OF_CYCLES}};
    const char *end = line->name.start + line->name.length;
    for (const char *part = line->name.start; part < end;) {
        const char *stop = part;
        while (stop < end && *stop != '/' && *stop != ',')
            stop++;
        for (size_t i = 0; i < COUNT_OF(counters); i++)
            if (str_is(str_between(part, stop), counters[i].name))
                return counters[i].kind;
        part = stop + 1;
    }
    return NO_CHAIN;
}

/* Takes it off the end of the text. It may have brackets of its own, as in "(/tmp/game (deleted))". */
static StrView take_module(StrView *text)
{
    const char *end = text->start + text->length;
    int depth = 0;
    for (const char *at = end; text->length && end[-1] == ')' && at > text->start;) {
        at--;
        depth += (*at == ')') - (*at == '(');
        if (depth > 0)
            continue;
        if (at > text->start && at[-1] != ' ')
            break;
        *text = str_between(text->start, at - (at > text->start));
        return str_between(at + 1, end - 1);
    }
    return (StrView){end, 0};
}

static StrView without_offset(StrView symbol)
{
    const char *plus = memrchr(symbol.start, '+', symbol.length);
    return plus && starts_with(plus, "+0x") && skip_hex(plus + strlen("+0x")) == symbol.start + symbol.length
               ? str_between(symbol.start, plus)
               : symbol;
}

/* The top of the address tells on a 64-bit machine, and else only the module does. */
static bool is_in_kernel(uint64_t address, StrView path)
{
    if (str_is(path, UNKNOWN_FUNCTION)) /* as for a stray word on a program's stack */
        return false;
    if (address >> 32)
        return address >> 56 == UINT8_MAX && !str_is(path, "[vsyscall]");
    if (str_starts_with(path, "["))
        return !starts_with_any(path.start, "[vdso|[vectors]|[sigpage]|[heap]|[stack|[anon|[JIT");
    return str_find(path, "/lib/modules/") || str_find(path, "vmlinux");
}

/* In a chain, perf gives a program's address as an offset in its file. NULL for what is no frame. */
static const char *label_of_frame(Worker *worker, StrView frame, bool is_in_chain)
{
    const char *end = frame.start + frame.length;
    uint64_t address;
    const char *after = scan_hex(skip_blanks(frame.start), &address);
    if (!after || after > end || (after < end && *after != ' '))
        return NULL;
    StrView symbol = str_between(MIN(skip_blanks(after), end), end);
    StrView path = take_module(&symbol);
    symbol = without_offset(symbol);
    Module module = module_of_path(str_is(path, "inlined") ? str_of("") : path, is_in_kernel(address, path));
    if (symbol.length && !str_is(symbol, UNKNOWN_FUNCTION))
        return label_of_name(worker->strings, symbol, module);
    return (is_in_chain && !module.is_kernel ? label_of_offset : label_of_address)(worker->strings, address,
                                                                                   module);
}

/* The last chain may run on beyond the chunk, whose successor then steps over the rest. */
void text_take_chain(Worker *worker, Batch *batch, const EventLine *line, Lines *lines, Chain *chain)
{
    Lines rest = *lines;
    rest.owned_end = rest.end;
    bool is_cut;
    for (StrView text;
         lines_next(&rest, &text, &is_cut) && !is_cut && text.start && is_call_chain_frame(text);) {
        EventLine next; /* a task may have a name like an address */
        if (*text.start != '\t' && parse_event_line(text, &(Columns){0}, &next))
            break;
        const char *label = chain ? label_of_frame(worker, text, true) : NULL;
        if (label)
            chain_add(chain, label);
        if (text.start < lines->owned_end) {
            lines->at = rest.at;
            batch->facts.lines++;
        }
    }
    const char *own =
        chain && chain->count == 0 && line->is_sample ? label_of_frame(worker, line->fields, false) : NULL;
    if (own)
        chain_add(chain, own);
}
