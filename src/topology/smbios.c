/* A NUMA domain's theoretical peak, from the firmware's list of memory modules. */
#include "topology/host_state.h"

#include <ctype.h>
#include <limits.h>
#include <string.h>

#include "topology/smbios_table.h"
#include "util/units.h"

#define MAX_MODULES 1024
#define MAX_MODULES_PER_CHANNEL 3
#define MIN_MODULE_BYTES (32 * (int64_t)BWS_MIB)
#define CHANNEL_BITS 64
/* Firmware and the kernel keep the rest of a domain's modules. */
#define MIN_VISIBLE_SHARE 0.85

enum { DDR3 = 0x18, DDR4 = 0x1a, DDR5 = 0x22 };
enum { TECHNOLOGY_DRAM = 3 };

typedef struct {
    char prefix[96], name[16]; /* "P0_Node1_" and "2" of "P0_Node1_Channel2_Dimm0" */
    int64_t bytes;
    int modules;
} channel;

typedef struct {
    BWS_LIST(channel) channels;
    uint32_t megatransfers_per_s;
} population;

/* Only the word "channel" is trusted: the A of "DIMM_A1" is a channel to one vendor and a socket to
 * another. */
static bool name_channel(const bws_smbios_module *module, size_t offset, channel *found)
{
    const char *label = bws_smbios_text(module, offset), *word = strcasestr(label, "channel");
    if (!word)
        return false;
    const char *name = word + strlen("channel");
    name += strspn(name, " _-");
    int length = isdigit((unsigned char)*name) ? (int)strspn(name, "0123456789")
                                               : isalpha((unsigned char)*name) != 0;
    BWS_FORMAT(found->prefix, "%u %.*s", bws_smbios_number(module, BWS_SMBIOS_ARRAY_HANDLE, 2),
               (int)(word - label), label);
    BWS_FORMAT(found->name, "%.*s", length, name);
    return length && !isalnum((unsigned char)name[length]);
}

/* 0 where it is unknown or doubtful. Some firmware gives the clock, which is half the rate. */
static uint32_t speed_of(const bws_smbios_module *module)
{
    uint32_t type = bws_smbios_number(module, BWS_SMBIOS_MEMORY_TYPE, 1),
             speed = bws_smbios_number(module, BWS_SMBIOS_CONFIGURED_SPEED, 2);
    uint32_t slowest = type == DDR3 ? 800 : type == DDR4 ? 1600 : type == DDR5 ? 3200 : UINT32_MAX;
    bool is_clock = speed <= bws_smbios_number(module, BWS_SMBIOS_RATED_SPEED, 2) / 2 + 1;
    return speed < slowest || speed == BWS_SMBIOS_SEE_ELSEWHERE || is_clock ? 0 : speed;
}

/* False where the module makes the peak uncertain. */
static bool add_module(void *context, const bws_smbios_module *module)
{
    population *memory = context;
    int64_t bytes = bws_smbios_module_bytes(module);
    uint32_t speed = speed_of(module);
    if (!bytes)
        return true;
    channel found = {.bytes = bytes, .modules = 1};
    if (!speed || (memory->megatransfers_per_s && speed != memory->megatransfers_per_s) ||
        bytes < MIN_MODULE_BYTES ||
        bws_smbios_number(module, BWS_SMBIOS_DATA_WIDTH, 2) != CHANNEL_BITS ||
        bws_smbios_number(module, BWS_SMBIOS_TECHNOLOGY, 1) > TECHNOLOGY_DRAM ||
        !(name_channel(module, BWS_SMBIOS_BANK_LOCATOR, &found) ||
          name_channel(module, BWS_SMBIOS_LOCATOR, &found)))
        return false;
    memory->megatransfers_per_s = speed;
    BWS_EACH (known, memory->channels)
        if (!strcmp(known->prefix, found.prefix) && !strcmp(known->name, found.name)) {
            known->bytes += found.bytes;
            return ++known->modules <= MAX_MODULES_PER_CHANNEL;
        }
    BWS_PUSH(memory->channels, found);
    return memory->channels.count <= MAX_MODULES;
}

/* Unequal channels are not all interleaved, and unequal sockets make unequal domains. */
static bool is_balanced(const population *memory, size_t packages)
{
    size_t per_prefix = 0;
    BWS_EACH (one, memory->channels) {
        size_t same_prefix = 0;
        BWS_EACH (other, memory->channels)
            same_prefix += !strcmp(one->prefix, other->prefix);
        if (one->bytes != memory->channels.at->bytes || (per_prefix && same_prefix != per_prefix))
            return false;
        per_prefix = same_prefix;
    }
    /* Labels that do not tell the sockets apart would count two channels as one. */
    return per_prefix && memory->channels.count / per_prefix % packages == 0;
}

static bool domains_share_evenly(const population *memory, const bws_topology *topology)
{
    if (!topology->domains.count || memory->channels.count % topology->domains.count)
        return false;
    size_t channels = memory->channels.count / topology->domains.count;
    double share = (double)channels * (double)memory->channels.at->bytes;
    bws_cpu_set cpus = {{0}};
    int cpu_count = 0;
    BWS_EACH (domain, topology->domains) {
        int own = bws_cpu_set_count(&domain->local_cpus);
        bws_cpu_set_unite(&cpus, &domain->local_cpus);
        cpu_count += own;
        if (!own || bws_cpu_set_count(&cpus) != cpu_count ||
            strcmp(domain->memory_kind, "DDR") != 0 || domain->memory_side_cache_bytes > 0 ||
            (double)domain->memory_bytes > share ||
            (double)domain->memory_bytes < MIN_VISIBLE_SHARE * share)
            return false;
    }
    return true;
}

void bws_read_smbios_peaks(const char *root, bws_topology *topology)
{
    population memory = {0};
    int packages = 1;
    BWS_EACH (cpu, topology->cpus)
        packages = BWS_MAX(packages, cpu->package + 1);
    if (bws_smbios_each_module(root, add_module, &memory) &&
        is_balanced(&memory, (size_t)packages) && domains_share_evenly(&memory, topology))
        BWS_EACH (domain, topology->domains)
            domain->peak_bytes_per_s = (double)memory.channels.count /
                                       (double)topology->domains.count *
                                       memory.megatransfers_per_s * 1e6 * CHANNEL_BITS / CHAR_BIT;
    free(memory.channels.at);
}
