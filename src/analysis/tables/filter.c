/* Applying a filter, to rows a batch at a time. */
#include "filter_tree.h"

#include "gpugantt/analysis/stats.h"
#include "gpugantt/base/sort.h"

#include <assert.h>

typedef enum { NOT_TRIED, FAILS, HOLDS } Memo;

bool comparison_holds(Comparison comparison, int order)
{
    static const bool holds[][3] = {
        [COMPARE_EQUAL] = {false, true, false}, [COMPARE_UNEQUAL] = {true, false, true},
        [COMPARE_LESS] = {true, false, false},  [COMPARE_AT_MOST] = {true, true, false},
        [COMPARE_MORE] = {false, false, true},  [COMPARE_AT_LEAST] = {false, true, true}};
    return holds[comparison][order + 1];
}

void filter_use_bounds(Filter *filter)
{
    filter->uses_bounds = true;
}

static bool equals(const ColumnInfo *info, const char *text, const char *wanted)
{
    size_t length = strlen(wanted);
    for (const char *word = text; info->is_list && length && (word = strstr(word, wanted)) != NULL; word++)
        if ((word == text || word[-1] == ' ') && (word[length] == ' ' || word[length] == '\0'))
            return true;
    return strcmp(text, wanted) == 0;
}

static bool judge_text(Filter *filter, Term *term, Rows rows, uint32_t row, ColumnIndex column)
{
    filter->scratch.count = 0;
    row_text(rows, row, column, &filter->scratch);
    const char *text = text_string(&filter->scratch);
    if (!term->pattern)
        return equals(term->info, text, text_string(&term->text));
    if (pattern_matches(term->pattern, text))
        return true;
    const char *alias =
        !term->has_field && rows.kind->alias ? rows.kind->alias(rows.analysis, row, column) : NULL;
    return alias && pattern_matches(term->pattern, alias);
}

/* Some rows, and which of them the term in hand is known to let through. */
typedef struct {
    uint32_t *rows;
    size_t count;
    bool holds[ROW_BATCH];
} Batch;

/* Returns whether all hold by now. */
static bool judge_texts(Filter *filter, Term *term, Rows rows, ColumnIndex column, Batch *batch)
{
    int64_t entities[ROW_BATCH];
    rows_read(rows, FACET_ENTITY, column, batch->rows, batch->count, entities);
    Bytes *memos = &term->memos.items[column];
    bool all_hold = true;
    for (size_t i = 0; i < batch->count; i++) {
        uint32_t entity = (uint32_t)entities[i];
        Memo memo = entity < memos->count ? memos->items[entity] : NOT_TRIED;
        if (memo == NOT_TRIED && !batch->holds[i]) {
            memo = judge_text(filter, term, rows, batch->rows[i], column) ? HOLDS : FAILS;
            if (entity != NONE) {
                VEC_COVER(*memos, entity);
                memos->items[entity] = (uint8_t)memo;
            }
        }
        batch->holds[i] |= memo == HOLDS;
        all_hold &= batch->holds[i];
    }
    return all_hold;
}

static void judge_numbers(const Filter *filter, const Term *term, Rows rows, Batch *batch)
{
    int64_t values[ROW_BATCH];
    int64_t types[ROW_BATCH];
    bool is_by_type = term->operand == OPERAND_PERCENTILE;
    bool takes_bounds = rows.kind->at_least && (filter->uses_bounds || rows.kind->filters_by_bounds) &&
                        (term->comparison == COMPARE_MORE || term->comparison == COMPARE_AT_LEAST);
    rows_read(rows, FACET_VALUE, term->column, batch->rows, batch->count, values);
    if (is_by_type)
        rows_read(rows, FACET_TYPE, 0, batch->rows, batch->count, types);
    int64_t common = term->operand == OPERAND_FROM_START
                         ? time_shifted(trace_origin(rows.analysis->trace), term->number)
                         : term->number;
    for (size_t i = 0; i < batch->count; i++) {
        int64_t limit = is_by_type ? term->limits.items[types[i]] : common;
        if (!known(values[i]) && takes_bounds)
            values[i] = rows.kind->at_least(rows.analysis, batch->rows[i], term->column);
        batch->holds[i] = known(values[i]) && comparison_holds(term->comparison, COMPARE(values[i], limit));
    }
}

