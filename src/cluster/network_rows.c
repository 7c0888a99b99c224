/* Makes each network device's rows from the results of its pairs. Its figure is that of its best
 * round. It is blamed for a failure only if it failed with two partners that are otherwise
 * sound. */
#include "cluster/network.h"
#include "util/text.h"

typedef uint32_t failed_rounds(const bws_net_device *device);

static uint32_t corrupt_rounds(const bws_net_device *device)
{
    return device->corrupt;
}

/* Whether no uplink can explain its failure in that round: the partner was on its own switch, or
 * another host of that switch got through to a far one. */
static bool clears_uplink(const bws_network *network, const bws_net_host *host, size_t index,
                          int round)
{
    const bws_net_host *all = network->hosts.at, *mate = host;
    if (all[host->partners[round]].switches == host->switches)
        return true;
    while (mate > all && mate[-1].switches == host->switches)
        mate--;
    for (; mate < all + network->hosts.count && mate->switches == host->switches; mate++) {
        const bws_net_device *device =
            index < mate->devices.count ? &mate->devices.at[index] : NULL;
        if (device && (device->met & ~device->timed_out & ~device->corrupt) >> round & 1 &&
            all[mate->partners[round]].switches != host->switches)
            return true;
    }
    return false;
}

/* A port that never got through, and sits elsewhere than its partners', may belong to another
 * network. */
static bool is_in_same_slot(const bws_net_device *device, const bws_net_device *partner)
{
    return !device->port || device->met & ~device->timed_out ||
           device->port->pci_address == partner->port->pci_address;
}

/* Whether it failed with two hosts that each failed with nobody else, and not through an uplink. */
static bool is_culprit(const bws_network *network, const bws_net_host *host, size_t index,
                       failed_rounds *failures_of)
{
    int witness = BWS_UNPAIRED, own = (int)(host - network->hosts.at);
    bool has_two = false, is_near = false;
    for (int round = 0; round < network->rounds; round++) {
        if (!(failures_of(&host->devices.at[index]) >> round & 1))
            continue;
        const bws_net_host *partner = &network->hosts.at[host->partners[round]];
        bool is_sound = !partner->is_silent && !bws_is_closed(&partner->devices.at[index]) &&
                        is_in_same_slot(&host->devices.at[index], &partner->devices.at[index]);
        for (int other = 0; other < network->rounds; other++)
            is_sound &= !(failures_of(&partner->devices.at[index]) >> other & 1) ||
                        partner->partners[other] == own;
        if (!is_sound)
            continue;
        has_two |= witness != BWS_UNPAIRED && witness != host->partners[round];
        is_near |= clears_uplink(network, host, index, round);
        witness = host->partners[round];
    }
    return has_two && is_near;
}

/* A partner that it failed with, where that partner is not known to be the cause; else NULL. */
static const char *unexplained_partner(const bws_network *network, const bws_net_host *host,
                                       size_t index, failed_rounds *failures_of)
{
    for (int round = 0; round < network->rounds; round++) {
        if (!(failures_of(&host->devices.at[index]) >> round & 1))
            continue;
        const bws_net_host *partner = &network->hosts.at[host->partners[round]];
        if (!partner->is_silent && !bws_is_closed(&partner->devices.at[index]) &&
            !is_culprit(network, partner, index, failures_of))
            return partner->name;
    }
    return NULL;
}

typedef struct {
    bws_status status;
    int8_t blameless;
    char reason[200];
} outcome;

static outcome outcome_of(const bws_network *network, const bws_net_host *host, size_t index)
{
    outcome found = {BWS_FAILED, 1};
    const char *partner;
    if (is_culprit(network, host, index, corrupt_rounds))
        return (outcome){BWS_CORRUPT, -1, "it was damaged on the way, with partner after partner"};
    if (host->is_silent && host->is_blameless) /* it keeps its figures; its host's row says why */
        return (outcome){BWS_OK, -1};
    if (host->is_silent)
        return (outcome){BWS_TIMEOUT, 0, "the host stopped answering during the network rounds"};
    if (is_culprit(network, host, index, bws_latest_timeouts))
        return (outcome){BWS_TIMEOUT, 0, "no data got through, with partner after partner"};
    if ((partner = unexplained_partner(network, host, index, corrupt_rounds))) {
        BWS_FORMAT(found.reason, "data was damaged between it and %.80s, at either end", partner);
    } else if ((partner = unexplained_partner(network, host, index, bws_latest_timeouts))) {
        found.status = BWS_TIMEOUT;
        BWS_FORMAT(found.reason, "no data got through between it and %.80s", partner);
    } else {
        found = (outcome){BWS_OK, -1};
    }
    return found;
}

