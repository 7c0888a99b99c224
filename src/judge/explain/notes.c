/* What a reader should know of a host, although it is no reason for a verdict. */
#include "judge/judge.h"
#include "util/units.h"

static void note_unsupported_gpus(const bws_judged_host *host, bws_buffer *text)
{
    const bws_device *last = NULL;
    BWS_EACH (device, host->devices) {
        if (device->status != BWS_DEVICE_SKIPPED || !bws_is_unsupported_gpu(device))
            continue;
        if (last && last->vendor != device->vendor)
            bws_buffer_printf(text, " (%.20s)", last->vendor);
        bws_buffer_printf(text, "%s%s", last ? ", " : "; not measured: ", device->name);
        last = device;
    }
    if (last)
        bws_buffer_printf(text, " (%.20s)", last->vendor);
}

static void note_memory_side_cache(const bws_judged_host *host, bws_buffer *text)
{
    BWS_EACH (figure, host->figures)
        if (figure->decides &&
            bws_fits_memory_side_cache(figure->row->working_set_bytes,
                                       figure->device->memory_side_cache_bytes)) {
            bws_buffer_printf(
                text,
                "; the working set fits in the memory-side cache of %s, so the memory "
                "behind it was not measured",
                bws_bytes_text(figure->device->memory_side_cache_bytes).text);
            return;
        }
}

static void note_probes_left_out(const bws_judged_host *host, bws_buffer *text)
{
    if (host->shared_skip)
        bws_buffer_printf(text, "; all like devices skipped probes such as %.40s %s: %s",
                          host->shared_skip->device, host->shared_skip->access,
                          host->shared_skip->reason);
    if (host->unjudged_link)
        bws_buffer_printf(text, "; links such as %.40s %s had nothing to be compared with",
                          host->unjudged_link->device->name, host->unjudged_link->row->access);
}

/* Each note begins with "; ". */
static bws_sentence join_notes(const bws_judged_host *host, const bws_figure *dip)
{
    bws_buffer text = {0};
    if (dip && dip->loss)
        bws_buffer_printf(
            &text,
            "; %.40s %s dipped to %s GB/s and was not retested, but most probes show no loss",
            dip->device->name, dip->row->access, bws_gbps_text(dip->bytes_per_s).text);
    else if (dip)
        bws_buffer_printf(
            &text, "; %.40s %s had a transient dip to %s GB/s, and %s in the median attempt",
            dip->device->name, dip->row->access, bws_gbps_text(bws_lowest_attempt(dip)).text,
            bws_gbps_text(dip->bytes_per_s).text);
    note_memory_side_cache(host, &text);
    note_unsupported_gpus(host, &text);
    note_probes_left_out(host, &text);
    bws_buffer_printf(&text, "%s", host->evidence_notes);
    bws_sentence all;
    BWS_FORMAT(all.text, "%s", text.count ? text.at + 2 : "");
    free(text.at);
    return all;
}

bws_sentence bws_unmeasured_note(const bws_judged_host *host)
{
    return join_notes(host, NULL);
}

bws_sentence bws_host_note(const bws_judged_host *host)
{
    return join_notes(host, host->transient);
}
