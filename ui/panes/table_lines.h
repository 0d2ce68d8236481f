/* The table's lines: its rows in order, under their groups' headings unless it is flat. */
#ifndef GPUGANTT_UI_PANES_TABLE_LINES_H
#define GPUGANTT_UI_PANES_TABLE_LINES_H

#include "ui/state/scope.h"

typedef struct {
    int64_t line; /* of its heading */
    uint32_t id;  /* may be NONE */
    const char *key;
    Figures figures;     /* of the measure */
    size_t first, count; /* in `rows` */
    bool is_folded;
} RowGroup;

typedef struct {
    IndexVec rows;
    VEC(RowGroup) groups;
    size_t count;
} TableLines;

void lines_group(TableLines *lines, View *view, bool is_sorted);
bool lines_measure(TableLines *lines,
                   View *view); /* gives each group its figures; false when it was stopped */
void lines_take_figures(TableLines *lines, const TableLines *before); /* of the same rows, in another order */
void lines_order_by_sum(TableLines *lines, bool descending);
void lines_count(TableLines *lines,
                 const Choices *choices); /* after the rows, the groups or the folds change */
void lines_free(TableLines *lines);
const RowGroup *group_at(const TableLines *lines, size_t line); /* NULL when flat */
uint32_t row_at(const TableLines *lines, size_t line);          /* NONE for a heading */
bool find_line(const TableLines *lines, uint32_t row,
               size_t *line); /* its heading's, where it is folded away */

#endif
