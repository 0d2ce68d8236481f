#include "expression.h"

#include <inttypes.h>

enum { MOST_NESTING = 48, MOST_HEIGHT = 64, LONGEST_PRINT_FORMAT = 64 << 10 };

#define TOP_BIT (UINT64_C(1) << 63)

typedef enum { TERM_CONSTANT, TERM_FIELD, TERM_NUMBER, TERM_STRING } TermKind;

typedef struct {
    TermKind kind;
    uint64_t value;      /* of a constant */
    Field field;         /* of a field, whose use is not yet known */
    const char *code;    /* of the others */
    const Field *source; /* the first field that it is made from */
    unsigned height;
    bool is_signed;
} Term;

static Term conditional(Expressions *parser);

static Term fail(Expressions *parser)
{
    parser->failed = true;
    parser->at = "";
    return (Term){.kind = TERM_CONSTANT};
}

static Term constant(uint64_t value)
{
    return (Term){.kind = TERM_CONSTANT, .value = value};
}

PRINTF_LIKE(2, 3) static const char *code_of(Expressions *parser, const char *format, ...)
{
    Text text = {0};
    va_list arguments;
    va_start(arguments, format);
    text_vformat(&text, format, arguments);
    va_end(arguments);
    const char *code = arena_copy(&parser->code, text_string(&text), text.count);
    VEC_FREE(text);
    return code;
}

static const char *peek(Expressions *parser)
{
    return parser->at += strspn(parser->at, " \t\n");
}

bool expression_take(Expressions *parser, const char *token)
{
    bool there = starts_with(peek(parser), token);
    parser->at += there ? strlen(token) : 0;
    return there;
}

static void expect(Expressions *parser, const char *token)
{
    if (!expression_take(parser, token))
        fail(parser);
}

static StrView take_word(Expressions *parser)
{
    const char *start = peek(parser);
    while (is_identifier_char(*parser->at))
        parser->at++;
    return str_between(start, parser->at);
}

const char *expression_slot(Expressions *parser, Slot slot)
{
    VEC_PUSH(parser->slots, slot);
    return code_of(parser, slot.usage == AS_NUMBER ? "REC->s%zu" : "__get_str(s%zu)",
                   parser->slots.count - 1);
}

static bool is_chars(Term term)
{
    return term.kind == TERM_FIELD &&
           (term.field.shape == SHAPE_CHARS || term.field.shape == SHAPE_LOCATED_CHARS);
}

static bool is_plain_character(uint64_t c)
{
    return c >= ' ' && c <= '~' && c != '"' && c != '\\';
}

static const char *used_as(Expressions *parser, Term term, Usage usage)
{
    if (term.kind == TERM_FIELD && (usage == AS_STRING ? is_chars(term) || term.field.shape == SHAPE_ADDRESS
                                                       : field_is_scalar(&term.field)))
        return expression_slot(parser, (Slot){term.field, usage});
    if (term.kind == TERM_CONSTANT && usage == AS_NUMBER)
        return code_of(parser, "0x%" PRIx64, term.value);
    if (term.kind == TERM_CONSTANT && usage == AS_CHARACTER && is_plain_character(term.value))
        return code_of(parser, "\"%c\"", (char)term.value);
    if (term.kind == (usage == AS_NUMBER ? TERM_NUMBER : TERM_STRING))
        return term.code;
    fail(parser);
    return "0";
}

static Term made_of(Expressions *parser, TermKind kind, const char *code, Term a, Term b)
{
    Term term = {.kind = kind,
                 .code = code,
                 .source = a.source ? a.source : b.source,
                 .height = 1 + MAX(a.height, b.height),
                 .is_signed = a.is_signed || b.is_signed};
    return term.height <= MOST_HEIGHT ? term : fail(parser);
}

typedef enum {
    OR_ELSE,
    AND_ALSO,
    EQUAL,
    UNEQUAL,
    LEFT,
    RIGHT,
    AT_MOST,
    AT_LEAST,
    LESS,
    MORE,
    OR,
    AND,
    PLUS,
    MINUS,
    TIMES,
    OVER,
    MODULO,
    OPERATOR_COUNT
} Operator;

