/* The firmware's list of memory slots, and the channels that they are on. `root` goes in front of
 * /sys and /run. */
#ifndef BWS_TOPOLOGY_SLOTS_H
#define BWS_TOPOLOGY_SLOTS_H

#include <stdint.h>

#include "util/text.h"

#define BWS_MAX_MEMORY_SLOTS 1024

/* Of an SMBIOS "Memory Device". Numbers are 0 where unknown, and text is "". */
typedef struct {
    char bank[96], locator[96], manufacturer[64], part_number[64], serial_number[64];
    int64_t bytes;  /* 0 in an empty slot, and -1 where unknown */
    int generation; /* 3 to 5 for DDR3 to DDR5, and 0 for any other memory */
    int data_bits, speed_mts, rated_speed_mts;
    bool is_registered, is_persistent;
} bws_memory_slot;

typedef BWS_LIST(bws_memory_slot) bws_memory_slots;

/* From the firmware's table, which only root may read, or else from udev's copy of it. Flash chips
 * are left out. A damaged list has no slots. Free `at`. */
bws_memory_slots bws_read_memory_slots(const char *root);
bws_memory_slots bws_read_smbios_slots(const char *root);
bws_memory_slots bws_read_udev_slots(const char *root);

typedef struct {
    char name[96];
    int64_t bytes; /* 0 in an empty channel */
    int slots;
} bws_memory_channel;

typedef BWS_LIST(bws_memory_channel) bws_memory_channels;

/* Adds a slot to the channel of that name. */
bws_memory_channel *bws_add_to_channel(bws_memory_channels *channels, const char *name,
                                       int64_t bytes);
/* The filled ones, as the kernel's memory controller driver lists them. */
bws_memory_channels bws_read_edac_channels(const char *root);

typedef struct {
    int filled; /* 0 where the channels cannot be told for certain */
    int empty;  /* of the sockets in use; -1 where unknown */
    int64_t least_bytes, most_bytes;
} bws_population;

bws_population bws_find_population(const char *root, const bws_memory_slots *slots, int packages);

#endif
