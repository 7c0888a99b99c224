/* Network ports: how many work, their links and their error counters. The kernel's names differ
 * between like hosts, so a port's peers are those of its model at its PCI address. */
#include <string.h>

#include "judge/observe/health.h"
#include "util/key_index.h"

/* The PCI addresses that the ports of one model have on a host. Both keys are digests of text, so
 * they hold between surveys. */
typedef struct {
    uint64_t family; /* the model, and the kind of host */
    uint64_t addresses;
} layout_key;

typedef struct {
    layout_key key;
    bws_adapter_rows example; /* all the rows of one host that has it */
    size_t hosts;
} layout;

/* The layouts of a survey and its baseline. */
typedef struct bws_port_census {
    bws_key_index keys, families;
    BWS_LIST(layout) layouts;   /* by the numbers of the keys */
    BWS_LIST(size_t) commonest; /* of those, by the numbers of the families */
    bool has_ports[2];          /* other ones, and RDMA ones */
    bool has_errors;
} census;

static uint64_t digest(uint64_t sum, const char *text)
{
    do
        sum = (sum ^ (unsigned char)*text) * UINT64_C(0x100000001b3);
    while (*text++);
    return sum;
}

bws_adapter_rows bws_adapters_of(const bws_judged_host *host)
{
    const bws_survey *survey = host->judgement->survey;
    bws_row_range range = bws_rows_of_host(survey, BWS_ADAPTERS, host->row);
    return (bws_adapter_rows){range.first < range.end ? &survey->adapters.at[range.first] : NULL,
                              range.end - range.first};
}

static bool is_like(const bws_adapter *x, const bws_adapter *y)
{
    return bws_is_rdma(x) == bws_is_rdma(y) && !strcmp(x->model, y->model);
}

static bool is_first_of_model(bws_adapter_rows rows, const bws_adapter *port)
{
    while (!is_like(rows.at, port))
        rows.at++;
    return rows.at == port;
}

static layout_key layout_of(const bws_judged_host *host, bws_adapter_rows rows,
                            const bws_adapter *like)
{
    uint64_t kind = 2 * (uint64_t)host->row->gpus + bws_is_rdma(like);
    layout_key key = {digest(digest(digest(kind, host->row->cpu_model), host->group), like->model)};
    BWS_EACH (port, rows)
        if (is_like(port, like)) {
            uint64_t own = digest(1, port->pci_address);
            key.addresses += own * (own >> 32); /* a sum, since the rows go by name */
        }
    return key;
}

static void count_layouts(census *all, const bws_judged_host *host)
{
    bws_adapter_rows rows = bws_adapters_of(host);
    BWS_EACH (port, rows) {
        if (!is_first_of_model(rows, port))
            continue;
        all->has_ports[bws_is_rdma(port)] = true;
        layout_key key = layout_of(host, rows, port);
        size_t number = bws_key_number(&all->keys, &key),
               family = bws_key_number(&all->families, &key.family);
        if (number == all->layouts.count)
            BWS_PUSH(all->layouts, (layout){key, rows});
        if (family == all->commonest.count)
            BWS_PUSH(all->commonest, number);
        if (++all->layouts.at[number].hosts > all->layouts.at[all->commonest.at[family]].hosts)
            all->commonest.at[family] = number;
    }
}

/* Whether `whole` has a port at each address where `part` has one, of those that are like `like`.
 */
static bool includes(bws_adapter_rows whole, bws_adapter_rows part, const bws_adapter *like)
{
    BWS_EACH (port, part) {
        bool is_missing = is_like(port, like);
        BWS_EACH (other, whole)
            is_missing = is_missing &&
                         !(is_like(other, like) && !strcmp(other->pci_address, port->pci_address));
        if (is_missing)
            return false;
    }
    return true;
}

/* The layout whose addresses mean the same slots as the host's: the usual one, perhaps with a card
 * more or less, or else its own. NULL where its buses are numbered as on too few others. */
static const layout *matching_layout(const census *all, const bws_judged_host *host,
                                     bws_adapter_rows rows, const bws_adapter *like)
{
    layout_key key = layout_of(host, rows, like);
    const layout *own = &all->layouts.at[bws_find_key(&all->keys, &key)],
                 *usual =
                     &all->layouts.at[all->commonest.at[bws_find_key(&all->families, &key.family)]];
    if (own == usual || includes(usual->example, rows, like) ||
        includes(rows, usual->example, like))
        return usual;
    return own->hosts >= BWS_MIN_COHORT ? own : NULL;
}

typedef struct {
    int present, working;
    bool is_known;
} port_count;

static void count_port(port_count *count, const bws_adapter *port)
{
    count->present++;
    count->working += port->up > 0;
    count->is_known &= port->up >= 0;
}

