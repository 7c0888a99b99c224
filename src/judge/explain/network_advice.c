#include "judge/explain/network_advice.h"

#include <math.h>

#include "model/query.h"
#include "util/units.h"

/* RDMA answers in 1 to 3 us and fills its port. The kernel's TCP does neither. */
#define TCP_LATENCY_NS 8000
#define TCP_SHARE 0.5

typedef struct {
    double sent_bytes_per_s, latency_ns, port_bytes_per_s;
    int ranks, ports; /* those that are up, at the highest rate */
    bool is_rdma;
} host_use;

static host_use use_of(const bws_survey *survey, const bws_host *host)
{
    host_use use = {.latency_ns = NAN};
    bws_row_range rows = bws_rows_of_host(survey, BWS_MEASUREMENTS, host);
    for (size_t i = rows.first; i < rows.end; i++) {
        const bws_measurement *row = &survey->measurements.at[i];
        const bws_access *access = bws_access_of(survey, row);
        if (row->status != BWS_OK || access->memory != BWS_AT_REMOTE || access->kind != BWS_WRITE)
            continue;
        use.ranks++;
        use.sent_bytes_per_s += row->bandwidth_bytes_per_s;
        use.latency_ns = fmin(use.latency_ns, row->latency_ns);
    }
    rows = bws_rows_of_host(survey, BWS_ADAPTERS, host);
    for (size_t i = rows.first; i < rows.end; i++) {
        const bws_adapter *adapter = &survey->adapters.at[i];
        if (adapter->rate_bytes_per_s > use.port_bytes_per_s) {
            use.port_bytes_per_s = adapter->rate_bytes_per_s;
            use.ports = use.is_rdma = 0;
        }
        if (adapter->rate_bytes_per_s == use.port_bytes_per_s) {
            use.ports++;
            use.is_rdma |= bws_is_rdma(adapter);
        }
    }
    return use;
}

bws_strings bws_network_advice(const bws_survey *survey)
{
    host_use on_tcp = {0}, on_few = {0};
    size_t hosts = 0, hosts_on_tcp = 0, hosts_on_few = 0;
    BWS_EACH (host, survey->hosts) {
        if (!survey->pairs.count || !bws_is_latest_run(survey, host->name, host->run))
            continue;
        host_use use = use_of(survey, host);
        hosts += use.ranks > 0;
        if (use.is_rdma && use.latency_ns > TCP_LATENCY_NS &&
            use.sent_bytes_per_s < TCP_SHARE * use.port_bytes_per_s) {
            on_tcp = use;
            hosts_on_tcp++;
        } else if (use.ranks && use.ranks < use.ports &&
                   use.sent_bytes_per_s <= use.ranks * use.port_bytes_per_s) {
            on_few = use;
            hosts_on_few++;
        }
    }
    bws_strings advice = {0};
    if (2 * hosts_on_tcp > hosts)
        bws_strings_printf(&advice,
                           "MPI seems to have fallen back to TCP: a host sends %s GB/s with a "
                           "latency of %.0f us, on an RDMA port of %s GB/s. Check MPI's transport",
                           bws_gbps_text(on_tcp.sent_bytes_per_s).text, on_tcp.latency_ns / 1000,
                           bws_gbps_text(on_tcp.port_bytes_per_s).text);
    if (2 * hosts_on_few > hosts)
        bws_strings_printf(&advice,
                           "a host has %d ports of %s GB/s, but its %d rank%s seem%s to have used "
                           "only %d. To survey them all, start a rank for each port",
                           on_few.ports, bws_gbps_text(on_few.port_bytes_per_s).text, on_few.ranks,
                           bws_plural((size_t)on_few.ranks), on_few.ranks == 1 ? "s" : "",
                           on_few.ranks);
    return advice;
}
