/*
 * Reading a filter. Terms side by side must all hold, "or" binds less tightly, and "not" more. Parentheses
 * also belong to regexes, so only those that do not pair up within one word group terms.
 */
#include "filter_tree.h"

#include "gpugantt/analysis/stats.h"

#include <strings.h>

enum { DEEPEST_GROUP = 32 };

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

typedef struct {
    const char *end; /* the first space outside quotes; NULL for an open quote */
    size_t unclosed; /* parentheses that open in it and do not close */
    size_t closers;  /* those at its end that close nothing in it */
} Word;

static Word scan_word(const char *at)
{
    Word word = {0};
    char quote = '\0';
    bool is_in_class = false;
    for (; *at && (quote || *at != ' '); at++) {
        bool is_plain = !quote && !is_in_class;
        word.closers = is_plain && *at == ')' && word.unclosed == 0 ? word.closers + 1 : 0;
        if (*at == quote)
            quote = '\0';
        else if (!quote && (*at == '"' || *at == '\''))
            quote = *at;
        else if (*at == '\\' && at[1])
            at++;
        else if (!quote && (*at == '[' || *at == ']'))
            is_in_class = *at == '[';
        else if (is_plain && *at == '(')
            word.unclosed++;
        else if (is_plain && *at == ')' && word.unclosed)
            word.unclosed--;
    }
    word.end = quote ? NULL : at;
    return word;
}

static void add_unquoted(Text *out, const char *at, const char *end)
{
    for (char quote = '\0'; at < end; at++) {
        if (*at == quote)
            quote = '\0';
        else if (!quote && (*at == '"' || *at == '\''))
            quote = *at;
        else if (*at == '\\' && at + 1 < end)
            text_append(out, at++, 2);
        else
            text_add_char(out, *at);
    }
}

