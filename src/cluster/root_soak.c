/* The root's part in a soak: its stage, and its progress line. */
#include "cluster/root_state.h"

#include "plan/soak.h"

#define MIN_LINE_GAP_NS (2 * BWS_SECOND)
#define MAX_LINES 200 /* progress updates; in a log file each takes a line */
#define MIN_SHOWN_LOSS 0.005

int64_t bws_root_soak_ns(const bws_root *root)
{
    return root->session->config->request->soak_ns + bws_session_ramp(root->session).length_ns;
}

/* Each wave has a soak slot. The stage uses the slowest one, which sets the barrier's timeout. */
void bws_root_add_soak(bws_root *root)
{
    const bws_slot_summary *slowest = NULL;
    BWS_EACH (slot, root->slots)
        if (bws_is_soak_slot(root->session->config->request, slot->slot) && slot->runnable &&
            (!slowest || slot->usual_ns > slowest->usual_ns))
            slowest = slot;
    if (slowest)
        BWS_PUSH(root->stages, (bws_stage){.slot = slowest->slot,
                                           .number = (int32_t)(slowest - root->slots.at),
                                           .attempt = 1,
                                           .kind = BWS_SOAK_STAGE});
}

static void show(bws_root *root)
{
    const bws_session_hooks *hooks = &root->session->config->hooks;
    char text[200] = "soak";
    if (root->soak.worst_host && root->soak.worst_loss < MIN_SHOWN_LOSS)
        BWS_FORMAT(text, "soak: no device is below its start");
    else if (root->soak.worst_host)
        BWS_FORMAT(text, "soak: worst is %.64s %s, %.0f%% below its start",
                   bws_printable(root->soak.worst_host).text, root->soak.worst_device,
                   100 * root->soak.worst_loss);
    root->soak.shown_ns = bws_root_now_ns(root);
    hooks->progress(hooks->context, root->stages.count - 1, root->stages.count, text,
                    root->soak.end_ns - root->soak.shown_ns);
}

void bws_root_begin_soak(bws_root *root)
{
    root->soak.end_ns = bws_root_now_ns(root) + bws_root_soak_ns(root);
    show(root);
}

/* Tracks the worst host. If that host recovers, the next report of a larger loss replaces it. */
void bws_root_take_soak_progress(bws_root *root, const bws_host_record *host,
                                 const bws_soak_progress *progress)
{
    if (root->soak.worst_host && root->soak.worst_host != host->name &&
        progress->loss <= root->soak.worst_loss)
        return;
    root->soak.worst_host = host->name;
    root->soak.worst_loss = progress->loss;
    BWS_FORMAT(root->soak.worst_device, "%s", progress->device);
}

void bws_root_show_soak(bws_root *root)
{
    int64_t gap_ns = BWS_MAX(MIN_LINE_GAP_NS, bws_root_soak_ns(root) / MAX_LINES);
    if (root->soak.end_ns && root->stages.at[root->stages.count - 1].kind == BWS_SOAK_STAGE &&
        !root->stop_reason && bws_root_now_ns(root) - root->soak.shown_ns >= gap_ns)
        show(root);
}
