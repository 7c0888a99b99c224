/* What is amiss on most of a group of like hosts, which comparing them cannot show. A remark
 * changes no verdict, since a design may explain it. */
#ifndef BWS_JUDGE_EXPLAIN_REMARKS_H
#define BWS_JUDGE_EXPLAIN_REMARKS_H

#include "judge/judgement.h"

typedef struct {
    const char *cause; /* a stable code */
    bws_sentence detail;
    BWS_LIST(const char *) hosts; /* in natural order */
} bws_remark;

typedef BWS_LIST(bws_remark) bws_remarks;

/* Those of the most hosts come first. */
bws_remarks bws_find_remarks(const bws_judgement *judgement);
void bws_remarks_free(bws_remarks *remarks);

#endif