/* Drops the rows that the term does not let through. */
static void apply_term(Filter *filter, Term *term, Rows rows, Batch *batch)
{
    bool wanted = true;
    memset(batch->holds, false, sizeof batch->holds);
    if (!term->has_field) {
        VEC_EACH(const uint32_t, column, filter->searched)
            if (judge_texts(filter, term, rows, *column, batch))
                return;
    } else if (term->operand == OPERAND_TEXT) {
        judge_texts(filter, term, rows, term->column, batch);
        wanted = term->comparison == COMPARE_EQUAL || term->comparison == COMPARE_MATCHES;
    } else {
        judge_numbers(filter, term, rows, batch);
    }
    size_t kept = 0;
    for (size_t i = 0; i < batch->count; i++) {
        batch->rows[kept] = batch->rows[i];
        kept += batch->holds[i] == wanted;
    }
    batch->count = kept;
}

static void apply_node(Filter *filter, FilterNode *node, Rows rows, Batch *batch);

/* Keeps the rows that some child lets through, or with a "not" those that none does. */
static void apply_alternatives(Filter *filter, FilterNode *node, Rows rows, Batch *batch)
{
    bool is_through[ROW_BATCH] = {false};
    VEC_EACH(FilterNode, child, node->children) {
        uint32_t rest[ROW_BATCH];
        Batch trial = {.rows = rest};
        for (size_t i = 0; i < batch->count; i++)
            if (!is_through[i])
                rest[trial.count++] = batch->rows[i];
        apply_node(filter, child, rows, &trial);
        for (size_t i = 0, at = 0; i < batch->count && at < trial.count; i++)
            if (batch->rows[i] == rest[at]) {
                is_through[i] = true;
                at++;
            }
    }
    size_t kept = 0;
    for (size_t i = 0; i < batch->count; i++) {
        batch->rows[kept] = batch->rows[i];
        kept += is_through[i] == (node->kind == NODE_ANY);
    }
    batch->count = kept;
}

static void apply_node(Filter *filter, FilterNode *node, Rows rows, Batch *batch)
{
    if (node->kind == NODE_TERM)
        apply_term(filter, &node->term, rows, batch);
    else if (node->kind != NODE_ALL)
        apply_alternatives(filter, node, rows, batch);
    for (size_t i = 0; node->kind == NODE_ALL && i < node->children.count; i++)
        apply_node(filter, &node->children.items[i], rows, batch);
}

/* A filter may be applied to one trace after another. */
static void prepare(FilterNode *node, Rows rows)
{
    Term *term = &node->term;
    term->limits.count = 0;
    VEC_EACH(Bytes, memos, term->memos)
        memos->count = 0;
    uint32_t types = term->operand == OPERAND_PERCENTILE ? rows.kind->type_count(rows.analysis) : 0;
    for (uint32_t type = 0; type < types; type++)
        VEC_PUSH(term->limits, rows_percentile(rows, type, term->column, (uint32_t)term->number));
    VEC_EACH(FilterNode, child, node->children)
        prepare(child, rows);
}

static bool check_patterns(const FilterNode *node, Error *error)
{
    bool is_sound = pattern_check(node->term.pattern, error);
    error->column = node->term.position;
    VEC_EACH(const FilterNode, child, node->children)
        is_sound = is_sound && check_patterns(child, error);
    return is_sound;
}

static bool is_about_aliases(const Filter *filter, const FilterNode *node)
{
    const Term *term = &node->term;
    bool is_about = node->kind != NODE_TERM || (term->has_field && term->column >= filter->first_alias &&
                                                term->column <= filter->last_alias);
    VEC_EACH(const FilterNode, child, node->children)
        is_about = is_about && is_about_aliases(filter, child);
    return is_about;
}

Filter *filter_take_terms(Filter *filter, ColumnIndex first, ColumnIndex last)
{
    Filter *taken = allocate(1, sizeof *taken);
    taken->kind = filter->kind;
    taken->first_alias = filter->first_alias = first;
    taken->last_alias = filter->last_alias = last;
    size_t kept = 0;
    VEC_EACH(const FilterNode, child, filter->root.children)
        if (is_about_aliases(filter, child))
            VEC_PUSH(taken->root.children, *child);
        else
            filter->root.children.items[kept++] = *child;
    filter->root.children.count = kept;
    return taken;
}

