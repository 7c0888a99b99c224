#include "report/points.h"

#include <string.h>

#include "util/stats.h"
#include "util/text.h"

static int compare_names(const char *a, const char *b)
{
    return BWS_COMPARE(bws_name_id(a), bws_name_id(b));
}

static int compare_up_to(const bws_point *a, const bws_point *b, bws_likeness likeness)
{
    int order = BWS_COMPARE(a->like.kind, b->like.kind);
    order = order ? order : compare_names(a->like.model, b->like.model);
    order = order ? order : BWS_COMPARE(a->host_domains, b->host_domains);
    if (order || likeness == BWS_SAME_MODEL)
        return order;
    order = bws_compare_device_classes(&a->like, &b->like);
    if (!order && bws_device_kinds[a->like.kind].has_cores)
        order = BWS_COMPARE(b->device->cores_owned, a->device->cores_owned);
    if (!order && likeness >= BWS_SAME_ACCESS)
        order = compare_names(a->row->access, b->row->access);
    if (!order && likeness >= BWS_SAME_SIZE)
        order = BWS_COMPARE(a->row->working_set_bytes, b->row->working_set_bytes);
    return order || likeness < BWS_SAME_NAME ? order
                                             : compare_names(a->device->name, b->device->name);
}

static int compare_points(const void *a, const void *b)
{
    int order = compare_up_to(a, b, BWS_SAME_NAME);
    return order ? order : BWS_COMPARE(((const bws_point *)a)->row, ((const bws_point *)b)->row);
}

bws_points bws_next_alike(bws_points *rest, bws_likeness likeness)
{
    bws_points alike = {rest->at, 0};
    while (alike.count < rest->count && !compare_up_to(alike.at, &alike.at[alike.count], likeness))
        alike.count++;
    if (alike.count)
        *rest = (bws_points){rest->at + alike.count, rest->count - alike.count};
    return alike;
}

bws_points bws_points_at_largest(bws_points hardware, const char *access)
{
    size_t end = 0;
    for (size_t limit = hardware.count; end < limit;) {
        size_t middle = (end + limit) / 2;
        if (bws_natural_compare(hardware.at[middle].row->access, access) <= 0)
            end = middle + 1;
        else
            limit = middle;
    }
    if (!end || strcmp(hardware.at[end - 1].row->access, access) != 0)
        return (bws_points){0};
    size_t first = end - 1;
    while (first && !compare_up_to(&hardware.at[first - 1], &hardware.at[first], BWS_SAME_SIZE))
        first--;
    return (bws_points){hardware.at + first, end - first};
}

bws_point_series *bws_series_of(bws_series_list *list, bws_access access)
{
    char label[BWS_ACCESS_LABEL_SIZE];
    list->labels = list->labels ? list->labels : bws_names_create();
    const char *pooled = bws_intern(list->labels, bws_access_label(&access, label));
    if (list->count == bws_name_id(pooled))
        BWS_PUSH(*list, (bws_point_series){.label = pooled, .access = access});
    return &list->at[bws_name_id(pooled)];
}

void bws_series_list_free(bws_series_list *list)
{
    BWS_EACH (series, *list)
        free(series->points.at);
    free(list->at);
    bws_names_destroy(list->labels);
}

bws_point bws_median_point(bws_points points)
{
    bws_point median = *points.at;
    double *values = bws_alloc(points.count, sizeof *values);
    for (size_t i = 0; i < points.count; i++)
        values[i] = points.at[i].bytes_per_s;
    median.bytes_per_s = bws_median(values, points.count);
    size_t known = 0;
    BWS_EACH (point, points)
        if (point->latency_ns >= 0)
            values[known++] = point->latency_ns;
    median.latency_ns = bws_median(values, known);
    free(values);
    return median;
}

bws_points bws_collect_points(const bws_survey *survey, const char *only_host)
{
    bws_points all = {0};
    BWS_EACH (row, survey->measurements) {
        if (!bws_is_current(survey, row) || (only_host && row->host != only_host))
            continue;
        const bws_device *device = bws_survey_find_device(survey, row->host, row->run, row->device);
        const bws_host *host = bws_survey_find_host(survey, row->host, row->run);
        BWS_PUSH(all, (bws_point){device, row, bws_device_class_of(device, row),
                                  device->kind == BWS_KIND_NUMA ? host->numa_domains : 0,
                                  row->bandwidth_bytes_per_s, row->latency_ns,
                                  *bws_access_of(survey, row)});
    }
    bws_sort(all.at, all.count, sizeof *all.at, compare_points);
    size_t kept = 0;
    for (bws_points rest = all; rest.count; kept++)
        all.at[kept] = bws_median_point(bws_next_alike(&rest, BWS_SAME_NAME));
    return (bws_points){all.at, kept};
}
