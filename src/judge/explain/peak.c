#include "judge/explain/peak.h"

#include <string.h>

#include "judge/explain/tests.h"
#include "util/units.h"

/* With less, starting a kernel takes a large part of each pass. */
#define MIN_GPU_BYTES (128 * (int64_t)BWS_MIB)

static bool could_fill_memory(const bws_observation *figure, const bws_access *access)
{
    if (!figure->decides || figure->is_busy || figure->is_partly_owned)
        return false;
    if (figure->device->kind == BWS_KIND_GPU)
        return figure->row->working_set_bytes >= MIN_GPU_BYTES;
    /* A CPU reads each line before it writes it, and those bytes are not counted. */
    return access->kind != BWS_WRITE &&
           !bws_is_too_few_cores(figure->row->threads, figure->device->cores_total);
}

const bws_observation *bws_best_memory_figure(const bws_judged_host *host, const bws_device *device)
{
    const bws_observation *best = NULL;
    bool has_fair_probe = false;
    BWS_EACH (figure, host->figures) {
        if (figure->device != device || figure->quantity != BWS_Q_BANDWIDTH)
            continue;
        if (has_fair_probe && best->kindest >= figure->kindest) /* its row need not be read */
            continue;
        const bws_access *access = bws_access_of(host->judgement->survey, figure->row);
        if (access->memory != BWS_AT_LOCAL)
            continue;
        has_fair_probe |= could_fill_memory(figure, access);
        best = best && best->kindest >= figure->kindest ? best : figure;
    }
    return has_fair_probe ? best : NULL;
}

double bws_share_of_peak(const bws_observation *figure)
{
    return figure && figure->device->peak_bytes_per_s > 0
               ? figure->kindest / figure->device->peak_bytes_per_s
               : NAN;
}

/* A virtual GPU has the peak of the whole card, and takes turns with guests that it cannot see. Its
 * model ends in its profile, as in "GRID A100-4C" and "NVIDIA A10-24Q". */
static bool is_virtual_gpu(const char *model)
{
    const char *dash = strrchr(model, '-');
    size_t digits = dash ? strspn(dash + 1, "0123456789") : 0;
    return digits && strlen(dash + 1) == digits + 1 && strchr("ABCQ", dash[digits + 1]);
}

/* A MIG slice has no peak. */
const char *bws_is_below_peak(bws_subject *at)
{
    if (at->busy || !(at->device->peak_bytes_per_s > 0))
        return NULL;
    const bws_observation *best = bws_best_memory_figure(at->host, at->device);
    if (!(bws_share_of_peak(best) < BWS_LOW_SHARE_OF_PEAK) || is_virtual_gpu(best->row->model))
        return NULL;
    /* A loss that its peers or its past prove has a finding of its own, which names the cause. */
    BWS_EACH (figure, at->host->figures)
        if (figure->device == at->device && !figure->is_link && figure->loss == BWS_PROVEN_LOSS)
            return NULL;
    bws_quote(at, best);
    at->with.against = BWS_AGAINST_PEAK;
    at->with.expected = at->device->peak_bytes_per_s;
    return bws_because(at, "no probe reaches half of it, on an idle GPU");
}
