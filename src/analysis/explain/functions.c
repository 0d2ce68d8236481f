/*
 * Which function it was. A hot function has most samples in every frame, so the one to name is the one whose
 * share most exceeds its share in the peers.
 */
#include "judge.h"

#include "gpugantt/analysis/thresholds.h"

#include <inttypes.h>

enum { MOST_NAMES = 3 };

/* A sampling interrupt takes a few microseconds, and samples are rarely closer than twice this. */
#define LONGEST_SAMPLING (100 * MICROSECOND)

/* Addresses with no name are many for one function, so they count as their module. NULL where that is
 * unknown. */
static const char *name_of(const Function *function)
{
    return function->is_named ? function->name : *function->module ? function->module : NULL;
}

/* It starts a thread or wraps a system call, and so says nothing of a program. A static one has no such
 * module. */
static bool is_runtime(const Function *function)
{
    static const char modules[] = "libc.so|libc-2|libpthread|ld-musl|libstdc++|libc++|[vdso]";
    static const char prefixes[] =
        "__|_start|pthread_|futex_|epoll_|sem_|std::this_thread::|std::condition_variable::";
    static const char *const wrappers[] = {
        "clock_nanosleep", "nanosleep", "usleep",  "sleep",   "poll",         "ppoll",   "select",
        "pselect",         "syscall",   "ioctl",   "read",    "write",        "pread64", "pwrite64",
        "fsync",           "fdatasync", "recvmsg", "waitpid", "start_thread", "clone",   "clone3"};
    if (function->is_kernel)
        return false;
    for (size_t i = 0; i < COUNT_OF(wrappers); i++)
        if (strcmp(function->name, wrappers[i]) == 0)
            return true;
    return starts_with_any(function->module, modules) || starts_with_any(function->name, prefixes);
}

/* Whatever is outside of it was only interrupted. */
static bool enters_interrupt(const Function *function)
{
    return function->is_kernel &&
           starts_with_any(function->name, "handle_softirqs|__do_softirq|asm_sysvec_|asm_common_interrupt|"
                                           "el0_interrupt|el1_interrupt|gic_handle_irq|__irq_svc|__irq_usr");
}

const char *sleeping_caller(const Trace *trace, const Step *step, Nanos time)
{
    const SampleSet *samples = &trace->samples;
    if (samples->switches.count == 0 || (step->state != THREAD_SLEEPING && step->state != THREAD_BLOCKED))
        return NULL;
    StateSlice sleep = thread_state_at(&trace->schedule, step->who.thread, time);
    /* A thread that is stopped was anywhere. */
    for (uint32_t stack = sleep.is_stopped ? NONE : sleep_stack(samples, step->who.thread, sleep.when.begin);
         stack != NONE; stack = stack_caller(samples, stack)) {
        const Function *function = stack_function(samples, stack);
        if (!function->is_kernel && !is_runtime(function))
            return name_of(function) ? function->name : NULL;
    }
    return NULL;
}

/* With no states, a thread's samples show that it ran. */
static bool may_have_samples(const Step *leaf)
{
    return leaf->who.job == NONE && leaf->who.thread != NONE && leaf->type->place == PLACE_THREAD &&
           (leaf->state == THREAD_RUNNING || leaf->state == THREAD_UNKNOWN);
}

static void add_count(Map *counts, uint64_t a, uint64_t b, uint32_t more)
{
    uint32_t *count = map_slot(counts, a, b);
    *count = *count == NONE ? more : *count + more;
}

static uint32_t count_of(const Map *counts, uint32_t role, const char *name)
{
    uint32_t count = map_get(counts, role, key_of_address(name));
    return count == NONE ? 0 : count;
}

/* An interrupt takes each sample, and what it shows is the work that was interrupted. */
static bool may_take_samples(const Judge *judge, const Part *part)
{
    const Step *leaf = &judge->subject.path->items[part->leaf];
    if (leaf->type != &irq_wait || leaf->state != THREAD_RUNNING)
        return false;
    const char *handler = step_culprit(judge->analysis->trace, leaf);
    return interval_length(leaf->when) <= LONGEST_SAMPLING ||
           (handler && strstr(handler, "perf_swevent_hrtimer"));
}

