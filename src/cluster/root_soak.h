/* The root's part in a soak: its stage, and its progress line. */
#ifndef BWS_CLUSTER_ROOT_SOAK_H
#define BWS_CLUSTER_ROOT_SOAK_H

#include "cluster/root_state.h"

/* The soak's length, including its ramp; 0 if there is no soak. */
int64_t bws_root_soak_ns(const bws_root *root);

/* Appends the soak's stage, if any device can run it. */
void bws_root_add_soak(bws_root *root);
void bws_root_begin_soak(bws_root *root);
void bws_root_take_soak_progress(bws_root *root, const bws_host_record *host,
                                 const bws_soak_progress *progress);
/* Updates the progress line, if a soak is running and an update is due. */
void bws_root_show_soak(bws_root *root);

#endif
