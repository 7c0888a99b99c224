/* A judgement in each of its formats. */
#ifndef BWS_REPORT_CHECK_FORMATS_H
#define BWS_REPORT_CHECK_FORMATS_H

#include "judge/judge.h"
#include "util/json.h"

/* Worst first, and folded more and more until it fits `max_lines`. */
void bws_print_judgement(FILE *out, const bws_judgement *judgement, int max_lines);

/* The keys of one host: its name, verdict and findings. */
void bws_json_verdict(bws_json *json, const bws_judged_host *host);
/* Whether no host was judged, for no other reason than that there is nothing to compare with. */
bool bws_only_lacks_peers(const bws_judgement *judgement);
#define BWS_HOW_TO_GET_A_VERDICT                                                                   \
    "A verdict needs three like hosts in one survey, or 'bwsurvey check FILE --baseline OLD.h5'."

/* The keys "incidents", "hosts" and "cohorts". */
void bws_json_judgement(bws_json *json, const bws_judgement *judgement);

/* scontrol commands for the hosts with findings. Prints nothing, and fails, where that would be
 * more than one host and more than `max_share` of those that were surveyed. */
int bws_print_drain_commands(FILE *out, const bws_judgement *judgement, double max_share,
                             bws_strings *notes, bws_error *err);
/* scontrol commands for the hosts that are ok. Each acts only if the node's reason, at the time
 * when the command is run, is one of bwsurvey's. */
void bws_print_resume_commands(FILE *out, const bws_judgement *judgement, bws_strings *notes);

/* Prometheus's text format, for node_exporter's textfile collector. */
void bws_add_prometheus(bws_buffer *text, const bws_judgement *judgement);

/* The hosts of one group of a split cohort, in natural order. The caller frees `at`. */
typedef BWS_LIST(const char *) bws_host_names;
bws_host_names bws_hosts_of_group(const bws_judgement *judgement, const bws_cohort *cohort,
                                  const bws_group *group);

#endif
