#include "gpugantt/analysis/filter.h"

#include "gpugantt/analysis/pattern.h"
#include "gpugantt/analysis/stats.h"
#include "gpugantt/base/sort.h"

#include <assert.h>

typedef enum { OPERAND_TEXT, OPERAND_NUMBER, OPERAND_FROM_START, OPERAND_PERCENTILE } OperandKind;

typedef enum { NOT_TRIED, FAILS, HOLDS } Memo;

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

struct Filter {
    const RowSchema *kind;
    IndexVec searched; /* the columns that a pattern with no field is tried on */
    VEC(Term) terms;
    Text scratch;
    bool uses_bounds;
};

const char *parse_comparison(const char *text, Comparison *comparison)
{
    static const struct {
        const char *symbol;
        Comparison comparison;
    } symbols[] = {{"!~", COMPARE_DIFFERS},  {"!=", COMPARE_UNEQUAL}, {"<=", COMPARE_AT_MOST},
                   {">=", COMPARE_AT_LEAST}, {"==", COMPARE_EQUAL},   {"=", COMPARE_EQUAL},
                   {"<", COMPARE_LESS},      {">", COMPARE_MORE},     {"~", COMPARE_MATCHES}};
    for (size_t i = 0; i < COUNT_OF(symbols); i++)
        if (starts_with(text, symbols[i].symbol)) {
            *comparison = symbols[i].comparison;
            return text + strlen(symbols[i].symbol);
        }
    return NULL;
}

const char *parse_percentile(const char *text, uint32_t *percentile)
{
    int64_t value = 0;
    const char *end = text[0] == 'p' && is_digit(text[1]) ? parse_decimal(text + 1, PERCENT, &value) : NULL;
    *percentile = (uint32_t)value;
    return value <= (int64_t)PERCENT * 100 ? end : NULL;
}

bool comparison_holds(Comparison comparison, int order)
{
    static const bool holds[][3] = {
        [COMPARE_EQUAL] = {false, true, false}, [COMPARE_UNEQUAL] = {true, false, true},
        [COMPARE_LESS] = {true, false, false},  [COMPARE_AT_MOST] = {true, true, false},
        [COMPARE_MORE] = {false, false, true},  [COMPARE_AT_LEAST] = {false, true, true}};
    return holds[comparison][order + 1];
}

/* Copies up to the first space outside quotes. Returns where it stopped, or NULL for an open quote. */
static const char *take_word(const char *at, Text *word)
{
    char quote = '\0';
    for (; *at && (quote || *at != ' '); at++) {
        if (*at == quote)
            quote = '\0';
        else if (!quote && (*at == '"' || *at == '\''))
            quote = *at;
        else if (*at == '\\' && at[1])
            text_append(word, at++, 2);
        else
            text_add_char(word, *at);
    }
    return quote ? NULL : at;
}

static bool parse_number(Term *term, const char *word, Error *error)
{
    ColumnKind kind = term->info->kind;
    uint32_t percentile;
    const char *end = parse_percentile(word, &percentile);
    if (end && !*end) {
        term->operand = OPERAND_PERCENTILE;
        term->number = percentile;
        return true;
    }
    term->operand = OPERAND_NUMBER;
    end = strchr(word, '.') ? NULL : parse_decimal(word, 1, &term->number);
    if (end && !*end)
        return true;
    if (kind == KIND_NUMBER)
        return FAIL(error, "%s needs a whole number", term->info->name);
    term->operand = kind == KIND_INSTANT ? OPERAND_FROM_START : OPERAND_NUMBER;
    return parse_duration(word, 0, &term->number) ||
           FAIL(error, "%s needs a time such as 2ms, or a percentile such as p99", term->info->name);
}

static bool parse_operand(Term *term, Error *error)
{
    const char *word = text_string(&term->text);
    if (term->comparison >= COMPARE_MATCHES) {
        size_t start = error->column;
        term->pattern = pattern_compile(word, error);
        error->column += term->pattern ? 0 : start;
        return term->pattern != NULL;
    }
    if (term->info->kind != KIND_TEXT)
        return parse_number(term, word, error);
    return term->comparison <= COMPARE_UNEQUAL ||
           FAIL(error, "%s is text: use =, !=, ~ or !~", term->info->name);
}

static bool fail_on_field(const RowSchema *kind, StrView name, Error *error)
{
    Text list = {0};
    for (ColumnIndex column = 0; column < kind->column_count; column++) {
        text_separate(&list, " ");
        text_add(&list, kind->columns[column].name);
    }
    error_set(error, "no field '%.*s'; the fields are: %s", (int)MIN(name.length, 40), name.start,
              text_string(&list));
    VEC_FREE(list);
    return false;
}

static const char *parse_term(const RowSchema *kind, const char *text, const char *at, Term *term,
                              Error *error)
{
    *term = (Term){.position = (size_t)(at - text), .comparison = COMPARE_MATCHES};
    error->column = term->position;
    const char *name_end = at;
    while (is_identifier_char(*name_end))
        name_end++;
    const char *operand = parse_comparison(name_end, &term->comparison);
    if (operand && name_end == at) {
        error_set(error, "a comparison needs a field before it, with no spaces, as in exec>2ms");
        return NULL;
    }
    term->has_field = operand != NULL;
    if (operand && !find_column(kind, str_between(at, name_end), &term->column)) {
        fail_on_field(kind, str_between(at, name_end), error);
        return NULL;
    }
    term->info = &kind->columns[term->column];
    VEC_COVER(term->memos, kind->column_count);
    at = operand ? operand : at;
    const char *end = take_word(at, &term->text);
    error->column = (size_t)(at - text) + (end && (*at == '"' || *at == '\''));
    if (!end)
        error_set(error, "a quote is not closed");
    return end && parse_operand(term, error) ? end : NULL;
}