static bool parse_real(Term *term, const char *word, Error *error)
{
    char *end;
    term->number = key_of_real(strtod(word, &end));
    return (end > word && !*end && known(term->number)) ||
           FAIL(error, "%s needs a number, or a percentile such as p99", term->info->name);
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
    if (kind == KIND_REAL)
        return parse_real(term, word, error);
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

typedef struct {
    const RowSchema *kind;
    const char *text, *at;
    size_t depth; /* of the groups that are open */
    size_t negations;
    Error *error;
} Parser;

static const char *end_of_name(const char *at)
{
    while (is_identifier_char(*at))
        at++;
    return at;
}

static bool fail_at(Parser *parser, const char *at, const char *message)
{
    parser->error->column = (size_t)(at - parser->text);
    return FAIL(parser->error, "%s", message);
}

static bool parse_term(Parser *parser, Term *term)
{
    const char *at = parser->at;
    *term = (Term){.position = (size_t)(at - parser->text), .comparison = COMPARE_MATCHES};
    parser->error->column = term->position;
    StrView name = str_between(at, end_of_name(at));
    const char *operand = parse_comparison(at + name.length, &term->comparison);
    if (operand && name.length == 0)
        return fail_at(parser, at, "a comparison needs a field before it, with no spaces, as in exec>2ms");
    term->has_field = operand != NULL;
    if (operand && !find_column(parser->kind, name, &term->column))
        return fail_on_column(parser->kind, name, parser->error);
    term->info = &parser->kind->columns[term->column];
    VEC_COVER(term->memos, parser->kind->column_count);
    at = operand ? operand : at;
    Word word = scan_word(at);
    if (!word.end)
        return fail_at(parser, at, "a quote is not closed");
    parser->at = word.end - MIN(word.closers, parser->depth);
    add_unquoted(&term->text, at, parser->at);
    parser->error->column = (size_t)(at - parser->text) + (*at == '"' || *at == '\'');
    return parse_operand(term, parser->error);
}

static bool is_at_end(Parser *parser)
{
    parser->at += strspn(parser->at, " ");
    return !*parser->at || (*parser->at == ')' && parser->depth);
}

static bool is_at_keyword(Parser *parser, const char *keyword)
{
    size_t length = strlen(keyword);
    return !is_at_end(parser) && strncasecmp(parser->at, keyword, length) == 0 &&
           (parser->at[length] == ' ' || parser->at[length] == '\0' ||
            (parser->at[length] == ')' && parser->depth));
}

/* Steps over a keyword, which must have something after it. */
static bool take_keyword(Parser *parser, const char *keyword)
{
    const char *start = parser->at;
    parser->at += strlen(keyword);
    parser->error->column = (size_t)(start - parser->text);
    return !is_at_end(parser) ||
           FAIL(parser->error, "'%s' needs a term after it; in quotes it is a regex", keyword);
}

static bool opens_group(const Parser *parser)
{
    if (*parser->at != '(')
        return false;
    const char *name = parser->at + strspn(parser->at, "(");
    ColumnIndex column;
    Comparison comparison;
    return scan_word(parser->at).unclosed ||
           (parse_comparison(end_of_name(name), &comparison) &&
            find_column(parser->kind, str_between(name, end_of_name(name)), &column));
}

static FilterNode *add_child(FilterNode *parent, NodeKind kind)
{
    VEC_PUSH(parent->children, (FilterNode){.kind = kind});
    return &VEC_LAST(parent->children);
}

static bool parse_any(Parser *parser, FilterNode *all);

static bool parse_group(Parser *parser, FilterNode *all)
{
    const char *start = parser->at++;
    parser->depth++;
    if (is_at_end(parser))
        return fail_at(parser, start, "these parentheses hold no term");
    if (!parse_any(parser, all))
        return false;
    if (*parser->at != ')')
        return fail_at(parser, start, "a parenthesis is not closed");
    parser->at++;
    parser->depth--;
    return true;
}

/* Adds one term or group to `all`. A "not" with nothing after it is a regex. */
static bool parse_factor(Parser *parser, FilterNode *all)
{
    if (parser->depth + parser->negations == DEEPEST_GROUP)
        return fail_at(parser, parser->at, "the filter nests too deeply");
    Parser ahead = *parser;
    if (is_at_keyword(&ahead, "not") && take_keyword(&ahead, "not")) {
        parser->at = ahead.at;
        parser->negations++;
        bool is_parsed = parse_factor(parser, add_child(add_child(all, NODE_NOT), NODE_ALL));
        parser->negations--;
        return is_parsed;
    }
    return opens_group(parser) ? parse_group(parser, all)
                               : parse_term(parser, &add_child(all, NODE_TERM)->term);
}

static bool parse_all(Parser *parser, FilterNode *all)
{
    do {
        if (!parse_factor(parser, all) || (is_at_keyword(parser, "and") && !take_keyword(parser, "and")))
            return false;
    } while (!is_at_end(parser) && !is_at_keyword(parser, "or"));
    return true;
}

/* With no "or", its terms join those of `all`. */
static bool parse_any(Parser *parser, FilterNode *all)
{
    FilterNode *any = add_child(all, NODE_ANY);
    bool is_parsed = parse_all(parser, add_child(any, NODE_ALL));
    while (is_parsed && is_at_keyword(parser, "or"))
        is_parsed = take_keyword(parser, "or") && parse_all(parser, add_child(any, NODE_ALL));
    if (any->children.count == 1) {
        FilterNode only = any->children.items[0];
        VEC_FREE(any->children);
        all->children.count--;
        VEC_EACH(const FilterNode, child, only.children)
            VEC_PUSH(all->children, *child);
        VEC_FREE(only.children);
    }
    return is_parsed;
}

static void node_free(FilterNode *node)
{
    VEC_EACH(FilterNode, child, node->children)
        node_free(child);
    VEC_FREE(node->children);
    Term *term = &node->term;
    pattern_free(term->pattern);
    VEC_FREE(term->text);
    VEC_FREE(term->limits);
    VEC_EACH(Bytes, memos, term->memos)
        VEC_FREE(*memos);
    VEC_FREE(term->memos);
}

Filter *filter_compile(const RowSchema *kind, const char *text, Error *error)
{
    Filter *filter = allocate(1, sizeof *filter);
    filter->kind = kind;
    filter->first_alias = NONE;
    for (ColumnIndex column = 0; column < kind->column_count; column++)
        if (kind->columns[column].searched)
            VEC_PUSH(filter->searched, column);
    Parser parser = {.kind = kind, .text = text, .at = text, .error = error};
    if (is_at_end(&parser) || parse_any(&parser, &filter->root))
        return filter;
    filter_free(filter);
    return NULL;
}

void filter_free(Filter *filter)
{
    if (!filter)
        return;
    node_free(&filter->root);
    VEC_FREE(filter->searched);
    VEC_FREE(filter->scratch);
    free(filter);
}
