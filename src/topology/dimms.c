/* The memory slots, and what is in them. */
#include "topology/health.h"
#include "topology/slots.h"

bws_memory_slots bws_read_memory_slots(const char *root)
{
    bws_memory_slots slots = bws_read_smbios_slots(root);
    if (slots.count)
        return slots;
    free(slots.at);
    return bws_read_udev_slots(root);
}

void bws_read_dimms(const bws_health_query *query)
{
    bws_memory_slots slots = bws_read_memory_slots(query->root);
    BWS_EACH (slot, slots) {
        bws_phrase name = bws_phrase_of("%s %s", slot->bank, slot->locator);
        bws_dimm row;
        bws_row_clear(BWS_DIMMS, &row);
        row.host = query->host;
        row.run = 1;
        row.number = (int32_t)(slot - slots.at);
        row.slot = bws_trim(name.text);
        row.size_bytes = slot->bytes;
        /* An empty slot's other fields hold fillers such as "NO DIMM". */
        if (slot->bytes) {
            row.speed_mts = slot->speed_mts ? slot->speed_mts : -1;
            row.rated_speed_mts = slot->rated_speed_mts ? slot->rated_speed_mts : -1;
            row.manufacturer = slot->manufacturer;
            row.part_number = slot->part_number;
            row.serial_number = slot->serial_number;
        }
        bws_survey_add(query->rows, BWS_DIMMS, &row);
    }
    free(slots.at);
}
