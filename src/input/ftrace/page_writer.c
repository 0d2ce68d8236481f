#include "page_writer.h"

enum { WORD_BYTES = 4, TIME_BYTES = 8, EXTENSION_BYTES = 8, LONGEST_SHORT_DATA = 28 * WORD_BYTES };

static void add_zeros(Text *out, size_t count)
{
    if (count)
        VEC_COVER(*out, out->count + count - 1);
}

static size_t room_for_entries(const PageWriter *writer)
{
    return writer->page_size - TIME_BYTES - writer->long_bytes;
}

static void close_page(PageWriter *writer)
{
    if (!writer->is_open)
        return;
    writer->is_open = false;
    writer->pages++;
    Text *out = writer->out;
    if (!out)
        return;
    size_t start = out->count;
    bool stores_count = writer->missed > 0 &&
                        writer->entries.count + writer->long_bytes <= room_for_entries(writer) &&
                        (writer->long_bytes == 8 || writer->missed <= INT32_MAX);
    store_number(out, writer->first_time, TIME_BYTES, writer->big_endian);
    store_number(out,
                 writer->entries.count | (writer->missed ? PAGE_MISSED : 0) |
                     (stores_count ? PAGE_MISSED_STORED : 0),
                 writer->long_bytes, writer->big_endian);
    text_append(out, text_string(&writer->entries), writer->entries.count);
    if (stores_count)
        store_number(out, (uint64_t)writer->missed, writer->long_bytes, writer->big_endian);
    add_zeros(out, start + writer->page_size - out->count);
}

static void open_page(PageWriter *writer, uint64_t time, int64_t missed)
{
    close_page(writer);
    writer->is_open = true;
    writer->entries.count = 0;
    writer->first_time = writer->last_time = time;
    writer->missed = missed;
}

static void add_word(PageWriter *writer, uint64_t word)
{
    store_number(&writer->entries, word, WORD_BYTES, writer->big_endian);
}

static void add_entry_header(PageWriter *writer, uint64_t type, uint64_t delta)
{
    add_word(writer, writer->big_endian ? type << ENTRY_DELTA_BITS | delta : delta << ENTRY_TYPE_BITS | type);
}

bool page_add_event(PageWriter *writer, uint64_t time, StrView event, int64_t missed)
{
    size_t length = (event.length + WORD_BYTES - 1) / WORD_BYTES * WORD_BYTES;
    bool is_long = length == 0 || length > LONGEST_SHORT_DATA;
    size_t needed = length + WORD_BYTES + (is_long ? WORD_BYTES : 0);
    if (needed > room_for_entries(writer))
        return false;
    /* Room is kept for a time extension and for the count. A clock that runs backwards needs a new page. */
    uint64_t delta = time - writer->last_time;
    if (!writer->is_open || missed || delta >> (ENTRY_DELTA_BITS + 32) ||
        writer->entries.count + needed + EXTENSION_BYTES + writer->long_bytes > room_for_entries(writer)) {
        open_page(writer, time, missed);
        delta = 0;
    }
    if (delta >> ENTRY_DELTA_BITS) {
        add_entry_header(writer, ENTRY_EXTEND, delta & ((1U << ENTRY_DELTA_BITS) - 1));
        add_word(writer, delta >> ENTRY_DELTA_BITS);
        delta = 0;
    }
    add_entry_header(writer, is_long ? ENTRY_LONG_DATA : length / WORD_BYTES, delta);
    if (is_long)
        add_word(writer, length + WORD_BYTES);
    text_append(&writer->entries, event.start, event.length);
    add_zeros(&writer->entries, length - event.length);
    writer->last_time = time;
    return true;
}

void page_writer_finish(PageWriter *writer, int64_t missed)
{
    if (missed)
        open_page(writer, writer->last_time, missed);
    close_page(writer);
    VEC_FREE(writer->entries);
}

void page_describe_header(Text *out, uint32_t long_bytes, uint32_t page_size)
{
    uint32_t data = TIME_BYTES + long_bytes;
    text_format(out,
                "\tfield: u64 timestamp;\toffset:0;\tsize:8;\tsigned:0;\n"
                "\tfield: local_t commit;\toffset:8;\tsize:%u;\tsigned:1;\n"
                "\tfield: int overwrite;\toffset:8;\tsize:1;\tsigned:1;\n"
                "\tfield: char data;\toffset:%u;\tsize:%u;\tsigned:1;\n",
                long_bytes, data, page_size - data);
}

void page_describe_entry(Text *out)
{
    text_format(out,
                "# compressed entry header\n\ttype_len    :    %d bits\n\ttime_delta  :   %d bits\n\tarray   "
                "    :   32 bits\n\n"
                "\tpadding     : type == %d\n\ttime_extend : type == %d\n\ttime_stamp : type == %d\n\tdata "
                "max type_len  == %d\n",
                ENTRY_TYPE_BITS, ENTRY_DELTA_BITS, ENTRY_PADDING, ENTRY_EXTEND, ENTRY_STAMP,
                LONGEST_SHORT_DATA / WORD_BYTES);
}
