/* The levels and the stalls of each device's soak; docs/reference.md has the rules. */
#include "judge/observe/soak.h"

#include <string.h>

#include "judge/observe/sources.h"
#include "util/key_index.h"

#define MIN_INTERVALS 10
#define MAX_STAND_INS 200

typedef BWS_LIST(bws_soak *) soak_list;

static void add_soak(bws_judged_host *host, bws_soak_series series)
{
    bws_soak soak = {host, .series = series};
    BWS_EACH (figure, host->figures) {
        if (figure->device->name != series.at->device)
            continue;
        if (bws_access_of(host->judgement->survey, figure->row)->soak)
            soak.figure = figure;
        else if (!soak.probe || (figure->decides && !figure->is_link &&
                                 (!soak.probe->decides || soak.probe->is_link)))
            soak.probe = figure;
    }
    if (!soak.probe || !soak.series.count)
        return;
    soak.span_ns = bws_soak_span_ns(soak.series);
    soak.place = (bws_soak_place){series.at->device, host->group,
                                  bws_device_class_of(soak.probe->device, soak.probe->row),
                                  soak.probe->row->threads};
    soak.whole = bws_summarize_soak(soak.series);
    BWS_PUSH(host->soaks, soak);
}

/* Takes the next device's rows off `rest`. */
static bws_soak_series next_series(const bws_survey *survey, bws_row_range *rest)
{
    const bws_soak_row *first = &survey->soak.at[rest->first];
    size_t count = 1;
    while (++rest->first < rest->end && first[count].device == first->device)
        count++;
    return bws_soak_series_of(first, count);
}

void bws_find_soaks(bws_judged_host *host)
{
    const bws_survey *survey = host->judgement->survey;
    for (bws_row_range rest = bws_rows_of_host(survey, BWS_SOAK, host->row); rest.first < rest.end;)
        add_soak(host, next_series(survey, &rest));
}

double bws_longest_soak_ns(const bws_survey *survey, const bws_host *host)
{
    double longest = 0;
    for (bws_row_range rest = bws_rows_of_host(survey, BWS_SOAK, host); rest.first < rest.end;) {
        bws_soak_series series = next_series(survey, &rest);
        longest = fmax(longest, series.count ? bws_soak_span_ns(series) : 0);
    }
    return longest;
}

static bool can_judge(const bws_soak *soak)
{
    return soak->series.count >= MIN_INTERVALS && !soak->probe->is_partly_owned;
}

/* Observes as much of `soak` as is compared of `own`. With `stand_in_for`, it only serves as a peer
 * of `own` in that judgement. */
static void observe_soak(const bws_soak *soak, const bws_soak *own, bws_judgement *stand_in_for)
{
    const bws_judgement *judgement = own->host->judgement;
    double span_ns = own->compared_ns;
    bws_soak_summary seen = soak->span_ns <= span_ns
                                ? soak->whole
                                : bws_summarize_soak(bws_soak_until(soak->series, span_ns));
    const char *place = bws_words(judgement, "%lld %d %s", llround(span_ns),
                                  (int)own->place.threads, own->place.like.model);
    const bws_measurement *load = soak->figure ? soak->figure->row : NULL;
    double probe = soak->probe->value;
    /* Peers are held to what was measured, or the pauses of all would raise the bar. */
    const struct {
        bws_quantity_id quantity;
        double value, kindest;
        const char *variant;
    } facts[BWS_SOAK_FACTS] = {
        {BWS_Q_SOAK_KEPT, seen.end.measured / seen.start, seen.end.excused / seen.start},
        {BWS_Q_SOAK_START, seen.start},
        {BWS_Q_SOAK_END, seen.end.measured, seen.end.excused},
        {BWS_Q_SOAK_MEAN, isnan(seen.worst_stretch.measured) ? NAN : seen.mean.measured,
         seen.mean.excused},
        {BWS_Q_SOAK_WORST, seen.worst_stretch.measured, seen.worst_stretch.excused},
        {BWS_Q_SOAK_OVER_PROBE, load ? seen.end.measured / probe : NAN, seen.end.excused / probe,
         load ? bws_words(judgement, "%s %s %s", place, load->kernel_id, load->size_class) : NULL},
        {BWS_Q_SOAK_STALLS, seen.stalls},
        {BWS_Q_SOAK_CLOCK, seen.clock_hz / 1e6},
        {BWS_Q_SOAK_TEMPERATURE, seen.temperature_celsius},
        {BWS_Q_SOAK_POWER, seen.power_watts}};
    for (size_t i = 0; i < BWS_COUNT(facts); i++) {
        if (isnan(facts[i].value))
            continue;
        bws_observation fact = {soak->host,
                                own->probe->device,
                                .quantity = facts[i].quantity,
                                .value = facts[i].value,
                                .kindest = facts[i].kindest,
                                .variant = facts[i].variant ? facts[i].variant : place};
        if (stand_in_for)
            bws_add_stand_in(stand_in_for, fact);
        else
            bws_observe(soak->host, fact);
    }
}

