#include "accept/network_sum.h"

#include <math.h>

#include "model/device_kind.h"
#include "model/fabric.h"

static int compare_transfers(const void *a, const void *b)
{
    const bws_rule_transfer *x = a, *y = b;
    return x->host != y->host     ? BWS_COMPARE(bws_name_id(x->host), bws_name_id(y->host))
           : x->run != y->run     ? BWS_COMPARE(x->run, y->run)
           : x->round != y->round ? BWS_COMPARE(x->round, y->round)
                                  : BWS_COMPARE(x->turn, y->turn);
}

static void list_transfers(bws_trial *t)
{
    bool sends = t->rule->parsed_access.kind == BWS_WRITE,
         is_round_trip = t->rule->statistic == BWS_STATISTIC_LATENCY;
    BWS_EACH (pair, t->survey->pairs)
        for (int is_sender = 0; is_sender < 2; is_sender++)
            if (pair->status == BWS_OK && (is_sender == sends || is_round_trip))
                BWS_PUSH(t->transfers,
                         (bws_rule_transfer){is_sender ? pair->host : pair->peer_host,
                                             is_sender ? pair->device : pair->peer_device,
                                             pair->run, pair->round, pair->turn,
                                             pair->bandwidth_bytes_per_s, pair->latency_ns});
    bws_sort(t->transfers.at, t->transfers.count, sizeof *t->transfers.at, compare_transfers);
    t->first_transfer = bws_alloc(bws_names_count(t->survey->names), sizeof *t->first_transfer);
    for (size_t i = t->transfers.count; i--;)
        t->first_transfer[bws_name_id(t->transfers.at[i].host)] = i;
}

static bool is_among(const bws_rule_transfer *transfer, const bws_term *terms, size_t count)
{
    for (size_t i = 0; i < count; i++)
        if (terms[i].row->device == transfer->device && terms[i].row->run == transfer->run)
            return true;
    return false;
}

double bws_lowest_latency(bws_trial *t, const bws_term *term)
{
    if (!t->first_transfer)
        list_transfers(t);
    const bws_rule_transfer *all = t->transfers.at;
    double lowest = term->row->latency_ns;
    for (size_t i = t->first_transfer[bws_name_id(term->row->host)];
         i < t->transfers.count && all[i].host == term->row->host; i++)
        if (is_among(&all[i], term, 1) && all[i].latency_ns > 0)
            lowest = fmin(lowest, all[i].latency_ns);
    return lowest;
}

double bws_sum_of_a_round(bws_trial *t, const bws_term *terms, size_t count)
{
    if (!t->first_transfer)
        list_transfers(t);
    const bws_rule_transfer *all = t->transfers.at;
    bool is_worst = t->rule->statistic == BWS_STATISTIC_WORST;
    double found = NAN, sum = 0;
    for (size_t i = t->first_transfer[bws_name_id(terms->row->host)];
         i < t->transfers.count && all[i].host == terms->row->host; i++) {
        sum += is_among(&all[i], terms, count) ? all[i].bytes_per_s : 0;
        /* Transfers with no round did not run together, as far as is known. */
        if (all[i].round > 0 && i + 1 < t->transfers.count &&
            !compare_transfers(&all[i], &all[i + 1]))
            continue;
        if (sum > 0)
            found = is_worst ? fmin(found, sum) : fmax(found, sum);
        sum = 0;
    }
    return found;
}

int bws_sum_across_halves(const bws_trial *t, const bws_term *terms, size_t count,
                          double *bytes_per_s, bws_error *err)
{
    for (size_t i = 0; i < count; i++)
        if (bws_is_port(terms[i].row->device))
            return bws_fail(err, "the bisection is that of MPI, and the RDMA ports have none");
    size_t devices = 0;
    BWS_EACH (device, t->survey->devices)
        devices += device->kind == BWS_KIND_NET && !bws_is_port(device->name) &&
                   device->run == terms->row->run;
    if (count != devices)
        return bws_fail(err,
                        "the bisection is of all the %zu network devices of a run, but the "
                        "rule has figures of %zu",
                        devices, count);
    *bytes_per_s = bws_bisection(t->survey, terms->row->run);
    return isnan(*bytes_per_s)
               ? bws_fail(err, "the survey has no bisection: no round paired the two halves of its "
                               "hosts, or a transfer of that round failed")
               : 0;
}
