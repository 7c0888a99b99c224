/* A NUMA domain's theoretical peak: its channels, times their transfers a second, times 8 bytes. */
#include <limits.h>
#include <string.h>

#include "topology/host_state.h"
#include "topology/slots.h"

#define CHANNEL_BITS 64
/* Firmware and the kernel keep the rest of a domain's modules. */
#define MIN_VISIBLE_SHARE 0.8
#define MIN_SHARE_OF_RATED 0.58

/* 0 where it is unknown or doubtful. Some firmware gives the clock, which is half the rate. */
static int speed_of(const bws_memory_slot *slot)
{
    static const int slowest[] = {[3] = 1066, 1866, 3200}, fastest[] = {[3] = 3000, 5400, 13000};
    bool is_clock = slot->speed_mts < MIN_SHARE_OF_RATED * slot->rated_speed_mts;
    return is_clock || slot->speed_mts < slowest[slot->generation] ||
                   slot->speed_mts > fastest[slot->generation] || slot->data_bits != CHANNEL_BITS
               ? 0
               : slot->speed_mts;
}

static int common_speed(const bws_memory_slots *slots)
{
    int speed = 0;
    BWS_EACH (slot, *slots) {
        if (!slot->bytes)
            continue;
        if (!speed_of(slot) || (speed && speed_of(slot) != speed))
            return 0;
        speed = speed_of(slot);
    }
    return speed;
}

static bool is_on_dimms(const bws_domain *domain)
{
    return strcmp(domain->memory_kind, "DDR") == 0;
}

/* The firmware does not say which channel serves which domain. But where all channels hold the
 * same, a domain's size tells how many it has. 0 where it does not. */
static int64_t channels_of(const bws_domain *domain, int64_t channel_bytes)
{
    int64_t channels = (domain->memory_bytes + channel_bytes - 1) / channel_bytes;
    return domain->memory_side_cache_bytes > 0 ||
                   (double)domain->memory_bytes <
                       MIN_VISIBLE_SHARE * (double)(channels * channel_bytes)
               ? 0
               : channels;
}

static bool channels_add_up(const bws_topology *topology, const bws_population *population)
{
    int64_t all = 0;
    BWS_EACH (domain, topology->domains) {
        if (!is_on_dimms(domain))
            continue;
        int64_t channels = channels_of(domain, population->most_bytes);
        if (!channels)
            return false;
        all += channels;
    }
    return all == population->filled;
}

void bws_read_peaks(const char *root, bws_topology *topology)
{
    int packages = 1;
    BWS_EACH (cpu, topology->cpus)
        packages = BWS_MAX(packages, cpu->package + 1);
    bws_memory_slots slots = bws_read_memory_slots(root);
    bws_population found = topology->population = bws_find_population(root, &slots, packages);
    int speed = common_speed(&slots);
    free(slots.at);
    if (!found.filled || !speed || found.least_bytes != found.most_bytes ||
        !channels_add_up(topology, &found))
        return;
    BWS_EACH (domain, topology->domains)
        if (is_on_dimms(domain))
            domain->peak_bytes_per_s = (double)channels_of(domain, found.most_bytes) * speed * 1e6 *
                                       CHANNEL_BITS / CHAR_BIT;
}
