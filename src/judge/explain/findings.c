/* From causes to findings and verdicts. */
#include <string.h>

#include "judge/explain/causes.h"
#include "judge/explain/tests.h"
#include "judge/observe/sources.h"

/* The settings of a figure's host that are not as in the baseline; NULL where there are none. */
static const char *changes_since_baseline(const bws_observation *figure)
{
    const bws_judgement *judgement = figure->host->judgement;
    if (!judgement->past)
        return NULL;
    const bws_judged_host *past = bws_judged_host_named(judgement->past, figure->row->host);
    const bws_observation *peer = bws_compare_with_baseline(figure).peer;
    past = past ? past : peer ? peer->host : NULL;
    if (!past)
        return NULL;
    const bws_host *then = past->row, *now = figure->host->row;
    const struct {
        const char *name, *then, *now;
    } settings[] = {{"BIOS", then->bios_version, now->bios_version},
                    {"microcode", then->microcode, now->microcode},
                    {"OS kernel", then->os_kernel, now->os_kernel},
                    {"governor", then->governor, now->governor},
                    {"driver", then->driver, now->driver}};
    bws_buffer text = {0};
    for (size_t i = 0; i < BWS_COUNT(settings); i++)
        if (*settings[i].now && *settings[i].then && strcmp(settings[i].now, settings[i].then) != 0)
            bws_buffer_printf(&text, "%s%s %.40s to %.40s", text.count ? ", " : "",
                              settings[i].name, settings[i].then, settings[i].now);
    const char *changes = text.count ? bws_intern(judgement->words, text.at) : NULL;
    free(text.at);
    return changes;
}

static void quote(bws_finding *finding, const bws_observation *own, const bws_comparison *with)
{
    const bws_quantity *quantity = bws_quantity_of(own);
    finding->quantity = quantity->name;
    finding->unit = bws_unit_name(quantity->unit);
    finding->value = bws_quoted_value(own);
    finding->expected = with->expected;
    if (quantity->unit == BWS_IN_BANDWIDTH || quantity->unit == BWS_IN_NETWORK_BANDWIDTH) {
        finding->bandwidth_bytes_per_s = finding->value;
        finding->expected_bytes_per_s = finding->expected;
    }
    if (quantity->scale == BWS_NOISY)
        finding->loss = bws_loss_of(finding->value, with);
    if (bws_is_figure(own->quantity) && (own->loss || own->is_in_slower_mode))
        finding->changes = changes_since_baseline(own);
    finding->is_symptom = own->is_link && own->device->kind == BWS_KIND_NUMA &&
                          strcmp(finding->cause, "socket_link") != 0;
}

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
                           .why = at->device && *at->device->port
                                      ? bws_because(at, "%.40s: %s", at->device->port, why)
                                      : why,
                           .device = at->device ? at->device->name : "",
                           .access = at->row ? at->row->access : "",
                           .working_set_bytes = at->row ? at->row->working_set_bytes : -1,
                           .observation = at->observation,
                           .quantity = "",
                           .unit = ""};
    finding.value = finding.expected = finding.loss = NAN;
    finding.bandwidth_bytes_per_s = finding.expected_bytes_per_s = NAN;
    if (at->observation)
        quote(&finding, at->observation, &at->with);
    if (!is_repeat(host, &finding))
        BWS_PUSH(host->findings, finding);
}

static void try_causes(bws_judged_host *host, bws_cause_scope scope, const bws_subject *subject)
{
    bws_device_kind kind = subject->device ? subject->device->kind : BWS_KIND_UNKNOWN;
    for (const bws_cause *cause = bws_causes; cause->code; cause++) {
        if (!(cause->scopes & scope) || (cause->kind && cause->kind != kind))
            continue;
        bws_subject at = *subject;
        const char *why = cause->test(&at);
        if (why)
            add_finding(host, cause, &at, why);
        if (why && scope & BWS_FIRST_ONLY)
            return;
    }
}

/* Makes a finding of each low fact of the subject whose cause is in the table of quantities. */
static void look_at_facts(bws_judged_host *host, bws_subject at)
{
    if (!host->has_low_fact)
        return;
    BWS_EACH (fact, host->facts) {
        const bws_quantity *quantity = bws_quantity_of(fact);
        if (fact->device != at.device || !bws_is_at_fault(fact))
            continue;
        bws_quote(&at, fact);
        const char *busy =
            quantity->low.verdict == BWS_VERDICT_SLOW ? bws_has_busy_far_end(&at) : NULL;
        if (busy) {
            add_finding(host, &(bws_cause){"busy", BWS_VERDICT_UNJUDGED}, &at, busy);
            continue;
        }
        /* On small pages, each load of a chase also waits for the page tables. */
        const char *pages = at.row ? bws_has_fewer_huge_pages(&at) : NULL;
        add_finding(
            host,
            &(bws_cause){pages ? "no_huge_pages" : quantity->low.cause, quantity->low.verdict}, &at,
            pages ? pages : bws_why_low(fact));
    }
}