/* Adds to (role, stack) -> samples. */
static void count_stacks(const Judge *judge, const Part *part, Map *stacks)
{
    const Step *steps = judge->subject.path->items;
    const Step *leaf = &steps[part->leaf];
    Nanos blamable = blamable_time(judge, part);
    if (!may_have_samples(leaf) || blamable == 0 || may_take_samples(judge, part))
        return;
    const Part *last = part;
    while (last != &VEC_LAST(judge->parts) && steps[last[1].leaf].who.thread == leaf->who.thread &&
           may_take_samples(judge, last + 1))
        last++;
    const SampleList *list = &judge->analysis->trace->samples.running;
    SampleRun run =
        thread_samples(list, leaf->who.thread, (Interval){part->when.end - blamable, last->when.end});
    for (size_t i = 0; i < run.count; i++)
        add_count(stacks, thread_role(judge->analysis, leaf->who.thread), list->items[run.items[i]].stack, 1);
}

/* A function that recurs in a stack counts once. */
static void count_functions(const SampleSet *samples, const Map *stacks, Map *counts)
{
    Map last_seen = {0};
    for (uint32_t i = 0; i < stacks->capacity; i++) {
        const MapEntry *entry = &stacks->entries[i];
        if (!entry->used)
            continue;
        add_count(counts, entry->a, key_of_address(NULL), entry->value);
        for (uint32_t stack = (uint32_t)entry->b; stack != NONE; stack = stack_caller(samples, stack)) {
            const char *name = name_of(stack_function(samples, stack));
            uint32_t *seen = map_slot(&last_seen, key_of_address(name), 0);
            if (name && *seen != i)
                add_count(counts, entry->a, key_of_address(name), entry->value);
            *seen = i;
        }
    }
    map_free(&last_seen);
}

void judge_add_samples(const Judge *judge, Baseline *baseline)
{
    const SampleSet *samples = &judge->analysis->trace->samples;
    Map stacks = {0};
    for (size_t i = 0; samples->running.count && i < judge->parts.count; i++)
        count_stacks(judge, &judge->parts.items[i], &stacks);
    count_functions(samples, &stacks, &baseline->samples);
    map_free(&stacks);
}

/* One thread's samples, against the peers' or alone. */
typedef struct {
    const SampleSet *samples;
    const Map *stacks, *counts, *usual;
    uint32_t role;
    bool is_compared;
    double least; /* score of a function that may be named */
} Contest;

/* Its share, or by how much that exceeds its usual one where chance would hardly do that; else 0. */
static double score_of(const Contest *contest, const char *name)
{
    double all = count_of(contest->counts, contest->role, NULL);
    double share = name ? count_of(contest->counts, contest->role, name) / all : 0;
    if (!contest->is_compared || !name)
        return share;
    double usual_all = count_of(contest->usual, contest->role, NULL);
    double usual = count_of(contest->usual, contest->role, name) / usual_all;
    double pooled = (share * all + usual * usual_all) / (all + usual_all);
    double variance = pooled * (1 - pooled) * (1 / all + 1 / usual_all);
    double excess = share - usual;
    return excess > 0 && excess * excess >= LEAST_STANDARD_ERRORS * LEAST_STANDARD_ERRORS * variance ? excess
                                                                                                     : 0;
}

static double best_score(const Contest *contest)
{
    double best = 0;
    for (size_t i = 0; i < contest->stacks->capacity; i++) {
        const MapEntry *entry = &contest->stacks->entries[i];
        for (uint32_t stack = entry->used ? (uint32_t)entry->b : NONE; stack != NONE;
             stack = stack_caller(contest->samples, stack)) {
            double score = score_of(contest, name_of(stack_function(contest->samples, stack)));
            best = MAX(best, score);
        }
    }
    return best;
}

static bool may_be_named(const Contest *contest, uint32_t stack)
{
    return score_of(contest, name_of(stack_function(contest->samples, stack))) >= contest->least;
}

/* The one with most functions that may be named; of those, the commonest. NONE where none has any. */
static uint32_t telling_stack(const Contest *contest)
{
    const MapEntry *best = NULL;
    size_t most = 0;
    for (size_t i = 0; i < contest->stacks->capacity; i++) {
        const MapEntry *entry = &contest->stacks->entries[i];
        size_t count = 0;
        for (uint32_t stack = entry->used ? (uint32_t)entry->b : NONE; stack != NONE;
             stack = stack_caller(contest->samples, stack))
            count += may_be_named(contest, stack);
        if (count > most ||
            (best && count == most &&
             (entry->value != best->value ? entry->value > best->value : entry->b < best->b))) {
            best = entry;
            most = count;
        }
    }
    return best ? (uint32_t)best->b : NONE;
}

/*
 * A slow function's callers score as well as it does, and so may a clock that it spins on. So each module's
 * innermost is named, from the program's own inwards.
 */
