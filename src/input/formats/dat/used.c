#include "used.h"

#include "input/ftrace/stack.h"

#include <inttypes.h>

bool is_first_use(Map *used, uint64_t key)
{
    uint32_t *slot = map_slot(used, key, 0);
    bool first = *slot == NONE;
    *slot = 0;
    return first;
}

void dat_outline_strings(DatOutline *outline, Map *used, const Formats *formats, Format *format,
                         StrView event)
{
    format_parse(formats, format);
    VEC_EACH(const Field, field, format->fields) {
        bool has_name = field->size >= formats->layout.commit_size || strcmp(field->name, "dev") == 0;
        if (!field_is_scalar(field) || !has_name || field->offset + field->size > event.length)
            continue;
        uint64_t address = field_number(formats, field, event);
        const char *string = formats_lookup(formats, &formats->string_of_address, address);
        if (string && is_first_use(used, address))
            text_format(&outline->printk_formats, "0x%" PRIx64 " : \"%s\"\n", address, string);
    }
}

/* trace-cmd prints a function's entry with the format of its exit. */
static bool is_partner(const Formats *formats, const bool *used, const Format *format)
{
    for (size_t i = 1; strcmp(format->name, "funcgraph_exit") == 0 && i < formats->events.count; i++)
        if (used[i] && strcmp(formats->events.items[i].name, "funcgraph_entry") == 0)
            return true;
    return false;
}

void dat_outline_formats(DatOutline *outline, const Formats *formats, const bool *used)
{
    /* A reader learns from the first format where an event keeps its id and its pid. */
    size_t first = 1;
    while (first < formats->events.count && !used[first])
        first++;
    bool has_common = first < formats->events.count &&
                      format_agrees_on_common_fields(formats, &formats->events.items[first]);
    for (size_t i = 1; i < formats->events.count; i++) {
        const Format *format = &formats->events.items[i];
        if (used[i] || is_partner(formats, used, format) || (i == formats->common_format && !has_common))
            VEC_PUSH(outline->formats, (WrittenFormat){format->system, str_of(format->text)});
    }
}

/* A format says that it prints a function, but only a field's name says which. */
static bool may_hold_function(const Field *field)
{
    static const char *const words[] = {"func", "fn", "ip", "call", "handler", "cb", "shrink"};
    for (size_t i = 0; i < COUNT_OF(words); i++)
        if (strstr(field->name, words[i]))
            return true;
    return false;
}

static void find_function_fields(IndexVec *places, const Formats *formats, Format *format)
{
    VEC_PUSH(*places, NONE);
    const char *printed = strstr(format->text, "print fmt:");
    if (strcmp(format->name, "kernel_stack") == 0)
        format_parse(formats, format);
    if (!printed || !(strstr(printed, "%ps") || strstr(printed, "%pS") || strstr(printed, "%pf") ||
                      strstr(printed, "%pF")))
        return;
    format_parse(formats, format);
    VEC_EACH(const Field, field, format->fields)
        if (field_is_scalar(field) && field->size == formats->layout.commit_size && may_hold_function(field))
            VEC_PUSH(*places, (uint32_t)(field - format->fields.items));
}

static void use_address(UsedSymbols *used, uint64_t address)
{
    if (is_first_use(&used->addresses, address))
        VEC_PUSH(used->unlisted, address);
}

void used_symbols_add(UsedSymbols *used, const Formats *formats, Format *format, StrView event)
{
    size_t index = (size_t)(format - formats->events.items);
    VEC_COVER(used->fields, index);
    IndexVec *places = &used->fields.items[index];
    if (places->count == 0)
        find_function_fields(places, formats, format);
    for (size_t i = 1; i < places->count; i++) {
        const Field *field = &format->fields.items[places->items[i]];
        if (field->offset + field->size <= event.length)
            use_address(used, field_number(formats, field, event));
    }
    StackWalk walk = stack_walk(formats, format, event);
    for (uint64_t caller; (caller = stack_next(&walk)) != 0;)
        use_address(used, caller);
}

const char *used_symbols_list(UsedSymbols *used, Kallsyms *table)
{
    VEC_EACH(const uint64_t, address, used->unlisted) {
        KernelFunction function = kallsyms_function(table, *address);
        if (function.name && is_first_use(&used->functions, function.address))
            text_format(&used->kallsyms, "%" PRIx64 " t %s\n", function.address, function.name);
    }
    used->unlisted.count = 0;
    return text_string(&used->kallsyms);
}

void used_symbols_free(UsedSymbols *used)
{
    VEC_EACH(IndexVec, places, used->fields)
        VEC_FREE(*places);
    VEC_FREE(used->fields);
    VEC_FREE(used->unlisted);
    VEC_FREE(used->kallsyms);
    map_free(&used->addresses);
    map_free(&used->functions);
}

void named_tasks_add(NamedTasks *named, const Formats *formats, Format *format, StrView event)
{
    size_t index = (size_t)(format - formats->events.items);
    VEC_COVER(named->offsets, index);
    IndexVec *offsets = &named->offsets.items[index];
    if (offsets->count == 0) {
        format_parse(formats, format);
        VEC_EACH(const Field, field, format->fields)
            if (field_is_scalar(field) && field->size == sizeof(int32_t) &&
                is_task_field(str_of(field->name)))
                VEC_PUSH(*offsets, field->offset);
    }
    VEC_EACH(const uint32_t, offset, *offsets)
        if (*offset + sizeof(int32_t) <= event.length)
            is_first_use(&named->tids, load_number((const uint8_t *)event.start + *offset, sizeof(int32_t),
                                                   formats->layout.big_endian));
}

void named_tasks_free(NamedTasks *named)
{
    VEC_EACH(IndexVec, offsets, named->offsets)
        VEC_FREE(*offsets);
    VEC_FREE(named->offsets);
    map_free(&named->tids);
}
