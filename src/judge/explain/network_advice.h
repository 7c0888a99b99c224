/* Signs that the network rounds did not use the fabric as a well-launched job would. */
#ifndef BWS_JUDGE_EXPLAIN_NETWORK_ADVICE_H
#define BWS_JUDGE_EXPLAIN_NETWORK_ADVICE_H

#include "model/survey.h"
#include "util/text.h"

/* Sentences about the whole job. The survey must be sorted. */
bws_strings bws_network_advice(const bws_survey *survey);

/* Names the host's ports that have no figure of their own and that MPI is not known to have used,
 * with the reason for the first; or "". */
bws_phrase bws_unmeasured_ports(const bws_survey *survey, const bws_host *host);

#endif
