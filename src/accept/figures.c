/* A rule's terms, counted or summed into the figures that its limits apply to. */
#include <math.h>

#include "accept/network_sum.h"
#include "model/query.h"

static void count_members(bws_trial *t)
{
    if (t->rule->per == BWS_PER_CLUSTER) {
        BWS_PUSH(t->result->figures, (bws_rule_figure){"", "", (double)t->result->hosts});
        return;
    }
    size_t next = 0;
    BWS_EACH (host, t->survey->hosts) {
        if (!bws_trial_covers_host(t, host->name, host->run))
            continue;
        size_t first = next;
        while (next < t->terms.count && t->terms.at[next].row->host == host->name)
            next++;
        BWS_PUSH(t->result->figures, (bws_rule_figure){host->name, "", (double)(next - first)});
    }
}

static const char *peak_advice(const bws_term *term)
{
    return term->device->kind == BWS_KIND_NET    ? ", since only an RDMA port has a peak"
           : term->device->kind == BWS_KIND_NUMA ? ", or a NUMA domain's peak with 'run --peak'"
                                                 : "";
}

static int sum_terms(bws_trial *t, const bws_term *terms, size_t count, bws_rule_figure *sum,
                     bws_error *err)
{
    long double peak = 0;
    for (size_t i = 0; i < count; i++) {
        const bws_measurement *row = terms[i].row;
        peak += bws_peak_of(t->survey, &terms[i]);
        if (isnan(peak) && !t->is_baseline && bws_rule_has_limit(t->rule, BWS_OF_PEAK))
            return bws_fail(err, "the peak of %s %s is unknown; give the limit as a rate%s",
                            row->host, row->device, peak_advice(&terms[i]));
        if (!t->is_baseline && bws_rule_has_limit(t->rule, BWS_OF_START))
            sum->start_bytes_per_s += bws_start_of_soak(t->survey, &terms[i]);
        if (isnan(sum->start_bytes_per_s))
            return bws_fail(
                err, "the survey lacks the intervals of the soak of %s %s, so its start is unknown",
                row->host, row->device);
    }
    sum->peak_bytes_per_s = (double)peak;
    sum->devices = count;
    sum->row = terms->row;
    bool is_network = bws_rule_is_about_network(t->rule);
    if (is_network && t->rule->per == BWS_PER_CLUSTER)
        return bws_sum_across_halves(t, terms, count, &sum->value, err);
    if (is_network && (count > 1 || t->rule->statistic == BWS_STATISTIC_WORST)) {
        sum->value = bws_sum_of_a_round(t, terms, count);
        if (!isnan(sum->value))
            return 0;
    }
    return bws_sum_statistic(t->survey, t->rule->statistic, terms, count, &sum->value, err);
}

static int compare_times(const bws_term *x, const bws_term *y)
{
    return x->row->wave != y->row->wave ? BWS_COMPARE(x->row->wave, y->row->wave)
                                        : BWS_COMPARE(x->row->slot, y->row->slot);
}

static int compare_terms(const void *a, const void *b)
{
    const bws_term *x = a, *y = b;
    int order = compare_times(x, y);
    return order ? order : BWS_COMPARE(x->row, y->row);
}

/* The highest sum among those of the terms that ran together. */
static int add_figure(bws_trial *t, bws_term *terms, size_t count, bws_error *err)
{
    bws_rule_figure best = {t->rule->per == BWS_PER_CLUSTER ? "" : terms->row->host,
                            t->rule->per == BWS_PER_DEVICE ? terms->row->device : "", NAN};
    for (size_t i = 1; i < count; i++)
        if (terms[i].row->run != terms->row->run) {
            t->spans_runs = true;
            return bws_fail(err,
                            "%s and %s were measured in different runs, so they cannot be summed; "
                            "survey the whole cluster in one job",
                            terms->row->host, terms[i].row->host);
        }
    bws_sort(terms, count, sizeof *terms, compare_terms);
    for (size_t first = 0, end; first < count; first = end) {
        for (end = first + 1; end < count && !compare_times(&terms[first], &terms[end]);)
            end++;
        t->spans_waves |= first > 0;
        bws_rule_figure sum = {best.host, best.device};
        if (sum_terms(t, terms + first, end - first, &sum, err))
            return -1;
        if (isnan(best.value) || sum.value > best.value)
            best = sum;
    }
    if (isnan(best.value))
        bws_add_gap(t->result, best.host, "", "its devices' samples have no moment in common");
    else
        BWS_PUSH(t->result->figures, best);
    return 0;
}

static int sum_figures(bws_trial *t, bws_error *err)
{
    bws_term *terms = t->terms.at;
    bws_rule_per per = t->rule->per;
    /* A sum that lacks a device is not the cluster's figure, nor the host's. */
    if (per == BWS_PER_CLUSTER && t->result->failures.count)
        return 0;
    for (size_t first = 0, end; first < t->terms.count; first = end) {
        for (end = first + 1; end < t->terms.count && per != BWS_PER_DEVICE; end++)
            if (per == BWS_PER_HOST && terms[end].row->host != terms[first].row->host)
                break;
        if (per == BWS_PER_HOST && t->has_gap[bws_name_id(terms[first].row->host)])
            continue;
        if (add_figure(t, terms + first, end - first, err))
            return -1;
    }
    return 0;
}

/* Latencies do not add up: a host's, or the cluster's, is the highest of its devices'. */
static int find_latencies(bws_trial *t, bws_error *err)
{
    bws_rule_result *result = t->result;
    bws_rule_per per = t->rule->per;
    BWS_EACH (term, t->terms) {
        const bws_measurement *row = term->row;
        bws_rule_figure figure = {
            per == BWS_PER_CLUSTER ? "" : row->host, per == BWS_PER_DEVICE ? row->device : "",
            bws_rule_is_about_network(t->rule) ? bws_lowest_latency(t, term) : row->latency_ns,
            .row = row};
        bws_rule_figure *last =
            result->figures.count ? &result->figures.at[result->figures.count - 1] : NULL;
        if (!(figure.value > 0))
            bws_add_gap(result, row->host, row->device, "its latency was not measured");
        else if (last && per != BWS_PER_DEVICE &&
                 (per == BWS_PER_CLUSTER || last->host == row->host))
            last->value = fmax(last->value, figure.value);
        else
            BWS_PUSH(result->figures, figure);
    }
    return t->terms.count && !result->figures.count
               ? bws_fail(err, "the survey has no latency_ns for it")
               : 0;
}

int bws_find_figures(bws_trial *t, bws_error *err)
{
    *t->result = (bws_rule_result){.rule = t->rule,
                                   .passed = true,
                                   .min_working_set_bytes = -1,
                                   .max_working_set_bytes = -1,
                                   .figure = NAN,
                                   .margin = NAN,
                                   .host = "",
                                   .device = ""};
    if (t->rule->statistic == BWS_STATISTIC_MEMORY)
        return bws_find_memory_sizes(t, err);
    if (bws_gather_terms(t, err))
        return -1;
    if (t->rule->statistic == BWS_STATISTIC_LATENCY)
        return find_latencies(t, err);
    if (t->rule->statistic != BWS_STATISTIC_COUNT)
        return sum_figures(t, err);
    count_members(t);
    return 0;
}

void bws_end_trial(bws_trial *t)
{
    free(t->terms.at);
    free(t->has_gap);
    free(t->transfers.at);
    free(t->first_transfer);
}
