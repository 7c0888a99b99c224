/* Acceptance after a repair: the hosts of a later survey take the place of their earlier results.
 */
#ifndef BWS_ACCEPT_REPAIR_H
#define BWS_ACCEPT_REPAIR_H

#include "accept/accept.h"

/* A host that came back under another name. */
typedef struct {
    bws_phrase old_name;
    const char *new_name;
    bool is_used;
} bws_renaming;

typedef BWS_LIST(bws_renaming) bws_renamings;

/* OLD=NEW. The text must outlive the list. */
int bws_add_renaming(bws_renamings *renamings, const char *text, bws_error *err);

/* A figure that failed before the repair. NaN where there was, or is, none. */
typedef struct {
    const bws_rule *rule;
    const char *device;
    double before, after;
} bws_figure_change;

typedef struct {
    const char *host;
    const char *replaces; /* its earlier name; "" for a host that had no result */
    bool failed_before, fails_now;
    BWS_LIST(bws_figure_change) changes;
} bws_replacement;

typedef struct {
    bws_survey *survey; /* the earlier one, with these hosts replaced */
    BWS_LIST(bws_replacement) hosts;
    bws_acceptance result;
} bws_repair;

/* Holds `retest`, together with the other hosts of `before`, to the rules. The repair points into
 * all of them. Free it whether this succeeds or not. */
int bws_accept_repair(const bws_acceptance *before, const bws_survey *retest,
                      const bws_survey *baseline, const bws_rules *rules, bws_renamings *renamings,
                      bws_repair *repair, bws_error *err);
void bws_repair_free(bws_repair *repair);

#endif
