#include "store/host_keys.h"

#include <inttypes.h>
#include <string.h>

#include "util/sha256.h"

static uint64_t add_row(uint64_t sum, const bws_measurement *row)
{
    uint64_t figure = row->status;
    if (row->status == BWS_OK)
        memcpy(&figure, &row->bandwidth_bytes_per_s, sizeof figure);
    sum = (sum ^ sum >> 32) * UINT64_C(0x100000001b3) + (uint64_t)row->working_set_bytes;
    return sum * 31 + figure;
}

/* The start time alone is not enough: imported runs may have none, and the parts of one job share
 * theirs. */
bws_strings bws_host_keys(const bws_survey *survey)
{
    bws_strings keys = {0};
    bws_digest *commands = bws_alloc(survey->runs.count, sizeof *commands);
    BWS_EACH (run, survey->runs)
        commands[run - survey->runs.at] = bws_sha256(run->command_line, strlen(run->command_line));
    const bws_measurement *rows = survey->measurements.at;
    size_t next = 0;
    BWS_EACH (host, survey->hosts) {
        const bws_run *run = bws_survey_find_run(survey, host->run);
        uint64_t sum = 0;
        while (next < survey->measurements.count && rows[next].host == host->name &&
               rows[next].run == host->run)
            sum = add_row(sum, &rows[next++]);
        bws_strings_printf(&keys, "%" PRId64 " %.16s %" PRIx64 " %s", run->start_unix_ns,
                           commands[run - survey->runs.at].text, sum, host->name);
    }
    free(commands);
    return keys;
}
