/* What goes to standard error. */
#ifndef BWS_CLI_MESSAGES_H
#define BWS_CLI_MESSAGES_H

#include <stdint.h>

#include "core/text.h"

/* "bwsurvey: TEXT". Control characters from users' files are escaped. */
void bws_say(const char *format, ...) BWS_PRINTF(1);

/* Says it once, however many tasks a launcher has started, and returns the exit code for usage. */
int bws_refuse(const char *format, ...) BWS_PRINTF(1);

/* One line that is rewritten on a terminal; elsewhere, plain lines at a pace that suits a log. */
void bws_show_progress(size_t step, size_t steps, const char *what, int64_t left_ns);
void bws_end_progress(void);

#endif
