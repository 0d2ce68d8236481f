#include "columns.h"

void columns_learn(Columns *columns, const char *bracket, const char *flags, const char *colon)
{
    enum { MOST_CPU_DIGITS = 3 }; /* so that any is below MAX_CPUS */
    const char *cpu_end = strchr(bracket, ']');
    const char *flags_end = flags ? skip_word(flags) : cpu_end + 1;
    const char *seconds = skip_blanks(flags_end);
    const char *point = memchr(seconds, '.', (size_t)(colon - seconds));
    if (colon - bracket >= COLUMN_BYTES || cpu_end - bracket - 1 > MOST_CPU_DIGITS || !point ||
        point - seconds > WORD_DIGITS)
        return;
    *columns =
        (Columns){.flags = (uint8_t)(flags ? flags - bracket : 0),
                  .cpu_digits = (uint8_t)(cpu_end - bracket - 1),
                  .seconds = (uint8_t)(seconds - bracket),
                  .point = (uint8_t)(point - bracket),
                  .colon = (uint8_t)(colon - bracket),
                  .nanos_per_unit = nanos_per_last_digit((unsigned)MIN(colon - point - 1, WORD_DIGITS))};
    memset(columns->spread, UINT8_MAX, sizeof columns->spread);
    for (const char *at = bracket; at <= colon; at++) {
        bool is_flag = flags && at >= flags && at < flags_end;
        columns->least[at - bracket] = (uint8_t)(is_flag ? '!' : is_digit(*at) ? '0' : *at);
        columns->spread[at - bracket] = is_flag ? '~' - '!' : is_digit(*at) ? '9' - '0' : 0;
    }
}
