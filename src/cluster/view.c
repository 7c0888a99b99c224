#include "cluster/view.h"

#include "topology/gpus.h"
#include "topology/ownership.h"

static void explain_unseen(bws_buffer *view, bws_device_status status, bool is_blameless,
                           const char *reason)
{
    bws_gpu news = {.status = status, .is_blameless = is_blameless};
    BWS_FORMAT(news.reason, "%s", reason);
    bws_buffer_add(view, &news, sizeof news);
}

bool bws_view_begin(bws_buffer *view, const bws_workers *workers, const bws_platform *platform,
                    const bws_request *request)
{
    bws_cpu_set affinity = bws_own_affinity();
    bws_buffer_add(view, &affinity, sizeof affinity);
    if (!platform->gpu)
        explain_unseen(view, BWS_DEVICE_EXCLUDED, false, "this bwsurvey was built without CUDA");
    if (!platform->gpu || !bws_request_wants(request, BWS_KIND_GPU, NULL))
        return false;
    workers->command(workers->pool, BWS_DISCOVERY_WORKER, BWS_COMMAND_DISCOVER, NULL, 0);
    return true;
}

bool bws_view_take_event(bws_buffer *view, const bws_message *event)
{
    if (event->type == BWS_EVENT_GPUS) {
        bws_buffer_add(view, event->data, event->bytes);
        return false;
    }
    const bws_outcome *end = event->data;
    char reason[300];
    if (end->status == BWS_OK)
        return true;
    /* This error does not say which GPU failed, so it is a fault only if the job owns them all. */
    bool accuses = end->status != BWS_SKIPPED && bws_has_every_gpu("");
    explain_unseen(view,
                   !accuses                     ? BWS_DEVICE_SKIPPED
                   : end->status == BWS_TIMEOUT ? BWS_DEVICE_TIMEOUT
                                                : BWS_DEVICE_FAILED,
                   accuses && end->is_blameless,
                   BWS_FORMAT(reason, "while the GPU driver was starting, %s", end->reason));
    return true;
}

bws_topology *bws_topology_from_views(const bws_platform *platform, bool launched,
                                      const bws_buffer *views, size_t ranks, bws_error *err)
{
    bws_topology *topology = platform->discover_topology(err);
    if (!topology)
        return NULL;
    bws_job_share share = {.launched = launched, .allocated_cpus = bws_allocated_cpus()};
    for (size_t rank = 0; rank < ranks; rank++) {
        if (views[rank].count < sizeof(bws_cpu_set))
            continue;
        const bws_cpu_set *affinity = (const bws_cpu_set *)views[rank].at;
        bws_cpu_set_unite(&share.affinity, affinity);
        bws_gpus_add_view(&topology->gpus, (const bws_gpu *)(affinity + 1),
                          (views[rank].count - sizeof *affinity) / sizeof(bws_gpu), (int)rank);
    }
    bws_topology_own(topology, &share);
    return topology;
}

bws_topology *bws_look_at_host(const bws_platform *platform, const bws_request *request,
                               bool launched, int ranks, bws_error *err)
{
    bws_workers workers = bws_real_workers(platform, BWS_MAX_STALL_NS);
    bws_buffer *views = bws_alloc((size_t)ranks, sizeof *views);
    bws_message event;
    for (bool whole = !bws_view_begin(views, &workers, platform, request); !whole;)
        if (bws_workers_wait(workers.pool, 50 * BWS_MILLISECOND, &event)) {
            whole = bws_view_take_event(views, &event);
            free(event.data);
        }
    bws_worker_pool_destroy(workers.pool);
    for (int rank = 1; rank < ranks; rank++)
        views[rank] = views[0];
    bws_topology *topology = bws_topology_from_views(platform, launched, views, (size_t)ranks, err);
    free(views[0].at);
    free(views);
    return topology;
}
