/* The table: the matching rows of the listed kind, sorted, and grouped unless it is flat. */
#ifndef GPUGANTT_UI_PANES_TABLE_H
#define GPUGANTT_UI_PANES_TABLE_H

#include "pane.h"
#include "table_columns.h"
#include "table_lines.h"

typedef struct {
    ColumnIndex sort; /* NONE for the rows' own order, where no column has that */
    bool descending, flat;
} TableOrder;

typedef struct {
    TableOrder orders[LISTED_KINDS];

    bool is_current, has_all_columns;
    Stamps stamps;
    ColumnIndex measure;            /* of the groups' figures */
    uint64_t selection_when_listed; /* the stamp when another kind was last chosen */
    TableLines lines;
    ItemKind columns_kind;
    TableColumns columns, shown;
    Scroll scroll;
} Table;

extern const PaneType table_pane;

/* Whether the order is one that was asked for. */
static inline bool table_is_sorted(const TableOrder *order, ItemKind kind)
{
    return order->sort != NONE &&
           (order->sort != 0 || order->descending || kind == ITEM_THREAD || kind >= ITEM_COUNTER);
}

void table_sort(Table *table, View *view, ColumnIndex column, bool descending);

#endif
