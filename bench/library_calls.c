/* The C library's calls as a user's program makes them, for waits.py.
 *   bench-library open|open-to-judge|columns|cells|judge|pick SURVEY
 *   bench-library classifier|metrics|labels
 * It keeps to what version 0.2.0 had, so that LD_LIBRARY_PATH can choose another build. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "bwsurvey/bwsurvey.h"

#define CALLS 1000000

static bws_error err;

static void require(bool is_done)
{
    if (is_done)
        return;
    fprintf(stderr, "%s\n", err.text);
    exit(2);
}

/* Every column of a table that version 0.2.0 had, `step` rows a call. */
static void read_table(const bws_survey *survey, const char *table, size_t columns, size_t step)
{
    size_t rows;
    require(!bws_survey_rows(survey, table, &rows, &err));
    step = step < rows ? step : rows;
    void *values = malloc(step * sizeof(int64_t) + 1);
    bws_value_type type;
    for (size_t index = 0; index < columns; index++) {
        const char *name = bws_survey_column(survey, table, index, &type);
        for (size_t row = 0; row < rows; row += step)
            if (type == BWS_VALUE_COUNT)
                require(!bws_survey_counts(survey, table, name, row, step, values, &err));
            else if (type == BWS_VALUE_REAL)
                require(!bws_survey_reals(survey, table, name, row, step, values, &err));
            else
                require(!bws_survey_texts(survey, table, name, row, step, values, &err));
    }
    free(values);
}

static void judge(const bws_survey *survey, bool picks)
{
    bws_judgement *judgement = bws_judge(survey, NULL, &err);
    require(judgement);
    bws_finding_info finding;
    for (size_t i = 0; !picks && i < bws_judgement_host_count(judgement); i++) {
        const char *name = bws_judged_host_name(bws_judgement_host(judgement, i));
        const bws_judged_host *host = bws_judgement_find_host(judgement, name);
        for (size_t k = 0; k < bws_judged_host_finding_count(host); k++)
            require(!bws_judged_host_finding(host, k, &finding, &err));
    }
    if (picks) {
        bws_pick_options half = {.need = bws_judgement_host_count(judgement) / 2};
        bws_selection *selection = bws_pick(judgement, &half, &err);
        require(selection);
        bws_selection_free(selection);
    }
    bws_judgement_free(judgement);
}

static void use_survey(const char *call, const char *path)
{
    bool judges = !strcmp(call, "judge") || !strcmp(call, "pick");
    unsigned flags = judges || !strcmp(call, "open-to-judge") ? BWS_OPEN_TO_JUDGE : 0;
    bws_survey *survey = bws_survey_open(path, flags, &err);
    require(survey);
    if (judges)
        judge(survey, !strcmp(call, "pick"));
    if (!strcmp(call, "cells"))
        read_table(survey, "measurements", 8, 1);
    if (!strcmp(call, "columns")) {
        read_table(survey, "measurements", 40, SIZE_MAX);
        read_table(survey, "samples", 4, SIZE_MAX);
        read_table(survey, "soak", 6, SIZE_MAX);
        read_table(survey, "pairs", 9, SIZE_MAX);
    }
    bws_survey_close(survey);
}

static void classify(void)
{
    bws_classifier *classifier = bws_classifier_create();
    require(classifier);
    for (uint64_t i = 0; i < CALLS; i++)
        require(!bws_classifier_add(classifier, i * 2654435761 % (1 << 24) * 8, 8, BWS_LOAD, &err));
    puts(bws_pattern_name(bws_classifier_result(classifier).pattern));
    bws_classifier_destroy(classifier);
}

static void combine_metrics(void)
{
    bws_metrics sum = bws_metrics_empty();
    char text[256];
    for (int i = 1; i <= CALLS; i++) {
        bws_metrics one = bws_metrics_from_transfer(i, 1e3);
        sum = i % 2 ? bws_metrics_in_sequence(&sum, &one) : bws_metrics_side_by_side(&sum, &one);
        if (bws_metrics_hash(&sum) % 16 == 0)
            bws_metrics_format(&sum, text, sizeof text);
    }
}

static void parse_labels(void)
{
    bws_access access;
    char label[BWS_ACCESS_LABEL_SIZE];
    for (int i = 0; i < CALLS / 10; i++) {
        require(!bws_access_parse("read+threads=4+stride=256+memory=numa1", &access, &err));
        bws_access_label(&access, label);
    }
}

int main(int argc, char **argv)
{
    if (argc == 3)
        use_survey(argv[1], argv[2]);
    else if (argc == 2 && !strcmp(argv[1], "classifier"))
        classify();
    else if (argc == 2 && !strcmp(argv[1], "metrics"))
        combine_metrics();
    else if (argc == 2 && !strcmp(argv[1], "labels"))
        parse_labels();
    else
        return 2;
    return 0;
}
