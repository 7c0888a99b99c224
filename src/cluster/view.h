/* A view is one rank's CPU affinity and visible GPUs. A host's views make its topology. */
#ifndef BWS_CLUSTER_VIEW_H
#define BWS_CLUSTER_VIEW_H

#include "cluster/protocol.h"

/* Starts a view. Returns true if the discovery worker's events are needed to complete it. */
bool bws_view_begin(bws_buffer *view, const bws_workers *workers, const bws_platform *platform,
                    const bws_request *request);

/* Takes an event of the discovery worker. Returns whether the view is now whole. */
bool bws_view_take_event(bws_buffer *view, const bws_message *event);

/* `views` has an entry for each of the host's ranks, which is empty if that rank did not answer. */
bws_topology *bws_topology_from_views(const bws_platform *platform, bool launched,
                                      const bws_buffer *views, size_t ranks, bws_error *err);

/* This host's topology, as bws_run_session would find it with `ranks` ranks here. */
bws_topology *bws_look_at_host(const bws_platform *platform, const bws_request *request,
                               bool launched, int ranks, bws_error *err);

#endif
