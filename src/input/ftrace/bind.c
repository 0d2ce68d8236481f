/* Binds the drivers' declarations to where this kernel's events keep their fields. */
#include "expression.h"

#include "input/core/state.h"

static const Field *find_field(const Format *format, const char *names)
{
    const Field *field = NULL;
    for (StrView name; !field && next_alternative(&names, &name);)
        field = format_field(format, name);
    return field;
}

static void bind_fields(const Formats *formats, Format *format, const EventSpec *spec, uint8_t event)
{
    format->declared_fields = (uint16_t)spec_field_count(spec);
    for (uint8_t i = 0; i < (uint8_t)format->declared_fields; i++) {
        const FieldSpec *wanted = &spec->fields[i];
        const Field *field = find_field(format, wanted->name);
        bool textual =
            wanted->type == FIELD_NAME || wanted->type == FIELD_MESSAGE || wanted->type == FIELD_FLAGS;
        if (field && (textual || field_is_scalar(field))) {
            BoundText text = {
                .field = *field, .type = wanted->type, .index = i, .is_stack = wanted->is_stack};
            if (wanted->type == FIELD_FLAGS)
                text.symbols = symbols_of_field(formats, format, field);
            uint8_t spare_bits = textual ? 0 : (uint8_t)(64 - 8 * field->size);
            if (textual)
                VEC_PUSH(format->texts, text);
            else
                VEC_PUSH(format->numbers, (BoundNumber){field->offset, i, spare_bits,
                                                        UINT64_MAX >> spare_bits, field_sign(field)});
            format->time_fields |= (uint16_t)((wanted->type == FIELD_TIME) << i);
            format->present_fields |= (uint16_t)(1U << i);
            format->fixed_size =
                MAX(format->fixed_size, field->offset + (wanted->is_stack ? 0 : field->size));
        } else if (!wanted->optional) {
            format->is_unknown_variant = true;
            return;
        }
    }
    format->event = event;
    format->makes_jobs = role_makes_jobs(spec->role);
    format->needs_comm = spec->role == ROLE_JOB || spec->role == ROLE_BACKGROUND || spec->role == ROLE_REREAD;
}

static bool has_common_fields(const Format *format)
{
    const Field *type = find_field(format, "common_type");
    const Field *pid = find_field(format, "common_pid");
    return field_is_scalar(type) && type->size == 2 && field_is_scalar(pid) && pid->size == 4;
}

static void bind_common_fields(Formats *formats, const Format *format)
{
    const Field *type = find_field(format, "common_type");
    const Field *pid = find_field(format, "common_pid");
    const Field *flags = find_field(format, "common_flags");
    formats->common_format = (uint32_t)(format - formats->events.items);
    formats->type_offset = type->offset;
    formats->pid_offset = pid->offset;
    formats->common_size = MAX(type->offset + type->size, pid->offset + pid->size);
    if (flags && flags->size == 1 && flags->offset < formats->common_size)
        formats->flags_offset = flags->offset;
}

bool format_agrees_on_common_fields(const Formats *formats, Format *format)
{
    format_parse(formats, format);
    return has_common_fields(format) && find_field(format, "common_type")->offset == formats->type_offset &&
           find_field(format, "common_pid")->offset == formats->pid_offset;
}

bool formats_bind(Formats *formats, Capture *capture)
{
    formats->first_format = (uint32_t)capture->format_names.count;
    VEC_EACH(Format, format, formats->events) {
        VEC_PUSH(capture->format_names, format->name);
        format->event = UNDECLARED;
        uint8_t event = capture_event_named(capture, format->name);
        bool is_switch = format->name == capture->sched_switch;
        if (event == UNDECLARED && !is_switch && formats->common_size)
            continue;
        format_parse(formats, format);
        if (!formats->common_size && has_common_fields(format))
            bind_common_fields(formats, format);
        if (event != UNDECLARED)
            bind_fields(formats, format, capture->catalog->events.items[event], event);
        const Field *comm = is_switch ? find_field(format, "prev_comm") : NULL;
        if (comm) {
            format->prev_comm = comm;
            format->fixed_size = MAX(format->fixed_size, comm->offset + comm->size);
        }
    }
    return formats->common_size != 0;
}
