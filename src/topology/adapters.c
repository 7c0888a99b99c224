/* Network adapters: the rate of each port, and the PCIe link behind it. */
#include <limits.h>
#include <math.h>
#include <string.h>
#include <unistd.h>

#include "topology/health.h"
#include "util/files.h"
#include "util/sysfs.h"

#define MAX_LANES 32
#define IB_PORT_ACTIVE 4

static bool has(const char *folder, const char *name)
{
    char path[PATH_MAX];
    return access(BWS_FORMAT(path, "%s/%s", folder, name), F_OK) == 0;
}

static int8_t lanes_or_unknown(int64_t lanes)
{
    return (int8_t)(lanes > 0 && lanes <= MAX_LANES ? lanes : -1);
}

/* The file holds "2.5 GT/s", "16.0 GT/s PCIe" or "Unknown". */
static int8_t read_generation(const char *adapter, const char *name)
{
    static const int64_t whole_gigatransfers[] = {2, 5, 8, 16, 32, 64, 128};
    int64_t speed = bws_read_field("", "%s/device/%s", adapter, name);
    for (size_t i = 0; i < BWS_COUNT(whole_gigatransfers); i++)
        if (speed == whole_gigatransfers[i])
            return (int8_t)(i + 1);
    return -1;
}

/* A port that is down gives a made-up rate. One that is up gives "200 Gb/sec (4X HDR)". */
static void read_rdma_port(const char *port, bws_adapter *row)
{
    int64_t state = bws_read_field("", "%s/state", port);
    row->up = (int8_t)(state < 0 ? -1 : state == IB_PORT_ACTIVE);
    if (row->up > 0) {
        bws_phrase rate = bws_read_setting("%s/rate", port);
        char *unit;
        double gigabits = strtod(rate.text, &unit);
        const char *width = strchr(unit, '(');
        if (gigabits > 0 && isfinite(gigabits * 1e9) && bws_starts_with(unit, " Gb/sec"))
            row->rate_bytes_per_s = gigabits * 1e9 / CHAR_BIT;
        row->link_width = lanes_or_unknown(width ? strtoll(width + 1, NULL, 10) : -1);
    }
}

static void read_interface(const char *adapter, bws_adapter *row)
{
    bws_phrase state = bws_read_setting("%s/operstate", adapter);
    if (*state.text && strcmp(state.text, "unknown") != 0)
        row->up = (int8_t)(strcmp(state.text, "up") == 0);
    int64_t megabits = row->up > 0 ? bws_read_field("", "%s/speed", adapter) : -1;
    if (megabits > 0 && megabits < INT32_MAX)
        row->rate_bytes_per_s = (double)megabits * 1e6 / CHAR_BIT;
}

static void add_adapter(const bws_health_query *query, const bws_port_path *port)
{
    const char *adapter = port->adapter;
    bws_adapter row;
    bws_row_clear(BWS_ADAPTERS, &row);
    if (port->rdma_port)
        read_rdma_port(port->rdma_port, &row);
    else
        read_interface(adapter, &row);
    row.name = port->name;
    char path[PATH_MAX], target[PATH_MAX] = "", model[40];
    row.host = query->host;
    row.run = 1;
    int64_t vendor = bws_read_field("", "%s/device/vendor", adapter),
            device = bws_read_field("", "%s/device/device", adapter);
    if (vendor >= 0 && device >= 0)
        row.model = BWS_FORMAT(model, "%04x:%04x", (unsigned)vendor, (unsigned)device);
    if (has(adapter, "device/class") &&
        readlink(BWS_FORMAT(path, "%s/device", adapter), target, sizeof target - 1) > 0)
        row.pci_address = basename(target);
    row.pcie_width = lanes_or_unknown(bws_read_field("", "%s/device/current_link_width", adapter));
    row.pcie_max_width = lanes_or_unknown(bws_read_field("", "%s/device/max_link_width", adapter));
    row.pcie_generation = read_generation(adapter, "current_link_speed");
    row.pcie_max_generation = read_generation(adapter, "max_link_speed");
    bws_survey_add(query->rows, BWS_ADAPTERS, &row);
}

/* Virtual functions share their card's link, and there may be hundreds. */
static bool is_hardware(const char *adapter)
{
    return has(adapter, "device") && !has(adapter, "device/physfn");
}

int32_t bws_visit_ports(const bws_health_query *query, bws_port_visitor *visit)
{
    int32_t rdma_ports = 0;
    bws_strings adapters = bws_sysfs_list(query->root, "sys/class/infiniband/*");
    BWS_EACH (adapter, adapters) {
        if (has(*adapter, "device/physfn")) /* soft-RoCE has no `device` at all, and counts */
            continue;
        bws_strings ports = bws_sysfs_list(*adapter, "ports/[0-9]*");
        rdma_ports += (int32_t)ports.count;
        for (size_t i = 0; visit && i < ports.count; i++) {
            bws_phrase name = bws_phrase_of("%s:%s", basename(*adapter), basename(ports.at[i]));
            visit(query, &(bws_port_path){name.text, *adapter, ports.at[i]});
        }
        bws_strings_free(&ports);
    }
    bws_strings_free(&adapters);
    adapters = bws_sysfs_list(query->root, "sys/class/net/*");
    BWS_EACH (adapter, adapters)
        if (visit && is_hardware(*adapter) && !has(*adapter, "device/infiniband"))
            visit(query, &(bws_port_path){basename(*adapter), *adapter});
    bws_strings_free(&adapters);
    return rdma_ports;
}

void bws_read_adapters(const bws_health_query *query)
{
    bws_visit_ports(query, add_adapter);
}
