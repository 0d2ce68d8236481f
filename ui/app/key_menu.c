#include "key_menu.h"

#include "offers.h"

enum { LABEL_COLUMNS = 12, OFFER_GAP = 2 };

/* Fills `area` with labelled lines of offers. An area with no height only counts them. */
typedef struct {
    Rect area;
    int rows, x;
    const char *label; /* for the next line, which the next offer then starts */
} MenuWriter;

bool menu_takes(App *app, Action action)
{
    bool was_open = app->shows_menu;
    if (app->prompt.kind != PROMPT_CLOSED || action == ACTION_REPAINT || action == ACTION_SUSPEND)
        return false;
    app->shows_menu = action == ACTION_MENU && !was_open;
    return action == ACTION_MENU || (was_open && (action == ACTION_CANCEL || action == ACTION_BACK));
}

/* The one key that lists every kind of row is followed by the kinds that this trace has. */
static int draw_entry(Rect line, int x, Offer offer, const Window *window)
{
    x = draw_offer(line, x, offer);
    if (offer != OFFER_NEXT_TABLE)
        return x;
    const char *separator = " ";
    x -= OFFER_GAP;
    for (ItemKind kind = 0; kind < ITEM_RESULT; kind++)
        if (window_has_rows(window, kind)) {
            x = draw_format(line, x, A_NORMAL, "%s%ss", separator, schema_of(kind)->noun);
            separator = "/";
        }
    return x + OFFER_GAP;
}

static void write_entry(MenuWriter *writer, Offer offer, const Window *window)
{
    Rect nowhere = {.width = INT16_MAX};
    int width = draw_entry(nowhere, 0, offer, window);
    if (writer->label || writer->x + width - OFFER_GAP > writer->area.width) {
        Rect line = rect_row(writer->area, writer->rows++);
        draw_repeated(line, 0, line.width, A_NORMAL, " ");
        draw_text(line, 1, A_BOLD, writer->label ? writer->label : "");
        writer->label = NULL;
        writer->x = LABEL_COLUMNS;
    }
    draw_entry(rect_row(writer->area, writer->rows - 1), writer->x, offer, window);
    writer->x += width;
}

/* Returns the number of lines that all of it needs. */
static int write_menu(const App *app, Rect area)
{
    const Window *window = &app->view.window;
    Offers offers = offers_for_menu(app);
    MenuWriter writer = {.area = area, .label = "This pane"};
    Offer of_action[ACTION_COUNT] = {OFFER_NOTHING};
    for (size_t i = 0; i < offers.count; i++) {
        const OfferSpec *spec = &offer_specs[offers.items[i]];
        if (spec->is_local)
            write_entry(&writer, offers.items[i], window);
        else if (spec->action != ACTION_CANCEL) /* which only closes the menu */
            of_action[spec->partner ? spec->partner : spec->action] = offers.items[i];
    }
    for (const KeyGroup *group = key_groups; group->title; group++) {
        writer.label = group->label;
        for (size_t i = 0; i < MOST_IN_GROUP; i++)
            if (of_action[group->actions[i]] != OFFER_NOTHING)
                write_entry(&writer, of_action[group->actions[i]], window);
    }
    return writer.rows;
}

void menu_draw(const App *app, Rect bar)
{
    int needed = write_menu(app, (Rect){.width = bar.width});
    int rows = MIN(needed, bar.y - 1);
    Rect title = {bar.y - rows - 1, 0, 1, bar.width};
    draw_repeated(title, 0, title.width, ink(INK_DIM), glyph(GLYPH_RULE));
    draw_text(title, 1, A_BOLD | A_REVERSE, rows < needed ? " Keys (? has the rest) " : " Keys ");
    write_menu(app, (Rect){bar.y - rows, 0, rows, bar.width});
    draw_offer(bar, draw_offer(bar, 0, OFFER_HELP), OFFER_CLOSE_MENU);
}
