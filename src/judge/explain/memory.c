/* What explains a NUMA domain's low figure: what else differs from its peers. */
#include <string.h>

#include "judge/explain/tests.h"
#include "util/units.h"

static const char *odd_hardware(const bws_subject *at, bws_quantity_id quantity)
{
    const bws_observation *amount = bws_find_fact(at->host, quantity, NULL);
    return amount && amount->loss ? bws_why_low(amount) : NULL;
}

const char *bws_has_less_memory(bws_subject *at)
{
    return odd_hardware(at, BWS_Q_MEMORY);
}

const char *bws_has_fewer_cores(bws_subject *at)
{
    return odd_hardware(at, BWS_Q_CORES);
}

const char *bws_has_other_numa_mode(bws_subject *at)
{
    return odd_hardware(at, BWS_Q_NUMA_DOMAINS);
}

/* L1 and L2 run at the core's clock, and owe nothing to the memory. */
typedef enum { CACHES_UNKNOWN, CACHES_FINE, CACHES_SLOW } cache_state;

static cache_state state_of_caches(const bws_subject *at)
{
    size_t fine = 0, low = 0;
    BWS_EACH (figure, at->host->figures) {
        if (figure->device != at->device || figure->is_busy ||
            (figure->row->level != BWS_LEVEL_L1 && figure->row->level != BWS_LEVEL_L2))
            continue;
        bws_comparison cohort = bws_compare_with_cohort(figure),
                       past = bws_compare_with_baseline(figure);
        if (bws_falls_short(figure->value, &cohort) || bws_falls_short(figure->value, &past))
            low++;
        else if (cohort.detectable_loss < BWS_TOO_NOISY || past.detectable_loss < BWS_TOO_NOISY)
            fine++;
    }
    return low > fine ? CACHES_SLOW : fine > low ? CACHES_FINE : CACHES_UNKNOWN;
}

const char *bws_has_slow_caches(bws_subject *at)
{
    return BECAUSE_IF(state_of_caches(at) == CACHES_SLOW, at,
                      "likely slow cores, since its caches are slow too");
}

const char *bws_has_fine_caches(bws_subject *at)
{
    return BECAUSE_IF(!at->observation->is_link && state_of_caches(at) == CACHES_FINE, at,
                      "likely a memory channel or DIMM, since its caches are not slow");
}

static const char *other_setting(const bws_subject *at, bws_quantity_id quantity, const char *words)
{
    const bws_observation *own = bws_find_fact(at->host, quantity, NULL);
    bws_comparison with = bws_usual_beside(at, quantity, NULL);
    return BECAUSE_IF(bws_is_low(own, &with), at, "likely %s (%.60s, not %.60s)", words, own->text,
                      with.peer->text);
}

const char *bws_has_other_governor(bws_subject *at)
{
    return strcmp(at->host->row->governor, "performance") != 0 && state_of_caches(at) != CACHES_FINE
               ? other_setting(at, BWS_Q_GOVERNOR, "the CPU governor")
               : NULL;
}

const char *bws_has_other_firmware(bws_subject *at)
{
    return other_setting(at, BWS_Q_BIOS, "the firmware");
}

const char *bws_has_fewer_huge_pages(bws_subject *at)
{
    double own = at->row->evidence.huge_page_share,
           peers = bws_usual_beside(at, BWS_Q_HUGE_PAGE_SHARE, at->device).expected;
    return BECAUSE_IF(own + 0.4 < peers, at, "likely a lack of huge pages (%.0f%%, not %.0f%%)",
                      100 * own, 100 * peers);
}

/* Half the memory or less is another configuration more often than a fault. */
const char *bws_has_smaller_domain(bws_subject *at)
{
    double own = (double)at->device->memory_bytes;
    bws_comparison with = bws_usual_beside(at, BWS_Q_DOMAIN_MEMORY, at->device);
    return BECAUSE_IF(own > 0.55 * with.expected && bws_falls_short(own, &with), at,
                      "likely a lost DIMM or memory channel (%s, not %s)",
                      bws_bytes_text(at->device->memory_bytes).text,
                      bws_value_text(with.peer).text);
}

/* "" unless the figure is of a read from another domain. */
static bws_phrase remote_domain(const bws_subject *at)
{
    const bws_access *access = bws_access_of(at->judgement->survey, at->row);
    return access->memory == BWS_AT_NUMA ? bws_phrase_of("numa%u", (unsigned)access->memory_index)
                                         : (bws_phrase){""};
}

static bool is_slow_locally(const bws_subject *at, const char *domain)
{
    size_t probes = 0, low = 0;
    BWS_EACH (figure, at->host->figures)
        if (figure->decides && !figure->is_link && !strcmp(figure->device->name, domain)) {
            bws_comparison with = bws_compare(figure);
            probes++;
            low += bws_is_low(figure, &with) || figure->is_in_slower_mode;
        }
    return low && 2 * low >= probes;
}

const char *bws_has_slow_socket_link(bws_subject *at)
{
    bws_phrase domain = remote_domain(at);
    return BECAUSE_IF(
        *domain.text && !is_slow_locally(at, domain.text) && !is_slow_locally(at, at->device->name),
        at, "likely the link between the sockets of %.40s and %s", at->device->name, domain.text);
}

const char *bws_has_slow_remote_memory(bws_subject *at)
{
    bws_phrase domain = remote_domain(at);
    return BECAUSE_IF(*domain.text && is_slow_locally(at, domain.text), at,
                      "likely the memory of %s, which is slow for its own cores too", domain.text);
}
