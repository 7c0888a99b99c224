/* The error counters of each port and of its PCIe link. Discards, retransmissions and waits are
 * left out, since congestion or a partner's fault causes them too. */
#include "topology/health.h"
#include "util/files.h"
#include "util/sysfs.h"

/* Adds up the files that match. One that the hardware lacks reads "N/A". */
static void add_counts(int64_t *sum, const char *folder, const char *pattern, const char *key)
{
    bws_strings files = bws_sysfs_list(folder, pattern);
    BWS_EACH (file, files) {
        int64_t count = bws_read_field(key, "%s", *file);
        if (count >= 0 && count < INT64_MAX / 1024)
            *sum = BWS_MAX(*sum, 0) + count;
    }
    bws_strings_free(&files);
}

/* InfiniBand counts in words of four bytes, and on old adapters stops at 32 bits. */
static int64_t read_sent_bytes(const bws_port_path *port)
{
    if (!port->rdma_port)
        return bws_read_field("", "%s/statistics/tx_bytes", port->adapter);
    int64_t words = bws_read_field("", "%s/counters/port_xmit_data", port->rdma_port), sum = -1;
    if (words == UINT32_MAX || words > INT64_MAX / 8)
        return -1;
    if (words >= 0)
        sum = 4 * words;
    else
        add_counts(&sum, port->rdma_port, "hw_counters/tx_bytes", "");
    if (sum >= 0) /* MPI may also use it through the kernel */
        add_counts(&sum, port->adapter, "device/net/*/statistics/tx_bytes", "");
    return sum;
}

static void add_port(const bws_health_query *query, const bws_port_path *port)
{
    static const char *const rdma_files[] = {
        [BWS_SYMBOL_ERRORS] = "counters/symbol_error",
        [BWS_RECEIVE_ERRORS] = "{counters/port_rcv_errors,hw_counters/rx_icrc_encapsulated}",
        [BWS_INTEGRITY_ERRORS] = "counters/{local_link_integrity,excessive_buffer_overrun}_errors",
        [BWS_LINK_RECOVERIES] = "counters/link_error_recovery",
        [BWS_LINK_DOWNS] = "counters/link_downed"};
    bws_link_errors row;
    bws_row_clear(BWS_LINK_ERRORS, &row);
    for (size_t i = 0; port->rdma_port && i < BWS_COUNT(rdma_files); i++)
        add_counts(&row.counts[i], port->rdma_port, rdma_files[i], "");
    /* A RoCE port counts damaged frames on its Ethernet interface. */
    add_counts(
        &row.counts[BWS_RECEIVE_ERRORS], port->adapter,
        port->rdma_port ? "device/net/*/statistics/rx_crc_errors" : "statistics/rx_crc_errors", "");
    if (!port->rdma_port)
        add_counts(&row.counts[BWS_LINK_DOWNS], port->adapter, "carrier_down_count", "");
    /* Each end of a PCIe link counts only what it receives. */
    int64_t *pcie = &row.counts[BWS_PCIE_ERRORS];
    add_counts(pcie, port->adapter, "device/{.,..}/aer_dev_correctable", "TOTAL_ERR_COR ");
    add_counts(pcie, port->adapter, "device/{.,..}/aer_dev_nonfatal", "TOTAL_ERR_NONFATAL ");
    add_counts(pcie, port->adapter, "device/{.,..}/aer_dev_fatal", "TOTAL_ERR_FATAL ");
    row.sent_bytes = read_sent_bytes(port);
    bool is_any_known = row.sent_bytes >= 0;
    for (size_t i = 0; i < BWS_LINK_COUNTERS; i++)
        is_any_known |= row.counts[i] >= 0;
    row.host = query->host;
    row.port = port->name;
    row.run = 1;
    row.reading = query->reading;
    if (is_any_known)
        bws_survey_add(query->rows, BWS_LINK_ERRORS, &row);
}

void bws_read_link_errors(const bws_health_query *query)
{
    bws_visit_ports(query, add_port);
}
