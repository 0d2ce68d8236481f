/* Which of a kind's columns the table shows, in what order and how wide. */
#ifndef GPUGANTT_UI_PANES_TABLE_COLUMNS_H
#define GPUGANTT_UI_PANES_TABLE_COLUMNS_H

#include "ui/state/view.h"

typedef struct {
    ColumnIndex column;
    int width;
    int rank;        /* its place in the queue for room */
    bool is_offered; /* some row fills it, and it repeats nothing else on the screen */
    bool names_group;
    bool is_elastic; /* it gives up width before any column is left out */
} TableColumn;

typedef VEC(TableColumn) TableColumns;

enum { TABLE_GUTTER = 2 };

void list_columns(View *view, TableColumns *all); /* of the listed kind, from left to right */
bool column_is_offered(const TableColumn *column, bool is_flat);
/* Those that fit, with their widths. The sorted column always does, unless it is the rows' own order. */
void fit_columns(const TableColumns *all, const RowSchema *kind, ColumnIndex sort, bool is_flat, int room,
                 TableColumns *shown);

#endif
