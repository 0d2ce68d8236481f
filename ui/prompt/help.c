#include "help.h"

#include "commands.h"

static void report_legend(Document *document)
{
    static const Heading headings[] = {{NULL, ""}, {NULL, ""}};
    static const struct {
        Glyph glyph;
        const char *meaning;
    } shapes[] = {
        {GLYPH_BAR, "a job running, in its context's colour; zoomed out, the height is load"},
        {GLYPH_SELECTED, "the selected job, in the text's colour"},
        {GLYPH_CULPRIT, "a job that delayed the selected one"},
        {GLYPH_DIMMED, "a job that does not match"},
        {GLYPH_WAIT, "in the job's own row: waiting or preempted"},
        {GLYPH_LATENCY, "latency only: the driver cannot tell when it ran"},
        {GLYPH_UNSEEN, "the trace does not show whether the block was busy; its load is then \"at least\""},
        {GLYPH_RUNNING, "a thread running; lower where it ran for part of a cell"},
        {GLYPH_RUNNABLE, "in a thread's lane: waiting for a CPU"},
        {GLYPH_SLEEPING, "asleep"},
        {GLYPH_BLOCKED, "blocked (uninterruptible)"},
        {GLYPH_FENCE, "waiting on a fence"},
        {GLYPH_INSTANT, "a marker"},
        {GLYPH_LOST, "data was lost here"}};
    DOCUMENT_SECTION(document, SECTION_TABLE, NULL, "Symbols", headings, 0);
    for (size_t i = 0; i < COUNT_OF(shapes); i++)
        DOCUMENT_ROW(document, NO_TARGET, TEXT_CELL(glyph(shapes[i].glyph)), TEXT_CELL(shapes[i].meaning));
    DOCUMENT_ROW(document, NO_TARGET, TEXT_CELL("!cpu"),
                 TEXT_CELL("a late frame and its cause; on its path, the step to blame"));
    DOCUMENT_ROW(document, NO_TARGET, TEXT_CELL("~ ? !"),
                 TEXT_CELL("after a job's row: inferred or merged; partial or guessed; events lost"));
}

static void report_commands(Document *document)
{
    static const Heading headings[] = {{NULL, ""}, {NULL, ""}};
    DOCUMENT_SECTION(document, SECTION_TABLE, NULL, "Commands", headings, 0);
    for (const PromptCommand *command = prompt_commands; command->name; command++)
        DOCUMENT_ROW(document, NO_TARGET,
                     TEXT_CELL(DOCUMENT_FORMAT(document, ":%s %s", command->name, command->usage)),
                     TEXT_CELL(command->purpose));
}

void write_screen_help(Document *document)
{
    report_keys(document);
    report_commands(document);
    report_legend(document);
}
