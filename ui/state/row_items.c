/* Rows that are no more than their cells: render stages, counters' samples, and the rows of a query. */
#include "items.h"

#include "gpugantt/analysis/counter_rows.h"
#include "gpugantt/report/reports.h"

static Rows rows_of_item(const Window *window, Item item)
{
    Rows rows = window_rows(window, item.kind);
    if (rows.kind->prepare)
        rows.kind->prepare(rows.analysis, ALL_TIME);
    return rows;
}

static Interval when_of_row(const Window *window, Item item)
{
    Rows rows = rows_of_item(window, item);
    return rows.kind->when(rows.analysis, item.index);
}

static uint32_t no_thread(const Window *window, Item item)
{
    (void)window;
    (void)item;
    return NONE;
}

static const char *type_of_row(const Window *window, Item item)
{
    Rows rows = rows_of_item(window, item);
    return rows.kind->type_name(rows.analysis, rows.kind->type(rows.analysis, item.index));
}

static ItemKey key_of_row(const Window *window, Item item)
{
    return (ItemKey){item.kind, when_of_row(window, item), 0, type_of_row(window, item), .hint = item.index};
}

static bool is_row(const Window *window, Item item, ItemKey key)
{
    return when_of_row(window, item).begin == key.when.begin &&
           strcmp(type_of_row(window, item), key.name) == 0;
}

/* The rows of a query have only their places to go by. */
static Item find_row(const Window *window, ItemKey key)
{
    Item item = {.kind = key.kind, .index = key.hint};
    Rows rows = rows_of_item(window, item);
    uint32_t count = rows.kind->count(rows.analysis);
    if (item.index < count && is_row(window, item, key))
        return item;
    for (item.index = 0; key.kind != ITEM_RESULT && item.index < count; item.index++)
        if (is_row(window, item, key))
            return item;
    return NO_ITEM;
}

static const char *label_row(const Window *window, Item item)
{
    if (item.kind == ITEM_COUNTER)
        return type_of_row(window, item);
    return intern_format(window->trace->strings, "%s %lu", schema_of(item.kind)->noun,
                         (unsigned long)item.index + 1);
}

static void describe_row_item(const Window *window, Item item, Text *sentence)
{
    describe_row(sentence, rows_of_item(window, item), item.index);
}

static void explain_row(const Window *window, Item item, Document *document)
{
    report_row(document, rows_of_item(window, item), item.index);
}

const ItemType stage_items = {.when = when_of_row,
                              .thread = no_thread,
                              .key = key_of_row,
                              .find = find_row,
                              .label = label_row,
                              .describe = describe_row_item,
                              .explain = explain_row};

const ItemType counter_items = {.when = when_of_row,
                                .thread = no_thread,
                                .key = key_of_row,
                                .find = find_row,
                                .label = label_row,
                                .describe = describe_row_item,
                                .explain = explain_row};

Item subject_of_result(const Window *window, uint32_t row)
{
    static const ItemKind kinds[SQL_TYPE_COUNT] = {
        [SQL_JOB] = ITEM_JOB, [SQL_FRAME] = ITEM_FRAME, [SQL_SPAN] = ITEM_SPAN, [SQL_STAGE] = ITEM_STAGE};
    ResultSubject subject = result_subject(window->workspace->analysis, row);
    return subject.index == NONE ? NO_ITEM : (Item){.kind = kinds[subject.type], .index = subject.index};
}

/* The table may have no room for all of them. */
static void describe_result(const Window *window, Item item, Text *sentence)
{
    Rows rows = rows_of_item(window, item);
    for (ColumnIndex column = 0; column < rows.kind->column_count; column++) {
        const ColumnInfo *info = &rows.kind->columns[column];
        int64_t value = info->kind >= KIND_INSTANT ? row_value(rows, item.index, column) : UNKNOWN;
        text_format(sentence, "%s%s=", column ? "  " : "", info->name);
        if (known(value))
            text_add(sentence, (info->kind == KIND_INSTANT ? instant_label(value, window->origin)
                                                           : duration_label(value))
                                   .text);
        else
            row_text(rows, item.index, column, sentence);
    }
}

static void explain_result(const Window *window, Item item, Document *document)
{
    static const Heading headings[] = {{NULL, ""}, {NULL, ""}};
    Rows rows = rows_of_item(window, item);
    Text cell = {0};
    DOCUMENT_SECTION(document, SECTION_TABLE, NULL, "", headings, 0);
    for (ColumnIndex column = 0; column < rows.kind->column_count; column++) {
        cell.count = 0;
        row_text(rows, item.index, column, &cell);
        DOCUMENT_ROW(document, NO_TARGET,
                     TEXT_CELL(DOCUMENT_FORMAT(document, "%s", rows.kind->columns[column].heading)),
                     TEXT_CELL(DOCUMENT_FORMAT(document, "%s", text_string(&cell))));
    }
    VEC_FREE(cell);
}

const ItemType result_items = {.when = when_of_row,
                               .thread = no_thread,
                               .key = key_of_row,
                               .find = find_row,
                               .label = label_row,
                               .describe = describe_result,
                               .explain = explain_result};
