/* Transfers between hosts, as another program measured them. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "import/formats.h"
#include "model/device_kind.h"
#include "model/fabric.h"
#include "util/hostlist.h"
#include "util/key_index.h"

int bws_import_pair(bws_import *import, const bws_pair *pair, size_t line, bws_error *err)
{
    double rate = pair->bandwidth_bytes_per_s;
    if (BWS_MAX(strlen(pair->host), strlen(pair->peer_host)) > BWS_MAX_HOST_NAME)
        return bws_fail(err, "a host's name is over %d bytes", BWS_MAX_HOST_NAME);
    if (bws_kind_of_device(pair->device) != BWS_KIND_NET ||
        bws_kind_of_device(pair->peer_device) != BWS_KIND_NET)
        return bws_fail(err, "a pair's devices are named net0, net1 and so on");
    if (pair->status == BWS_OK && !(rate > 0 && isfinite(rate)))
        return bws_fail(err, "the bandwidth is not above 0; for a transfer that failed, leave it "
                             "empty and give the status timeout");
    if (pair->status != BWS_OK && !isnan(rate))
        return bws_fail(err, "the status is %s, and only ok has a bandwidth",
                        bws_status_names[pair->status]);
    if (pair->run < 1 || !pair->round)
        return bws_fail(err, "round and run count from 1");
    bws_survey_add_pooled(import->survey, BWS_PAIRS, pair);
    BWS_PUSH(import->pair_origins, (bws_origin){import->inputs.count - 1, line});
    return 0;
}

int bws_import_refuse_repeated_pairs(const bws_import *import, bws_error *err)
{
    typedef struct {
        const char *names[4];
        int32_t run, round;
    } key;
    bws_key_index seen = {sizeof(key)};
    int rc = 0;
    for (size_t i = 0; !rc && i < import->pair_origins.count; i++) {
        const bws_pair *pair = &import->survey->pairs.at[i];
        key own = {
            {pair->host, pair->device, pair->peer_host, pair->peer_device}, pair->run, pair->round};
        const bws_origin *first = &import->pair_origins.at[bws_key_number(&seen, &own)],
                         *second = &import->pair_origins.at[i];
        if (first != second)
            rc = bws_fail(err,
                          "%s: line %zu repeats %s to %s from line %zu of %s; repeats need their "
                          "own round or run",
                          import->inputs.at[second->input], second->line, pair->host,
                          pair->peer_host, first->line, import->inputs.at[first->input]);
    }
    bws_key_index_free(&seen);
    return rc;
}

static const char *name_at(const void *hosts, size_t index)
{
    return ((const bws_host *)hosts)[index].name;
}

/* One program may print a host's name with its domain, and another without. */
static void respell_hosts(bws_survey *survey)
{
    bws_survey_sort(survey);
    const char **spelled = bws_alloc(bws_names_count(survey->names), sizeof *spelled);
    BWS_EACH (pair, survey->pairs)
        for (int way = 0; way < BWS_DIRECTIONS; way++) {
            const char **name = way == BWS_SENT ? &pair->host : &pair->peer_host,
                       **known = &spelled[bws_name_id(*name)];
            if (!*known) {
                ptrdiff_t at = bws_find_host(*name, survey->hosts.at, survey->hosts.count, name_at);
                *known = at < 0 ? *name : survey->hosts.at[at].name;
            }
            *name = *known;
        }
    free(spelled);
}

/* Where none of a device's pairs has a bandwidth, nothing else shows that it was to be measured. */
static void add_skipped_devices(bws_survey *survey)
{
    BWS_LIST(bws_device) skipped = {0};
    bws_device device;
    bws_row_clear(BWS_DEVICES, &device);
    device.kind = BWS_KIND_NET;
    device.status = BWS_DEVICE_SKIPPED;
    device.reason = "its imported pairs have no bandwidth";
    BWS_EACH (pair, survey->pairs)
        for (int way = 0; way < BWS_DIRECTIONS && pair->status == BWS_SKIPPED; way++) {
            device.host = way == BWS_SENT ? pair->host : pair->peer_host;
            device.name = way == BWS_SENT ? pair->device : pair->peer_device;
            device.run = pair->run;
            if (!bws_survey_find_device(survey, device.host, device.run, device.name))
                BWS_PUSH(skipped, device);
        }
    skipped.count =
        bws_sort_unique(skipped.at, skipped.count, sizeof device, bws_tables[BWS_DEVICES].compare);
    BWS_EACH (each, skipped)
        bws_survey_add(survey, BWS_DEVICES, each);
    free(skipped.at);
    bws_survey_sort(survey);
}

void bws_import_add_paired_hosts(bws_survey *survey)
{
    if (!survey->pairs.count)
        return;
    respell_hosts(survey);
    typedef struct {
        const char *name;
        int64_t run;
    } key;
    bws_key_index known = {sizeof(key)};
    BWS_EACH (host, survey->hosts)
        bws_key_number(&known, &(key){host->name, host->run});
    bws_host host;
    bws_survey_blank_row(survey, BWS_HOSTS, &host);
    BWS_EACH (pair, survey->pairs)
        for (int way = 0; way < BWS_DIRECTIONS; way++) {
            host.name = way == BWS_SENT ? pair->host : pair->peer_host;
            host.run = pair->run;
            if (bws_key_number(&known, &(key){host.name, host.run}) == survey->hosts.count)
                bws_survey_add_pooled(survey, BWS_HOSTS, &host);
        }
    bws_key_index_free(&known);
    bws_add_link_rows(survey, "", -1);
    add_skipped_devices(survey);
}
