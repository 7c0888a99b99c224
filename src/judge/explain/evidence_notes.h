#ifndef BWS_JUDGE_EXPLAIN_EVIDENCE_NOTES_H
#define BWS_JUDGE_EXPLAIN_EVIDENCE_NOTES_H

#include "judge/judgement.h"

/* What differs from its peers and is no finding. Each note begins with "; ", and the text lives as
 * long as the judgement. */
const char *bws_evidence_notes(const bws_judgement *judgement, const bws_judged_host *host);

#endif
