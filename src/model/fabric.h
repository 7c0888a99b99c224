/* The questions that are asked of /pairs. The survey must be sorted. */
#ifndef BWS_MODEL_FABRIC_H
#define BWS_MODEL_FABRIC_H

#include "model/survey.h"

#define BWS_MESSAGE_BYTES ((size_t)1 << 20)
#define BWS_MESSAGES_IN_FLIGHT 4   /* and more above 25 GB/s */
#define BWS_NETWORK_KERNEL "mpi-1" /* raise it with any change to the exchange's speed */
#define BWS_PORT_KERNEL "verbs-1"  /* likewise, between RDMA ports */
#define BWS_PORT_BUFFER_BYTES ((size_t)1 << 20)

#define BWS_NEAR_ROUNDS 3 /* a survey's first, in which neighbours meet */

enum { BWS_SENT, BWS_RECEIVED, BWS_DIRECTIONS };

extern const char *const bws_network_accesses[BWS_DIRECTIONS];

typedef BWS_LIST(const bws_pair *) bws_pair_list;

/* Hosts with other adapters or CPUs reach other rates. Pooled in `names`. */
const char *bws_network_model(const bws_survey *survey, const bws_host *host, bws_names *names);

/* The same for one of its devices. Ports are alike only on hosts with as many. */
const char *bws_link_model(const bws_survey *survey, const bws_host *host, const char *device,
                           bws_names *names);

/* For pairs that come without their devices, as from `import` or a journal: adds each device, with
 * its best transfer in each direction. `working_set_bytes` may be -1. Sorts the survey. */
void bws_add_link_rows(bws_survey *survey, const char *kernel_id, int64_t working_set_bytes);

/* Of the runs that have pairs, the one that is the latest of most hosts; or 0. */
int32_t bws_network_run(const bws_survey *survey);

/* What MPI sent at once between the two halves of the run's hosts, in their slower direction. NaN
 * where no round paired the halves, or a transfer of that round failed. */
double bws_bisection(const bws_survey *survey, int32_t run);

/* The order in which hosts are paired, and halved. */
int bws_compare_places(const char *switches, const char *host, const char *other_switches,
                       const char *other_host);

#endif
