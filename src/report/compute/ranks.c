/* Devices side by side, and the rank that the others wait for. */
#include "gpugantt/report/reports.h"

enum { MOST_DEVICES = 16, MOST_MEMBERS = 5 };

const char *ranks_verdict(const Ranks *ranks)
{
    if (ranks->compared == 0)
        return NULL;
    const RankWait *first = &ranks->members.items[0];
    const RankWait *second = first + 1;
    bool is_pair = ranks->members.count == 2;
    Text text = {0};
    if (straggler(ranks))
        text_format(
            &text,
            "%s for %s, which arrives last at %s of %s collective%s and keeps %s waiting for %s in all",
            is_pair ? intern_format(ranks->strings, "%s waits", second->name) : "The others wait",
            first->name, count_label(first->came_last).text, count_label(ranks->compared).text,
            plural(ranks->compared), is_pair ? second->name : "each", duration_label(first->awaited).text);
    else
        text_format(&text,
                    "No single rank is a straggler: in %s collective%s, the wait for %s is %s, and for %s %s",
                    count_label(ranks->compared).text, plural(ranks->compared), first->name,
                    duration_label(first->awaited).text, second->name, duration_label(second->awaited).text);
    int32_t all = ranks->rows.items[0].device.ranks;
    if (all > 0 && ranks->members.count < (size_t)all)
        text_format(&text, ". These are only %s of the job's %s ranks, and all may be waiting for another",
                    count_label(ranks->members.count).text, count_label((uint64_t)all).text);
    const char *verdict = intern_format(ranks->strings, "%s.", text_string(&text));
    VEC_FREE(text);
    return verdict;
}

static void add_members(Document *document, const Ranks *ranks)
{
    static const Heading headings[] = {
        {"name", ""}, {"came_last", "arrived last"}, {"awaited_ns", "wait per peer"}};
    document_field(document, "collectives", COUNT_CELL(ranks->compared));
    document_field(document, "straggler", TEXT_CELL(straggler(ranks) ? straggler(ranks)->name : NULL));
    DOCUMENT_SECTION(document, SECTION_TABLE, "ranks", "Stragglers in collectives", headings, MOST_MEMBERS);
    for (size_t i = 0; ranks->compared && i < ranks->members.count; i++) {
        const RankWait *member = &ranks->members.items[i];
        DOCUMENT_ROW(document, NO_TARGET, TEXT_CELL(member->name), COUNT_CELL(member->came_last),
                     DURATION_CELL(member->awaited));
    }
}

void report_devices(Document *document, const Ranks *ranks)
{
    static const Heading headings[] = {{"name", "device"},
                                       {"time_ns", "time"},
                                       {"compute_percent", "compute"},
                                       {"communication_percent", "comm"},
                                       {"copy_percent", "copy"},
                                       {"idle_percent", "idle"},
                                       {"steps", NULL},
                                       {"step_ns", "step"},
                                       {"model", "model"},
                                       {"limit", NULL},
                                       {"compute_ns", NULL},
                                       {"communication_ns", NULL},
                                       {"copy_ns", NULL},
                                       {"idle_ns", NULL},
                                       {"rank", NULL},
                                       {"file", NULL}};
    DOCUMENT_SECTION(document, SECTION_TABLE, "devices",
                     "Devices, from first job to last; comm and copy are exposed, not overlapped", headings,
                     MOST_DEVICES);
    VEC_EACH(const DeviceRow, row, ranks->rows) {
        const Nanos *of = row->spent.of;
        Nanos time = row->spent.time;
        Nanos idle = time - of[ACTIVITY_COMPUTE] - of[ACTIVITY_COMMUNICATION] - of[ACTIVITY_COPY];
        DOCUMENT_ROW(document, NO_TARGET, TEXT_CELL(row->label), DURATION_CELL(time),
                     SHARE_CELL(of[ACTIVITY_COMPUTE], time), SHARE_CELL(of[ACTIVITY_COMMUNICATION], time),
                     SHARE_CELL(of[ACTIVITY_COPY], time), SHARE_CELL(idle, time), COUNT_CELL(row->steps),
                     DURATION_CELL(row->step), TEXT_CELL(row->model), TEXT_CELL(limit_names[row->limit]),
                     DURATION_CELL(of[ACTIVITY_COMPUTE]), DURATION_CELL(of[ACTIVITY_COMMUNICATION]),
                     DURATION_CELL(of[ACTIVITY_COPY]), DURATION_CELL(idle),
                     ID_CELL(row->device.rank == NO_RANK ? UNKNOWN : row->device.rank), TEXT_CELL(row->file));
    }
    add_members(document, ranks);
}

static const char *limits_sentence(Document *document, const Ranks *ranks)
{
    Keyed counts[LIMIT_COUNT];
    for (Limit limit = 0; limit < LIMIT_COUNT; limit++)
        counts[limit] = (Keyed){0, limit};
    VEC_EACH(const DeviceRow, row, ranks->rows)
        counts[row->limit].key--;
    sort_keyed(counts, LIMIT_COUNT);
    Text text = {0};
    for (size_t i = 0; i < LIMIT_COUNT && counts[i].key; i++)
        text_format(&text, "%s %s %s %s", i ? "," : "", count_label((uint64_t)-counts[i].key).text,
                    counts[i].key == -1 ? "is" : "are",
                    counts[i].index == LIMIT_UNKNOWN ? "idle for an unknown reason"
                                                     : limit_names[counts[i].index]);
    const char *sentence =
        DOCUMENT_FORMAT(document, "By the largest share of each device's time,%s.", text_string(&text));
    VEC_FREE(text);
    return sentence;
}

void report_folder(Document *document, const Ranks *ranks, const char *folder, size_t files)
{
    static const Heading headings[] = {{"text", ""}};
    const RankWait *late = straggler(ranks);
    DOCUMENT_SECTION(document, SECTION_PROSE, "verdicts", "Verdict", headings, 0);
    if (ranks->compared)
        DOCUMENT_ROW(document, NO_TARGET, TEXT_CELL(ranks_verdict(ranks)));
    if (ranks->rows.count)
        DOCUMENT_ROW(document, NO_TARGET, TEXT_CELL(limits_sentence(document, ranks)));
    VEC_EACH(const DeviceRow, row, ranks->rows)
        if (late && row->member == late->name && row->file) {
            DOCUMENT_ROW(document, NO_TARGET,
                         TEXT_CELL(DOCUMENT_FORMAT(document, "The summary of %s says what %s does.",
                                                   row->file, late->name)));
            break;
        }
    document_field(document, "folder", TEXT_CELL(folder));
    document_field(document, "file_count", COUNT_CELL(files));
    document_say(document, "%s: %s file%s, read one at a time, with %s GPU%s", folder,
                 count_label(files).text, plural(files), count_label(ranks->rows.count).text,
                 plural(ranks->rows.count));
    report_devices(document, ranks);
}
