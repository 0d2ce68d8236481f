#include "measure_menu.h"

/* Each gets the first letter of its name that is free, else the first such of all; or none, as a space. */
static Text letters_for(const MeasureNames *names)
{
    static const char all[] = "abcdefghijklmnopqrstuvwxyz1234567890ABCDEFGHIJKLMNOPQRSTUVWXYZ";
    Text letters = {0};
    VEC_EACH(const char *, name, *names) {
        const char *letter = *name;
        while (*letter && (!strchr(all, *letter) || strchr(text_string(&letters), *letter)))
            letter++;
        letter = *letter ? letter : all + strspn(all, text_string(&letters));
        text_append(&letters, *letter ? letter : " ", 1);
    }
    return letters;
}

void ask_measure(App *app)
{
    MeasureNames names = list_measures(&app->view);
    Text letters = letters_for(&names);
    Text menu = {0};
    for (size_t i = 0; i < names.count; i++)
        text_format(&menu, "%s%c:%s", i ? "  " : "", letters.items[i], names.items[i]);
    if (names.count)
        prompt_open(&app->prompt, (Question){PROMPT_MEASURE, "Measure, by its letter: ",
                                             stable_key(&app->view.choices, text_string(&menu)), ""});
    else
        say(&app->view, "These rows have no numbers.");
    VEC_FREE(menu);
    VEC_FREE(letters);
    VEC_FREE(names);
}

void answer_measure(App *app, int key)
{
    MeasureNames names = list_measures(&app->view);
    Text letters = letters_for(&names);
    app->prompt.kind = PROMPT_CLOSED;
    for (size_t i = 0; i < names.count; i++)
        if (text_string(&letters)[i] == key && key != ' ')
            data_choose(&app->histogram.data, &app->view, names.items[i]);
    VEC_FREE(letters);
    VEC_FREE(names);
}
