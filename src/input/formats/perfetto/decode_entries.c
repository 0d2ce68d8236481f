/* The entries that the index made of packets other than bundles. */
#include "file.h"
#include "samples.h"

#include "input/symbols/chain.h"

static __attribute__((noinline)) void decode_sample(const PieceDecoder *decoder, const Entry *entry,
                                                    const uint8_t *words)
{
    const PerfettoIndex *index = decoder->file->index;
    uint64_t values[SAMPLED_KIND + 1];
    memcpy(values, words, sizeof values);
    ChainHead head = {.kind = (ChainKind)values[SAMPLED_KIND],
                      .time = entry->time,
                      .cpu = values[SAMPLED_CPU] < MAX_CPUS ? (int32_t)values[SAMPLED_CPU] : -1,
                      .tid = entry->tid,
                      .tgid = entry->tgid};
    if (!chain_count_sample(decoder->worker, decoder->batch, decoder->cpu, head.kind, head.time))
        return;
    Chain chain;
    chain.count = 0;
    for (uint32_t at = (uint32_t)values[SAMPLED_STACK]; at != NONE;
         at = index->sampled_stacks.items[at].caller)
        chain_add(&chain,
                  decoder->file
                      ->names[index->sampled_frames.items[index->sampled_stacks.items[at].function].label]);
    chain_keep(decoder->worker, decoder->batch, &head, &chain);
}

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
        if (entry.kind == ENTRY_SAMPLE) {
            decode_sample(decoder, &entry, word);
            continue;
        }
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
