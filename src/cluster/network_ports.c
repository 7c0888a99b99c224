/* Which RDMA ports take part in the rounds, and which of them may meet. */
#include "cluster/network.h"
#include "model/query.h"
#include "util/key_index.h"

typedef BWS_LIST(const bws_adapter *) port_list;

/* The kernel numbers adapters in the order in which it found them, which differs between hosts. */
static int compare_ports(const void *a, const void *b)
{
    const bws_adapter *x = *(const bws_adapter *const *)a, *y = *(const bws_adapter *const *)b;
    int order = !*x->pci_address - !*y->pci_address;
    order = order ? order : strcmp(x->pci_address, y->pci_address);
    return order ? order : bws_natural_compare(x->name, y->name);
}

static void list_ports(const bws_survey *survey, const bws_host *host, port_list *ports)
{
    bws_row_range rows = bws_rows_of_host(survey, BWS_ADAPTERS, host);
    ports->count = 0;
    for (size_t i = rows.first; i < rows.end; i++)
        if (bws_is_rdma(&survey->adapters.at[i]))
            BWS_PUSH(*ports, &survey->adapters.at[i]);
    bws_sort(ports->at, ports->count, sizeof(bws_adapter *), compare_ports);
    ports->count = BWS_MIN(ports->count, BWS_MAX_PORTS);
}

static void add_port(bws_net_host *host, const bws_adapter *adapter)
{
    bws_net_port port = {adapter->name, adapter->model, adapter->pci_address,
                         adapter->rate_bytes_per_s, .is_up = adapter->up > 0};
    (void)bws_port_fail(&port.state, BWS_DEVICE_SKIPPED, "it did not open in time");
    BWS_PUSH(host->devices, (bws_net_device){.rank = host->leader_rank,
                                             .best = {{BWS_SKIPPED}, {BWS_SKIPPED}},
                                             .port = bws_duplicate(&port, sizeof port)});
}

/* A place that is in use on any like host gets a number on all of them. So a port that is down
 * leaves a gap, and does not shift the host's later ports to other rails. */
bws_network bws_network_of_ports(const bws_network *ranks)
{
    bws_survey *survey = ranks->survey;
    bws_network network = {survey, ranks->tolerance};
    bws_key_index layouts = {sizeof(const char *)};
    uint64_t *used = bws_alloc(ranks->hosts.count, sizeof *used); /* a bit for each place */
    port_list ports = {0};
    for (int pass = 0; pass < 2; pass++)
        BWS_EACH (host, ranks->hosts) {
            const bws_host *row = bws_survey_find_host(survey, host->name, 1);
            list_ports(survey, row, &ports);
            if (!ports.count)
                continue;
            bws_net_host added = {host->name, host->switches,
                                  bws_link_model(survey, row, "port0", survey->names),
                                  host->leader_rank};
            uint64_t *places = &used[bws_key_number(&layouts, &added.model)];
            for (size_t i = 0; i < ports.count; i++)
                if (!pass)
                    *places |= (uint64_t)(ports.at[i]->up > 0) << i;
                else if (*places >> i & 1)
                    add_port(&added, ports.at[i]);
            if (added.devices.count)
                BWS_PUSH(network.hosts, added);
        }
    free(ports.at);
    free(used);
    bws_key_index_free(&layouts);
    bws_network_put_in_order(&network);
    return network;
}

bool bws_ports_match(const bws_net_port *x, const bws_net_port *y)
{
    return x->adapter_model == y->adapter_model &&
           x->state.address.scheme == y->state.address.scheme &&
           x->state.address.partition == y->state.address.partition;
}

void bws_retire_lone_ports(bws_network *network)
{
    bws_key_index working = {2 * sizeof(const char *)};
    BWS_EACH (host, network->hosts)
        BWS_EACH (device, host->devices)
            if (device->port && device->met & ~device->timed_out)
                bws_key_number(&working, (const char *[]){host->model, device->name});
    BWS_EACH (host, network->hosts)
        BWS_EACH (device, host->devices) {
            if (!device->port ||
                bws_find_key(&working, (const char *[]){host->model, device->name}) != BWS_NO_KEY)
                continue;
            bws_port_state *state = &device->port->state;
            state->is_blameless = true;
            if (state->status == BWS_DEVICE_OK)
                (void)bws_port_fail(state, BWS_DEVICE_EXCLUDED, BWS_LONE_PORT);
        }
    bws_key_index_free(&working);
}
