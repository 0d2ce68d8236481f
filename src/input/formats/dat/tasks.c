#include "tasks.h"

void dat_write_tasks(const TaskTable *table, bool big_endian, Text *out)
{
    VEC_EACH(const TaskRow, row, *table) {
        store_number(out, (uint32_t)row->tid, 4, big_endian);
        store_number(out, (uint32_t)row->tgid, 4, big_endian);
        store_number(out, (uint64_t)row->when.begin, 8, big_endian);
        store_number(out, (uint64_t)row->when.end, 8, big_endian);
        text_add(out, row->program ? row->program : "");
        text_add_char(out, '\0');
        text_add(out, row->cgroup ? row->cgroup : "");
        text_add_char(out, '\0');
    }
}

static Nanos read_time(Reader *option)
{
    Nanos time = (Nanos)reader_number(option, 8);
    return CLAMP(time, ALL_TIME.begin, ALL_TIME.end);
}

static const char *read_name(Reader *option, StringPool *pool, const TaskRow *row)
{
    char name[MAX_NAME_BYTES + 1];
    reader_string(option, name, sizeof name);
    return *name && row->tid == row->tgid ? intern(pool, name, strlen(name)) : NULL;
}

bool dat_read_tasks(Reader *option, StringPool *pool, TaskTable *table)
{
    size_t before = table->count;
    bool valid = true;
    while (valid && option->offset < option->end) {
        TaskRow row = {.tid = (int32_t)reader_number(option, 4)};
        row.tgid = (int32_t)reader_number(option, 4);
        row.when.begin = read_time(option);
        row.when.end = read_time(option);
        row.program = read_name(option, pool, &row);
        row.cgroup = read_name(option, pool, &row);
        valid = !option->failed && row.tid > 0 && row.tgid > 0 && row.when.begin <= row.when.end;
        VEC_PUSH(*table, row);
    }
    table->count = valid ? table->count : before;
    return valid;
}
