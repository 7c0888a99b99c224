/* A judgement in each of its formats. */
#ifndef BWS_REPORT_CHECK_FORMATS_H
#define BWS_REPORT_CHECK_FORMATS_H

#include "judge/act/action.h"
#include "judge/explain/remarks.h"
#include "util/json.h"

/* Worst first, and folded more and more until it fits `max_lines`. */
void bws_print_judgement(FILE *out, const bws_judgement *judgement, int max_lines);
/* The first few, with which that ends. Returns their lines; `out` may be NULL. */
int bws_print_remarks(FILE *out, const bws_remarks *remarks);

/* The keys of one host: its name, verdict and findings. */
void bws_json_verdict(bws_json *json, const bws_judged_host *host);
/* Whether no host was judged, for no other reason than that there is nothing to compare with. */
bool bws_only_lacks_peers(const bws_judgement *judgement);
#define BWS_HOW_TO_GET_A_VERDICT                                                                   \
    "A verdict needs three like hosts in one survey, or 'bwsurvey check FILE --baseline OLD.h5'."

/* The keys "incidents", "remarks", "hosts" and "cohorts". */
void bws_json_judgement(bws_json *json, const bws_judgement *judgement);

/* A line for each host, and for each other node that we drained: its name, action, cause, options
 * of `run` and reason, with tabs between. Applies the cap. */
void bws_print_actions(FILE *out, bws_cluster_state *cluster, bws_strings *notes);
/* Shell commands, each of which looks at its node's record when it is run. The first applies the
 * cap, and fails as that does. */
int bws_print_drain_commands(FILE *out, bws_cluster_state *cluster, bws_strings *notes,
                             bws_error *err);
void bws_print_resume_commands(FILE *out, const bws_cluster_state *cluster, bws_strings *notes);

/* Prometheus's text format, for node_exporter's textfile collector. */
void bws_add_prometheus(bws_buffer *text, const bws_judgement *judgement);

typedef BWS_LIST(const char *) bws_host_names;

#endif
