/* The entries that the index made of packets other than bundles. */
#include "file.h"

bool decode_entries(const PieceDecoder *decoder, StrView bytes)
{
    const PerfettoFile *file = decoder->file;
    for (size_t at = 0; at < bytes.length;) {
        Entry entry;
        memcpy(&entry, bytes.start + at, sizeof entry);
        const uint8_t *word = (const uint8_t *)bytes.start + at + sizeof entry;
        at += entry_words(&entry) * sizeof(uint64_t);
        if (at > bytes.length)
            return false;
        uint32_t number = FIRST_ENTRY_TYPE + entry.kind;
        const EventType *type = &file->types[number];
        decoder->batch->facts.has_job_events |= type->makes_jobs;
        if (!is_wanted(decoder, entry.time, type->event, &decoder->counts[number]))
            continue;
        FieldValue values[MAX_FIELDS] = {0};
        for (unsigned left = entry.present; left; left &= left - 1, word += sizeof(uint64_t)) {
            FieldValue *value = &values[__builtin_ctz(left)];
            memcpy(&value->number, word, sizeof value->number);
            if (type->fields.items[__builtin_ctz(left) + 1].kind == '$')
                value->name = file->names[value->number];
        }
        EventHead head = {.time = entry.time, .pid = entry.tid, .tgid = entry.tgid, .entry_cpu = -1};
        if (entry.kind == ENTRY_TASK_STATE) {
            head.entry_cpu = values[STATE_CPU].number < MAX_CPUS ? (int32_t)values[STATE_CPU].number : -1;
            head.comm = values[STATE_COMM].number ? values[STATE_COMM].name : NULL;
        }
        take_values(decoder, &head, type, values, entry.present);
    }
    return true;
}
