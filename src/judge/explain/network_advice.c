#include "judge/explain/network_advice.h"

#include <math.h>

#include "model/device_kind.h"
#include "model/probe_words.h"
#include "model/query.h"
#include "util/units.h"

/* RDMA answers in 1 to 3 us and fills its port. The kernel's TCP does neither. */
#define TCP_LATENCY_NS 8000
#define TCP_SHARE 0.5
#define UNUSED_SHARE                                                                               \
    0.6                 /* of its ports' sum; MPI's figure is below it where it uses half of them */
#define IDLE_SHARE 0.01 /* of the bytes that the host's busiest port sent */
#define MAX_NAMED 4

typedef struct {
    double sent_bytes_per_s, latency_ns, port_bytes_per_s;
    int ranks, ports; /* those that are up, at the highest rate */
    bool is_rdma;
    double sent_bytes, driven_bytes_per_s; /* over MPI; and the sum of the ports' own figures */
    int driven_ports;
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
        if (bws_is_port(row->device)) {
            use.driven_ports++;
            use.driven_bytes_per_s += row->bandwidth_bytes_per_s;
            continue;
        }
        use.ranks++;
        use.sent_bytes += (double)row->bytes;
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

/* Between the first and the last reading of its counter; NaN where that is unknown. */
static double bytes_sent_by(const bws_survey *survey, const bws_host *host, const char *port)
{
    bws_row_range rows = bws_rows_of_host(survey, BWS_LINK_ERRORS, host);
    const bws_link_errors *first = NULL, *last = NULL;
    for (size_t i = rows.first; i < rows.end; i++)
        if (survey->link_errors.at[i].port == port) {
            last = &survey->link_errors.at[i];
            first = first ? first : last;
        }
    return first != last && first->sent_bytes >= 0 && last->sent_bytes >= first->sent_bytes
               ? (double)(last->sent_bytes - first->sent_bytes)
               : NAN;
}

static const bws_device *device_of(const bws_survey *survey, const bws_host *host, const char *port)
{
    bws_row_range rows = bws_rows_of_host(survey, BWS_DEVICES, host);
    for (size_t i = rows.first; i < rows.end; i++)
        if (survey->devices.at[i].port == port)
            return &survey->devices.at[i];
    return NULL;
}

/* Verbs drove it, or it is down. */
static bool needs_no_note(const bws_device *device, const bws_adapter *port)
{
    return device ? device->status != BWS_DEVICE_EXCLUDED : port->up <= 0;
}

bws_phrase bws_unmeasured_ports(const bws_survey *survey, const bws_host *host)
{
    bws_phrase names = {""};
    bws_row_range rows = bws_rows_of_host(survey, BWS_ADAPTERS, host);
    bool may_lack = false;
    for (size_t i = rows.first; survey->pairs.count && i < rows.end; i++)
        may_lack |= !needs_no_note(device_of(survey, host, survey->adapters.at[i].name),
                                   &survey->adapters.at[i]);
    host_use use = may_lack ? use_of(survey, host) : (host_use){0};
    double most = 0, all = 0;
    for (size_t i = rows.first; use.ranks && i < rows.end; i++) {
        double bytes = fmax(bytes_sent_by(survey, host, survey->adapters.at[i].name), 0);
        most = fmax(most, bytes);
        all += bytes;
    }
    /* Some adapters do not count what bypasses the kernel. */
    bool counters_hold = all >= use.sent_bytes && use.sent_bytes > 0;
    const char *reason = NULL;
    int count = 0;
    for (size_t i = rows.first; use.ranks && i < rows.end; i++) {
        const bws_adapter *port = &survey->adapters.at[i];
        const bws_device *device = device_of(survey, host, port->name);
        double bytes = counters_hold ? bytes_sent_by(survey, host, port->name) : NAN;
        bool is_idle = bytes < IDLE_SHARE * most;
        /* Slower interfaces serve for management. */
        if (needs_no_note(device, port) ||
            (device ? bytes >= IDLE_SHARE * most
                    : !is_idle || port->rate_bytes_per_s != use.port_bytes_per_s))
            continue;
        reason = reason ? reason : device ? device->reason : "left idle by MPI";
        if (count++ < MAX_NAMED)
            names = bws_phrase_of("%s%s%.24s", names.text, count > 1 ? ", " : "", port->name);
    }
    if (count > MAX_NAMED)
        names = bws_phrase_of("%s and %d more", names.text, count - MAX_NAMED);
    return count ? bws_phrase_of("%s (%.120s)", names.text, reason) : names;
}

bws_strings bws_network_advice(const bws_survey *survey)
{
    host_use on_tcp = {0}, on_few = {0}, unused = {0};
    size_t hosts = 0, hosts_on_tcp = 0, hosts_on_few = 0, hosts_unused = 0, hosts_with_gaps = 0;
    bws_phrase gaps = {""};
    BWS_EACH (host, survey->hosts) {
        if (!survey->pairs.count || !bws_is_latest_run(survey, host->name, host->run))
            continue;
        host_use use = use_of(survey, host);
        hosts += use.ranks > 0;
        bws_phrase own = bws_unmeasured_ports(survey, host);
        if (*own.text && !hosts_with_gaps++)
            gaps = bws_phrase_of("%.40s: %s", host->name, own.text);
        double one_port =
            use.driven_ports ? use.driven_bytes_per_s / use.driven_ports : use.port_bytes_per_s;
        if (use.is_rdma && use.latency_ns > TCP_LATENCY_NS &&
            use.sent_bytes_per_s < TCP_SHARE * one_port) {
            on_tcp = use;
            hosts_on_tcp++;
        } else if (use.ranks && use.sent_bytes_per_s < UNUSED_SHARE * use.driven_bytes_per_s) {
            unused = use;
            hosts_unused++;
        } else if (use.ranks && !use.driven_ports && use.ranks < use.ports &&
                   use.sent_bytes_per_s <= use.ranks * use.port_bytes_per_s) {
            on_few = use;
            hosts_on_few++;
        }
    }
    bws_strings advice = {0};
    if (2 * hosts_on_tcp > hosts)
        bws_strings_printf(&advice,
                           "MPI seems to have fallen back to TCP: a host sends %s with a "
                           "latency of %.0f us, on an RDMA port of %s Gb/s. Check MPI's transport",
                           bws_rate_text(on_tcp.sent_bytes_per_s, true).text,
                           on_tcp.latency_ns / 1000,
                           bws_gigabits_text(on_tcp.port_bytes_per_s).text);
    if (2 * hosts_unused > hosts)
        bws_strings_printf(&advice,
                           "the job's MPI is not using all that the RDMA ports carry: a host sends "
                           "%s from its %d port%s, and %s over MPI from its %d rank%s",
                           bws_rate_text(unused.driven_bytes_per_s, true).text, unused.driven_ports,
                           bws_plural((size_t)unused.driven_ports),
                           bws_rate_text(unused.sent_bytes_per_s, true).text, unused.ranks,
                           bws_plural((size_t)unused.ranks));
    if (hosts_with_gaps)
        bws_strings_printf(&advice, "ports were not measured on %zu host%s, such as %s",
                           hosts_with_gaps, bws_plural(hosts_with_gaps), gaps.text);
    if (2 * hosts_on_few > hosts)
        bws_strings_printf(&advice,
                           "a host has %d ports of %s Gb/s, but its %d rank%s seem%s to have used "
                           "only %d. To survey them all, start a rank for each port",
                           on_few.ports, bws_gigabits_text(on_few.port_bytes_per_s).text,
                           on_few.ranks, bws_plural((size_t)on_few.ranks),
                           on_few.ranks == 1 ? "s" : "", on_few.ranks);
    return advice;
}