/* This also holds between two surveys. */
static bool is_same_place(const bws_soak_place *x, const bws_soak_place *y)
{
    return !strcmp(x->device, y->device) && x->threads == y->threads &&
           !strcmp(x->group, y->group) && !bws_compare_device_classes(&x->like, &y->like);
}

static int by_longest(const void *a, const void *b)
{
    const bws_soak *x = *(const bws_soak *const *)a, *y = *(const bws_soak *const *)b;
    return x->span_ns != y->span_ns ? BWS_COMPARE(y->span_ns, x->span_ns)
                                    : BWS_COMPARE(x->host, y->host);
}

static bool has_host(const soak_list *soaks, const char *name)
{
    BWS_EACH (soak, *soaks)
        if (!strcmp((*soak)->host->row->name, name))
            return true;
    return false;
}

/* Another release's load may draw other power. A soak that did not end names none. */
static bool is_same_load(const bws_soak *a, const bws_soak *b)
{
    return !a->figure || !b->figure ||
           !strcmp(a->figure->row->kernel_id, b->figure->row->kernel_id);
}

/* A soak that ended early is held to as much of the longer ones. A host or two that are retested
 * alone are held to the other hosts of the baseline. */
static void add_stand_ins(bws_judgement *judgement, const soak_list *place, size_t shorter)
{
    const bws_soak *own = place->at[shorter];
    for (size_t i = 0; i < shorter; i += 1 + shorter / MAX_STAND_INS)
        observe_soak(place->at[i], own, judgement);
    if (place->count < BWS_MIN_COHORT && judgement->past)
        BWS_EACH (host, judgement->past->hosts)
            BWS_EACH (soak, host->soaks)
                if (can_judge(soak) && soak->span_ns >= BWS_SAME_SOAK_SPAN * own->span_ns &&
                    is_same_place(&soak->place, &own->place) && is_same_load(soak, own) &&
                    !has_host(place, host->row->name))
                    observe_soak(soak, own, judgement);
}

static void settle_spans(bws_judgement *judgement, const soak_list *place)
{
    bws_sort(place->at, place->count, sizeof(bws_soak *), by_longest);
    double span_ns = INFINITY;
    for (size_t i = 0; i < place->count; i++) {
        bws_soak *soak = place->at[i];
        bool is_shorter = soak->span_ns < BWS_SAME_SOAK_SPAN * span_ns;
        soak->compared_ns = span_ns = is_shorter ? soak->span_ns : span_ns;
        if (is_shorter)
            add_stand_ins(judgement, place, i);
    }
}

void bws_observe_soaks(bws_judgement *judgement)
{
    bws_key_index keys = {sizeof(bws_soak_place)};
    BWS_LIST(soak_list) places = {0}; /* by the numbers of the keys */
    BWS_EACH (host, judgement->hosts)
        BWS_EACH (soak, host->soaks) {
            if (!can_judge(soak))
                continue;
            size_t number = bws_key_number(&keys, &soak->place);
            if (number >= places.count)
                BWS_PUSH(places, (soak_list){0});
            BWS_PUSH(places.at[number], soak);
        }
    BWS_EACH (place, places) {
        settle_spans(judgement, place);
        free(place->at);
    }
    free(places.at);
    bws_key_index_free(&keys);
    BWS_EACH (host, judgement->hosts)
        BWS_EACH (soak, host->soaks)
            if (soak->compared_ns > 0)
                observe_soak(soak, soak, NULL);
}
