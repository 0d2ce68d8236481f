#include "gpugantt/analysis/pattern.h"

#define PCRE2_CODE_UNIT_WIDTH 8
#include <pcre2.h>

/* Steps of backtracking for one subject: a thousand times what an honest pattern needs on a name. */
enum { MATCH_LIMIT = 200000 };

struct Pattern {
    pcre2_code *code;
    pcre2_match_data *match;
    pcre2_match_context *limits;
    bool cut_off;
    char text[];
};

/* \S and \D are not capitals. */
static bool has_capital(const char *text)
{
    for (; *text; text++) {
        if (*text >= 'A' && *text <= 'Z')
            return true;
        text += *text == '\\' && text[1];
    }
    return false;
}

Pattern *pattern_compile(const char *text, Error *error)
{
    int fault;
    PCRE2_SIZE offset;
    uint32_t options = PCRE2_UTF | PCRE2_MATCH_INVALID_UTF | PCRE2_NEVER_BACKSLASH_C |
                       (has_capital(text) ? 0 : PCRE2_CASELESS);
    pcre2_code *code = pcre2_compile((PCRE2_SPTR)text, PCRE2_ZERO_TERMINATED, options, &fault, &offset, NULL);
    if (!code) {
        pcre2_get_error_message(fault, (PCRE2_UCHAR *)error->message, sizeof error->message);
        error->column = offset;
        return NULL;
    }
    pcre2_jit_compile(code, PCRE2_JIT_COMPLETE); /* where there is no JIT, the interpreter serves */
    Pattern *pattern = allocate(1, sizeof *pattern + strlen(text) + 1);
    *pattern = (Pattern){code, pcre2_match_data_create(1, NULL), pcre2_match_context_create(NULL), false};
    memcpy(pattern->text, text, strlen(text) + 1);
    if (!pattern->match || !pattern->limits)
        out_of_memory();
    pcre2_set_match_limit(pattern->limits, MATCH_LIMIT);
    return pattern;
}

void pattern_free(Pattern *pattern)
{
    if (!pattern)
        return;
    pcre2_match_context_free(pattern->limits);
    pcre2_match_data_free(pattern->match);
    pcre2_code_free(pattern->code);
    free(pattern);
}

const char *pattern_text(const Pattern *pattern)
{
    return pattern->text;
}

bool pattern_matches(Pattern *pattern, const char *subject)
{
    if (pattern->cut_off)
        return false;
    int result = pcre2_match(pattern->code, (PCRE2_SPTR)subject, strlen(subject), 0, 0, pattern->match,
                             pattern->limits);
    pattern->cut_off = result < PCRE2_ERROR_NOMATCH;
    return result >= 0;
}

bool pattern_check(const Pattern *pattern, Error *error)
{
    error->column = 0;
    return !pattern || !pattern->cut_off || FAIL(error, "the regex backtracks too much, and was cut off");
}
