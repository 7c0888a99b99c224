/* What `run` prints. The file's name stands apart, since it is known last. */
#include "judge/explain/peak.h"
#include "report/accept/report.h"
#include "report/check/formats.h"
#include "report/grid.h"
#include "report/show/summary.h"
#include "report/show/views.h"
#include "util/units.h"

#define SUMMARY_ROWS 28 /* the standard profile on CPUs and GPUs */
#define MIN_SUMMARY_ROWS 12
#define SCREEN_LINES 40
#define MIN_VERDICT_LINES 6

static int print_unknown_peak(FILE *out, const bws_judged_host *host)
{
    const char *why = host->row->virtual_machine > 0
                          ? "which a virtual machine hides, and shares with its neighbours"
                      : host->judgement->survey->dimms.count
                          ? "which this host's list of DIMMs does not tell for certain"
                          : "and neither the firmware nor udev lists this host's DIMMs";
    return bws_print_folded(
        out, 0,
        "How good these figures are depends on the memory's peak, %s. Give it as --peak: a "
        "domain's "
        "channels x MT/s x 8 bytes, such as 76.8GB/s for two channels of DDR5-4800.",
        why);
}

/* A lone host has only its hardware to be held to. Of each kind, its worst device is quoted. */
static int print_shares_of_peak(FILE *out, const bws_judged_host *host)
{
    int lines = 0;
    for (bws_device_kind kind = BWS_KIND_NUMA; kind <= BWS_KIND_GPU; kind++) {
        const bws_observation *worst = NULL;
        bool has_figure = false, has_peak = false;
        BWS_EACH (figure, host->figures) {
            if (figure->device->kind != kind ||
                (figure > host->figures.at && figure[-1].device == figure->device))
                continue;
            const bws_observation *best = bws_best_memory_figure(host, figure->device);
            has_figure = true;
            has_peak |= figure->device->peak_bytes_per_s > 0;
            if (bws_share_of_peak(best) < (worst ? bws_share_of_peak(worst) : INFINITY))
                worst = best;
        }
        double share = bws_share_of_peak(worst);
        if (worst)
            lines += bws_print_folded(
                out, 0, "At best, %s gets %.0f%% of its memory's peak of %s GB/s, in %s. %s",
                worst->device->name, 100 * share,
                bws_gbps_text(worst->device->peak_bytes_per_s).text, worst->row->access,
                share > 1 ? "So that peak is too low, or caches held the data."
                : share < BWS_LOW_SHARE_OF_PEAK ? "Under half is low."
                                                : "Under half would be low.");
        else if (has_peak)
            lines += bws_print_folded(
                out, 0,
                "To hold a %s to its peak, measure all of it while it is idle, with the "
                "default probes.",
                bws_device_kinds[kind].noun);
        else if (has_figure && kind == BWS_KIND_NUMA)
            lines += print_unknown_peak(out, host);
    }
    return lines;
}

void bws_print_run_screen(FILE *out, const bws_judgement *judgement)
{
    const bws_survey *survey = judgement->survey;
    bws_summary summary = bws_summarise(survey);
    bws_print_headline(out, survey);
    bool is_alone = judgement->hosts.count == 1;
    bws_remarks found = bws_find_remarks(judgement);
    int closing = is_alone ? print_shares_of_peak(NULL, judgement->hosts.at) : 0,
        remarks = bws_print_remarks(NULL, &found);
    /* The headline and the file's name take a line each. */
    int used =
        2 + closing +
        bws_print_summary(out, &summary, (size_t)BWS_MAX(SUMMARY_ROWS - remarks, MIN_SUMMARY_ROWS));
    used += bws_print_gaps(out, survey);
    used += bws_print_fabric(out, survey);
    bws_print_run_rules(out, survey, 0);
    if (is_alone && bws_only_lacks_peers(judgement) && !*bws_host_note(judgement->hosts.at).text) {
        fputs(BWS_HOW_TO_GET_A_VERDICT "\n", out);
        bws_print_remarks(out, &found);
    } else {
        bws_print_judgement(out, judgement,
                            BWS_MAX(SCREEN_LINES - used, MIN_VERDICT_LINES + remarks));
    }
    if (is_alone)
        print_shares_of_peak(out, judgement->hosts.at);
    bws_remarks_free(&found);
    free(summary.at);
}

void bws_print_run_json_start(FILE *out, const char *path)
{
    bws_json json = {.out = out};
    bws_json_open(&json, NULL, '{');
    bws_json_text(&json, "file", path);
}

void bws_print_run_json_rest(FILE *out, const bws_judgement *judgement)
{
    bws_json json = {.out = out, .depth = 1, .needs_comma = true};
    bws_json_summary(&json, judgement->survey);
    bws_json_judgement(&json, judgement);
    bws_json_close(&json, '}');
}
