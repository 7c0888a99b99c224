/* One table of options a command, which drives both its parsing and its --help. */
#ifndef BWS_CLI_OPTIONS_H
#define BWS_CLI_OPTIONS_H

#include <stddef.h>

#include "util/text.h"

typedef enum {
    BWS_OPTION_FLAG,    /* a bool */
    BWS_OPTION_TEXT,    /* a char *; it may be given once */
    BWS_OPTION_LIST,    /* a char *; repeats are joined by commas */
    BWS_OPTION_REPEATED /* a bws_strings */
} bws_option_type;

typedef struct {
    const char *name; /* NULL ends a table */
    char letter;
    bws_option_type type;
    size_t offset; /* in the command's struct of values */
    const char *value_name, *help;
} bws_option;

bool bws_wants_help(int argc, char **argv);

/* argv[0] is the command's name. What is not an option goes to `operands`. */
int bws_parse_options(const bws_option *table, int argc, char **argv, void *values,
                      bws_strings *operands, bws_error *err);
void bws_free_options(const bws_option *table, void *values);
void bws_print_options(const bws_option *table);

typedef enum {
    BWS_TEXT,
    BWS_JSON,
    BWS_CSV,
    BWS_HOSTLIST,
    BWS_HOSTFILE,
    BWS_PROMETHEUS,
    BWS_DRAIN,
    BWS_RESUME,
    BWS_ACTIONS
} bws_format_id;

/* `choices` is like "text, json", with the default first. `text` may be NULL. */
int bws_parse_format(const char *text, const char *choices, bws_format_id *format, bws_error *err);

#endif
