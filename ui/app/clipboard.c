#include "clipboard.h"

#include "export.h"
#include "ui/term/terminal.h"

#include "gpugantt/report/reports.h"

/* Terminals drop longer OSC 52 sequences, some without a word. */
enum { MOST_COPIED_BYTES = 72 << 10 };

static void send_text(View *view, Text *text, const char *what)
{
    if (text->count > MOST_COPIED_BYTES) {
        say_error(view,
                  "That is too much for a terminal's clipboard. Narrow the filter, or e saves it to a file.");
    } else {
        terminal_copy((StrView){text_string(text), text->count});
        say(view, "Sent %s to the terminal's clipboard (tmux needs set-clipboard on). e saves to a file.",
            what);
    }
    VEC_FREE(*text);
}

void copy_selected(App *app)
{
    View *view = &app->view;
    Item item = view->selected;
    Output output = output_to_descriptor(-1, "");
    if ((size_t)item.kind < LISTED_KINDS) {
        write_rows_csv(&output, window_rows(&view->window, item.kind), &(IndexVec){&item.index, 1, 1});
        send_text(view, &output.text,
                  intern_format(view->choices.keys, "the %s as CSV", row_noun(schema_of(item.kind))));
    } else if (item.kind != ITEM_NONE) {
        text_add_clean(&output.text, text_string(&view->sentence));
        send_text(view, &output.text, "the sentence");
    }
}

void copy_pane(App *app)
{
    View *view = &app->view;
    PaneId focus = view->arrangement.focus;
    Pane pane = pane_of(app, focus);
    Output output = output_to_descriptor(-1, "");
    Chosen chosen;
    if (pane.type->copy) {
        pane.type->copy(pane.state, view, view->layout.panes[focus], &output);
        send_text(view, &output.text, "this pane");
    } else if (choose_rows(view, &chosen)) {
        /* A row has a byte for each column at least, so any more would be refused too. */
        chosen.rows.count =
            MIN(chosen.rows.count, MOST_COPIED_BYTES / listed_rows(view).kind->csv_column_count + 1);
        write_rows_csv(&output, listed_rows(view), &chosen.rows);
        VEC_FREE(chosen.rows);
        send_text(view, &output.text, "the table as CSV");
    }
}
