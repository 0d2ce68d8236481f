#include "bar.h"

#include "key_menu.h"
#include "offers.h"

void bar_draw(const App *app, Rect line)
{
    enum { COLUMNS_FOR_PANE_KEY = 72 };
    if (app->shows_menu) {
        menu_draw(app, line);
        return;
    }
    const View *view = &app->view;
    const Offer last[] = {shows_help(view) || line.width < COLUMNS_FOR_PANE_KEY ? OFFER_NOTHING : OFFER_PANE,
                          shows_help(view) ? OFFER_NOTHING : OFFER_MENU, OFFER_HELP,
                          view_can_close(view) ? OFFER_CLOSE : OFFER_QUIT};
    Rect nowhere = {.width = INT16_MAX};
    int reserved = -2;
    for (size_t i = 0; i < COUNT_OF(last); i++)
        reserved += draw_offer(nowhere, 0, last[i]);
    Offers offers = offers_for_bar(app);
    int x = 0;
    for (size_t i = 0; i < offers.count; i++)
        if (draw_offer(nowhere, x, offers.items[i]) + reserved <= line.width)
            x = draw_offer(line, x, offers.items[i]);
    for (size_t i = 0; i < COUNT_OF(last); i++)
        x = draw_offer(line, x, last[i]);
}
