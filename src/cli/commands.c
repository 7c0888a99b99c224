#include "cli/commands.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>

#include "build_config.h"
#include "cli/messages.h"
#include "util/files.h"

static const bws_subcommand *const commands[] = {
    &bws_run_command,   &bws_plan_command,    &bws_show_command,   &bws_export_command,
    &bws_check_command, &bws_pick_command,    &bws_accept_command, &bws_import_command,
    &bws_merge_command, &bws_classify_command};

static void print_overview(FILE *to)
{
    fputs("Usage: bwsurvey COMMAND [OPTION]...\n"
          "Surveys the memory bandwidth of every NUMA domain and GPU of a cluster.\n\n",
          to);
    for (size_t i = 0; i < BWS_COUNT(commands); i++)
        fprintf(to, "  %-9s %s\n", commands[i]->name, commands[i]->summary);
    fputs("\n'bwsurvey COMMAND --help' lists a command's options. To survey 64 nodes:\n"
          "  " BWS_SRUN_LINE "\n\n"
          "Exit codes: 0 done; 1 findings; 2 wrong usage or unusable input;\n"
          "            3 nothing could be measured, written or judged.\n",
          to);
}

static int parse(const bws_subcommand *command, bws_invocation *call, bws_error *err)
{
    if (bws_parse_options(command->options, call->argc - 1, call->argv + 1, call->values,
                          &call->operands, err))
        return -1;
    if (call->operands.count < command->min_operands)
        return bws_fail(err, "usage: bwsurvey %s %s", command->name, command->operands);
    if (call->operands.count > command->max_operands)
        return bws_fail(err, "unexpected argument '%s'; see 'bwsurvey %s --help'",
                        call->operands.at[command->max_operands], command->name);
    return command->formats
               ? bws_parse_format(*(char **)call->values, command->formats, &call->format, err)
               : 0;
}

static int invoke(const bws_subcommand *command, int argc, char **argv,
                  const bws_platform *platform)
{
    if (bws_wants_help(argc - 1, argv + 1)) {
        printf("Usage: bwsurvey %s %s%s[OPTION]...\n%s\n\n", command->name, command->operands,
               *command->operands ? " " : "", command->summary);
        bws_print_options(command->options);
        return BWS_EXIT_DONE;
    }
    bws_error err;
    bws_invocation call = {platform, argc, argv, bws_alloc(1, command->values_bytes), .err = &err};
    if (parse(command, &call, &err))
        call.usage_error = err.text;
    int exit_code = call.usage_error && !command->reports_own_usage_errors
                        ? bws_refuse_once("%s", err.text)
                        : command->main(&call);
    /* Want of memory in a guarded call ends the process, as it does anywhere else. */
    if (exit_code < 0 && bws_error_code(&err) == BWS_ERROR_NO_MEMORY)
        bws_out_of_memory();
    if (exit_code < 0)
        exit_code = bws_refuse("%s", err.text);
    bws_free_options(command->options, call.values);
    bws_strings_free(&call.operands);
    free(call.values);
    return exit_code;
}

static int dispatch(int argc, char **argv, const bws_platform *platform)
{
    if (argc < 2) {
        print_overview(stderr);
        return BWS_EXIT_USAGE;
    }
    if (!strcmp(argv[1], "--help") || !strcmp(argv[1], "-h") || !strcmp(argv[1], "help")) {
        print_overview(stdout);
        return BWS_EXIT_DONE;
    }
    if (!strcmp(argv[1], "--version") || (argc == 3 && !strcmp(argv[2], "--version"))) {
        printf("bwsurvey %s\n", bws_version());
        return BWS_EXIT_DONE;
    }
    for (size_t i = 0; i < BWS_COUNT(commands); i++)
        if (strcmp(argv[1], commands[i]->name) == 0)
            return invoke(commands[i], argc, argv, platform);
    return bws_refuse_once("'%s' is not a command; see 'bwsurvey --help'", argv[1]);
}

int bws_main(int argc, char **argv, const bws_platform *platform)
{
    /* The result of `run` is its file. For the others, a closed output must still be an error. */
    bws_fill_standard_descriptors(argc > 1 && !strcmp(argv[1], "run") ? O_RDWR : O_RDONLY);
    signal(SIGXFSZ, SIG_IGN); /* so that a file size limit is an error with a message */
    int exit_code = dispatch(argc, argv, platform);
    if (fflush(stdout) == 0 && !ferror(stdout))
        return exit_code;
    bws_say("cannot write to standard output: %s", strerror(errno));
    return BWS_EXIT_NOTHING;
}