/* A burst of other work beside one probe that lost nothing by it does not make a device busy. */
static const bws_observation *sign_of_other_work(const bws_observations *figures)
{
    const bws_observation *sign = NULL;
    size_t deciding = 0, busy = 0, all_busy = 0;
    BWS_EACH (figure, *figures) {
        deciding += figure->decides;
        all_busy += figure->is_busy;
        sign = figure->is_busy && (!sign || (figure->decides && !busy)) ? figure : sign;
        if (!figure->decides || !figure->is_busy)
            continue;
        busy++;
        bws_comparison with = bws_compare(figure);
        if (!with.peer || bws_falls_short(figure->value, &with))
            return figure;
    }
    return (deciding ? 2 * busy >= deciding : 2 * all_busy >= figures->count) ? sign : NULL;
}

static void look_at_figure(bws_judged_host *host, bws_subject at, const bws_observation *figure)
{
    bws_quote(&at, figure);
    double par = figure->is_in_slower_mode ? bws_faster_mode(figure)->median
                 : at.with.peer            ? at.with.expected
                                           : figure->cohort->par;
    host->relative_speed = fmin(host->relative_speed, figure->value / par);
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
static void look_at_device(bws_judged_host *host, bws_subject at, const bws_observations *figures,
                           size_t earlier)
{
    at.busy = sign_of_other_work(figures);
    try_causes(host, BWS_OF_DEVICE, &at);
    look_at_facts(host, at);
    bool any_decides = false;
    BWS_EACH (figure, *figures) {
        any_decides |= figure->decides;
        if (figure->decides)
            look_at_figure(host, at, figure);
    }
    if (!any_decides && host->findings.count == earlier)
        try_causes(host, BWS_OF_UNMEASURED, &at);
}

static void look_at_host(const bws_judgement *judgement, bws_judged_host *host)
{
    const bws_subject whole = {judgement, host};
    host->detectable_loss = host->relative_speed = NAN;
    try_causes(host, BWS_OF_HOST, &whole);
    look_at_facts(host, whole);
    size_t figure = 0;
    BWS_EACH (device, host->devices) {
        size_t first = figure, earlier = host->findings.count;
        bws_device_rows rows = bws_rows_of_device(judgement->survey, device);
        BWS_EACH (row, rows)
            if (!host->all_rows_ok && row->status != BWS_OK)
                try_causes(host, BWS_OF_ROW, &(bws_subject){judgement, host, device, .row = row});
        while (figure < host->figures.count && host->figures.at[figure].device == device)
            figure++;
        bws_observations own = {first < figure ? &host->figures.at[first] : NULL, figure - first};
        if (device->status != BWS_DEVICE_EXCLUDED && !bws_is_unsupported_gpu(device))
            look_at_device(host, (bws_subject){judgement, host, device}, &own, earlier);
    }
    if (!host->findings.count && isnan(host->detectable_loss))
        try_causes(host, BWS_OF_UNMEASURED, &whole);
}

/* The worst comes first. A finding with no loss, such as stalls, follows those that have one. */
static int compare_findings(const void *a, const void *b)
{
    const bws_finding *x = a, *y = b;
    int order = BWS_COMPARE(x->verdict, y->verdict);
    order = order ? order : BWS_COMPARE(x->is_symptom, y->is_symptom);
    if (order || x->verdict != BWS_VERDICT_SLOW)
        return order;
    return BWS_COMPARE(fmax(y->loss, -INFINITY), fmax(x->loss, -INFINITY));
}

void bws_give_verdicts(bws_judgement *judgement)
{
    bws_find_slow_switches(judgement);
    BWS_EACH (host, judgement->hosts) {
        look_at_host(judgement, host);
        bws_stable_sort(host->findings.at, host->findings.count, sizeof(bws_finding),
                        compare_findings);
        host->verdict = host->findings.count ? host->findings.at->verdict : BWS_VERDICT_OK;
        if (host->verdict == BWS_VERDICT_UNJUDGED)
            host->detectable_loss = NAN;
        judgement->counts[host->verdict]++;
    }
}
