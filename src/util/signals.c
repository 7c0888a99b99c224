#include "util/signals.h"

#include <signal.h>
#include <stdbool.h>
#include <string.h>

#include "util/alloc.h"

static volatile sig_atomic_t stop_signal;

static void note(int number)
{
    stop_signal = number;
}

void bws_catch_stop_signals(void)
{
    static const int numbers[] = {SIGTERM, SIGINT, SIGHUP};
    for (size_t i = 0; i < BWS_COUNT(numbers); i++) {
        struct sigaction action;
        sigaction(numbers[i], NULL, &action);
        bool under_nohup = numbers[i] == SIGHUP && action.sa_handler == SIG_IGN;
        if (!under_nohup)
            sigaction(numbers[i], &(struct sigaction){.sa_handler = note, .sa_flags = SA_RESTART},
                      NULL);
    }
    signal(SIGPIPE, SIG_IGN);
    signal(SIGXFSZ, SIG_IGN);
}

int bws_stop_signal(void)
{
    return stop_signal;
}

bws_phrase bws_stop_reason(int number)
{
    return bws_phrase_of("the job got %s", bws_signal_name(number));
}

const char *bws_signal_name(int number)
{
#define NAMED(name) [name] = #name
    static const char *const names[] = {
        NAMED(SIGHUP), NAMED(SIGINT),  NAMED(SIGILL),  NAMED(SIGABRT), NAMED(SIGBUS),
        NAMED(SIGFPE), NAMED(SIGKILL), NAMED(SIGSEGV), NAMED(SIGTERM), NAMED(SIGXCPU)};
    return (size_t)number < BWS_COUNT(names) && names[number] ? names[number] : strsignal(number);
}
