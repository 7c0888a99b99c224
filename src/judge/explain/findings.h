#ifndef BWS_JUDGE_EXPLAIN_FINDINGS_H
#define BWS_JUDGE_EXPLAIN_FINDINGS_H

#include "judge/judgement.h"

/* Tries the causes on each host, and on its devices, rows and observations. The worst finding gives
 * the host its verdict. */
void bws_give_verdicts(bws_judgement *judgement);

#endif
