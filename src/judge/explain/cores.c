/* One core that is slower than those like it, or that other work takes time from. */
#include "judge/explain/tests.h"
#include "util/cpu_set.h"

static int cpu_of(const bws_observation *core)
{
    return (int)strtol(core->part + strlen("cpu"), NULL, 10);
}

/* The worst of the device's cores that the retests found low, or NULL. Adds them all to `cpus`. */
static const bws_observation *find_cores(bws_subject *at, bws_quantity_id quantity,
                                         bws_cpu_set *cpus)
{
    const bws_observation *worst = NULL;
    BWS_EACH (core, at->host->facts) {
        if (core->quantity != quantity || core->device != at->device ||
            core->loss != BWS_PROVEN_LOSS)
            continue;
        bws_cpu_set_add(cpus, cpu_of(core));
        worst = worst && worst->value <= core->value ? worst : core;
    }
    if (worst && !at->observation) {
        bws_quote(at, worst);
        at->row = NULL; /* the core is slow in most probes, not in that one alone */
    }
    return worst;
}

const char *bws_has_slow_core(bws_subject *at)
{
    bws_cpu_set cpus = {{0}};
    const bws_observation *worst = find_cores(at, BWS_Q_CORE_SPEED, &cpus);
    if (!worst)
        return NULL;
    char *list = bws_cpu_set_text(&cpus);
    bool are_many = bws_cpu_set_count(&cpus) > 1;
    const char *why =
        bws_because(at,
                    "CPU%s %.120s ran %s%.0f%% slower than like cores in the cache "
                    "probes, and again in the retests",
                    are_many ? "s" : "", list, are_many ? "up to " : "", 100 * (1 - worst->value));
    free(list);
    return why;
}

const char *bws_has_busy_core(bws_subject *at)
{
    const bws_observation *worst = find_cores(at, BWS_Q_CORE_TIME, &(bws_cpu_set){{0}});
    return BECAUSE_IF(worst, at, "busy with other work, which took %.0f%% of CPU %d",
                      100 * (1 - worst->value), cpu_of(worst));
}
