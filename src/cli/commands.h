#ifndef BWS_CLI_COMMANDS_H
#define BWS_CLI_COMMANDS_H

#include "cli/options.h"
#include "cluster/session.h"

typedef struct {
    const bws_platform *platform;
    int argc; /* the whole command line */
    char **argv;
    void *values; /* as the command's options describe */
    bws_strings operands;
    bws_format_id format;
    const char *usage_error; /* only for a command that reports its own */
    bws_error *err;          /* why the command returned -1 */
} bws_invocation;

typedef struct {
    const char *name, *operands, *summary;
    size_t min_operands, max_operands;
    const bws_option *options;
    size_t values_bytes; /* the struct starts with the `char *format` of BWS_FORMAT_OPTION */
    const char *formats;
    bool reports_own_usage_errors;
    /* Returns the exit code, or -1 for wrong usage or unusable input. */
    int (*main)(const bws_invocation *call);
} bws_subcommand;

#define BWS_FORMAT_OPTION(formats)                                                                 \
    {                                                                                              \
        "format", 0, BWS_OPTION_TEXT, 0, "NAME", formats "; the first is the default"              \
    }

extern const bws_subcommand bws_run_command, bws_plan_command, bws_show_command, bws_export_command,
    bws_check_command, bws_pick_command, bws_accept_command, bws_import_command, bws_merge_command,
    bws_classify_command;

int bws_main(int argc, char **argv, const bws_platform *platform);

#endif
