/* Which ports a host lacks, by the kernel's names. */
#include "judge/explain/ports.h"

#include <string.h>

#include "judge/observe/health.h"

#define MAX_NAMED 3

static bool is_counted(const bws_observation *count, const bws_adapter *port)
{
    if (count->quantity == BWS_Q_WORKING_LIKE_PORTS)
        return bws_starts_with(count->part, port->model);
    return bws_is_rdma(port) == (count->quantity == BWS_Q_WORKING_PORTS);
}

/* The most that any of its ports at that one's address is up; -1 where it has none there. */
static int state_at(bws_adapter_rows rows, const bws_adapter *port)
{
    int state = -1;
    BWS_EACH (other, rows)
        if (!strcmp(other->pci_address, port->pci_address) && !strcmp(other->model, port->model))
            state = BWS_MAX(state, other->up > 0);
    return state;
}

bws_phrase bws_lost_ports(const bws_observation *count, const bws_comparison *with)
{
    bws_phrase names = {""};
    if (!with->peer || count->quantity < BWS_Q_WORKING_PORTS ||
        count->quantity > BWS_Q_WORKING_LIKE_PORTS)
        return names;
    bws_adapter_rows own = bws_adapters_of(count->host), usual = bws_adapters_of(with->peer->host);
    bws_buffer text = {0};
    int named = 0;
    BWS_EACH (port, own)
        if (is_counted(count, port) && !port->up && state_at(usual, port) && named++ < MAX_NAMED)
            bws_buffer_printf(&text, "%.24s is down; ", port->name);
    /* An empty address means nothing where its buses are numbered otherwise. */
    bool has_same_addresses = true;
    BWS_EACH (port, own)
        has_same_addresses &= !is_counted(count, port) || state_at(usual, port) >= 0;
    BWS_EACH (port, usual)
        if (has_same_addresses && is_counted(count, port) && port->up > 0 &&
            state_at(own, port) < 0 && named++ < MAX_NAMED)
            bws_buffer_printf(&text, "%.24s at %.16s is gone; ", port->name, port->pci_address);
    if (named > MAX_NAMED)
        bws_buffer_printf(&text, "so are %d more; ", named - MAX_NAMED);
    BWS_FORMAT(names.text, "%s", text.count ? text.at : "");
    free(text.at);
    return names;
}
