/* The levels and the stalls of each device's soak; docs/reference.md has the rules. */
#include "judge/observe/soak.h"

#include <string.h>

#include "judge/observe/sources.h"

#define MIN_INTERVALS 10
#define MAX_STAND_INS 200

typedef BWS_LIST(const bws_soak *) soak_list;

static void add_soak(bws_judged_host *host, const bws_soak_row *rows, size_t count)
{
    bws_soak soak = {host, .series = bws_soak_series_of(rows, count)};
    BWS_EACH (figure, host->figures) {
        if (figure->device->name != rows->device)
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
    BWS_PUSH(host->soaks, soak);
}

static void collect_soaks(const bws_survey *survey, bws_judged_host *host)
{
    bws_row_range range = bws_rows_of_host(survey, BWS_SOAK, host->row);
    const bws_soak_row *rows = survey->soak.at;
    for (size_t first = range.first, end; first < range.end; first = end) {
        for (end = first + 1; end < range.end && rows[end].device == rows[first].device;)
            end++;
        add_soak(host, &rows[first], end - first);
    }
}

static bool can_judge(const bws_soak *soak)
{
    return soak->series.count >= MIN_INTERVALS && !soak->probe->is_partly_owned;
}

/* Observes the first `span_ns` of `soak`. Unless it is `own`, it only serves as a peer of `own`. */
static void observe_soak(bws_judgement *judgement, const bws_soak *soak, double span_ns,
                         const bws_soak *own)
{
    bws_soak_series series = bws_soak_until(soak->series, span_ns), last = bws_soak_end(series);
    /* Only the end is corrected for time lost to other work, so that interference can hide a fade
     * and never cause one. Peers are not corrected, or the pauses of all would raise the bar. */
    double start = bws_soak_level(bws_soak_start(series), false), end = bws_soak_level(last, false),
           excused = bws_soak_level(last, true), probe = soak->probe->value;
    double worst = bws_soak_worst_stretch(series, false);
    bws_sensor_values sensors = bws_soak_sensors(last);
    const char *place = bws_words(judgement, "%.0f %d %s", span_ns, own->probe->row->threads,
                                  own->probe->row->model);
    const bws_measurement *load = soak->figure ? soak->figure->row : NULL;
    const bws_observation facts[] = {
        {.quantity = BWS_Q_SOAK_KEPT, .value = end / start, .kindest = excused / start},
        {.quantity = BWS_Q_SOAK_START, .value = start},
        {.quantity = BWS_Q_SOAK_END, .value = end, .kindest = excused},
        {.quantity = BWS_Q_SOAK_MEAN,
         .value = isnan(worst) ? NAN : bws_soak_mean(series, false),
         .kindest = bws_soak_mean(series, true)},
        {.quantity = BWS_Q_SOAK_WORST,
         .value = worst,
         .kindest = bws_soak_worst_stretch(series, true)},
        {.quantity = BWS_Q_SOAK_OVER_PROBE,
         .variant = load
                        ? bws_words(judgement, "%s %s %s", place, load->kernel_id, load->size_class)
                        : NULL,
         .value = load ? end / probe : NAN,
         .kindest = excused / probe},
        {.quantity = BWS_Q_SOAK_STALLS, .value = bws_soak_stalls(series).count},
        {.quantity = BWS_Q_SOAK_CLOCK, .value = sensors.clock_hz / 1e6},
        {.quantity = BWS_Q_SOAK_TEMPERATURE, .value = sensors.temperature_celsius},
        {.quantity = BWS_Q_SOAK_POWER, .value = sensors.power_watts}};
    for (size_t i = 0; i < BWS_COUNT(facts); i++) {
        bws_observation fact = facts[i];
        if (isnan(fact.value))
            continue;
        fact.host = soak->host;
        fact.device = own->probe->device;
        fact.variant = fact.variant ? fact.variant : place;
        if (soak == own)
            bws_observe(soak->host, fact);
        else
            bws_add_stand_in(judgement, fact);
    }
}

/* A place is a device name on like hosts. The order also holds between two surveys. */
static int compare_places(const bws_soak *a, const bws_soak *b)
{
    const bws_observation *x = a->probe, *y = b->probe;
    bws_device_class x_class = bws_device_class_of(x->device, x->row),
                     y_class = bws_device_class_of(y->device, y->row);
    int order = strcmp(x->device->name, y->device->name);
    order = order ? order : BWS_COMPARE(x->row->threads, y->row->threads);
    order = order ? order : strcmp(x->host->group, y->host->group);
    return order ? order : bws_compare_device_classes(&x_class, &y_class);
}

static int by_place_and_longest(const void *a, const void *b)
{
    const bws_soak *x = *(const bws_soak *const *)a, *y = *(const bws_soak *const *)b;
    int order = compare_places(x, y);
    order = order ? order : BWS_COMPARE(y->span_ns, x->span_ns);
    return order ? order : BWS_COMPARE(x->host, y->host);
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
        observe_soak(judgement, place->at[i], own->span_ns, own);
    if (place->count < BWS_MIN_COHORT && judgement->past)
        BWS_EACH (host, judgement->past->hosts)
            BWS_EACH (soak, host->soaks)
                if (can_judge(soak) && soak->span_ns >= BWS_SAME_SOAK_SPAN * own->span_ns &&
                    !compare_places(soak, own) && is_same_load(soak, own) &&
                    !has_host(place, host->row->name))
                    observe_soak(judgement, soak, own->span_ns, own);
}

/* Its soaks come longest first. */
static void observe_place(bws_judgement *judgement, const soak_list *place)
{
    double span_ns = INFINITY;
    for (size_t i = 0; i < place->count; i++) {
        if (place->at[i]->span_ns < BWS_SAME_SOAK_SPAN * span_ns) {
            span_ns = place->at[i]->span_ns;
            add_stand_ins(judgement, place, i);
        }
        observe_soak(judgement, place->at[i], span_ns, place->at[i]);
    }
}

void bws_observe_soaks(bws_judgement *judgement)
{
    soak_list all = {0};
    BWS_EACH (host, judgement->hosts) {
        collect_soaks(judgement->survey, host);
        BWS_EACH (soak, host->soaks)
            if (can_judge(soak))
                BWS_PUSH(all, soak);
    }
    bws_sort(all.at, all.count, sizeof(bws_soak *), by_place_and_longest);
    for (size_t first = 0, end; first < all.count; first = end) {
        for (end = first + 1; end < all.count && !compare_places(all.at[first], all.at[end]);)
            end++;
        observe_place(judgement, &(soak_list){all.at + first, end - first});
    }
    free(all.at);
}
