/* Uses the library as a site's own program would, for test_library.py. It takes the locale from the
 * environment, and prints tab-separated lines with real numbers as their bits. */
#include <bwsurvey/bwsurvey.h>
#include <inttypes.h>
#include <locale.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static bws_error err;

static int failed(void)
{
    printf("error\t%d\t%s\n", (int)bws_error_code(&err), err.text);
    return 0;
}

typedef union {
    int64_t count;
    double real;
    const char *text;
} cell;

static void print_column(const bws_survey *survey, const char *table, const char *column,
                         bws_value_type type, size_t rows)
{
    printf("%s\t%s\t%d", table, column, (int)type);
    for (size_t row = 0; row < rows; row++) {
        cell value;
        if (type == BWS_VALUE_TEXT
                ? bws_survey_texts(survey, table, column, row, 1, &value.text, &err)
            : type == BWS_VALUE_REAL
                ? bws_survey_reals(survey, table, column, row, 1, &value.real, &err)
                : bws_survey_counts(survey, table, column, row, 1, &value.count, &err))
            abort();
        printf("\t");
        if (type != BWS_VALUE_TEXT)
            printf("%" PRId64, value.count);
        for (size_t i = 0; type == BWS_VALUE_TEXT && value.text[i]; i++)
            printf("%02x", (unsigned char)value.text[i]);
    }
    printf("\n");
}

static int print_tables(const char *path)
{
    bws_survey *survey = bws_survey_open(path, 0, &err);
    if (!survey)
        return failed();
    const char *table, *column;
    bws_value_type type;
    size_t rows;
    for (size_t t = 0; (table = bws_survey_table(survey, t)); t++)
        for (size_t c = 0; (column = bws_survey_column(survey, table, c, &type)); c++)
            if (!bws_survey_rows(survey, table, &rows, &err))
                print_column(survey, table, column, type, rows);
    bws_survey_close(survey);
    return 0;
}

static int print_verdicts(const char *path)
{
    bws_survey *survey = bws_survey_open(path, BWS_OPEN_TO_JUDGE, &err);
    bws_judgement *judgement = survey ? bws_judge(survey, NULL, &err) : NULL;
    if (!judgement)
        return bws_survey_close(survey), failed();
    const bws_judged_host *host;
    for (size_t i = 0; (host = bws_judgement_host(judgement, i)); i++) {
        bws_finding_info worst = {.cause = ""};
        bws_judged_host_finding(host, 0, &worst, NULL);
        printf("%s\t%s\t%s\t%s\n", bws_judged_host_name(host), bws_judged_host_verdict(host),
               worst.cause, worst.detail);
    }
    bws_judgement_free(judgement);
    bws_survey_close(survey);
    return 0;
}

/* A line for each host, by its index. */
static int print_figures(const char *path)
{
    bws_survey *survey = bws_survey_open(path, BWS_OPEN_TO_JUDGE, &err);
    bws_judgement *judgement = survey ? bws_judge(survey, NULL, &err) : NULL;
    if (!judgement)
        return bws_survey_close(survey), failed();
    for (size_t i = 0; i < bws_judgement_host_count(judgement); i++) {
        const bws_judged_host *host = bws_judgement_host(judgement, i);
        printf("%s\t%d\t%d\t%zu\t%.3f\t%.3f\n", bws_judged_host_name(host),
               bws_judged_host_is_sound(host, false), bws_judged_host_is_sound(host, true),
               bws_judged_host_finding_count(host), bws_judged_host_relative_speed(host),
               bws_judged_host_detectable_loss(host));
    }
    bws_judgement_free(judgement);
    bws_survey_close(survey);
    return 0;
}

static int print_label(const char *text)
{
    bws_access access;
    char label[BWS_ACCESS_LABEL_SIZE], window[200], metrics[200];
    if (bws_access_parse(text, &access, &err))
        return failed();
    bws_metrics transfer = bws_metrics_from_transfer(3, 2);
    bws_metrics_format(&transfer, metrics, sizeof metrics);
    bws_l2_window_format(&(bws_l2_window){.hit_ratio = 0.25}, window, sizeof window);
    printf("%s\t%s\t%s\t%.1f\n", bws_access_label(&access, label), metrics, window, 0.5);
    return 0;
}

int main(int argc, char **argv)
{
    if (argc < 2 || !setlocale(LC_ALL, ""))
        return 2;
    for (int i = 2; i < argc; i++) {
        (strcmp(argv[1], "tables") == 0     ? print_tables
         : strcmp(argv[1], "verdicts") == 0 ? print_verdicts
         : strcmp(argv[1], "figures") == 0  ? print_figures
                                            : print_label)(argv[i]);
        puts("end");
    }
    return 0;
}
