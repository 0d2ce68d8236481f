/* A compiled filter: terms, and the tree of "and", "or" and "not" above them. */
#ifndef GPUGANTT_ANALYSIS_TABLES_FILTER_TREE_H
#define GPUGANTT_ANALYSIS_TABLES_FILTER_TREE_H

#include "gpugantt/analysis/filter.h"
#include "gpugantt/analysis/pattern.h"

typedef enum { OPERAND_TEXT, OPERAND_NUMBER, OPERAND_FROM_START, OPERAND_PERCENTILE } OperandKind;

typedef struct {
    size_t position; /* in the filter's text */
    bool has_field;
    ColumnIndex column;
    const ColumnInfo *info;
    Comparison comparison;
    OperandKind operand;
    int64_t number;
    Text text;
    Pattern *pattern;
    VEC(Bytes) memos; /* by column and entity: text is judged once, not once for each row */
    Int64Vec limits;  /* of a percentile, by type */
} Term;

typedef enum { NODE_ALL, NODE_ANY, NODE_NOT, NODE_TERM } NodeKind;

typedef struct FilterNode {
    NodeKind kind;
    Term term;
    VEC(struct FilterNode) children;
} FilterNode;

struct Filter {
    const RowSchema *kind;
    IndexVec searched;                   /* the columns that a pattern with no field is tried on */
    FilterNode root;                     /* always a NODE_ALL */
    ColumnIndex first_alias, last_alias; /* the columns that filter_accepts() can judge */
    Text scratch;
    bool uses_bounds;
};

#endif
