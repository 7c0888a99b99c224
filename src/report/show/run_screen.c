/* What `run` prints. The file's name stands apart, since it is known last. */
#include "report/accept/report.h"
#include "report/check/formats.h"
#include "report/show/summary.h"
#include "report/show/views.h"

#define SUMMARY_ROWS 28 /* the standard profile on CPUs and GPUs */
#define SCREEN_LINES 40
#define MIN_VERDICT_LINES 6

void bws_print_run_screen(FILE *out, const bws_judgement *judgement)
{
    const bws_survey *survey = judgement->survey;
    bws_summary summary = bws_summarise(survey);
    bws_print_headline(out, survey);
    /* The headline and the file's name take a line each. */
    int used = 2 + bws_print_summary(out, &summary, SUMMARY_ROWS);
    used += bws_print_gaps(out, survey);
    bws_print_run_rules(out, survey, 0);
    if (judgement->hosts.count == 1 && bws_only_lacks_peers(judgement) &&
        !*bws_host_note(judgement->hosts.at).text)
        fputs(BWS_HOW_TO_GET_A_VERDICT "\n", out);
    else
        bws_print_judgement(out, judgement, BWS_MAX(SCREEN_LINES - used, MIN_VERDICT_LINES));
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
