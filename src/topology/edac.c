/* The kernel's memory controllers: their channels, and their counts of errors. A controller's
 * counts include those that it could not place on a DIMM, and kernels before 4.11 have no others.
 */
#include <string.h>

#include "topology/health.h"
#include "topology/slots.h"
#include "util/files.h"
#include "util/sysfs.h"
#include "util/units.h"

#define CONTROLLERS "sys/devices/system/edac/mc/mc[0-9]*"
/* AMD's driver lists ranks, and most others DIMMs. */
#define DIMMS "{dimm,rank}[0-9]*"

/* The kernel's counters have 32 bits. */
static int64_t read_count(const char *folder, const char *name)
{
    int64_t count = bws_read_field("", "%s/%s", folder, name);
    return count >= 0 && count <= UINT32_MAX ? count : -1;
}

static int64_t sum_of(const bws_strings *controllers, const char *name)
{
    int64_t sum = 0;
    BWS_EACH (controller, *controllers) {
        int64_t count = read_count(*controller, name);
        if (count < 0)
            return -1;
        sum += count;
    }
    return sum;
}

static void add_dimms(bws_survey *rows, bws_ecc_count row, const char *controller)
{
    bws_strings dimms = bws_sysfs_list(controller, DIMMS);
    BWS_EACH (dimm, dimms) {
        bws_phrase label = bws_read_setting("%s/dimm_label", *dimm);
        row.dimm = *dimm + (strrchr(controller, '/') + 1 - controller);
        row.label = label.text;
        row.corrected = read_count(*dimm, "dimm_ce_count");
        row.uncorrected = read_count(*dimm, "dimm_ue_count");
        if (row.corrected > 0 || row.uncorrected > 0)
            bws_survey_add(rows, BWS_ECC_COUNTS, &row);
    }
    bws_strings_free(&dimms);
}

void bws_read_ecc_counts(const bws_health_query *query)
{
    bws_strings controllers = bws_sysfs_list(query->root, CONTROLLERS);
    bws_ecc_count total = {.host = query->host,
                           .dimm = BWS_ALL_DIMMS,
                           .run = 1,
                           .reading = query->reading,
                           .corrected = sum_of(&controllers, "ce_count"),
                           .uncorrected = sum_of(&controllers, "ue_count")};
    if (controllers.count)
        bws_survey_add(query->rows, BWS_ECC_COUNTS, &total);
    if (total.corrected || total.uncorrected)
        BWS_EACH (controller, controllers)
            add_dimms(query->rows, total, *controller);
    bws_strings_free(&controllers);
}

/* A location is "channel 1 slot 0" or "csrow 2 channel 7", within its controller. The firmware's
 * driver, ghes_edac, names no channel. */
bws_memory_channels bws_read_edac_channels(const char *root)
{
    bws_memory_channels channels = {0};
    bws_strings dimms = bws_sysfs_list(root, CONTROLLERS "/" DIMMS);
    BWS_EACH (dimm, dimms) {
        int64_t number = bws_read_field("channel ", "%s/dimm_location", *dimm),
                mib = read_count(*dimm, "size");
        if (number < 0 || mib < 0) {
            channels.count = 0;
            break;
        }
        *strrchr(*dimm, '/') = '\0';
        if (mib)
            bws_add_to_channel(&channels,
                               bws_phrase_of("%s/%d", strrchr(*dimm, '/') + 1, (int)number).text,
                               mib * (int64_t)BWS_MIB);
    }
    bws_strings_free(&dimms);
    return channels;
}
