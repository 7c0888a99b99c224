#include "cli/commands.h"
#include "cli/messages.h"
#include "judge/judge.h"
#include "report/table.h"
#include "store/survey_file.h"

#define FORMATS "csv, json"

typedef struct {
    char *format, *table;
} export_values;

#define LISTED(id, name, ...) #name ", "
#define TABLES BWS_FOR_TABLES(LISTED) "or samples"

static const bws_option options[] = {{"table", 0, BWS_OPTION_TEXT, offsetof(export_values, table),
                                      "NAME", "the table; the default is measurements"},
                                     BWS_FORMAT_OPTION(FORMATS),
                                     {0}};

static int export_main(const bws_invocation *call)
{
    const char *name = ((const export_values *)call->values)->table;
    bws_table_id table = name ? bws_find_table(name) : BWS_MEASUREMENTS;
    if (table == BWS_FILE_TABLES)
        return bws_refuse("--table '%s' is none of " TABLES, name);
    bws_read_depth depth = table == BWS_SAMPLES                            ? BWS_WITH_SAMPLES
                           : bws_tables[table].flags & BWS_TABLE_FOR_PLOTS ? BWS_WITH_PLOT_TABLES
                                                                           : BWS_WITHOUT_SAMPLES;
    bws_survey *survey = bws_survey_read(call->operands.at[0], depth, NULL, call->err);
    if (!survey)
        return -1;
    /* An older file lacks these two, so they are worked out now. */
    if ((table == BWS_OBSERVATIONS || table == BWS_QUANTITIES) && !survey->quantities.count) {
        bws_record_default_verdicts(survey);
        bws_survey_sort(survey);
    }
    if (call->format == BWS_CSV) {
        bws_print_csv(stdout, survey, table);
    } else {
        bws_json json = {.out = stdout};
        bws_json_open(&json, NULL, '{');
        bws_json_table(&json, survey, table);
        bws_json_close(&json, '}');
    }
    bws_survey_destroy(survey);
    return BWS_EXIT_DONE;
}

const bws_subcommand bws_export_command = {
    .name = "export",
    .operands = "FILE",
    .summary = "Print the measurements, or another table, as CSV or JSON.",
    .min_operands = 1,
    .max_operands = 1,
    .options = options,
    .values_bytes = sizeof(export_values),
    .formats = FORMATS,
    .main = export_main};
