#include "print_plan.h"

enum { MOST_WIDTH_DIGITS = 3, MOST_FLAGS = 3 };

typedef struct {
    StrView layout; /* flags, width and precision */
    uint32_t bytes;
    char letter;
    bool is_symbol; /* %ps, which without the kernel's symbols is an address */
} Conversion;

static const char *skip_some(const char *at, const char *accepted, size_t most)
{
    return at + MIN(strspn(at, accepted), most);
}

/* From after the '%'. Returns where it ends, or NULL. */
static const char *scan_conversion(const char *at, uint32_t long_bytes, Conversion *conversion)
{
    const char *start = at;
    at = skip_some(skip_some(at, "-#0", MOST_FLAGS), "0123456789", MOST_WIDTH_DIGITS);
    if (*at == '.')
        at = skip_some(at + 1, "0123456789", MOST_WIDTH_DIGITS);
    *conversion = (Conversion){.layout = str_between(start, at)};
    size_t longs = *at == 'L' ? 2 : (size_t)(skip_some(at, "lzZt", 2) - at);
    at += *at == 'L' ? 1 : longs;
    size_t halves = (size_t)(skip_some(at, "h", 2) - at);
    at += halves;
    conversion->letter = *at;
    if (!*at || !strchr("diuxXocsp", *at++))
        return NULL;
    conversion->bytes = longs == 2 ? 8 : longs || conversion->letter == 'p' ? long_bytes : 4U >> halves;
    if (conversion->letter != 'p' || !is_identifier_char(*at) || *at == '_')
        return at;
    conversion->is_symbol = strchr("sSfFB", *at) != NULL;
    return conversion->is_symbol || *at == 'K' || *at == 'x' ? at + 1 : NULL; /* others follow the pointer */
}

static Usage usage_of(const Conversion *conversion)
{
    return conversion->letter == 's' ? AS_STRING : conversion->letter == 'c' ? AS_CHARACTER : AS_NUMBER;
}

static bool is_signed(const Conversion *conversion)
{
    return conversion->letter == 'd' || conversion->letter == 'i';
}

/* Every number has been widened to 64 bits, and every character made a string. */
static void add_conversion(Text *out, const Conversion *conversion, bool bare)
{
    int width = bare ? 0 : (int)conversion->layout.length;
    bool prefixed = conversion->is_symbol || (conversion->letter == 'x' && str_is(conversion->layout, "#"));
    if (usage_of(conversion) != AS_NUMBER)
        text_format(out, "%%%.*ss", width, conversion->layout.start);
    else if (bare)
        text_format(out, "%%ll%c", is_signed(conversion) ? 'd' : conversion->letter == 'u' ? 'u' : 'x');
    else if (prefixed)
        text_add(out, "0x%llx");
    else if (conversion->letter == 'p')
        text_format(out, "%%0%ullx", 2 * conversion->bytes);
    else
        text_format(out, "%%%.*sll%c", width, conversion->layout.start,
                    is_signed(conversion) ? 'd' : conversion->letter);
}

/* One byte or escape, on one line. A character beyond ASCII becomes one '?'. Returns where it ends. */
static const char *add_literal(Text *out, const char *at, const char *end)
{
    char c = *at++;
    if (c == '\\' && at < end && strchr("nt\"\\", *at)) {
        c = *at++;
        if (c == 'n' || c == 't')
            c = '\n';
    }
    if (c == '"' || c == '\\')
        text_add_char(out, '\\');
    if (c >= ' ' && c <= '~')
        text_add_char(out, c);
    else if ((uint8_t)c >=
             0x80) /* libtraceevent ends a string at any other byte, and parses the rest as code */
        text_add(out, (uint8_t)c >= 0xc0 ? "?" : "");
    else if (at < end)
        text_add_char(out, ' ');
    return at;
}

typedef const char *ArgumentMaker(Expressions *operands, const Conversion *conversion);

static bool make_plan(PrintPlan *plan, StrView format, bool bare, ArgumentMaker *argument)
{
    Expressions *operands = &plan->operands;
    Text arguments = {0};
    const char *end = format.start + format.length;
    text_add_char(&plan->code, '"');
    for (const char *at = format.start; at < end && !operands->failed;) {
        Conversion conversion;
        if (*at != '%') {
            at = add_literal(&plan->code, at, end);
        } else if (at[1] == '%') {
            text_add(&plan->code, "%%");
            at += 2;
        } else if ((at = scan_conversion(at + 1, operands->formats->layout.commit_size, &conversion)) !=
                   NULL) {
            add_conversion(&plan->code, &conversion, bare);
            text_format(&arguments, ", %s", argument(operands, &conversion));
        } else {
            operands->failed = true;
            break;
        }
    }
    text_format(&plan->code, "%c\"%s", PLAN_END_MARK, text_string(&arguments));
    VEC_FREE(arguments);
    return !operands->failed;
}

static const char *event_argument(Expressions *operands, const Conversion *conversion)
{
    return expression_next(operands, usage_of(conversion), conversion->bytes, is_signed(conversion));
}

bool plan_event(const Formats *formats, const Format *format, PrintPlan *plan)
{
    *plan = (PrintPlan){.operands = {.formats = formats, .format = format, .at = print_format_of(format)}};
    Expressions *operands = &plan->operands;
    if (!operands->at || !expression_take(operands, "\""))
        return false;
    const char *start = operands->at;
    const char *end = start;
    for (; *end && *end != '"'; end++)
        end += *end == '\\' && end[1];
    if (!*end)
        return false;
    operands->at = end + 1;
    return make_plan(plan, str_between(start, end), false, event_argument) &&
           !operands->at[strspn(operands->at, " \t\n")];
}

static const char *printk_argument(Expressions *operands, const Conversion *conversion)
{
    Usage usage = usage_of(conversion);
    Field field = {.size = usage == AS_NUMBER ? conversion->bytes : usage == AS_CHARACTER,
                   .shape = usage == AS_STRING ? SHAPE_CHARS : SHAPE_NUMBER,
                   .is_signed = is_signed(conversion)};
    return expression_slot(operands, (Slot){field, usage});
}

bool plan_printk(const Formats *formats, const char *format, bool bare, PrintPlan *plan)
{
    *plan = (PrintPlan){.operands = {.formats = formats, .at = ""}};
    return make_plan(plan, str_of(format), bare, printk_argument);
}

void plan_free(PrintPlan *plan)
{
    VEC_FREE(plan->code);
    expressions_free(&plan->operands);
}
