/* Undoing what shells and viewers do to text. Line numbers are kept, so that messages match the file. */
#include "spool.h"

void spool_utf16(Spool *spool, Reader *input)
{
    enum { HIGH_SURROGATE = 0xd800, LOW_SURROGATE = 0xdc00, SURROGATE_MASK = 0xfc00, BOM = 0xfeff };
    uint32_t high = 0;
    for (Span bytes; spool_drain(spool) && (bytes = spool_next_input(input)).length;)
        for (size_t at = 0; at + 2 <= bytes.length; at += 2) {
            uint32_t unit = (uint32_t)load_number((const uint8_t *)bytes.start + at, 2, input->big_endian);
            if ((unit & SURROGATE_MASK) == LOW_SURROGATE && high)
                text_add_code_point(&spool->pending, 0x10000 + ((high & 0x3ff) << 10 | (unit & 0x3ff)));
            else if ((unit & SURROGATE_MASK) != HIGH_SURROGATE && unit != BOM)
                text_add_code_point(&spool->pending, unit);
            high = (unit & SURROGATE_MASK) == HIGH_SURROGATE ? unit : 0;
        }
}

void spool_lone_returns(Spool *spool, Reader *input)
{
    for (Span bytes; spool_drain(spool) && (bytes = spool_next_input(input)).length;)
        for (size_t at = 0; at < bytes.length; at++)
            text_append(&spool->pending, bytes.start[at] == '\r' ? "\n" : &bytes.start[at], 1);
}

/* An old adb puts one or two carriage returns before every line feed, in binary data too. */
void spool_without_returns(Spool *spool, Reader *input, size_t returns)
{
    int held = 0;
    for (Span bytes; spool_drain(spool) && (bytes = spool_next_input(input)).length;)
        for (size_t at = 0; at < bytes.length; at++) {
            char c = bytes.start[at];
            if (c == '\r' && held < (int)returns) {
                held++;
                continue;
            }
            if (c != '\r') {
                text_repeat(&spool->pending, "\r", c == '\n' ? 0 : held);
                held = 0;
            }
            text_add_char(&spool->pending, c);
        }
    text_repeat(&spool->pending, "\r", held);
}

typedef enum { IN_PAGE, IN_DATA_SCRIPT, IN_JS_STRING } HtmlState;

static Span without_indent(Span line)
{
    while (line.length && (*line.start == ' ' || *line.start == '\t'))
        line = (Span){line.start + 1, line.length - 1};
    return line;
}

/* Returns whether the string goes on in the next line. */
static bool add_js_line(Text *out, Span line)
{
    for (size_t at = 0; at < line.length; at++) {
        char c = line.start[at];
        if (c == '\\' && ++at == line.length)
            return true;
        if (c != '\\' || line.start[at] != 'n')
            text_add_char(out, line.start[at]);
        else if (at + 1 < line.length && line.start[at + 1] == '"')
            return false;
    }
    return false;
}

static HtmlState add_html_line(Text *out, Span line, HtmlState state)
{
    Span bare = without_indent(line);
    if (state == IN_PAGE) {
        if (span_starts_with(bare, "<script class=\"trace-data\""))
            return IN_DATA_SCRIPT;
        return span_is(bare, "var linuxPerfData = \"\\") ? IN_JS_STRING : IN_PAGE;
    }
    /* Systrace ends old pages with a line at time 0 that no kernel wrote. */
    if (span_starts_with(bare, "dummy-0000 "))
        return state == IN_JS_STRING ? IN_PAGE : state;
    if (state == IN_JS_STRING)
        return add_js_line(out, line) ? IN_JS_STRING : IN_PAGE;
    bool other_agent = span_starts_with(bare, "{") || span_starts_with(bare, "PROCESS DUMP");
    if (other_agent || span_starts_with(bare, "</script>"))
        return IN_PAGE;
    text_append(out, line.start, line.length);
    return IN_DATA_SCRIPT;
}

void spool_html(Spool *spool, Reader *input)
{
    HtmlState state = IN_PAGE;
    Span line;
    bool whole;
    bool at_line_start = true;
    while (spool_drain(spool) && reader_line(input, &line, &whole)) {
        if (at_line_start)
            state = add_html_line(&spool->pending, line, state);
        if (whole)
            text_add_char(&spool->pending, '\n');
        at_line_start = whole;
    }
}
