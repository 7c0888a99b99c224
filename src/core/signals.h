#ifndef BWS_CORE_SIGNALS_H
#define BWS_CORE_SIGNALS_H

/* From now on, SIGTERM, SIGINT and SIGHUP are only noted, and failed writes return errors. */
void bws_catch_stop_signals(void);

/* The signal that has asked the job to stop, or 0. */
int bws_stop_signal(void);

/* "SIGBUS" */
const char *bws_signal_name(int number);

#endif
