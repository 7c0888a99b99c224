#ifndef BWS_JUDGE_EXPLAIN_PORTS_H
#define BWS_JUDGE_EXPLAIN_PORTS_H

#include "judge/compare/compare.h"

/* For a count of working ports that is low: the ports that are down or gone, each followed by "; ".
 * "" for any other fact. */
bws_phrase bws_lost_ports(const bws_observation *count, const bws_comparison *with);

#endif
