/* The table: the matching rows of the listed kind, sorted, and grouped unless it is flat. */
#ifndef GPUGANTT_UI_PANES_TABLE_H
#define GPUGANTT_UI_PANES_TABLE_H

#include "pane.h"
#include "table_columns.h"
#include "table_lines.h"

typedef struct {
    ColumnIndex sort;
    bool descending, flat;
} TableOrder;

typedef struct {
    TableOrder orders[LISTED_KINDS];

    bool is_current, has_all_columns;
    Stamps stamps;
    uint64_t selection_when_listed; /* the stamp when another kind was last chosen */
    TableLines lines;
    ItemKind columns_kind;
    TableColumns columns, shown;
    Scroll scroll;
} Table;

extern const PaneType table_pane;

void table_sort(Table *table, View *view, ColumnIndex column, bool descending);

#endif
