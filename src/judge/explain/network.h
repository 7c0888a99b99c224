/* Whose fault a slow transfer between hosts is: this end's, the other's, or a switch's. */
#ifndef BWS_JUDGE_EXPLAIN_NETWORK_H
#define BWS_JUDGE_EXPLAIN_NETWORK_H

#include "judge/explain/subject.h"

/* Sets `slow_switch` on the hosts under a switch whose uplink is slow. */
void bws_find_slow_switches(bws_judgement *judgement);

const char *bws_is_under_slow_switch(bws_subject *at);
const char *bws_has_slow_network_link(bws_subject *at);
const char *bws_lacks_sound_partner(bws_subject *at);

#endif
