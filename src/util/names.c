#include "util/names.h"

#include <string.h>

#include "util/key_index.h"
#include "util/text.h"

typedef struct {
    uint32_t length;
    uint32_t id; /* directly before the text: see bws_name_id */
    char text[];
} entry;

struct bws_names {
    BWS_LIST(entry *) entries;
    entry **slots; /* open addressing, at most half full */
    size_t slot_count;
    size_t sorted_count; /* how many entries there were at the last sort */
};

bws_names *bws_names_create(void)
{
    bws_names *names = bws_alloc(1, sizeof *names);
    names->slot_count = 256;
    names->slots = bws_alloc(names->slot_count, sizeof(entry *));
    return names;
}

void bws_names_destroy(bws_names *names)
{
    if (!names)
        return;
    for (size_t i = 0; i < names->entries.count; i++)
        free(names->entries.at[i]);
    free(names->entries.at);
    free(names->slots);
    free(names);
}

static entry **find_slot(const bws_names *names, const char *text, size_t length)
{
    for (size_t at = bws_hash(text, length);; at++) {
        entry **slot = &names->slots[at & (names->slot_count - 1)];
        if (!*slot || ((*slot)->length == length && memcmp((*slot)->text, text, length) == 0))
            return slot;
    }
}

static void grow(bws_names *names)
{
    free(names->slots);
    names->slot_count *= 4;
    names->slots = bws_alloc(names->slot_count, sizeof(entry *));
    BWS_EACH (known, names->entries)
        *find_slot(names, (*known)->text, (*known)->length) = *known;
}

const char *bws_intern_bytes(bws_names *names, const char *text, size_t length)
{
    entry **slot = find_slot(names, text, length);
    if (*slot)
        return (*slot)->text;

    entry *fresh = bws_alloc(1, sizeof *fresh + length + 1);
    memcpy(fresh->text, text, length);
    for (size_t i = 0, step; i < length; i += step ? step : 1) {
        step = text[i] ? bws_utf8_length(text + i, length - i) : 0;
        if (!step)
            fresh->text[i] = '?';
    }
    slot = find_slot(names, fresh->text, length);
    if (*slot) {
        free(fresh);
        return (*slot)->text;
    }
    fresh->length = (uint32_t)length;
    fresh->id = (uint32_t)names->entries.count;
    *slot = fresh;
    BWS_PUSH(names->entries, fresh);
    if (2 * names->entries.count > names->slot_count)
        grow(names);
    return fresh->text;
}

const char *bws_intern(bws_names *names, const char *text)
{
    return bws_intern_bytes(names, text ? text : "", text ? strlen(text) : 0);
}

bool bws_add_name(bws_names *names, const char *text)
{
    size_t before = names->entries.count;
    return bws_name_id(bws_intern(names, text)) == before;
}

bool bws_is_pooled(const bws_names *names, const char *text)
{
    uint32_t id = bws_name_id(text);
    return id < names->entries.count && names->entries.at[id]->text == text;
}

size_t bws_names_count(const bws_names *names)
{
    return names->entries.count;
}

static int compare_entries(const void *a, const void *b)
{
    return bws_natural_compare((*(entry *const *)a)->text, (*(entry *const *)b)->text);
}

void bws_names_sort(bws_names *names)
{
    if (names->sorted_count == names->entries.count)
        return;
    bws_sort(names->entries.at, names->entries.count, sizeof(entry *), compare_entries);
    names->sorted_count = names->entries.count;
    for (size_t i = 0; i < names->entries.count; i++)
        names->entries.at[i]->id = (uint32_t)i;
}