static port_count count_like(bws_adapter_rows rows, const bws_adapter *like)
{
    port_count count = {.is_known = true};
    BWS_EACH (port, rows)
        if (is_like(port, like))
            count_port(&count, port);
    return count;
}

typedef struct {
    double count, growth; /* -1 where unknown */
} error_count;

static void add_counter(error_count *sum, int64_t before, int64_t now, bool is_last)
{
    if (now >= 0 && is_last)
        sum->count = fmax(sum->count, 0) + (double)now;
    if (now >= 0 && before >= 0) /* a counter that fell was reset */
        sum->growth = fmax(sum->growth, 0) + (double)BWS_MAX(now - before, 0);
}

static void observe_errors(bws_judged_host *host, const bws_observation *of)
{
    const bws_survey *survey = host->judgement->survey;
    bws_row_range range = bws_rows_of_host(survey, BWS_LINK_ERRORS, host->row);
    error_count port = {-1, -1}, pcie = {-1, -1};
    for (size_t i = range.first; i < range.end; i++) {
        const bws_link_errors *row = &survey->link_errors.at[i];
        if (row->port != of->part)
            continue;
        bool is_first = i == range.first || row[-1].port != row->port,
             is_last = i + 1 == range.end || row[1].port != row->port;
        for (int each = 0; each < BWS_LINK_COUNTERS; each++)
            add_counter(each == BWS_PCIE_ERRORS ? &pcie : &port,
                        is_first ? -1 : row[-1].counts[each], row->counts[each], is_last);
    }
    bws_observe_evidence(host, of, BWS_Q_PORT_ERRORS, port.count, false);
    bws_observe_evidence(host, of, BWS_Q_PORT_ERROR_GROWTH, port.growth, false);
    bws_observe_evidence(host, of, BWS_Q_PCIE_ERRORS, pcie.count, false);
    bws_observe_evidence(host, of, BWS_Q_PCIE_ERROR_GROWTH, pcie.growth, false);
}

static const bws_quantity_id link_quantities[] = {BWS_Q_PORT_RATE, BWS_Q_PORT_WIDTH,
                                                  BWS_Q_PCIE_WIDTH, BWS_Q_PCIE_GENERATION};

static double link_value(const bws_adapter *port, size_t index)
{
    double value = (double[]){port->rate_bytes_per_s, port->link_width, port->pcie_width,
                              port->pcie_generation}[index];
    return port->up > 0 && value > 0 ? value : NAN;
}

/* One function can have several ports. */
static int place_in_function(bws_adapter_rows rows, const bws_adapter *port)
{
    int place = 0;
    for (const bws_adapter *other = rows.at; other < port; other++)
        place += is_like(other, port) && other->pci_address == port->pci_address;
    return place;
}

/* A port in no known slot is held to the worst port of its model on each other host. */
static void observe_port(bws_judged_host *host, bws_adapter_rows rows, const bws_adapter *port,
                         const layout *slots)
{
    bws_observation of = {.part = port->name, .is_no_peer = !slots};
    if (slots)
        of.variant = bws_words(host->judgement, "%s %s %d %llx", port->model, port->pci_address,
                               place_in_function(rows, port),
                               (unsigned long long)(slots->key.addresses ^ slots->key.family));
    else
        of.variant = bws_intern(host->judgement->words, port->model);
    bws_observe_evidence(host, &of, BWS_Q_PORT_UP, port->up, true);
    /* An adapter that is not in use may have turned its link down to save power. */
    if (port->up <= 0)
        return;
    for (size_t i = 0; i < BWS_COUNT(link_quantities); i++)
        bws_observe_evidence(host, &of, link_quantities[i], link_value(port, i),
                             link_quantities[i] != BWS_Q_PORT_WIDTH);
    observe_errors(host, &of);
}

static void add_worst_links(bws_judgement *judgement, const bws_judged_host *host,
                            bws_adapter_rows rows, const bws_adapter *like)
{
    for (size_t i = 0; i < BWS_COUNT(link_quantities); i++) {
        bws_observation worst = {host, .quantity = link_quantities[i], .value = NAN,
                                 .variant = bws_intern(judgement->words, like->model)};
        BWS_EACH (port, rows)
            if (is_like(port, like))
                worst.value = fmin(worst.value, link_value(port, i));
        if (!isnan(worst.value))
            bws_add_stand_in(judgement, worst);
    }
}

static void observe_count(bws_judged_host *host, bws_observation fact, port_count count)
{
    bws_observe_evidence(host, &fact, fact.quantity, count.is_known ? (double)count.working : NAN,
                         false);
}

