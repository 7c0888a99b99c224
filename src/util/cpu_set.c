#include "util/cpu_set.h"

#include <sched.h>
#include <string.h>

#include "util/units.h"

#define WORD_BITS (8 * (int)sizeof(unsigned long))
#define WORDS (BWS_MAX_CPUS / WORD_BITS)

static bool in_range(int cpu)
{
    return cpu >= 0 && cpu < BWS_MAX_CPUS;
}

void bws_cpu_set_add(bws_cpu_set *set, int cpu)
{
    if (in_range(cpu))
        set->words[cpu / WORD_BITS] |= 1UL << cpu % WORD_BITS;
}

void bws_cpu_set_remove(bws_cpu_set *set, int cpu)
{
    if (in_range(cpu))
        set->words[cpu / WORD_BITS] &= ~(1UL << cpu % WORD_BITS);
}

bool bws_cpu_set_has(const bws_cpu_set *set, int cpu)
{
    return in_range(cpu) && (set->words[cpu / WORD_BITS] >> cpu % WORD_BITS & 1);
}

int bws_cpu_set_count(const bws_cpu_set *set)
{
    return CPU_COUNT_S(sizeof *set, (const cpu_set_t *)set);
}

bool bws_cpu_set_overlaps(const bws_cpu_set *a, const bws_cpu_set *b)
{
    bws_cpu_set both = *a;
    bws_cpu_set_intersect(&both, b);
    return bws_cpu_set_next(&both, -1) >= 0;
}

void bws_cpu_set_unite(bws_cpu_set *set, const bws_cpu_set *other)
{
    for (int i = 0; i < WORDS; i++)
        set->words[i] |= other->words[i];
}

void bws_cpu_set_intersect(bws_cpu_set *set, const bws_cpu_set *other)
{
    for (int i = 0; i < WORDS; i++)
        set->words[i] &= other->words[i];
}

void bws_cpu_set_subtract(bws_cpu_set *set, const bws_cpu_set *other)
{
    for (int i = 0; i < WORDS; i++)
        set->words[i] &= ~other->words[i];
}

int bws_cpu_set_next(const bws_cpu_set *set, int cpu)
{
    for (cpu++; in_range(cpu); cpu = (cpu / WORD_BITS + 1) * WORD_BITS) {
        unsigned long above = set->words[cpu / WORD_BITS] >> cpu % WORD_BITS;
        if (above)
            return cpu + __builtin_ctzl(above);
    }
    return -1;
}

static int add_range(char *range, bws_cpu_set *set)
{
    const char *start = strsep(&range, "-");
    uint64_t first, last;
    if (bws_parse_count(start, 0, BWS_MAX_CPUS - 1, &first, NULL) ||
        bws_parse_count(range ? range : start, first, BWS_MAX_CPUS - 1, &last, NULL))
        return -1;
    for (uint64_t cpu = first; cpu <= last; cpu++)
        bws_cpu_set_add(set, (int)cpu);
    return 0;
}

int bws_cpu_set_parse(const char *list, bws_cpu_set *set, bws_error *err)
{
    *set = (bws_cpu_set){{0}};
    bws_strings ranges = {0};
    bws_split(list, ',', &ranges);
    int rc = 0;
    for (size_t i = 0; !rc && i < ranges.count; i++)
        rc = add_range(ranges.at[i], set);
    bws_strings_free(&ranges);
    if (rc)
        return bws_fail(err, "'%s' is not a list of CPUs below %d, such as 0-3,8", list,
                        BWS_MAX_CPUS);
    return 0;
}

char *bws_cpu_set_text(const bws_cpu_set *set)
{
    bws_buffer text = {0};
    for (int first = bws_cpu_set_next(set, -1), last; first >= 0;
         first = bws_cpu_set_next(set, last)) {
        for (last = first; bws_cpu_set_has(set, last + 1);)
            last++;
        bws_buffer_printf(&text, "%s%d", text.count ? "," : "", first);
        if (last > first)
            bws_buffer_printf(&text, "-%d", last);
    }
    return bws_buffer_take(&text);
}
