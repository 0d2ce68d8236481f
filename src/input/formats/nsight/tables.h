/* The tables of `nsys export --type sqlite`, and what each of their rows adds to an index. */
#ifndef GPUGANTT_INPUT_FORMATS_NSIGHT_TABLES_H
#define GPUGANTT_INPUT_FORMATS_NSIGHT_TABLES_H

#include "input/sorted/index.h"

#include <sqlite3.h>

typedef struct {
    EntryWriter writer;
    Tables strings;
    Map string_of_id;
    Map gpu_of_device;           /* (process, its own number for the device) -> the host's */
    VEC(KeyedVec) event_records; /* of each event: correlation -> stream */
    Map event_places;            /* (process, event) */
    bool are_records_sorted;
    Text text;
    uint64_t skipped;
} NsightReader;

typedef struct {
    const char *name, *columns;
    void (*read)(NsightReader *reader, sqlite3_stmt *row);
    const char *needs; /* a column without which the table is passed over; NULL where all must be there */
    bool has_events;
} NsightTable;

extern const NsightTable nsight_tables[]; /* in the order to read them in */
extern const size_t nsight_table_count;

void nsight_reader_free(NsightReader *reader);

#endif
