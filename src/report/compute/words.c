/* Breakdowns put into words. */
#include "gpugantt/report/reports.h"

enum { WIDEST_NAME = 56, MOST_ACTIVITIES = 4, LEAST_PERCENT = 10 };

const char *const activity_names[ACTIVITY_COUNT + 1] = {[ACTIVITY_COMPUTE] = "compute",
                                                        [ACTIVITY_COMMUNICATION] = "communication",
                                                        [ACTIVITY_COPY] = "copy",
                                                        [ACTIVITY_BETWEEN] = "between jobs",
                                                        [ACTIVITY_QUEUED] = "queued, unexplained",
                                                        [ACTIVITY_UNKNOWN] = "unknown",
                                                        [ACTIVITY_LATENCY] = "launch latency",
                                                        [ACTIVITY_DATA] = "data loading",
                                                        [ACTIVITY_LAUNCH] = "launch calls",
                                                        [ACTIVITY_SYNC] = "sync calls",
                                                        [ACTIVITY_ALLOCATION] = "allocation calls",
                                                        [ACTIVITY_RUNTIME] = "other runtime calls",
                                                        [ACTIVITY_OPERATOR] = "operators",
                                                        [ACTIVITY_PYTHON] = "Python",
                                                        [ACTIVITY_UNTRACED] = "untraced host code",
                                                        [ACTIVITY_COUNT] = "range"};

const char *const limit_names[LIMIT_COUNT] = {[LIMIT_GPU] = "GPU-bound",
                                              [LIMIT_COMMUNICATION] = "communication-bound",
                                              [LIMIT_COPY] = "copy-bound",
                                              [LIMIT_UNKNOWN] = "unknown",
                                              [LIMIT_HOST] = "CPU-bound"};

/* A kernel's name says most at its start. A path to a Python function does at its end. */
const char *name_in_prose(const Trace *trace, const char *name)
{
    int width = string_columns(name);
    if (width <= WIDEST_NAME)
        return name;
    bool keeps_end = strchr(name, '/') != NULL;
    const char *cut = name;
    for (int passed = 0; passed < (keeps_end ? width - WIDEST_NAME + 1 : WIDEST_NAME - 1);)
        passed += code_point_columns(utf8_next(&cut));
    return keeps_end ? intern_format(trace->strings, "~%s", cut)
                     : intern_format(trace->strings, "%.*s~", (int)(cut - name), name);
}

/* The item that has the main part of some time; else NULL. */
static const char *main_name(const Trace *trace, const Breakdown *spent, Activity activity, Nanos time)
{
    VEC_EACH(const BreakdownItem, item, spent->items)
        if (item->activity == activity)
            return item->time >= scale(time, MAIN_PART_PERCENT, 100) ? name_in_prose(trace, item->name)
                                                                     : NULL;
    return NULL;
}

static const char *take_text(const Trace *trace, Text *text)
{
    const char *kept = intern(trace->strings, text_string(text), text->count);
    VEC_FREE(*text);
    return kept;
}

const char *host_phrase(const Trace *trace, const Breakdown *spent)
{
    Nanos whole = time_of_limit(spent, LIMIT_HOST);
    Keyed order[ACTIVITY_COUNT - ACTIVITY_LATENCY];
    for (uint32_t i = 0; i < COUNT_OF(order); i++)
        order[i] = (Keyed){-spent->of[ACTIVITY_LATENCY + i], ACTIVITY_LATENCY + i};
    sort_keyed(order, COUNT_OF(order));
    Text text = {0};
    for (size_t i = 0; i < MOST_ACTIVITIES && -order[i].key > scale(whole, LEAST_PERCENT, 100); i++) {
        const char *name = main_name(trace, spent, (Activity)order[i].index, -order[i].key);
        text_separate(&text, ", ");
        text_format(&text, "%s in %s", percent_label(-order[i].key, whole).text,
                    activity_names[order[i].index]);
        const char *leader = i == 0 ? main_name(trace, spent, (Activity)order[i].index, 0) : NULL;
        if (name || leader)
            text_format(&text, name ? " (mostly %s)" : " (led by %s)", name ? name : leader);
    }
    const char *range = main_name(trace, spent, ACTIVITY_COUNT, whole);
    if (range)
        text_format(&text, "; mostly within '%s'", range);
    return take_text(trace, &text);
}

const char *kernels_phrase(const Trace *trace, const Breakdown *spent, Activity activity, size_t most)
{
    Text text = {0};
    VEC_EACH(const BreakdownItem, item, spent->items) {
        if (item->activity != activity)
            continue;
        text_separate(&text, ", ");
        text_format(&text, "%s (%s)", name_in_prose(trace, item->name),
                    percent_label(item->time, spent->time).text);
        if (--most == 0)
            break;
    }
    return take_text(trace, &text);
}