static void name_functions(Sampled *sampled, const Contest *contest, StringPool *strings)
{
    VEC(const Function *) chain = {0}; /* the innermost first */
    for (uint32_t stack = telling_stack(contest); stack != NONE;
         stack = stack_caller(contest->samples, stack)) {
        const Function *function = stack_function(contest->samples, stack);
        /* The kernel calls no program, so such a caller is a stray frame pointer. */
        if (chain.count && (enters_interrupt(function) || function->is_kernel > VEC_LAST(chain)->is_kernel))
            break;
        bool is_new = true;
        VEC_EACH(const Function *const, inner, chain)
            is_new &= (*inner)->module != function->module || is_runtime(*inner) > is_runtime(function);
        if (is_new && may_be_named(contest, stack))
            VEC_PUSH(chain, function);
    }
    while (chain.count > 1 &&
           (is_runtime(VEC_LAST(chain)) || (VEC_LAST(chain)->is_kernel && !VEC_LAST(chain)->is_named)))
        chain.count--;
    Text text = {0};
    for (size_t i = chain.count; i-- > 0;) {
        if (i > 0 && chain.count - i >= MOST_NAMES)
            continue;
        text_separate(&text, " > ");
        text_format(&text, chain.items[i]->is_named ? "%s" : "[%s]", name_of(chain.items[i]));
    }
    if (chain.count) {
        sampled->verdict = contest->is_compared ? SAMPLES_GREW : SAMPLES_LARGEST;
        sampled->function = intern(strings, text_string(&text), text.count);
        sampled->in_it = count_of(contest->counts, contest->role, name_of(chain.items[0]));
        sampled->usual_in_it = count_of(contest->usual, contest->role, name_of(chain.items[0]));
    }
    VEC_FREE(text);
    VEC_FREE(chain);
}

Sampled judge_samples(const Judge *judge, const Baseline *baseline, const Sum *root, const Part *blamed)
{
    const Trace *trace = judge->analysis->trace;
    const Step *leaf = &judge->subject.path->items[blamed->leaf];
    if (trace->samples.running.count == 0 || !may_have_samples(leaf))
        return (Sampled){SAMPLES_ABSENT, .function = NULL};
    Map stacks = {0};
    Map counts = {0};
    Contest contest = {&trace->samples,
                       &stacks,
                       &counts,
                       &baseline->samples,
                       thread_role(judge->analysis, leaf->who.thread),
                       .is_compared = true};
    VEC_EACH(const Part, part, judge->parts)
        if (part_adds_to(judge, part, root) &&
            thread_role(judge->analysis, judge->subject.path->items[part->leaf].who.thread) == contest.role)
            count_stacks(judge, part, &stacks);
    count_functions(&trace->samples, &stacks, &counts);
    Sampled sampled = {SAMPLES_SCATTERED, .all = count_of(&counts, contest.role, NULL),
                       .usual_all = count_of(&baseline->samples, contest.role, NULL)};
    if (sampled.all < LEAST_SAMPLES) {
        sampled.verdict = sampled.all || leaf->state == THREAD_RUNNING ? SAMPLES_TOO_FEW : SAMPLES_ABSENT;
    } else {
        double best = sampled.usual_all ? best_score(&contest) : 0;
        contest.is_compared = best * 100 >= LEAST_SHARE_GROWTH_PERCENT;
        contest.least = contest.is_compared ? best * NEARLY_BEST_PERCENT / 100 : MAIN_PART_PERCENT / 100.0;
        name_functions(&sampled, &contest, trace->strings);
    }
    map_free(&stacks);
    map_free(&counts);
    return sampled;
}

const char *sampled_detail(const Trace *trace, const Sampled *sampled)
{
    if (sampled->verdict == SAMPLES_ABSENT)
        return NULL;
    if (sampled->verdict == SAMPLES_TOO_FEW)
        return intern_format(trace->strings, "too few samples (%" PRIu32 ") to name a function",
                             sampled->all);
    if (sampled->verdict == SAMPLES_SCATTERED)
        return intern_format(trace->strings, "no function stands out in %" PRIu32 " samples", sampled->all);
    const char *usual = sampled->usual_all
                            ? intern_format(trace->strings, "; usually %" PRIu32 " of %" PRIu32,
                                            sampled->usual_in_it, sampled->usual_all)
                            : "";
    return intern_format(trace->strings, "%s (%" PRIu32 " of %" PRIu32 " samples%s)", sampled->function,
                         sampled->in_it, sampled->all, usual);
}
