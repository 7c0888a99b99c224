/* Runs a host's soak, and sends each interval to the root and the journal as it ends. */
#include "cluster/leader.h"
#include "model/wire.h"
#include "plan/soak.h"
#include "util/stats.h"

#define POLL_NS (40 * BWS_MILLISECOND)
#define START_MARGIN_NS (2 * POLL_NS)
/* Time for the last interval and the validation after a signal. The root allows two seconds. */
#define LAST_RESULTS_NS BWS_SECOND

void bws_leader_plan_soak(bws_leader *leader)
{
    const bws_session *session = leader->session;
    BWS_EACH (device, leader->devices)
        device->has_soak_task = bws_soak_task(leader->plan, device->plan, session->config->request,
                                              session->role.hosts, &device->soak_task);
}

void bws_leader_take_interval(bws_leader *leader, bws_led_device *device,
                              const bws_interval *interval)
{
    bws_soak_row row = bws_soak_row_of(interval);
    row.host = leader->session->host.text;
    row.device = device->plan->name;
    row.start_ns += leader->clock.offset_ns - leader->origin_ns;
    bws_wire_put_row(&leader->soak_rows, BWS_SOAK, &row, NULL);
    if (device->intervals < BWS_PROGRESS_INTERVALS)
        device->first_rates[device->intervals] = row.bandwidth_bytes_per_s;
    device->last_rates[device->intervals++ % BWS_PROGRESS_INTERVALS] = row.bandwidth_bytes_per_s;
}

static double middle_of(const double rates[BWS_PROGRESS_INTERVALS])
{
    double sorted[BWS_PROGRESS_INTERVALS];
    return bws_median(memcpy(sorted, rates, sizeof sorted), BWS_PROGRESS_INTERVALS);
}

static void report_worst_device(bws_leader *leader)
{
    bws_soak_progress worst = {.device = ""};
    BWS_EACH (device, leader->devices) {
        if (device->intervals <= BWS_PROGRESS_INTERVALS)
            continue;
        double loss = 1 - middle_of(device->last_rates) / middle_of(device->first_rates);
        if (!*worst.device || loss > worst.loss) {
            worst.loss = loss;
            BWS_FORMAT(worst.device, "%s", device->plan->name);
        }
    }
    if (*worst.device)
        bws_report(leader->session, BWS_SOAK_PROGRESS, 0, &worst, sizeof worst);
}

/* More intervals can arrive while the journal is written, so detach the buffer first. */
static void deliver_intervals(bws_leader *leader)
{
    while (leader->soak_rows.count) {
        bws_buffer rows = leader->soak_rows;
        leader->soak_rows = (bws_buffer){0};
        report_worst_device(leader);
        bws_leader_deliver(leader, &rows);
    }
}

static bool await_end(bws_leader *leader, int64_t until_ns, bool heeds_stop)
{
    while (bws_leader_count_in(leader, BWS_SOAKING) && leader->session->clock.now_ns() < until_ns) {
        bool going = bws_leader_listen(leader, POLL_NS);
        deliver_intervals(leader);
        if (heeds_stop && !going)
            break;
    }
    return !bws_leader_count_in(leader, BWS_SOAKING);
}

/* Stops the soak early. The data is still validated, but a shortened soak gives no figure. */
static void end_early(bws_leader *leader)
{
    BWS_EACH (device, leader->devices)
        if (device->phase == BWS_SOAKING)
            bws_leader_command(leader, device, BWS_COMMAND_STOP, NULL, 0);
    int64_t until_ns = leader->state.status == BWS_HOST_STOPPED
                           ? leader->session->clock.now_ns() + LAST_RESULTS_NS
                           : leader->deadline_ns;
    if (!await_end(leader, until_ns, false))
        bws_leader_stop(leader, BWS_DEADLINE_PASSED);
    BWS_EACH (device, leader->devices) {
        bws_outcome *result = device->result;
        if (!result || result->status != BWS_OK ||
            result->metrics.duration_ns >= (double)device->soak_task.duration_ns)
            continue;
        bws_leader_stop(leader, BWS_DEADLINE_PASSED); /* unless a signal came first */
        bws_outcome_set(result, BWS_SKIPPED, "the soak ended early, with its data intact: %s",
                        leader->state.reason);
    }
}

void bws_leader_soak(bws_leader *leader, int64_t instant_ns, int64_t filling_ns)
{
    const bws_session *session = leader->session;
    /* Checking the data takes about as long as filling it in did. */
    int64_t latest_end_ns = leader->deadline_ns - filling_ns - LAST_RESULTS_NS;
    instant_ns += bws_session_ramp(session).own_delay_ns;
    while (session->clock.now_ns() < instant_ns - START_MARGIN_NS)
        if (!bws_leader_listen(leader, POLL_NS))
            return;
    BWS_EACH (device, leader->devices)
        if (device->phase == BWS_PREPARED) {
            device->phase = BWS_SOAKING;
            bws_leader_command(leader, device, BWS_COMMAND_START, &(bws_start){instant_ns},
                               sizeof(bws_start));
        }
    if (!await_end(leader, latest_end_ns, true))
        end_early(leader);
    deliver_intervals(leader);
}