/* Whether an alias is what the term names, be the term positive or negative. */
static bool is_named(Filter *filter, Term *term, Alias alias)
{
    if (term->operand == OPERAND_NUMBER) {
        Comparison positive = term->comparison == COMPARE_UNEQUAL ? COMPARE_EQUAL : term->comparison;
        return known(alias.number) && comparison_holds(positive, COMPARE(alias.number, term->number));
    }
    filter->scratch.count = 0;
    if (term->has_field && term->info->kind == KIND_NUMBER && known(alias.number))
        text_add_signed(&filter->scratch, alias.number);
    else
        text_add(&filter->scratch, alias.name);
    const char *text = text_string(&filter->scratch);
    return term->pattern ? pattern_matches(term->pattern, text) : strcmp(text, text_string(&term->text)) == 0;
}

/* UNDECIDED is for a term on a column that aliases do not have. In this order, "and" is the least. */
typedef enum { ALIASES_FAIL, ALIASES_UNDECIDED, ALIASES_HOLD } AliasVerdict;

static AliasVerdict judge_aliases(Filter *filter, FilterNode *node, const Aliases *aliases)
{
    Term *term = &node->term;
    if (node->kind == NODE_TERM && term->has_field && !is_about_aliases(filter, node))
        return ALIASES_UNDECIDED;
    if (node->kind == NODE_TERM) {
        bool named = false;
        VEC_EACH(const Alias, alias, *aliases)
            named = named || is_named(filter, term, *alias);
        bool is_negative = term->comparison == COMPARE_UNEQUAL || term->comparison == COMPARE_DIFFERS;
        return named == is_negative ? ALIASES_FAIL : ALIASES_HOLD;
    }
    AliasVerdict verdict = node->kind == NODE_ALL ? ALIASES_HOLD : ALIASES_FAIL;
    VEC_EACH(FilterNode, child, node->children) {
        AliasVerdict own = judge_aliases(filter, child, aliases);
        verdict = node->kind == NODE_ALL ? MIN(verdict, own) : MAX(verdict, own);
    }
    return node->kind == NODE_NOT ? (AliasVerdict)(ALIASES_HOLD - verdict) : verdict;
}

bool filter_accepts(Filter *filter, const Aliases *aliases)
{
    return judge_aliases(filter, &filter->root, aliases) == ALIASES_HOLD;
}

bool select_rows(Rows rows, Filter *filter, Interval range, Selection *selection, Error *error)
{
    assert(!filter || filter->kind == rows.kind);
    const Trace *trace = rows.analysis->trace;
    range = interval_overlap(range, trace->window); /* its margins only make the rows within it whole */
    if (rows.kind->prepare)
        rows.kind->prepare(rows.analysis, range);
    uint32_t count = rows.kind->count(rows.analysis);
    bool has_terms = filter && filter->root.children.count;
    bool ranged = range.begin > trace->range.begin || range.end <= trace->range.end;
    Selection result = {.kind = rows.kind, .analysis = rows.analysis, .range = range, .filtered = has_terms};
    VEC_COVER(result.member, count);
    VEC_RESERVE(result.chosen, count);
    if (has_terms)
        prepare(&filter->root, rows);
    bool takes_all = !has_terms && !ranged && !rows.kind->is_listed;
    if (takes_all) {
        memset(result.member.items, true, count);
        for (uint32_t row = 0; row < count; row++)
            result.chosen.items[row] = row;
        result.chosen.count = count;
    }
    for (uint32_t first = 0; !takes_all && first < count; first += ROW_BATCH) {
        uint32_t *next = result.chosen.items + result.chosen.count;
        size_t size = 0;
        for (uint32_t row = first; row < MIN(first + ROW_BATCH, count); row++)
            if ((!ranged || row_is_in_range(rows, row, range)) &&
                (!rows.kind->is_listed || rows.kind->is_listed(rows.analysis, row)))
                next[size++] = row;
        Batch batch = {.rows = next, .count = size};
        if (has_terms)
            apply_node(filter, &filter->root, rows, &batch);
        for (size_t i = 0; i < batch.count; i++)
            result.member.items[batch.rows[i]] = true;
        result.chosen.count += batch.count;
    }
    if (has_terms && !check_patterns(&filter->root, error)) {
        selection_free(&result);
        return false;
    }
    selection_free(selection);
    *selection = result;
    return true;
}