static void set_figures(bws_measurement *row, const bws_transfer *best)
{
    row->bandwidth_bytes_per_s = best->bytes_per_s;
    row->best_bytes_per_s = best->best_bytes_per_s;
    row->worst_bytes_per_s = best->worst_bytes_per_s;
    row->samples = best->samples;
    row->bytes = best->bytes;
    row->duration_ns = (double)best->duration_ns;
    row->latency_ns = best->latency_ns;
    row->pattern = BWS_PATTERN_SEQUENTIAL;
}

static void describe_port(const bws_net_device *each, const char *stop_reason, bws_device *device)
{
    const bws_net_port *port = each->port;
    device->port = port->name;
    device->wave = 1; /* all at once, after the ranks */
    device->pci_address = port->pci_address;
    device->peak_bytes_per_s = port->rate_bytes_per_s;
    device->status = port->state.status;
    device->reason = port->state.reason;
    if (device->status == BWS_DEVICE_FAILED || device->status == BWS_DEVICE_TIMEOUT) {
        device->blameless = (int8_t)port->state.is_blameless;
    } else if (stop_reason && !each->met) {
        device->status = BWS_DEVICE_SKIPPED;
        device->reason = stop_reason;
    } else if (device->status == BWS_DEVICE_OK && !each->met) {
        device->status = BWS_DEVICE_EXCLUDED;
        device->reason = BWS_LONE_PORT;
    }
}

static void add_device(const bws_network *network, const bws_net_host *host, size_t index,
                       const char *stop_reason)
{
    const bws_net_device *each = &host->devices.at[index];
    bws_device device;
    bws_row_clear(BWS_DEVICES, &device);
    device.host = host->name;
    device.name = each->name;
    device.run = 1;
    device.kind = BWS_KIND_NET;
    device.model = host->model;
    device.rank = each->rank;
    if (each->port)
        describe_port(each, host->crash ? host->crash : stop_reason, &device);
    /* A silent host has its finding from the ranks' rounds. */
    if (each->port && (!each->port->is_up || (host->is_silent && !each->met)))
        return;
    bws_survey_add(network->survey, BWS_DEVICES, &device);
    if (device.status != BWS_DEVICE_OK)
        return;

    outcome found = outcome_of(network, host, index);
    for (int direction = 0; direction < BWS_DIRECTIONS; direction++) {
        bws_measurement row = bws_blank_measurement();
        row.host = host->name;
        row.device = each->name;
        row.access = bws_network_accesses[direction];
        row.model = host->model;
        row.peak_bytes_per_s = device.peak_bytes_per_s;
        row.kernel_id = each->port ? BWS_PORT_KERNEL : BWS_NETWORK_KERNEL;
        row.working_set_bytes =
            each->port ? BWS_PORT_BUFFER_BYTES : BWS_MESSAGES_IN_FLIGHT * BWS_MESSAGE_BYTES;
        row.level = BWS_LEVEL_LINK;
        row.threads = each->port ? 1 : (int32_t)host->devices.count;
        row.run = row.attempt = 1;
        row.status = found.status != BWS_OK ? found.status : each->best[direction].status;
        row.blameless = found.blameless;
        row.reason = row.status != BWS_SKIPPED ? found.reason
                     : stop_reason             ? stop_reason
                                               : "no rank on another host answered it";
        if (row.status == BWS_OK)
            set_figures(&row, &each->best[direction]);
        bws_survey_add(network->survey, BWS_MEASUREMENTS, &row);
    }
}

void bws_network_add_rows(bws_network *network, const char *stop_reason)
{
    if (!stop_reason)
        bws_retire_lone_ports(network);
    BWS_EACH (host, network->hosts)
        for (size_t i = 0; i < host->devices.count; i++)
            add_device(network, host, i, stop_reason);
    bws_survey_sort(network->survey);
    bws_survey_settle_devices(network->survey);
}
