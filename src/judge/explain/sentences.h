/* Findings and notes, for people. No program reads these. */
#ifndef BWS_JUDGE_EXPLAIN_SENTENCES_H
#define BWS_JUDGE_EXPLAIN_SENTENCES_H

#include "judge/judgement.h"

bws_sentence bws_finding_detail(const bws_finding *finding);
/* What a reader should know of a host, although it is no reason for a verdict; or "". */
bws_sentence bws_unmeasured_note(const bws_judged_host *host);
/* That, after its transient dip if it had one. */
bws_sentence bws_host_note(const bws_judged_host *host);

#endif
