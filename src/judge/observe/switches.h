#ifndef BWS_JUDGE_OBSERVE_SWITCHES_H
#define BWS_JUDGE_OBSERVE_SWITCHES_H

#include "judge/observe/pairs/links.h"

/* The pairs are those of one run, and the links were made of them. */
void bws_observe_switches(bws_judgement *judgement, bws_pair_list pairs, const bws_links *links);

#endif
