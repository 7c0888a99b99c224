/* From rows to figures: each host's latest run, each probe's attempts, and which probes decide. */
#include <math.h>

#include "judge/internal.h"
#include "judge/observe/load.h"
#include "util/stats.h"

typedef struct {
    bws_judgement *judgement;
    double *usual_loads;
    bws_reals rates;
} collector;

/* Attempts made beside other work count only where they are the majority, which makes it busy. */
static bws_figure summarise(collector *c, const bws_device *device, const bws_measurement *attempts,
                            size_t count)
{
    size_t good = 0, busy = 0;
    for (size_t i = 0; i < count; i++) {
        good += attempts[i].status == BWS_OK;
        busy += attempts[i].status == BWS_OK && bws_is_busy(&attempts[i], device, c->usual_loads);
    }
    bws_figure figure = {.is_busy = 2 * busy >= good};
    c->rates.count = 0;
    for (const bws_measurement *row = attempts; row < attempts + count; row++) {
        if (row->status != BWS_OK || bws_is_busy(row, device, c->usual_loads) != figure.is_busy)
            continue;
        figure.row = figure.row ? figure.row : row;
        BWS_PUSH(c->rates, row->bandwidth_bytes_per_s);
    }
    if (figure.row) {
        figure.bytes_per_s = bws_median(c->rates.at, c->rates.count);
        for (const bws_measurement *row = figure.row; row < attempts + count; row++)
            if (row->bandwidth_bytes_per_s == c->rates.at[c->rates.count / 2])
                figure.upper_attempt = (uint32_t)(row - figure.row);
        figure.attempts = (uint16_t)BWS_MIN(good, UINT16_MAX);
    }
    return figure;
}

static bool is_same_probe(const bws_measurement *x, const bws_measurement *y)
{
    return x->access == y->access && x->working_set_bytes == y->working_set_bytes &&
           x->device == y->device;
}

double bws_lowest_attempt(const bws_figure *figure)
{
    double lowest = figure->bytes_per_s;
    if (figure->attempts == 1)
        return lowest;
    const bws_measurement *rows = figure->host->measurements.at, *row = figure->row;
    while (row > rows && is_same_probe(row - 1, figure->row))
        row--;
    for (; row < rows + figure->host->measurements.count && is_same_probe(row, figure->row); row++)
        if (row->status == BWS_OK)
            lowest = fmin(lowest, row->bandwidth_bytes_per_s);
    return lowest;
}

static void add_figures(collector *c, bws_judged_host *host, const bws_device *device,
                        const bws_measurement *rows, size_t count)
{
    const bws_survey *survey = c->judgement->survey;
    for (size_t first = 0, end; first < count; first = end) {
        for (end = first + 1; end < count && is_same_probe(&rows[end], &rows[first]);)
            end++;
        bws_figure figure = summarise(c, device, rows + first, end - first);
        if (!figure.row)
            continue;
        figure.host = host;
        figure.device = device;
        figure.is_link = bws_is_link(survey, device, figure.row);
        figure.decides =
            bws_can_decide(survey, device, figure.row) && bws_is_memory_figure(survey, figure.row);
        figure.is_partly_owned = bws_is_partly_owned(device);
        host->figures.at[host->figures.count++] = figure;
        c->judgement->figures.count++;
    }
}

static void add_host(collector *c, bws_judged_host *host, size_t *next_device, size_t *next_row)
{
    const bws_survey *survey = c->judgement->survey;
    host->figures.at = c->judgement->figures.at + c->judgement->figures.count;
    for (; *next_device < survey->devices.count; ++*next_device) {
        const bws_device *device = &survey->devices.at[*next_device];
        if (bws_name_id(device->host) > bws_name_id(host->row->name))
            return;
        size_t first = *next_row;
        *next_row = bws_survey_device_end(survey, device, first);
        if (device->host != host->row->name || device->run != host->row->run)
            continue;
        if (!host->devices.count++)
            host->devices.at = device;
        if (*next_row == first)
            continue;
        if (!host->measurements.count)
            host->measurements.at = &survey->measurements.at[first];
        host->measurements.count += *next_row - first;
        add_figures(c, host, device, &survey->measurements.at[first], *next_row - first);
    }
}

void bws_collect_figures(bws_judgement *judgement, const bws_survey *baseline)
{
    const bws_survey *survey = judgement->survey;
    BWS_EACH (row, survey->hosts)
        if (bws_is_latest_run(survey, row->name, row->run))
            BWS_PUSH(judgement->hosts, (bws_judged_host){.row = row});
    /* Room for the most that there can be, since others will point at them. */
    judgement->figures.capacity = survey->measurements.count + 1;
    judgement->figures.at = bws_alloc(judgement->figures.capacity, sizeof(bws_figure));
    collector c = {judgement, bws_usual_loads(survey, baseline)};
    size_t next_device = 0, next_row = 0;
    BWS_EACH (host, judgement->hosts)
        add_host(&c, host, &next_device, &next_row);
    free(c.usual_loads);
    free(c.rates.at);
}
