/* The memory slots in the firmware's table, as DMTF DSP0134 lays it out. */
#include <limits.h>
#include <string.h>

#include "topology/slots.h"
#include "util/files.h"
#include "util/units.h"

#define MAX_TABLE_BYTES BWS_MIB

enum { HEADER_BYTES = 4, MEMORY_DEVICE = 17, END_OF_TABLE = 127 };

/* Offsets in a Memory Device. */
enum {
    DATA_WIDTH = 0x0a,
    SIZE = 0x0c,
    LOCATOR = 0x10,
    BANK_LOCATOR = 0x11,
    MEMORY_TYPE = 0x12,
    TYPE_DETAIL = 0x13,
    RATED_SPEED = 0x15,
    MANUFACTURER = 0x17,
    SERIAL_NUMBER = 0x18,
    PART_NUMBER = 0x1a,
    EXTENDED_SIZE = 0x1c,
    CONFIGURED_SPEED = 0x20,
    TECHNOLOGY = 0x28
};

enum { FLASH = 0x09, DDR3 = 0x18, DDR4 = 0x1a, DDR5 = 0x22 };
enum { NON_VOLATILE = 1 << 12, REGISTERED = 1 << 13, LOAD_REDUCED = 1 << 15 };
enum { TECHNOLOGY_DRAM = 3 };
enum { SIZE_IS_EXTENDED = 0x7fff, SIZE_IS_IN_KIB = 0x8000, UNKNOWN = 0xffff };

typedef struct {
    const char *fields, *strings;
    size_t length; /* of the fields */
} structure;

/* 0 for a field that an older table lacks. */
static uint32_t number_at(const structure *device, size_t offset, size_t bytes)
{
    uint32_t value = 0;
    for (size_t i = 0; i < bytes && offset + bytes <= device->length; i++)
        value |= (uint32_t)(unsigned char)device->fields[offset + i] << 8 * i;
    return value;
}

static int known_word_at(const structure *device, size_t offset)
{
    return (int)(number_at(device, offset, 2) % UNKNOWN);
}

static bws_phrase text_at(const structure *device, size_t offset)
{
    const char *text = device->strings;
    uint32_t number = number_at(device, offset, 1);
    for (uint32_t i = 1; i < number && *text; i++)
        text += strlen(text) + 1;
    bws_phrase padded = bws_phrase_of("%s", number ? text : "");
    return bws_phrase_of("%s", bws_trim(padded.text));
}

static int64_t bytes_of(const structure *device)
{
    int64_t size = number_at(device, SIZE, 2);
    if (size == UNKNOWN)
        return -1;
    if (size & SIZE_IS_IN_KIB)
        return (size - SIZE_IS_IN_KIB) * 1024;
    if (size != SIZE_IS_EXTENDED)
        return size * (int64_t)BWS_MIB;
    size = number_at(device, EXTENDED_SIZE, 4);
    return size ? size * (int64_t)BWS_MIB : -1;
}

static bws_memory_slot slot_of(const structure *device)
{
    uint32_t type = number_at(device, MEMORY_TYPE, 1), detail = number_at(device, TYPE_DETAIL, 2);
    bws_memory_slot slot = {.bytes = bytes_of(device),
                            .generation = type == DDR3   ? 3
                                          : type == DDR4 ? 4
                                          : type == DDR5 ? 5
                                                         : 0,
                            .data_bits = known_word_at(device, DATA_WIDTH),
                            .speed_mts = known_word_at(device, CONFIGURED_SPEED),
                            .rated_speed_mts = known_word_at(device, RATED_SPEED),
                            .is_registered = detail & (REGISTERED | LOAD_REDUCED),
                            .is_persistent = detail & NON_VOLATILE ||
                                             number_at(device, TECHNOLOGY, 1) > TECHNOLOGY_DRAM};
    BWS_FORMAT(slot.bank, "%s", text_at(device, BANK_LOCATOR).text);
    BWS_FORMAT(slot.locator, "%s", text_at(device, LOCATOR).text);
    BWS_FORMAT(slot.manufacturer, "%s", text_at(device, MANUFACTURER).text);
    BWS_FORMAT(slot.part_number, "%s", text_at(device, PART_NUMBER).text);
    BWS_FORMAT(slot.serial_number, "%s", text_at(device, SERIAL_NUMBER).text);
    return slot;
}

bws_memory_slots bws_read_smbios_slots(const char *root)
{
    char path[PATH_MAX];
    bws_buffer table = {0};
    bws_memory_slots slots = {0};
    bws_read_file(BWS_FORMAT(path, "%s/sys/firmware/dmi/tables/DMI", root), MAX_TABLE_BYTES, &table,
                  NULL);
    /* Each structure is its fields and then its strings, which end in two zero bytes. */
    for (size_t next = 0; table.count - next >= HEADER_BYTES && table.at[next] != END_OF_TABLE;) {
        const char *at = table.at + next;
        size_t length = (unsigned char)at[1], left = table.count - next;
        const char *last = length >= HEADER_BYTES && length < left
                               ? memmem(at + length, left - length, "\0\0", 2)
                               : NULL;
        if (!last || slots.count > BWS_MAX_MEMORY_SLOTS) {
            slots.count = 0;
            break;
        }
        structure device = {at, at + length, length};
        if (*at == MEMORY_DEVICE && number_at(&device, MEMORY_TYPE, 1) != FLASH)
            BWS_PUSH(slots, slot_of(&device));
        next = (size_t)(last - table.at) + 2;
    }
    free(table.at);
    return slots;
}
