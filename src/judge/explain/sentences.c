#include "judge/explain/sentences.h"

#include "judge/explain/network_advice.h"
#include "judge/explain/tests.h"
#include "judge/observe/sources.h"
#include "model/probe_words.h"
#include "util/units.h"

#define MIN_NOTED_LATENCY_LOSS (1 - 1 / 1.1)

bws_sentence bws_finding_detail(const bws_finding *finding)
{
    static const char *const references[] = {"its cohort's", "its baseline's",
                                             "its model's baseline of", "its memory's peak of"};
    double measured = finding->bandwidth_bytes_per_s, expected = finding->expected_bytes_per_s;
    bool is_network = bws_is_network_access(finding->access);
    char figures[180] = "", shortfall[110] = "";
    if (measured < 0.99 * expected || finding->verdict == BWS_VERDICT_SLOW)
        BWS_FORMAT(shortfall, ", %.*f%% below %s %.60s", measured > 0.9005 * expected,
                   100 * (1 - measured / expected), references[finding->against],
                   (is_network ? bws_rate_text(expected, true) : bws_gbps_text(expected)).text);
    if (!isnan(measured))
        BWS_FORMAT(figures, " at %.60s%s", bws_rate_text(measured, is_network).text, shortfall);
    bws_sentence detail;
    BWS_FORMAT(detail.text, "%.40s%s%s%s%s%s%s%s", finding->device, *finding->access ? " " : "",
               (*figures ? bws_access_verb : bws_access_noun)(finding->access), figures,
               *finding->device ? ": " : "", finding->why,
               finding->changes ? "; changed since the baseline: " : "",
               finding->changes ? finding->changes : "");
    return detail;
}

static void note_unsupported_gpus(const bws_judged_host *host, bws_buffer *text)
{
    const bws_device *last = NULL;
    BWS_EACH (device, host->devices) {
        if (device->status != BWS_DEVICE_SKIPPED || !bws_is_unsupported_gpu(device))
            continue;
        if (last && last->vendor != device->vendor)
            bws_buffer_printf(text, " (%.20s)", last->vendor);
        bws_buffer_printf(text, "%s%s", last ? ", " : "; not measured: ", device->name);
        last = device;
    }
    if (last)
        bws_buffer_printf(text, " (%.20s)", last->vendor);
}

static void note_memory_side_cache(const bws_judged_host *host, bws_buffer *text)
{
    BWS_EACH (figure, host->figures)
        if (figure->decides && figure->device->memory_side_cache_bytes > 0 &&
            bws_fits_memory_side_cache(figure->row->working_set_bytes,
                                       figure->device->memory_side_cache_bytes)) {
            bws_buffer_printf(
                text,
                "; the working set fits in the memory-side cache of %s, so the memory "
                "behind it was not measured",
                bws_bytes_text(figure->device->memory_side_cache_bytes).text);
            return;
        }
}

static void note_probes_left_out(const bws_judged_host *host, bws_buffer *text)
{
    const bws_measurement *skip = bws_first_shared_skip(host);
    if (skip)
        bws_buffer_printf(text, "; all like devices skipped probes such as %.40s %s: %s",
                          skip->device, bws_access_noun(skip->access), skip->reason);
    bws_phrase ports = bws_unmeasured_ports(host->judgement->survey, host->row);
    if (*ports.text)
        bws_buffer_printf(text, "; not measured: %s", ports.text);
    if (host->unjudged_link)
        bws_buffer_printf(text, "; links such as %.40s %s had nothing to be compared with",
                          host->unjudged_link->device->name,
                          bws_access_noun(host->unjudged_link->row->access));
}

/* A latency beyond the tolerance and the noise is worth a word, though it takes more to be slow. */
static bool is_high_latency(const bws_observation *fact)
{
    if (bws_quantity_of(fact)->unit != BWS_IN_NS || fact->is_busy || fact->is_partly_owned)
        return false;
    bws_comparison with = bws_compare(fact);
    return bws_loss_of(fact->kindest, &with) >
           fmax(with.noise, fmax(fact->host->judgement->tolerance, MIN_NOTED_LATENCY_LOSS));
}

/* What is amiss with the fact, where that gives no finding. */
static void note_fact(const bws_observation *fact, bws_buffer *text)
{
    const bws_quantity *quantity = bws_quantity_of(fact);
    const char *device = fact->device ? fact->device->name : "", *gap = fact->device ? " " : "";
    if (bws_is_at_fault(fact))
        return;
    /* New ECC errors are a finding if the peers have none, and otherwise only a note. */
    if (fact->quantity == BWS_Q_ECC_GROWTH && fact->value > 0 && !bws_peers_have_none(fact))
        bws_buffer_printf(text, "; %.40s%scorrected ECC errors during the run: %.0f", device, gap,
                          fact->value);
    if (quantity->min_errors && fact->value >= quantity->min_errors) {
        bws_buffer_printf(text, "; %.40s %s: %.0f", fact->device ? device : fact->part,
                          quantity->words, fact->value);
        return;
    }
    bool is_noted =
             quantity->role == BWS_NOTED || (quantity->low.cause && *fact->part && !fact->decides),
         is_doubt = fact->loss == BWS_DOUBTFUL_LOSS, is_high = is_high_latency(fact);
    if (!is_noted && !is_doubt && !is_high)
        return;
    bws_comparison with = is_noted ? bws_compare_with_cohort(fact) : bws_compare(fact);
    if (is_high || bws_is_low(fact, &with))
        bws_buffer_printf(text, "; %.40s%s%s%s", *fact->part ? "" : device, *fact->part ? "" : gap,
                          bws_contrast(fact, &with).text,
                          is_doubt ? ", but it was not retested" : "");
}

static void note_facts(const bws_judged_host *host, bws_buffer *text)
{
    bool has_doubt = false; /* one stands for all, since a host may have a hundred slow cores */
    BWS_EACH (fact, host->facts) {
        if (fact->loss != BWS_DOUBTFUL_LOSS || !has_doubt)
            note_fact(fact, text);
        has_doubt |= fact->loss == BWS_DOUBTFUL_LOSS;
    }
}

static void note_dip(const bws_observation *dip, bws_buffer *text)
{
    bool is_network = bws_is_network_access(dip->row->access);
    bws_buffer_printf(text, "; %.40s %s ", dip->device->name, bws_access_noun(dip->row->access));
    if (dip->loss)
        bws_buffer_printf(text, "dipped to %s and was not retested, but most probes show no loss",
                          bws_rate_text(dip->value, is_network).text);
    else
        bws_buffer_printf(text, "had a transient dip to %s, and %s in the median attempt",
                          bws_rate_text(bws_lowest_attempt(dip), is_network).text,
                          bws_bare_rate_text(dip->value, is_network).text);
}

/* Each note begins with "; ". */
static bws_sentence join_notes(const bws_judged_host *host, const bws_observation *dip)
{
    bws_buffer text = {0};
    if (dip)
        note_dip(dip, &text);
    note_memory_side_cache(host, &text);
    note_unsupported_gpus(host, &text);
    note_probes_left_out(host, &text);
    bws_add_soak_notes(host, &text);
    note_facts(host, &text);
    bws_sentence all;
    BWS_FORMAT(all.text, "%s", text.count ? text.at + 2 : "");
    free(text.at);
    return all;
}

bws_sentence bws_unmeasured_note(const bws_judged_host *host)
{
    return join_notes(host, NULL);
}

bws_sentence bws_host_note(const bws_judged_host *host)
{
    return join_notes(host, host->transient);
}
