/* Further columns that hold the answers of model/query.h, so that readers of the file need not
 * define them again. They are worked out for each file, and never read back. */
#include "model/query.h"
#include "store/hdf5/write.h"

static void mark_latest(const bws_survey *survey, int32_t *values)
{
    BWS_EACH (host, survey->hosts)
        *values++ = bws_is_latest_run(survey, host->name, host->run);
}

static void mark_current(const bws_survey *survey, int32_t *values)
{
    BWS_EACH (row, survey->measurements)
        *values++ = bws_is_current(survey, row);
}

static void mark_memory_figures(const bws_survey *survey, int32_t *values)
{
    BWS_EACH (row, survey->measurements)
        *values++ = bws_is_memory_figure(survey, row);
}

typedef struct {
    bws_device_class like; /* comes first, so that the struct can be compared as this */
    size_t device;
} classified;

static int compare_classified(const void *a, const void *b)
{
    return bws_compare_device_classes(a, b);
}

static void number_classes(const bws_survey *survey, int32_t *values)
{
    classified *all = bws_alloc(survey->devices.count, sizeof *all);
    const bws_measurement unmeasured = bws_blank_measurement();
    for (size_t i = 0; i < survey->devices.count; i++) {
        const bws_device *device = &survey->devices.at[i];
        bws_device_rows rows = bws_rows_of_device(survey, device);
        const bws_measurement *row = rows.count ? rows.at : &unmeasured;
        all[i] = (classified){bws_device_class_of(device, row), i};
    }
    bws_sort(all, survey->devices.count, sizeof *all, compare_classified);
    for (size_t i = 1; i < survey->devices.count; i++)
        values[all[i].device] =
            values[all[i - 1].device] + !!compare_classified(&all[i - 1], &all[i]);
    free(all);
}

const bws_h5_derived_column bws_h5_derived_columns[] = {
    {BWS_HOSTS, "latest", "1 in the host's latest run, else 0", mark_latest},
    {BWS_DEVICES, "device_class", "like devices share this number, from 0", number_classes},
    {BWS_MEASUREMENTS, "current", "1 for a good attempt 1 of the host's latest run, else 0",
     mark_current},
    {BWS_MEASUREMENTS, "memory_figure",
     "1 for a good attempt at the largest working set that has one, unless that is cached",
     mark_memory_figures},
    {0}};
