/* A low tail that most hosts share is noise, however well the other figures agree. Each device may
 * have a cohort of its own, so it is sought in a family: cohorts that differ only in that name. */
#include "judge/compare/steps.h"
#include "util/key_index.h"
#include "util/stats.h"

#define CLEAR_SIGMAS 3 /* normal noise takes few hosts this far down */

typedef BWS_LIST(bws_cohort *) family;

/* Shares by which a family's members lie below their cohorts' medians. */
typedef struct {
    bws_reals all, worst;
    bws_key_index hosts; /* numbers them as `worst` does */
} losses;

static void add_loss(losses *to, const bws_judged_host *host, double loss)
{
    size_t number = bws_key_number(&to->hosts, &host);
    if (number == to->worst.count)
        BWS_PUSH(to->worst, loss);
    to->worst.at[number] = fmax(to->worst.at[number], loss);
    BWS_PUSH(to->all, loss);
}

static void add_cohort(losses *to, const bws_cohort *cohort)
{
    if (cohort->all.devices >= BWS_MIN_COHORT)
        BWS_EACH (peer, cohort->peers)
            add_loss(to, peer->host, 1 - peer->score / cohort->all.median);
}

/* Whether `depth` is far beyond the median deviation, and there are figures all the way down to it.
 * Devices that are at fault, even on most hosts, leave a gap. */
static bool is_tail(const bws_reals *all, double depth)
{
    size_t near = 0, in_quarter[5] = {0};
    BWS_EACH (loss, *all) {
        double quarter = 4 * *loss / depth;
        near += CLEAR_SIGMAS * BWS_MAD_TO_SIGMA * fabs(*loss) < depth;
        if (quarter >= 0 && quarter < 5)
            in_quarter[(size_t)quarter]++;
    }
    size_t between = BWS_MIN(in_quarter[1], in_quarter[2]), around = in_quarter[3] + in_quarter[4];
    return 2 * near > all->count && between && 4 * between >= around;
}

static double spread_of_tail(losses *of)
{
    size_t hosts = of->worst.count;
    if (hosts < BWS_MIN_COHORT || of->all.count < 2 * hosts)
        return 0;
    double depth = bws_median(of->worst.at, hosts);
    if (!(depth > 0) || !is_tail(&of->all, depth))
        return 0;
    /* Half of the hosts have a figure that deep, so this share of all figures is. The result is the
     * standard deviation of Laplace's distribution, whose tails fall exponentially. */
    double share = 1 - pow(0.5, (double)hosts / (double)of->all.count);
    return M_SQRT2 * depth / log(0.5 / share);
}

void bws_measure_tails(const bws_judgement *judgement, bws_cohort **cohorts, size_t count)
{
    bws_key_index keys = {sizeof(bws_peer_key)};
    family *families = bws_alloc(count, sizeof *families);
    for (size_t i = 0; i < count; i++) {
        bws_peer_key key = cohorts[i]->key;
        key.device = judgement->survey->no_text;
        family *own = &families[bws_key_number(&keys, &key)];
        if (cohorts[i]->decides)
            BWS_PUSH(*own, cohorts[i]);
    }
    for (size_t i = 0; i < count; i++) {
        losses found = {.hosts = {sizeof(bws_judged_host *)}};
        BWS_EACH (cohort, families[i])
            add_cohort(&found, *cohort);
        double spread = spread_of_tail(&found);
        BWS_EACH (cohort, families[i])
            (*cohort)->tail_spread = spread;
        free(found.all.at);
        free(found.worst.at);
        bws_key_index_free(&found.hosts);
        free(families[i].at);
    }
    free(families);
    bws_key_index_free(&keys);
}
