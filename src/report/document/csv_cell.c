#include "gpugantt/report/csv.h"

void csv_add_text(Text *out, const char *text)
{
    bool quoted = text[strcspn(text, ",\"")] != '\0';
    text_add(out, quoted ? "\"" : "");
    char first = text[strspn(text, " ")];
    if (first && strchr("=+-@", first))
        text_add_char(out, '\'');
    size_t start = out->count;
    text_add_clean(out, text);
    if (!quoted)
        return;
    for (size_t at = start; at < out->count; at++)
        if (out->items[at] == '"') {
            text_add_char(out, '\0');
            memmove(out->items + at + 1, out->items + at, out->count - at - 1);
            at++;
        }
    text_add_char(out, '"');
}