/* No token comes after one that it starts with. */
static const struct {
    const char *token;
    int precedence;
} operators[OPERATOR_COUNT] = {
    [OR_ELSE] = {"||", 1}, [AND_ALSO] = {"&&", 2}, [EQUAL] = {"==", 5},   [UNEQUAL] = {"!=", 5},
    [LEFT] = {"<<", 7},    [RIGHT] = {">>", 7},    [AT_MOST] = {"<=", 6}, [AT_LEAST] = {">=", 6},
    [LESS] = {"<", 6},     [MORE] = {">", 6},      [OR] = {"|", 3},       [AND] = {"&", 4},
    [PLUS] = {"+", 8},     [MINUS] = {"-", 8},     [TIMES] = {"*", 9},    [OVER] = {"/", 9},
    [MODULO] = {"%", 9}};

/* The tables of names need their values as plain numbers. */
static uint64_t fold(Operator op, uint64_t a, uint64_t b)
{
    const uint64_t results[OPERATOR_COUNT] = {
        [OR_ELSE] = a || b,      [AND_ALSO] = a && b,   [EQUAL] = a == b,   [UNEQUAL] = a != b,
        [LEFT] = a << b % 64,    [RIGHT] = a >> b % 64, [AT_MOST] = a <= b, [AT_LEAST] = a >= b,
        [LESS] = (a < b),        [MORE] = (a > b),      [OR] = a | b,       [AND] = a & b,
        [PLUS] = a + b,          [MINUS] = a - b,       [TIMES] = a * b,    [OVER] = a / MAX(b, 1),
        [MODULO] = a % MAX(b, 1)};
    return results[op];
}

static Term combine(Expressions *parser, Operator op, Term a, Term b)
{
    bool divides = op == OVER || op == MODULO;
    if (divides && (b.kind != TERM_CONSTANT || b.value == 0 || b.value & TOP_BIT))
        return fail(parser);
    bool orders = op >= AT_MOST && op <= MORE;
    if (orders && (a.is_signed || b.is_signed)) { /* moves the negative numbers below the others */
        a.is_signed = b.is_signed = false;
        a = combine(parser, PLUS, a, constant(TOP_BIT));
        b = combine(parser, PLUS, b, constant(TOP_BIT));
    }
    if (a.kind == TERM_CONSTANT && b.kind == TERM_CONSTANT)
        return constant(fold(op, a.value, b.value));
    parser->needs_non_negative |= (divides || op == RIGHT) && a.is_signed;
    const char *left = used_as(parser, a, AS_NUMBER);
    const char *right = used_as(parser, b, AS_NUMBER);
    return made_of(parser, TERM_NUMBER, code_of(parser, "(%s %s %s)", left, operators[op].token, right), a,
                   b);
}

static Term cast(Expressions *parser, Term term, uint32_t bytes, bool is_signed)
{
    bool fits =
        term.kind == TERM_FIELD &&
        (term.field.is_signed == is_signed ? term.field.size <= bytes : is_signed && term.field.size < bytes);
    if (bytes < sizeof(uint64_t) && !fits) {
        Term sign = constant(UINT64_C(1) << (8 * bytes - 1));
        term = is_signed ? combine(parser, PLUS, term, sign) : term;
        term = combine(parser, AND, term, constant(2 * sign.value - 1));
        term = is_signed ? combine(parser, MINUS, term, sign) : term;
    }
    term.is_signed = is_signed;
    return term;
}

typedef struct {
    uint32_t bytes; /* 0 for a pointer, which leaves its operand as it is */
    bool is_signed;
} CastType;

/* After an opening bracket: words and stars up to the closing one. Nothing else here has only those. */
static bool take_type(Expressions *parser, CastType *type)
{
    const char *start = peek(parser);
    StrView name = {start, 0};
    while (is_identifier_char(start[name.length]) || start[name.length] == ' ' || start[name.length] == '*')
        name.length++;
    if (name.length == 0 || is_digit(*start) || start[name.length] != ')')
        return false;
    parser->at = start + name.length + 1;
    bool is_pointer = str_find(name, "*") != NULL;
    *type = (CastType){is_pointer ? 0 : type_bytes(parser->formats, name),
                       !str_find(name, "unsigned") && *start != 'u' && !str_starts_with(name, "__u") &&
                           !str_find(name, "_t")};
    return true;
}

