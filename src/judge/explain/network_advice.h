/* Signs that the network rounds did not use the fabric as a well-launched job would. */
#ifndef BWS_JUDGE_EXPLAIN_NETWORK_ADVICE_H
#define BWS_JUDGE_EXPLAIN_NETWORK_ADVICE_H

#include "model/survey.h"
#include "util/text.h"

/* Sentences, each of which holds for most of the hosts. The survey must be sorted. */
bws_strings bws_network_advice(const bws_survey *survey);

#endif
