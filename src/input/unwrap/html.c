/* Systrace's page. Line numbers are kept, so that messages match the file. */
#include "spool.h"

static bool is_html(StrView head)
{
    static const char *const openings[] = {"<!DOCTYPE",        "<!doctype", "<html", "<HTML",
                                           "<!-- BEGIN TRACE", "<script",   "<head", "var linuxPerfData"};
    size_t at = has_magic(head, 0, "\xef\xbb\xbf", 3) ? 3 : 0;
    at += strspn(head.start + at, " \t\r\n");
    for (size_t i = 0; i < COUNT_OF(openings); i++)
        if (has_magic(head, at, openings[i], strlen(openings[i])))
            return true;
    return false;
}

typedef enum { IN_PAGE, IN_DATA_SCRIPT, IN_JS_STRING } HtmlState;

static StrView without_indent(StrView line)
{
    while (line.length && (*line.start == ' ' || *line.start == '\t'))
        line = (StrView){line.start + 1, line.length - 1};
    return line;
}

/* Returns whether the string goes on in the next line. */
static bool add_js_line(Text *out, StrView line)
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

static HtmlState add_html_line(Text *out, StrView line, HtmlState state)
{
    StrView bare = without_indent(line);
    if (state == IN_PAGE) {
        if (str_starts_with(bare, "<script class=\"trace-data\""))
            return IN_DATA_SCRIPT;
        return str_is(bare, "var linuxPerfData = \"\\") ? IN_JS_STRING : IN_PAGE;
    }
    /* Systrace ends old pages with a line at time 0 that no kernel wrote. */
    if (str_starts_with(bare, "dummy-0000 "))
        return state == IN_JS_STRING ? IN_PAGE : state;
    if (state == IN_JS_STRING)
        return add_js_line(out, line) ? IN_JS_STRING : IN_PAGE;
    bool other_agent = str_starts_with(bare, "{") || str_starts_with(bare, "ATRACE_PROCESS_DUMP");
    if (other_agent || str_starts_with(bare, "</script>"))
        return IN_PAGE;
    text_append(out, line.start, line.length);
    return IN_DATA_SCRIPT;
}

static void unwrap_html(Spool *spool, Reader *input, StrView head)
{
    (void)head;
    HtmlState state = IN_PAGE;
    StrView line;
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

const Container html_container = {.name = "systrace", .recognises = is_html, .unwrap = unwrap_html};