/* Adjacent ones are joined. */
static Term string_literal(Expressions *parser)
{
    Text joined = {0};
    while (expression_take(parser, "\"")) {
        for (; is_plain_character((uint8_t)*parser->at); parser->at++)
            text_add_char(&joined, *parser->at);
        if (*parser->at == '"')
            parser->at++;
        else
            fail(parser);
    }
    Term term = {.kind = TERM_STRING, .code = code_of(parser, "\"%s\"", text_string(&joined))};
    VEC_FREE(joined);
    return term;
}

static Term field_term(Expressions *parser)
{
    const Field *field = format_field(parser->format, take_word(parser));
    if (!field)
        return fail(parser);
    Term term = {.kind = TERM_FIELD, .field = *field, .source = field, .is_signed = field->is_signed};
    if (!expression_take(parser, "["))
        return term;
    Term index = conditional(parser);
    expect(parser, "]");
    bool in_place = field->shape == SHAPE_BYTES || field->shape == SHAPE_CHARS;
    if (index.kind != TERM_CONSTANT || !in_place || index.value >= field->size / field->element_size)
        return fail(parser);
    term.field = (Field){.offset = field->offset + (uint32_t)index.value * field->element_size,
                         .size = field->element_size};
    return term;
}

static void skip_entry(Expressions *parser)
{
    parser->at += strcspn(parser->at, "}");
    expect(parser, "}");
}

/* An entry is left out when it ends the table, or when the kernel left its value as an enum's name. */
static void take_entry(Expressions *parser, Term value, bool are_bits, Text *code)
{
    expect(parser, "{");
    const char *start = parser->at;
    if (parser->failed)
        return;
    Term key = conditional(parser);
    Term name = expression_take(parser, ",") && *peek(parser) == '"' ? string_literal(parser) : fail(parser);
    bool usable = !parser->failed && key.kind == TERM_CONSTANT && !(are_bits && key.value & TOP_BIT);
    parser->failed = false;
    parser->at = usable ? parser->at : start;
    skip_entry(parser);
    if (!usable)
        return;
    text_format(code, ", {0x%" PRIx64 ", %s}", key.value, name.code);
    if (parser->symbols && value.source == parser->named_field) {
        parser->symbols->are_bits = are_bits;
        VEC_PUSH(parser->symbols->names,
                 (Symbol){key.value, intern(parser->formats->pool, name.code + 1,
                                            MIN(strlen(name.code) - 2, MAX_NAME_BYTES))});
    }
}

static Term table(Expressions *parser, bool are_bits)
{
    Term value = conditional(parser);
    Text code = {0};
    text_format(&code, "%s(%s", are_bits ? "__print_flags" : "__print_symbolic",
                used_as(parser, value, AS_NUMBER));
    if (are_bits) {
        expect(parser, ",");
        text_format(&code, ", %s", string_literal(parser).code);
    }
    size_t empty = code.count;
    while (expression_take(parser, ",") && *peek(parser) == '{')
        take_entry(parser, value, are_bits, &code);
    if (code.count == empty && !are_bits) /* it then prints in hex */
        text_format(&code, ", {0x%" PRIx64 ", \"\"}", TOP_BIT);
    Term term = code.count > empty
                    ? made_of(parser, TERM_STRING, code_of(parser, "%s)", text_string(&code)), value, value)
                    : fail(parser);
    VEC_FREE(code);
    return term;
}

static Term call(Expressions *parser, StrView name)
{
    expect(parser, "(");
    Term term;
    if (str_is(name, "__get_str") || str_is(name, "__get_rel_str"))
        term = field_term(parser);
    else if (str_starts_with(name, "__print_flags") || str_starts_with(name, "__print_symbolic"))
        term = table(parser, str_starts_with(name, "__print_flags"));
    else
        term = fail(parser);
    expect(parser, ")");
    return term;
}

