/* Which of a kind's columns the table shows, in what order and how wide. */
#ifndef GPUGANTT_UI_PANES_TABLE_COLUMNS_H
#define GPUGANTT_UI_PANES_TABLE_COLUMNS_H

#include "ui/state/view.h"

typedef struct {
    ColumnIndex column;
    int width;
    int rank;          /* its place in the queue for room */
    bool is_offered;   /* some row fills it, and it repeats nothing else on the screen */
    bool is_asked_for; /* by the user's choice, or by a query */
    bool names_group;
    bool is_elastic; /* it gives up width before any column is left out */
} TableColumn;

typedef VEC(TableColumn) TableColumns;

enum { TABLE_GUTTER = 2 };

void add_cell(const View *view, uint32_t row, ColumnIndex column, Text *out); /* as the table shows it */
/* A list of fields; with a + or a - before each, changes to those that are `shown`. "" is what is usual. */
bool choose_columns(View *view, const TableColumns *shown, const char *text, Error *error);
void add_field_name(Text *out, const RowSchema *kind, ColumnIndex column); /* to such a list */
void add_chosen_columns(const View *view,
                        Text *out);               /* as such a list; nothing where they are the usual ones */
void list_columns(View *view, TableColumns *all); /* of the listed kind, from left to right */
bool column_is_offered(const TableColumn *column, bool is_flat);
/* Those that fit, with their widths. The sorted column always does, unless it is the rows' own order. */
void fit_columns(const TableColumns *all, const RowSchema *kind, ColumnIndex sort, bool is_flat, int room,
                 TableColumns *shown);

#endif
