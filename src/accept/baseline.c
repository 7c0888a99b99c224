/* A limit such as "90% of baseline": the same rule gives the baseline's figures. */
#include <math.h>
#include <string.h>

#include "accept/accept.h"
#include "accept/steps.h"
#include "util/units.h"

#define SAME_PEAK 0.01 /* an imported peak comes from a rounded efficiency */

/* Free `old` whether it succeeds or not. */
static int find_old_figures(const bws_rule *rule, const bws_survey *baseline, bws_rule_result *old,
                            bws_error *err)
{
    *old = (bws_rule_result){0};
    if (!baseline)
        return bws_fail(err, "its limit is a share of the baseline, so it needs --baseline OLD.h5");
    bws_trial t = {baseline, rule, .is_baseline = true, .result = old};
    int rc = bws_find_figures(&t, err);
    bws_end_trial(&t);
    if (rc)
        return bws_fail_in(err, "in the baseline");
    if (old->figures.count)
        return 0;
    const bws_rule_failure *gap = old->failures.count ? old->failures.at : NULL;
    return gap ? bws_fail(err, "the baseline has no figure for it; on %s %s: %s", gap->host,
                          gap->device, gap->reason)
               : bws_fail(err, "the baseline has no figure for it");
}

int bws_check_baseline(const bws_rules *rules, const bws_survey *baseline, bws_error *err)
{
    BWS_EACH (rule, *rules) {
        if (!bws_rule_has_limit(rule, BWS_OF_BASELINE))
            continue;
        bws_rule_result old;
        int rc = find_old_figures(rule, baseline, &old, err);
        bws_rule_result_free(&old);
        if (rc)
            return bws_fail_in_rule(err, rule);
    }
    return 0;
}

/* The winner of +tuned may change from run to run, and is still the best that the device can do. */
static int check_same_kernel(const bws_rule *rule, const bws_measurement *now,
                             const bws_measurement *then, bws_error *err)
{
    if (!*now->kernel_id || !*then->kernel_id || !strcmp(now->kernel_id, then->kernel_id) ||
        rule->parsed_access.loop == BWS_LOOP_TUNED)
        return 0;
    return bws_fail(err,
                    "%s %s was measured with the code %s, but with %s in the baseline, so the "
                    "figures cannot be compared",
                    now->host, now->device, now->kernel_id, then->kernel_id);
}

static int pair_figures(bws_rule_result *result, const bws_rule_result *old, bws_error *err)
{
    size_t other_size = 0, other_devices = 0;
    BWS_EACH (figure, result->figures) {
        const bws_rule_figure *then = bws_find_figure(old, figure->host, figure->device);
        if (!then) {
            bws_add_gap(result, figure->host, figure->device, "the baseline has no figure for it");
            continue;
        }
        if (check_same_kernel(result->rule, figure->row, then->row, err))
            return -1;
        figure->baseline_bytes_per_s = then->value;
        other_size += figure->row->working_set_bytes != then->row->working_set_bytes;
        other_devices += figure->devices != then->devices;
    }
    if (other_size)
        bws_strings_printf(&result->remarks, "the baseline had another working set in %zu case%s",
                           other_size, bws_plural(other_size));
    if (other_devices)
        bws_strings_printf(&result->remarks,
                           "the baseline's sum is of another number of devices in %zu case%s",
                           other_devices, bws_plural(other_devices));
    return 0;
}

int bws_look_up_baseline(bws_rule_result *result, const bws_survey *baseline, bws_error *err)
{
    bws_rule_result old;
    int rc = find_old_figures(result->rule, baseline, &old, err) || pair_figures(result, &old, err);
    bws_rule_result_free(&old);
    return rc ? -1 : 0;
}

/* Two drivers can give one GPU different bus widths, and so move its share of the peak. */
void bws_compare_peaks(bws_rule_result *result, const bws_survey *baseline)
{
    bws_rule_result old;
    bws_error unused;
    bool has_figures = !find_old_figures(result->rule, baseline, &old, &unused);
    const bws_rule_figure *example = NULL, *example_then = NULL;
    size_t cases = 0;
    BWS_EACH (figure, result->figures) {
        const bws_rule_figure *then =
            has_figures ? bws_find_figure(&old, figure->host, figure->device) : NULL;
        if (then && then->devices == figure->devices &&
            fabs(figure->peak_bytes_per_s / then->peak_bytes_per_s - 1) > SAME_PEAK && !cases++) {
            example = figure;
            example_then = then;
        }
    }
    if (example)
        bws_strings_printf(&result->remarks,
                           "the baseline had another peak in %zu case%s, such as %s%s%s: %s GB/s "
                           "then, and %s now",
                           cases, bws_plural(cases), *example->host ? example->host : "the cluster",
                           *example->device ? " " : "", example->device,
                           bws_gbps_text(example_then->peak_bytes_per_s).text,
                           bws_gbps_text(example->peak_bytes_per_s).text);
    bws_rule_result_free(&old);
}
