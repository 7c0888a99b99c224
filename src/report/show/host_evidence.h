/* A host's evidence beside its peers' usual values, for its page. */
#ifndef BWS_REPORT_SHOW_HOST_EVIDENCE_H
#define BWS_REPORT_SHOW_HOST_EVIDENCE_H

#include "judge/judgement.h"
#include "util/json.h"

void bws_print_host_evidence(FILE *out, const bws_judgement *judgement,
                             const bws_judged_host *host);
/* The key "evidence". */
void bws_json_host_evidence(bws_json *json, const bws_judgement *judgement,
                            const bws_judged_host *host);

#endif
