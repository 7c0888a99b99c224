/* What a limit such as "75% of peak" or "90% of start" is a share of. */
#include <math.h>

#include "accept/steps.h"
#include "judge/observe/soak_series.h"
#include "model/query.h"

/* One way, after the line code. The link's best counts, so one that trained lower falls short. */
static double pcie_peak(const bws_measurement *row)
{
    static const double lane_bytes_per_s[] = {2.5e9 / 10,      5e9 / 10,        1e9 * 128 / 130,
                                              2e9 * 128 / 130, 4e9 * 128 / 130, 8e9 * 242 / 256};
    int generation = (unsigned char)row->evidence.pcie_max_generation;
    if (generation < 1 || generation > (int)BWS_COUNT(lane_bytes_per_s) ||
        row->evidence.pcie_max_width < 1)
        return NAN;
    double peak = lane_bytes_per_s[generation - 1] * row->evidence.pcie_max_width;
    return row->bandwidth_bytes_per_s > peak ? NAN : peak; /* then the data took another way */
}

/* A GPU's or a domain's peak is that of its own memory, and says nothing of a link. */
double bws_peak_of(const bws_survey *survey, const bws_term *term)
{
    const bws_measurement *row = term->row;
    const bws_access *access = bws_access_of(survey, row);
    if (row->peak_bytes_per_s > 0)
        return row->peak_bytes_per_s;
    if (term->device->peak_bytes_per_s > 0 &&
        (access->memory == BWS_AT_LOCAL || term->device->kind == BWS_KIND_NET))
        return term->device->peak_bytes_per_s;
    if (row->efficiency > 0)
        return row->bandwidth_bytes_per_s / row->efficiency;
    bool is_one_way = access->kind == BWS_READ || access->kind == BWS_WRITE;
    return access->memory == BWS_AT_HOST && is_one_way ? pcie_peak(row) : NAN;
}

double bws_start_of_soak(const bws_survey *survey, const bws_term *term)
{
    const bws_host *host = bws_accept_find_host(survey, term->row->host, term->row->run);
    bws_row_range range = bws_rows_of_host(survey, BWS_SOAK, host);
    size_t first = range.first, end;
    while (first < range.end && survey->soak.at[first].device != term->row->device)
        first++;
    for (end = first; end < range.end && survey->soak.at[end].device == term->row->device;)
        end++;
    if (first == end)
        return NAN;
    bws_soak_series series = bws_soak_series_of(&survey->soak.at[first], end - first);
    return series.count ? bws_summarize_soak(series).start : NAN;
}