/* Hosts with as many ports of a model should have as many working, whichever ones have a cable. */
static void observe_model(bws_judgement *judgement, const census *all, bws_judged_host *host,
                          const bws_adapter *like)
{
    bws_adapter_rows rows = bws_adapters_of(host);
    const layout *slots = matching_layout(all, host, rows, like);
    size_t first_fact = host->facts.count;
    BWS_EACH (port, rows)
        if (is_like(port, like))
            observe_port(host, rows, port, slots);
    add_worst_links(judgement, host, rows, like);
    port_count count = count_like(rows, like);
    int present = BWS_MIN(count.present, count_like(slots ? slots->example : rows, like).present);
    if (*like->pci_address || bws_is_rdma(like))
        observe_count(host,
                      (bws_observation){.quantity = BWS_Q_WORKING_LIKE_PORTS,
                                        .part = bws_words(judgement, "%s%s",
                                                          *like->model ? like->model : "RDMA",
                                                          bws_is_rdma(like) ? "" : " Ethernet"),
                                        .variant = bws_words(judgement, "%d", present)},
                      count);
    /* Beside RDMA ports, other interfaces serve for management; and so do those on USB. */
    bool carries_jobs = true;
    BWS_EACH (port, rows)
        carries_jobs &= !bws_is_rdma(port);
    if (!bws_is_rdma(like) && !(carries_jobs && *like->pci_address))
        for (size_t i = first_fact; i < host->facts.count; i++)
            host->facts.at[i].decides &= host->facts.at[i].quantity == BWS_Q_PCIE_WIDTH ||
                                         host->facts.at[i].quantity == BWS_Q_PCIE_GENERATION;
}

/* These counts show an adapter that has left the bus. No rows at all may mean a read that failed.
 */
static void observe_totals(const census *all, bws_judged_host *host)
{
    bws_adapter_rows rows = bws_adapters_of(host);
    port_count rdma = {.is_known = rows.count || host->row->rdma_ports == 0}, other = rdma;
    BWS_EACH (port, rows)
        if (bws_is_rdma(port) || *port->pci_address)
            count_port(bws_is_rdma(port) ? &rdma : &other, port);
    if (all->has_ports[true])
        observe_count(host, (bws_observation){.quantity = BWS_Q_WORKING_PORTS}, rdma);
    if (all->has_ports[false] && !rdma.present)
        observe_count(host, (bws_observation){.quantity = BWS_Q_WORKING_INTERFACES}, other);
}

/* Errors that most like ports under one switch gain at once are the switch's. */
static void excuse_errors_of_switches(bws_judgement *judgement)
{
    typedef struct {
        size_t ports, with_errors;
    } tally;
    bws_key_index places = {2 * sizeof(const char *)};
    BWS_LIST(tally) tallies = {0};
    for (int is_counted = 0; is_counted <= 1; is_counted++)
        BWS_EACH (host, judgement->hosts)
            BWS_EACH (fact, host->facts) {
                if (fact->quantity != BWS_Q_PORT_ERROR_GROWTH || !*host->row->leaf_switch)
                    continue;
                size_t place = bws_key_number(
                    &places, (const char *[]){host->row->leaf_switch, fact->variant});
                while (place >= tallies.count)
                    BWS_PUSH(tallies, (tally){0});
                tally *under = &tallies.at[place];
                under->ports += !is_counted;
                under->with_errors += !is_counted && fact->value > 0;
                if (is_counted && under->with_errors > 1 && 2 * under->with_errors > under->ports)
                    fact->decides = false;
            }
    bws_key_index_free(&places);
    free(tallies.at);
}

bws_port_census *bws_count_ports(const bws_judgement *judgement)
{
    census all = {{sizeof(layout_key)}, {sizeof(uint64_t)}};
    if (judgement->past)
        BWS_EACH (host, judgement->past->hosts)
            count_layouts(&all, host);
    BWS_EACH (host, judgement->hosts)
        count_layouts(&all, host);
    return bws_duplicate(&all, sizeof all);
}

void bws_observe_ports(bws_judgement *judgement, bws_port_census *all, bws_judged_host *host)
{
    bws_adapter_rows rows = bws_adapters_of(host);
    observe_totals(all, host);
    BWS_EACH (port, rows)
        if (is_first_of_model(rows, port))
            observe_model(judgement, all, host, port);
    BWS_EACH (fact, host->facts)
        all->has_errors |= fact->quantity == BWS_Q_PORT_ERROR_GROWTH && fact->value > 0;
}

void bws_end_port_census(bws_judgement *judgement, bws_port_census *all)
{
    if (all->has_errors)
        excuse_errors_of_switches(judgement);
    bws_key_index_free(&all->keys);
    bws_key_index_free(&all->families);
    free(all->layouts.at);
    free(all->commonest.at);
    free(all);
}