Filter *filter_compile(const RowSchema *kind, const char *text, Error *error)
{
    Filter *filter = allocate(1, sizeof *filter);
    filter->kind = kind;
    for (ColumnIndex column = 0; column < kind->column_count; column++)
        if (kind->columns[column].searched)
            VEC_PUSH(filter->searched, column);
    for (const char *at = text; *(at += strspn(at, " "));) {
        VEC_PUSH(filter->terms, (Term){0});
        at = parse_term(kind, text, at, &VEC_LAST(filter->terms), error);
        if (!at) {
            filter_free(filter);
            return NULL;
        }
    }
    return filter;
}

void filter_use_bounds(Filter *filter)
{
    filter->uses_bounds = true;
}

void filter_free(Filter *filter)
{
    if (!filter)
        return;
    VEC_EACH(Term, term, filter->terms) {
        pattern_free(term->pattern);
        VEC_FREE(term->text);
        VEC_FREE(term->limits);
        VEC_EACH(Bytes, memos, term->memos)
            VEC_FREE(*memos);
        VEC_FREE(term->memos);
    }
    VEC_FREE(filter->terms);
    VEC_FREE(filter->searched);
    VEC_FREE(filter->scratch);
    free(filter);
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
    bool takes_bounds = (filter->uses_bounds || rows.kind->filters_by_bounds) &&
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

/* A filter may be applied to one trace after another. */
static void prepare(Term *term, Rows rows)
{
    term->limits.count = 0;
    VEC_EACH(Bytes, memos, term->memos)
        memos->count = 0;
    uint32_t types = term->operand == OPERAND_PERCENTILE ? rows.kind->type_count(rows.analysis) : 0;
    for (uint32_t type = 0; type < types; type++)
        VEC_PUSH(term->limits, rows_percentile(rows, type, term->column, (uint32_t)term->number));
}

Filter *filter_take_terms(Filter *filter, ColumnIndex first, ColumnIndex last)
{
    Filter *taken = allocate(1, sizeof *taken);
    taken->kind = filter->kind;
    size_t kept = 0;
    VEC_EACH(const Term, term, filter->terms)
        if (term->has_field && term->column >= first && term->column <= last)
            VEC_PUSH(taken->terms, *term);
        else
            filter->terms.items[kept++] = *term;
    filter->terms.count = kept;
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

bool filter_accepts(Filter *filter, const Aliases *aliases)
{
    VEC_EACH(Term, term, filter->terms) {
        bool named = false;
        VEC_EACH(const Alias, alias, *aliases)
            named = named || is_named(filter, term, *alias);
        bool is_negative = term->comparison == COMPARE_UNEQUAL || term->comparison == COMPARE_DIFFERS;
        if (named == is_negative || (term->has_field && filter->searched.count))
            return false;
    }
    return true;
}

bool select_rows(Rows rows, Filter *filter, Interval range, Selection *selection, Error *error)
{
    assert(!filter || filter->kind == rows.kind);
    const Trace *trace = rows.analysis->trace;
    range = interval_overlap(range, trace->window); /* its margins only make the rows within it whole */
    if (rows.kind->prepare)
        rows.kind->prepare(rows.analysis, range);
    uint32_t count = rows.kind->count(rows.analysis);
    size_t terms = filter ? filter->terms.count : 0;
    bool ranged = range.begin > trace->range.begin || range.end <= trace->range.end;
    Selection result = {.kind = rows.kind, .analysis = rows.analysis, .range = range, .filtered = terms > 0};
    VEC_COVER(result.member, count);
    VEC_RESERVE(result.chosen, count);
    for (size_t i = 0; i < terms; i++)
        prepare(&filter->terms.items[i], rows);
    for (uint32_t first = 0; first < count; first += ROW_BATCH) {
        uint32_t *next = result.chosen.items + result.chosen.count;
        size_t size = 0;
        for (uint32_t row = first; row < MIN(first + ROW_BATCH, count); row++)
            if ((!ranged || row_is_in_range(rows, row, range)) &&
                (!rows.kind->is_listed || rows.kind->is_listed(rows.analysis, row)))
                next[size++] = row;
        Batch batch = {.rows = next, .count = size};
        for (size_t i = 0; i < terms; i++)
            apply_term(filter, &filter->terms.items[i], rows, &batch);
        for (size_t i = 0; i < batch.count; i++)
            result.member.items[batch.rows[i]] = true;
        result.chosen.count += batch.count;
    }
    for (size_t i = 0; i < terms; i++)
        if (!pattern_check(filter->terms.items[i].pattern, error)) {
            error->column = filter->terms.items[i].position;
            selection_free(&result);
            return false;
        }
    selection_free(selection);
    *selection = result;
    return true;
}
