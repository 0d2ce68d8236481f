#include "naming.h"

#include "ui/state/matching.h"

#include "gpugantt/analysis/counter_rows.h"

static const char *const nouns[ITEM_NONE] = {
    [ITEM_JOB] = "job",       [ITEM_FRAME] = "frame", [ITEM_SPAN] = "span",
    [ITEM_THREAD] = "thread", [ITEM_STAGE] = "stage", [ITEM_COUNTER] = "counter",
    [ITEM_RESULT] = "row",    [ITEM_STATE] = "state", [ITEM_MARK] = "marker"};

static ItemKind kind_named(const char *word)
{
    size_t length = strcspn(word, " ");
    length -= length > 1 && word[length - 1] == 's';
    ItemKind kind = 0;
    while (kind < ITEM_NONE && !str_is((StrView){word, length}, nouns[kind]))
        kind++;
    return kind;
}

bool parse_listed_kind(const char *word, ItemKind *kind, Error *error)
{
    *kind = kind_named(word);
    return (size_t)*kind < LISTED_KINDS ||
           FAIL(error, "'%s' needs to start with jobs, frames, spans, threads, stages, counters or rows",
                word);
}

/* A thread's number is its id. Where the finding was stopped, the error's message is empty. */
static bool find_numbered(View *view, ItemKind kind, uint64_t number, Item *item, Error *error)
{
    const Window *window = &view->window;
    *error = (Error){0};
    if (kind == ITEM_FRAME && !view_find_frames(view, error))
        return false;
    if (kind == ITEM_SPAN)
        analysis_spans(window->workspace->analysis);
    if (kind == ITEM_COUNTER)
        counter_rows(window->workspace->analysis);
    uint32_t count = schema_of(kind)->count(window->workspace->analysis);
    *item = (Item){.kind = kind, .index = number >= 1 && number <= count ? (uint32_t)number - 1 : NONE};
    if (kind == ITEM_THREAD)
        item->index = number > INT32_MAX
                          ? NONE
                          : thread_find(window->trace, (int32_t)number, view->choices.point.begin);
    return item->index != NONE ||
           FAIL(error, "there is no %s %llu; the %s has %s", nouns[kind], (unsigned long long)number,
                window->is_part ? "window" : "trace", count_label(count).text);
}

bool select_numbered(View *view, ItemKind kind, uint64_t number, Error *error)
{
    Item item;
    if (!find_numbered(view, kind, number, &item, error))
        return false;
    view_jump(view, item);
    return true;
}

/* Steps over the word before it and the number itself. */
static bool next_number(const char **cursor, uint64_t *number)
{
    char *end;
    *cursor += strcspn(*cursor, " ,");
    *cursor += strspn(*cursor, " ,");
    *number = strtoull(*cursor, &end, 10);
    return is_digit(**cursor) && (*end == '\0' || *end == ' ' || *end == ',');
}

bool select_named(View *view, const char *name, Error *error)
{
    ItemKind kind = kind_named(name);
    const char *rest = name;
    uint64_t number;
    if (kind == ITEM_NONE || !next_number(&rest, &number))
        return FAIL(error, "select needs a kind and a number, such as frame 7");
    if ((size_t)kind < LISTED_KINDS)
        return select_numbered(view, kind, number, error);
    Nanos time;
    rest += strcspn(rest, " ");
    if (!parse_duration(rest + strspn(rest, " "), SECOND, &time))
        return FAIL(error, "a %s needs a thread's id and a time, such as %s 123 1.5s", nouns[kind],
                    nouns[kind]);
    time = time_shifted(view->window.origin, time);
    Item item = find_item(&view->window, (ItemKey){kind, {time, time}, number, .hint = NONE});
    if (item.kind == ITEM_NONE)
        return FAIL(error, "the trace has no such %s", nouns[kind]);
    view_jump(view, item);
    return true;
}

bool mark_named(View *view, const char *names, Error *error)
{
    ItemKind kind;
    if (!parse_listed_kind(names, &kind, error))
        return false;
    uint64_t number;
    while (next_number(&names, &number)) {
        Item item;
        if (!find_numbered(view, kind, number, &item, error))
            return false;
        view_mark(view, item, true);
    }
    return !*names || FAIL(error, "'%s' is not a number", names);
}

void add_exact_seconds(Text *out, Nanos time)
{
    text_add(out, seconds_label(time, 9).text);
    while (VEC_LAST(*out) == '0')
        out->count--;
    out->count -= VEC_LAST(*out) == '.';
    text_add_char(out, 's');
}

void add_item_name(const View *view, Item item, bool with_kind, Text *out)
{
    ItemKey key = item_type(item.kind)->key(&view->window, item);
    text_format(
        out, "%s %llu", with_kind ? nouns[item.kind] : "",
        (unsigned long long)(item.kind < ITEM_STATE && item.kind != ITEM_THREAD ? item.index + 1 : key.id));
    if ((size_t)item.kind >= LISTED_KINDS) {
        text_add_char(out, ' ');
        add_exact_seconds(out, key.when.begin - view->window.origin);
    }
}
