/* What a survey that comes from outside must satisfy. */
#include <inttypes.h>
#include <math.h>

#include "model/query.h"

int bws_measurement_validate(const bws_measurement *row, bws_error *err)
{
    double bandwidth = row->bandwidth_bytes_per_s;
    if (row->status == BWS_OK && !(bandwidth > 0 && isfinite(bandwidth)))
        return bws_fail(err, "the status is ok, but the bandwidth is not a number above 0");
    if (row->status != BWS_OK && !isnan(bandwidth))
        return bws_fail(err, "the status is %s, and only ok has a bandwidth",
                        bws_status_names[row->status]);
    /* An imported pair does not say how large its messages were. */
    bool may_be_unknown = row->level == BWS_LEVEL_LINK && row->working_set_bytes == -1 &&
                          bws_kind_of_device(row->device) == BWS_KIND_NET;
    if (row->status == BWS_OK && row->working_set_bytes <= 0 && !may_be_unknown)
        return bws_fail(err, "the working set is not above 0");
    if (row->attempt < 1 || row->run < 1)
        return bws_fail(err, "attempt and run count from 1");
    return 0;
}

static int validate_measurements(const bws_survey *survey, bws_error *err)
{
    size_t owned = 0;
    BWS_EACH (device, survey->devices)
        owned += bws_rows_of_device(survey, device).count;
    BWS_EACH (row, survey->measurements) {
        bws_access access;
        if (bws_measurement_validate(row, err) ||
            (!bws_access_of(survey, row) && bws_access_parse(row->access, &access, err)))
            return bws_fail_in(err, "%s %s %s", row->host, row->device, row->access);
        if (owned < survey->measurements.count &&
            !bws_survey_find_device(survey, row->host, row->run, row->device))
            return bws_fail(err, "%s %s is measured, but not in the devices table", row->host,
                            row->device);
    }
    return 0;
}

int bws_survey_validate(bws_survey *survey, bws_error *err)
{
    bws_survey_upgrade(survey);
    bws_table_id repeating = bws_survey_sort(survey);
    if (repeating < BWS_TABLES)
        return bws_fail(err, "the %s table holds a row twice", bws_tables[repeating].name);
    if (!survey->runs.count || !survey->hosts.count)
        return bws_fail(err, "it holds no host");
    BWS_EACH (host, survey->hosts)
        if (!*host->name || host->run < 1 || !bws_survey_find_run(survey, host->run))
            return bws_fail(
                err, "host '%s' has no name, or its run %" PRId32 " is not in the runs table",
                host->name, host->run);
    BWS_EACH (device, survey->devices)
        if (!*device->name || !bws_survey_find_host(survey, device->host, device->run))
            return bws_fail(err,
                            "device '%s' has no name, or its host '%s' is not in the hosts table",
                            device->name, device->host);
    BWS_EACH (pair, survey->pairs)
        if ((pair->status == BWS_OK) !=
            (pair->bandwidth_bytes_per_s > 0 && isfinite(pair->bandwidth_bytes_per_s)))
            return bws_fail(err, "a pair of '%s' has a bandwidth that does not fit its status",
                            pair->host);
    return validate_measurements(survey, err);
}
