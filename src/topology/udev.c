/* The memory slots as udev records them at boot, for every user, since systemd 248. */
#include <limits.h>
#include <string.h>

#include "topology/slots.h"
#include "util/files.h"
#include "util/units.h"

#define PREFIX "E:MEMORY_DEVICE_"

enum { FLASH = -1, UNKNOWN_SPEED = 0xffff };

static int64_t count_of(const char *text, uint64_t most)
{
    uint64_t count;
    return bws_parse_count(text, 0, most, &count, NULL) ? 0 : (int64_t)count;
}

static void set_property(bws_memory_slot *slot, const char *key, const char *value)
{
    static const char *const generations[] = {[3] = "DDR3", "DDR4", "DDR5"};
    if (!strcmp(key, "LOCATOR"))
        BWS_FORMAT(slot->locator, "%s", value);
    else if (!strcmp(key, "BANK_LOCATOR"))
        BWS_FORMAT(slot->bank, "%s", value);
    else if (!strcmp(key, "MANUFACTURER"))
        BWS_FORMAT(slot->manufacturer, "%s", value);
    else if (!strcmp(key, "PART_NUMBER"))
        BWS_FORMAT(slot->part_number, "%s", value);
    else if (!strcmp(key, "SERIAL_NUMBER"))
        BWS_FORMAT(slot->serial_number, "%s", value);
    else if (!strcmp(key, "SIZE") && count_of(value, 1024 * 1024 * BWS_GIB))
        slot->bytes = count_of(value, 1024 * 1024 * BWS_GIB);
    else if (!strcmp(key, "PRESENT") && !strcmp(value, "0"))
        slot->bytes = 0;
    else if (!strcmp(key, "DATA_WIDTH"))
        slot->data_bits = (int)count_of(value, UINT16_MAX);
    else if (!strcmp(key, "CONFIGURED_SPEED_MTS"))
        slot->speed_mts = (int)count_of(value, UNKNOWN_SPEED - 1);
    else if (!strcmp(key, "SPEED_MTS"))
        slot->rated_speed_mts = (int)count_of(value, UNKNOWN_SPEED - 1);
    else if (!strcmp(key, "TYPE"))
        slot->generation =
            strcmp(value, "Flash")
                ? BWS_MAX(bws_find_name(value, generations, BWS_COUNT(generations)), 0)
                : FLASH;
    else if (!strcmp(key, "TYPE_DETAIL"))
        slot->is_registered = strstr(value, "Registered") || strstr(value, "LRDIMM");
    slot->is_persistent |=
        (!strcmp(key, "TYPE_DETAIL") && strstr(value, "Non-Volatile")) ||
        (!strcmp(key, "MEMORY_TECHNOLOGY") && (strstr(value, "NVDIMM") || strstr(value, "Optane")));
}

/* Its database has a line for each property, in any order: E:MEMORY_DEVICE_3_SIZE=34359738368. */
bws_memory_slots bws_read_udev_slots(const char *root)
{
    char path[PATH_MAX];
    bws_buffer lines = {0};
    bws_memory_slots slots = {0};
    bws_read_file(BWS_FORMAT(path, "%s/run/udev/data/+dmi:id", root), BWS_MIB, &lines, NULL);
    for (char *rest = lines.at, *value; (value = strsep(&rest, "\n"));) {
        char *key = strsep(&value, "=");
        if (!value || !bws_starts_with(key, PREFIX))
            continue;
        size_t number = strtoul(key + strlen(PREFIX), &key, 10);
        if (number >= BWS_MAX_MEMORY_SLOTS || *key != '_') {
            slots.count = 0;
            break;
        }
        while (slots.count <= number)
            BWS_PUSH(slots, (bws_memory_slot){.bytes = -1});
        set_property(&slots.at[number], key + 1, bws_trim(value));
    }
    free(lines.at);
    size_t kept = 0;
    BWS_EACH (slot, slots)
        if (slot->generation != FLASH)
            slots.at[kept++] = *slot;
    slots.count = kept;
    return slots;
}
