#include "cli/options.h"

#include <getopt.h>
#include <stdio.h>
#include <string.h>

#define HELP_COLUMN 26
#define FIRST_CODE 256 /* of the long options, past every letter */

bool bws_wants_help(int argc, char **argv)
{
    for (int i = 1; i < argc && strcmp(argv[i], "--") != 0; i++)
        if (!strcmp(argv[i], "--help") || !strcmp(argv[i], "-h"))
            return true;
    return false;
}

static int store(const bws_option *option, const char *value, void *values, bws_error *err)
{
    void *field = (char *)values + option->offset;
    if (option->type == BWS_OPTION_FLAG) {
        *(bool *)field = true;
        return 0;
    }
    if (!value || !*value)
        return bws_fail(err, "--%s needs a value: %s", option->name, option->value_name);
    if (option->type == BWS_OPTION_REPEATED) {
        bws_strings_add(field, value);
        return 0;
    }
    char **text = field;
    if (*text && option->type == BWS_OPTION_TEXT)
        return strcmp(*text, value) ? bws_fail(err, "--%s is given twice, as '%s' and as '%s'",
                                               option->name, *text, value)
                                    : 0;
    bws_buffer joined = {0};
    bws_buffer_printf(&joined, "%s%s%s", *text ? *text : "", *text ? "," : "", value);
    free(*text);
    *text = bws_buffer_take(&joined);
    return 0;
}

/* `word` is what getopt_long has just read, for which it returned `code`. */
static int take_option(const bws_option *table, const char *command, const char *word, int code,
                       void *values, bws_error *err)
{
    bool has_failed = code == '?' || code == ':';
    int found = has_failed ? optopt : code;
    const bws_option *option = table;
    while (option->name && !(found && option->letter == found) &&
           FIRST_CODE + (option - table) != found)
        option++;
    /* No abbreviations: a script that used one would break when an option is added. */
    if (!option->name || (word[1] == '-' && strcspn(word + 2, "=") != strlen(option->name)))
        return bws_fail(err, "%s has no option '%s'; see 'bwsurvey %s --help'", command, word,
                        command);
    if (code == '?')
        return bws_fail(err, "--%s takes no value", option->name);
    bool is_next_option = optarg && bws_starts_with(optarg, "--") && !strchr(word, '=');
    return store(option, has_failed || is_next_option ? NULL : optarg, values, err);
}

int bws_parse_options(const bws_option *table, int argc, char **argv, void *values,
                      bws_strings *operands, bws_error *err)
{
    BWS_LIST(struct option) longs = {0};
    bws_buffer letters = {0};
    bws_buffer_printf(&letters, "-:"); /* operands in their order, and no messages */
    for (const bws_option *option = table; option->name; option++) {
        bool has_value = option->type != BWS_OPTION_FLAG;
        BWS_PUSH(longs, (struct option){option->name, has_value, NULL,
                                        FIRST_CODE + (int)(option - table)});
        if (option->letter)
            bws_buffer_printf(&letters, "%c%s", option->letter, has_value ? ":" : "");
    }
    BWS_PUSH(longs, (struct option){0});
    int rc = 0;
    optind = 0;
    for (int code, word = 1;
         !rc && (code = getopt_long(argc, argv, letters.at, longs.at, NULL)) != -1; word = optind)
        if (code == 1)
            bws_strings_add(operands, optarg);
        else
            rc = take_option(table, argv[0], argv[word], code, values, err);
    while (!rc && optind < argc)
        bws_strings_add(operands, argv[optind++]);
    free(longs.at);
    free(letters.at);
    return rc;
}

void bws_free_options(const bws_option *table, void *values)
{
    for (; table->name; table++) {
        void *field = (char *)values + table->offset;
        if (table->type == BWS_OPTION_REPEATED)
            bws_strings_free(field);
        else if (table->type != BWS_OPTION_FLAG)
            free(*(char **)field);
    }
}

void bws_print_options(const bws_option *table)
{
    for (; table->name; table++) {
        int used = table->letter ? printf("  -%c, ", table->letter) : printf("  ");
        used += printf("--%s %s", table->name, table->value_name ? table->value_name : "");
        for (const char *line = table->help; *line; used = 0) {
            int length = (int)strcspn(line, "\n");
            printf("%*s%.*s\n", BWS_MAX(HELP_COLUMN - used, 1), "", length, line);
            line += length + (line[length] == '\n');
        }
    }
}

int bws_parse_format(const char *text, const char *choices, bws_format_id *format, bws_error *err)
{
    static const char *const names[] = {"text",       "json",  "csv",    "hostlist", "hostfile",
                                        "prometheus", "drain", "resume", "actions"};
    bws_strings allowed = {0};
    bws_split(choices, ',', &allowed);
    int chosen = text ? bws_find_name(text, (const char *const *)allowed.at, allowed.count) : 0;
    if (chosen >= 0)
        *format = (bws_format_id)bws_find_name(allowed.at[chosen], names, BWS_COUNT(names));
    bws_strings_free(&allowed);
    return chosen >= 0 ? 0 : bws_fail(err, "--format '%s' is not one of %s", text, choices);
}
