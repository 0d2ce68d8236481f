#include "gpugantt/analysis/why.h"
#include "gpugantt/base/sort.h"

/* Paths share their ends, so each job's root is kept: a backlog of any depth is walked once. */
typedef struct {
    Analysis *analysis;
    Map root_of; /* (job, cause) -> place in roots */
    Culprits roots;
} Trails;

static Culprit find_root(Trails *trails, Culprit step)
{
    uint32_t place = (uint32_t)trails->roots.count;
    Culprit root = step;
    for (bool more = true; more; more = chain_advance(trails->analysis, &step)) {
        uint32_t *known_place = map_slot(&trails->root_of, step.job, step.cause);
        if (*known_place != NONE) {
            root = *known_place == place ? root
                                         : trails->roots.items[*known_place]; /* a circle, or a known trail */
            break;
        }
        *known_place = place;
        root = step;
    }
    VEC_PUSH(trails->roots, root);
    return root;
}

static int compare_groups(const void *a, const void *b)
{
    const OutlierGroup *left = a;
    const OutlierGroup *right = b;
    return left->excess != right->excess ? COMPARE(right->excess, left->excess)
                                         : COMPARE(left->worst, right->worst);
}

/* An outlier, and what it leads back to. */
typedef struct {
    Culprit step, root;
    uint64_t kind; /* the root's type and context */
    bool is_notable, has_abnormal_root;
} Lead;

typedef VEC(Lead) Leads;

static Lead follow(Trails *trails, uint32_t job, Nanos excess)
{
    Analysis *analysis = trails->analysis;
    Culprit step = chain_start(analysis, job);
    Culprit root = find_root(trails, step);
    const Job *root_job = &analysis->trace->jobs.items[root.job];
    const Norm *norm = norm_of(analysis, job);
    Nanos usual = excess == abnormal_cost(analysis, job) ? norm->median_cost : norm->median;
    return (Lead){step, root, key_of_pair(root_job->type, root_job->context),
                  excess > MAX(usual, NOTABLE_EXCESS), standing_of(analysis, root) == STANDING_ABNORMAL};
}

/* They are followed in order of time, which keeps what each needs at hand. Returns minus the excess -> lead.
 */
static KeyedVec worst_first(const Selection *selection, Outliers *outliers, Leads *leads)
{
    Trails trails = {.analysis = selection->analysis};
    KeyedVec worst = {0};
    VEC_EACH(const uint32_t, job, selection->jobs) {
        const Norm *norm = norm_of(selection->analysis, *job);
        Nanos excess = abnormal_excess(selection->analysis, *job);
        outliers->judged += norm && norm->count >= LEAST_PEERS;
        if (excess > 0) {
            VEC_PUSH(worst, (Keyed){-excess, (uint32_t)leads->count});
            VEC_PUSH(*leads, follow(&trails, *job, excess));
        }
    }
    map_free(&trails.root_of);
    VEC_FREE(trails.roots);
    sort_keyed(worst.items, worst.count);
    outliers->count = worst.count;
    return worst;
}

static void add_to_group(OutlierGroup *group, const Lead *lead, Nanos excess)
{
    if (group->jobs++ == 0 || (group->worst == group->root.job && lead->root.job != lead->step.job)) {
        group->worst = lead->step.job;
        group->root = lead->root;
        group->through = lead->step.cause;
    }
    group->excess = saturating_add(group->excess, excess);
    group->notable |= lead->is_notable;
}

Outliers find_outliers(const Selection *selection)
{
    Outliers outliers = {0};
    Leads leads = {0};
    KeyedVec worst = worst_first(selection, &outliers, &leads);
    Map groups = {0};
    Map roots = {0};
    for (size_t i = 0; i < leads.count; i++) {
        const Lead *lead = &leads.items[worst.items[i].index];
        uint32_t *place =
            map_slot(&groups, lead->kind, key_of_pair(lead->root.cause, lead->has_abnormal_root));
        if (*place == NONE)
            *place = (uint32_t)outliers.groups.count;
        VEC_COVER(outliers.groups, *place);
        OutlierGroup *group = &outliers.groups.items[*place];
        add_to_group(group, lead, -worst.items[i].key);
        group->roots += map_get(&roots, lead->root.job, *place) == NONE;
        map_put(&roots, lead->root.job, *place, 0);
    }
    VEC_SORT(outliers.groups, compare_groups);
    map_free(&groups);
    map_free(&roots);
    VEC_FREE(leads);
    VEC_FREE(worst);
    return outliers;
}
