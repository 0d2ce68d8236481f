#include "prompt.h"

#include "draw.h"
#include "keys.h"

#define F(code) FUNCTION_KEY(KEY_##code)

static void set_line(Prompt *prompt, const char *text)
{
    text_set(&prompt->line, text);
    prompt->cursor = prompt->line.count;
    prompt->changed = true;
}

void prompt_open(Prompt *prompt, Question question)
{
    prompt->kind = question.kind;
    prompt->label = question.label;
    prompt->advice = question.advice;
    text_set(&prompt->original, question.text);
    set_line(prompt, text_string(&prompt->original));
    prompt->recalled = prompt->history[question.kind].count;
    prompt->is_suggestion = question.kind == PROMPT_EXPORT;
    prompt->changed = prompt->has_error = false;
    prompt->choices.count = 0;
}

void prompt_free(Prompt *prompt)
{
    for (PromptKind kind = 0; kind < PROMPT_COUNT; kind++) {
        VEC_EACH(char *, entry, prompt->history[kind])
            free(*entry);
        VEC_FREE(prompt->history[kind]);
    }
    VEC_FREE(prompt->line);
    VEC_FREE(prompt->original);
    VEC_FREE(prompt->choices);
}

bool prompt_remember(Prompt *prompt, PromptKind kind, const char *line)
{
    size_t count = prompt->history[kind].count;
    bool is_new = *line && (count == 0 || strcmp(prompt->history[kind].items[count - 1], line) != 0);
    if (is_new)
        VEC_PUSH(prompt->history[kind], memcpy(allocate(strlen(line) + 1, 1), line, strlen(line) + 1));
    return is_new;
}

static void recall(Prompt *prompt, bool older)
{
    size_t count = prompt->history[prompt->kind].count;
    if (older ? prompt->recalled == 0 : prompt->recalled == count)
        return;
    prompt->recalled = older ? prompt->recalled - 1 : prompt->recalled + 1;
    set_line(prompt, prompt->recalled < count ? prompt->history[prompt->kind].items[prompt->recalled] : "");
}

static size_t step_character(const Prompt *prompt, size_t at, bool forwards)
{
    if (at == (forwards ? prompt->line.count : 0))
        return at;
    do
        at = forwards ? at + 1 : at - 1;
    while (at > 0 && at < prompt->line.count && (prompt->line.items[at] & 0xc0) == 0x80);
    return at;
}

static size_t word_start(const Prompt *prompt)
{
    size_t at = prompt->cursor;
    while (at > 0 && prompt->line.items[at - 1] == ' ')
        at--;
    while (at > 0 && prompt->line.items[at - 1] != ' ')
        at--;
    return at;
}

/* Where a key has put a command's name on the line, only its argument is cleared. */
static size_t clearing_start(Prompt *prompt)
{
    const char *original = text_string(&prompt->original);
    size_t name = strcspn(original, " ") + 1;
    bool has_name = prompt->kind == PROMPT_COMMAND && name <= prompt->original.count &&
                    name <= prompt->cursor && strncmp(original, prompt->line.items, name) == 0;
    return has_name ? name : 0;
}

/* Replaces the bytes between two places by a character, or by nothing if that is 0. */
static void splice(Prompt *prompt, size_t from, size_t to, uint32_t code_point)
{
    Text line = {0};
    text_append(&line, text_string(&prompt->line), from);
    if (code_point)
        text_add_code_point(&line, code_point);
    prompt->cursor = line.count;
    text_add(&line, prompt->line.items + to);
    VEC_FREE(prompt->line);
    prompt->line = line;
    prompt->changed = true;
}

void prompt_edit(Prompt *prompt, int key)
{
    size_t at = prompt->cursor;
    size_t end = prompt->line.count;
    if (key == F(LEFT) || key == CONTROL('B') || key == F(RIGHT) || key == CONTROL('F'))
        prompt->cursor = step_character(prompt, at, key == F(RIGHT) || key == CONTROL('F'));
    else if (key == F(HOME) || key == CONTROL('A') || key == F(END) || key == CONTROL('E'))
        prompt->cursor = key == F(HOME) || key == CONTROL('A') ? 0 : end;
    else if (key == F(UP) || key == CONTROL('P') || key == F(DOWN) || key == CONTROL('N'))
        recall(prompt, key == F(UP) || key == CONTROL('P'));
    else if (key == F(BACKSPACE) || key == DELETE_KEY || key == CONTROL('H'))
        splice(prompt, step_character(prompt, at, false), at, 0);
    else if (key == F(DC) || key == CONTROL('D'))
        splice(prompt, at, step_character(prompt, at, true), 0);
    else if (key == CONTROL('W') || key == CONTROL('U'))
        splice(prompt, key == CONTROL('W') ? word_start(prompt) : clearing_start(prompt), at, 0);
    else if (key == CONTROL('K'))
        splice(prompt, at, end, 0);
    else if (key < FUNCTION_KEY(0) && code_point_is_safe((uint32_t)key) && end < MAX_LINE_BYTES)
        splice(prompt, prompt->is_suggestion ? 0 : at, prompt->is_suggestion ? end : at, (uint32_t)key);
}

void prompt_draw(Prompt *prompt, Rect line, Rect above)
{
    const char *text = text_string(&prompt->line);
    const char *advice = prompt->has_error       ? prompt->error.message
                         : prompt->choices.count ? text_string(&prompt->choices)
                                                 : prompt->advice;
    int more = CLAMP(string_columns(advice) / (above.width - 8) + 1 - above.height, 0, above.y / 2);
    draw_paragraph((Rect){above.y - more, 0, above.height + more, above.width},
                   prompt->has_error ? ink(INK_ALERT) | A_BOLD : ink(INK_DIM), advice);
    if (prompt->kind == PROMPT_REPLACE) {
        int name = MIN(string_columns(text), line.width - 28);
        move(line.y, MIN(draw_text(line, draw_fitted(line, 0, name, A_BOLD, text), A_BOLD,
                                   " exists. Replace it? (y/n) "),
                         line.width - 1));
        return;
    }
    int start = draw_text(line, 0, A_BOLD, prompt->label);
    Rect field = {line.y, start, 1, MAX(line.width - start, 1)};
    Rect nowhere = {.width = INT16_MAX};
    int cursor = draw_format(nowhere, 0, A_NORMAL, "%.*s", (int)prompt->cursor, text);
    int shift = MAX(cursor - field.width + 2, 0);
    draw_text(field, -shift, prompt->is_suggestion ? A_UNDERLINE : A_NORMAL, text);
    if (prompt->has_error) {
        int fault = draw_format(nowhere, 0, A_NORMAL, "%.*s", (int)prompt->error.column, text) - shift;
        restyle(field, fault, 1, A_REVERSE);
        /* A caret needs a line of its own above the prompt. */
        if (above.height + more > string_columns(advice) / (above.width - 8) + 1)
            draw_text((Rect){line.y - 1, field.x, 1, field.width}, fault, ink(INK_ALERT) | A_BOLD, "v");
    }
    move(line.y, MIN(start + cursor - shift, line.width - 1));
}
