/* Tries the causes on a host, and on its devices, rows and figures. */
#include <math.h>
#include <string.h>

#include "judge/explain/causes.h"
#include "judge/observe/soak.h"

/* A device gives each cause once, except that each slow figure is listed. */
static bool is_repeat(const bws_judged_host *host, const bws_finding *finding)
{
    for (size_t i = host->findings.count; finding->verdict != BWS_VERDICT_SLOW && i-- &&
                                          !strcmp(host->findings.at[i].device, finding->device);)
        if (host->findings.at[i].verdict == finding->verdict &&
            !strcmp(host->findings.at[i].cause, finding->cause))
            return true;
    return false;
}

static void add_finding(bws_judged_host *host, const bws_cause *cause, const bws_subject *at,
                        const char *why)
{
    bws_finding finding = {.verdict = cause->verdict,
                           .against = at->with.against,
                           .cause = cause->code,
                           .why = why,
                           .device = at->device ? at->device->name : "",
                           .access = at->row ? at->row->access : "",
                           .working_set_bytes = at->row ? at->row->working_set_bytes : -1,
                           .bandwidth_bytes_per_s = at->figure ? at->figure->bytes_per_s : NAN,
                           .expected_bytes_per_s =
                               at->figure ? at->with.expected_bytes_per_s : NAN};
    if (at->figure && (at->figure->loss || at->figure->is_outrun))
        finding.changes = bws_changes_since_baseline(at->judgement, at->figure);
    finding.is_symptom = at->figure && at->figure->is_link &&
                         at->figure->device->kind == BWS_KIND_NUMA &&
                         strcmp(cause->code, "socket_link") != 0;
    if (cause->test == bws_fades)
        bws_quote_soak(bws_soak_of(host, at->device), &finding);
    if (!is_repeat(host, &finding))
        BWS_PUSH(host->findings, finding);
}

static void try_causes(bws_judged_host *host, bws_cause_scope scope, const bws_subject *subject)
{
    bws_device_kind kind = subject->device ? subject->device->kind : BWS_KIND_UNKNOWN;
    bws_subject at = *subject;
    for (const bws_cause *cause = bws_causes; cause->code; cause++) {
        const char *why = (cause->scopes & scope) && (!cause->kind || cause->kind == kind)
                              ? cause->test(&at)
                              : NULL;
        if (!why)
            continue;
        add_finding(host, cause, &at, why);
        if (scope & BWS_FIRST_ONLY)
            return;
        at = *subject;
    }
}

/* A burst of other work beside one probe that lost nothing by it does not make a device busy. */
static const bws_figure *sign_of_other_work(const bws_judgement *judgement,
                                            const bws_figure *figures, size_t count)
{
    const bws_figure *sign = NULL;
    size_t deciding = 0, busy = 0, all_busy = 0;
    for (const bws_figure *figure = figures; figure < figures + count; figure++) {
        deciding += figure->decides;
        all_busy += figure->is_busy;
        sign = figure->is_busy && (!sign || (figure->decides && !busy)) ? figure : sign;
        if (!figure->decides || !figure->is_busy)
            continue;
        busy++;
        bws_comparison with = bws_compare(judgement, figure);
        if (!with.peer || bws_falls_short(figure->bytes_per_s, &with))
            return figure;
    }
    return (deciding ? 2 * busy >= deciding : 2 * all_busy >= count) ? sign : NULL;
}

static void look_at_figure(bws_judged_host *host, bws_subject at, const bws_figure *figure)
{
    at.figure = figure;
    at.row = figure->row;
    at.with = bws_compare(at.judgement, figure);
    double par = figure->is_outrun ? bws_faster_group(figure)->median_bytes_per_s
                 : at.with.peer    ? at.with.expected_bytes_per_s
                                   : figure->cohort->par_bytes_per_s;
    host->relative_speed = fmin(host->relative_speed, figure->bytes_per_s / par);
    try_causes(host, BWS_OF_FIGURE, &at);
    if (at.busy || figure->is_partly_owned)
        return;
    host->detectable_loss =
        fmax(host->detectable_loss, figure->detectable_loss > 0 ? figure->detectable_loss
                                    : figure->is_busy           ? NAN
                                                                : at.with.detectable_loss);
    bool is_low = figure->loss >= BWS_DOUBTFUL_LOSS;
    if (!is_low && !host->transient && bws_falls_short(bws_lowest_attempt(figure), &at.with))
        host->transient = figure;
    try_causes(host, is_low ? BWS_OF_LOW_FIGURE : BWS_OF_FAIR_FIGURE, &at);
}

/* `earlier` counts the host's findings before the device's. */
static void look_at_device(bws_judged_host *host, bws_subject at, const bws_figure *figures,
                           size_t count, size_t earlier)
{
    at.busy = sign_of_other_work(at.judgement, figures, count);
    try_causes(host, BWS_OF_DEVICE, &at);
    bool any_decides = false;
    for (const bws_figure *figure = figures; figure < figures + count; figure++) {
        any_decides |= figure->decides;
        if (figure->decides)
            look_at_figure(host, at, figure);
    }
    if (!any_decides && host->findings.count == earlier)
        try_causes(host, BWS_OF_UNMEASURED, &at);
}

void bws_add_findings(bws_judgement *judgement, bws_judged_host *host)
{
    const bws_subject whole = {judgement, host};
    host->detectable_loss = host->relative_speed = NAN;
    try_causes(host, BWS_OF_HOST, &whole);
    const bws_measurement *rows = host->measurements.at;
    size_t row = 0, figure = 0;
    BWS_EACH (device, host->devices) {
        size_t first = figure, earlier = host->findings.count;
        for (; row < host->measurements.count && rows[row].device == device->name; row++)
            if (rows[row].status != BWS_OK)
                try_causes(host, BWS_OF_ROW,
                           &(bws_subject){judgement, host, device, .row = &rows[row]});
        while (figure < host->figures.count && host->figures.at[figure].device == device)
            figure++;
        if (device->status != BWS_DEVICE_EXCLUDED && !bws_is_unsupported_gpu(device))
            look_at_device(host, (bws_subject){judgement, host, device}, host->figures.at + first,
                           figure - first, earlier);
    }
    if (!host->findings.count && isnan(host->detectable_loss))
        try_causes(host, BWS_OF_UNMEASURED, &whole);
}