static Term primary(Expressions *parser)
{
    const char *at = peek(parser);
    if (*at == '"')
        return string_literal(parser);
    if (*at == '\'' && is_plain_character((uint8_t)at[1]) && at[2] == '\'') {
        parser->at += 3;
        return constant((uint8_t)at[1]);
    }
    if (expression_take(parser, "REC->") || expression_take(parser, "(REC)->"))
        return field_term(parser);
    if (expression_take(parser, "(")) {
        Term term = conditional(parser);
        expect(parser, ")");
        return term;
    }
    StrView word = take_word(parser);
    if (is_digit(*at))
        return constant(strtoull(at, NULL, 0));
    if (str_is(word, "true") || str_is(word, "false"))
        return constant(str_is(word, "true"));
    return call(parser, word);
}

static Term prefixed(Expressions *parser);

static Term unary(Expressions *parser)
{
    if (parser->nesting == MOST_NESTING)
        return fail(parser);
    parser->nesting++;
    Term term = prefixed(parser);
    parser->nesting--;
    return term;
}

static Term prefixed(Expressions *parser)
{
    if (expression_take(parser, "!"))
        return combine(parser, EQUAL, unary(parser), constant(0));
    if (expression_take(parser, "~"))
        return combine(parser, MINUS, constant(UINT64_MAX), unary(parser));
    if (expression_take(parser, "-"))
        return combine(parser, MINUS, constant(0), unary(parser));
    const char *start = peek(parser);
    CastType type;
    if (!starts_with(start, "(REC)") && expression_take(parser, "(") && take_type(parser, &type))
        return type.bytes ? cast(parser, unary(parser), type.bytes, type.is_signed) : unary(parser);
    parser->at = start;
    return primary(parser);
}

static Term binary(Expressions *parser, int least_precedence)
{
    Term term = unary(parser);
    for (;;) {
        Operator op = 0;
        while (op < OPERATOR_COUNT && !starts_with(peek(parser), operators[op].token))
            op++;
        if (op == OPERATOR_COUNT || operators[op].precedence < least_precedence)
            return term;
        expect(parser, operators[op].token);
        term = combine(parser, op, term, binary(parser, operators[op].precedence + 1));
    }
}

static Term conditional(Expressions *parser)
{
    Term test = binary(parser, 0);
    if (!expression_take(parser, "?"))
        return test;
    if (parser->nesting == MOST_NESTING)
        return fail(parser);
    parser->nesting++;
    Term yes = conditional(parser);
    expect(parser, ":");
    Term no = conditional(parser);
    parser->nesting--;
    if (test.kind == TERM_CONSTANT)
        return test.value ? yes : no;
    Usage usage = parser->usage == AS_CHARACTER ? AS_CHARACTER : AS_NUMBER;
    if (usage == AS_NUMBER && (yes.kind == TERM_STRING || no.kind == TERM_STRING || is_chars(yes)))
        usage = AS_STRING;
    const char *code = code_of(parser, "(%s ? %s : %s)", used_as(parser, test, AS_NUMBER),
                               used_as(parser, yes, usage), used_as(parser, no, usage));
    yes.height = MAX(yes.height, test.height);
    return made_of(parser, usage == AS_NUMBER ? TERM_NUMBER : TERM_STRING, code, yes, no);
}

const char *expression_next(Expressions *parser, Usage usage, uint32_t bytes, bool is_signed)
{
    parser->usage = usage;
    expect(parser, ",");
    Term term = conditional(parser);
    return used_as(parser, usage == AS_NUMBER ? cast(parser, term, bytes, is_signed) : term, usage);
}

void expressions_free(Expressions *parser)
{
    VEC_FREE(parser->slots);
    arena_free(&parser->code);
}

const char *print_format_of(const Format *format)
{
    static const char label[] = "\nprint fmt:";
    const char *text = strstr(format->text, label);
    return text && strlen(text) <= LONGEST_PRINT_FORMAT ? text + strlen(label) : NULL;
}

Symbols symbols_of_field(const Formats *formats, const Format *format, const Field *field)
{
    Symbols symbols = {0};
    for (const char *at = print_format_of(format);
         at && !symbols.names.count && (at = strstr(at, "__print_")) != NULL; at++) {
        Expressions parser = {
            .formats = formats, .format = format, .at = at, .named_field = field, .symbols = &symbols};
        primary(&parser);
        expressions_free(&parser);
    }
    return symbols;
}
