/* Which memory channels are filled. SMBIOS has no field for a slot's channel, so it comes from the
 * slots' labels or from the kernel's driver. All that can tell must agree. */
#include <regex.h>
#include <string.h>

#include "topology/slots.h"

#define MAX_SLOTS_PER_CHANNEL 3
#define MAX_DESKTOP_CHANNELS 4

#define SOCKET "(P|CPU|SOCKET|NODE)[ _]?[0-9]+"

/* The first group of a pattern names the channel. */
typedef struct {
    const char *pattern;
    bool is_of_bank;
    bool needs_server; /* desktops also use letters for the slots of one channel */
} scheme;

#define NAMED "^(([ _-]*(" SOCKET "|CONTROLLER[0-9]))*[ _-]*CHANNEL[ _-]?([0-9]+|[A-Z]))([ _-]|$)"

static const scheme schemes[] = {
    {NAMED, .is_of_bank = true}, /* P0_Node1_Channel2_Dimm0, P1 CHANNEL A */
    {NAMED},                     /* Controller0-ChannelA-DIMM1 */
    /* P1-DIMMA2, DIMM_P0_A1. A bare A1 is Dell's first slot of socket A. */
    {"^((" SOCKET "[ _-])?DIMM[ _]?(P[0-9]_)?[A-Z])_?[0-9]?$", .needs_server = true},
    {"^(CPU[0-9]_C[0-9]+)D[0-9]$"}};

bws_memory_channel *bws_add_to_channel(bws_memory_channels *channels, const char *name,
                                       int64_t bytes)
{
    size_t i = 0;
    while (i < channels->count && strcmp(channels->at[i].name, name) != 0)
        i++;
    if (i == channels->count)
        BWS_PUSH(*channels, (bws_memory_channel){0});
    bws_memory_channel *channel = &channels->at[i];
    BWS_FORMAT(channel->name, "%s", name);
    channel->bytes += bytes;
    channel->slots++;
    return channel;
}

static bool has_same_labels(const bws_memory_slots *slots, const bws_memory_slot *slot)
{
    for (const bws_memory_slot *other = slots->at; other < slot; other++)
        if (other->bytes && !strcmp(other->bank, slot->bank) &&
            !strcmp(other->locator, slot->locator))
            return true;
    return false;
}

static bool is_server(const bws_memory_slots *slots, const bws_memory_channels *channels)
{
    BWS_EACH (slot, *slots)
        if (slot->bytes && slot->is_registered)
            return true;
    return channels->count > MAX_DESKTOP_CHANNELS;
}

/* None unless the scheme places every module. An empty slot's label may be a filler. */
static bws_memory_channels read_labels(const bws_memory_slots *slots, const scheme *by,
                                       int packages)
{
    bws_memory_channels channels = {0};
    regex_t pattern;
    if (regcomp(&pattern, by->pattern, REG_EXTENDED | REG_ICASE))
        return channels;
    bool fits = true;
    for (const bws_memory_slot *slot = slots->at; fits && slot < slots->at + slots->count; slot++) {
        const char *label = by->is_of_bank ? slot->bank : slot->locator;
        regmatch_t groups[2];
        if (regexec(&pattern, label, BWS_COUNT(groups), groups, 0)) {
            fits = !slot->bytes;
            continue;
        }
        bws_memory_channel *channel = bws_add_to_channel(
            &channels, bws_phrase_of("%.*s", (int)groups[1].rm_eo, label).text, slot->bytes);
        /* A name that comes back later may be another socket's channel. */
        fits = channel->slots <= MAX_SLOTS_PER_CHANNEL &&
               (packages == 1 || channel == &channels.at[channels.count - 1]) &&
               !(slot->bytes && has_same_labels(slots, slot));
    }
    regfree(&pattern);
    /* Nearly every CPU has several channels, so one name for all its slots is not a channel's. */
    if (!fits || (by->needs_server && !is_server(slots, &channels)) ||
        (channels.count <= (size_t)packages && channels.count < slots->count))
        channels.count = 0;
    return channels;
}

/* None unless the driver has the same modules as the firmware. */
static bws_memory_channels read_driver(const char *root, const bws_memory_slots *slots)
{
    bws_memory_channels channels = bws_read_edac_channels(root);
    int64_t difference = 0;
    size_t modules = 0;
    bool is_ddr5 = false;
    BWS_EACH (slot, *slots) {
        difference += slot->bytes;
        modules += slot->bytes > 0;
        is_ddr5 |= slot->bytes && slot->generation == 5;
    }
    BWS_EACH (channel, channels)
        difference -= channel->bytes;
    /* A desktop's driver lists each 32-bit half of a DDR5 channel. */
    if (difference || (is_ddr5 && !is_server(slots, &channels)) || modules < channels.count ||
        modules > MAX_SLOTS_PER_CHANNEL * channels.count)
        channels.count = 0;
    return channels;
}

/* Up to the end of the first number, as in "P0" of "P0_Node1_Channel2"; 0 for "ChannelA". */
static size_t socket_length(const char *name)
{
    size_t start = strcspn(name, "0123456789"), end = start + strspn(name + start, "0123456789");
    return name[end] && !strcasestr(name, "controller") ? end : 0;
}

/* A board also lists the slots of a socket that has no CPU. */
static bool is_on_used_socket(const bws_memory_channels *channels,
                              const bws_memory_channel *channel)
{
    size_t length = socket_length(channel->name);
    BWS_EACH (other, *channels)
        if (other->bytes && socket_length(other->name) == length &&
            !strncmp(other->name, channel->name, length))
            return true;
    return false;
}

/* `slots_left` ends as those that could not be placed on a channel of a known socket. */
static bws_population population_of(const bws_memory_channels *channels, size_t slots_left)
{
    bws_population found = {.least_bytes = INT64_MAX};
    BWS_EACH (channel, *channels) {
        slots_left -= (size_t)channel->slots;
        if (!channel->bytes) {
            bool has_socket =
                socket_length(channel->name) || channels->count <= MAX_DESKTOP_CHANNELS;
            found.empty += has_socket && is_on_used_socket(channels, channel);
            slots_left += !has_socket;
            continue;
        }
        found.filled++;
        found.least_bytes = BWS_MIN(found.least_bytes, channel->bytes);
        found.most_bytes = BWS_MAX(found.most_bytes, channel->bytes);
    }
    found.empty = slots_left && !found.empty ? -1 : found.empty;
    return found;
}

bws_population bws_find_population(const char *root, const bws_memory_slots *slots, int packages)
{
    bws_population agreed = {0};
    BWS_EACH (slot, *slots)
        if (slot->bytes && (slot->bytes < 0 || !slot->generation || slot->is_persistent))
            return agreed;
    for (size_t i = 0; slots->count && i <= BWS_COUNT(schemes); i++) {
        bws_memory_channels channels = i < BWS_COUNT(schemes)
                                           ? read_labels(slots, &schemes[i], packages)
                                           : read_driver(root, slots);
        bws_population found = population_of(&channels, slots->count);
        free(channels.at);
        if (!found.filled)
            continue;
        if (i == BWS_COUNT(schemes)) /* the driver lists no empty slots */
            found.empty = -1;
        if (agreed.filled &&
            (found.filled != agreed.filled || found.most_bytes != agreed.most_bytes))
            return (bws_population){0};
        if (agreed.filled && agreed.empty >= 0 && (found.empty < 0 || found.empty > agreed.empty))
            found.empty = agreed.empty;
        agreed = found;
    }
    return agreed;
}
