/* What is known of a host besides its speed, one value a fact, so that all can be held to peers in
 * one way. */
#ifndef BWS_JUDGE_OBSERVE_HEALTH_H
#define BWS_JUDGE_OBSERVE_HEALTH_H

#include "judge/judgement.h"

typedef enum {
    BWS_FACT_BIOS,
    BWS_FACT_MICROCODE,
    BWS_FACT_GOVERNOR,
    BWS_FACT_HUGE_PAGES,
    BWS_FACT_DRIVER, /* the last of the settings that make a note */
    BWS_FACT_OS_KERNEL,
    BWS_FACT_MAX_CLOCK,
    BWS_FACT_FREE_MEMORY,
    BWS_FACT_FRAGMENTED,
    BWS_FACT_CLOCK,
    BWS_FACT_SLOWEST_THREAD,
    BWS_FACT_MEMORY_CLOCK,
    BWS_FACT_POWER_LIMIT,
    BWS_FACT_THROTTLE_REASONS,
    BWS_FACT_ECC_CORRECTED,
    BWS_FACT_ECC_GROWTH,
    BWS_FACT_ECC_UNCORRECTED,
    BWS_FACT_REMAP_FAILED,
    BWS_FACT_REMAP_PENDING,
    BWS_FACT_NVLINKS,
    BWS_FACT_PORT_UP,
    BWS_FACT_PORT_RATE,
    BWS_FACT_PORT_WIDTH,
    BWS_FACT_PCIE_WIDTH,
    BWS_FACT_PCIE_GENERATION,
    BWS_FACT_DIMM_SIZE,
    BWS_FACT_DIMM_SPEED,
    BWS_FACT_KINDS
} bws_fact_kind;

/* NVML's nvmlClocksThrottleReason bits. */
enum {
    BWS_CLOCK_SETTING = 0x02,
    BWS_POWER_CAP = 0x04,
    BWS_HARDWARE_SLOWDOWN = 0x08,
    BWS_THERMAL_SLOWDOWN = 0x20 | 0x40,
    BWS_POWER_BRAKE = 0x80
};

typedef struct {
    const char *name; /* public and stable; its column's, where it has one */
    const char *words;
    enum {
        BWS_AS_TEXT,
        BWS_AS_COUNT,
        BWS_AS_BYTES,
        BWS_AS_SHARE,
        BWS_AS_RATE,
        BWS_AS_MASK,
        BWS_AS_FLAG
    } format;
    bool is_judged;   /* a finding or a note can come of it */
    bool varies;      /* healthy peers differ in it, so their median is what is usual */
    bool is_by_model; /* its peers are all like parts, and not only those of the same name */
} bws_fact_type;

extern const bws_fact_type bws_fact_types[BWS_FACT_KINDS];

typedef struct {
    double number;    /* NaN where unknown; for text, its id in the survey's pool */
    const char *text; /* NULL for a number */
} bws_value;

typedef enum { BWS_PART_HOST, BWS_PART_DEVICE, BWS_PART_ADAPTER, BWS_PART_DIMM } bws_part_kind;

typedef struct {
    bws_fact_kind kind;
    bws_part_kind of;
    const char *part, *model; /* "" for the host itself */
    bws_value value;
    const struct bws_peer_values *peers; /* see evidence.h */
} bws_fact;

typedef BWS_LIST(bws_fact) bws_facts;

/* Appends those of the host's latest run: all, known or not, or else those that are known and
 * judged. A part's facts stay together. */
void bws_list_facts(const bws_survey *survey, const bws_judged_host *host, bool all,
                    bws_facts *facts);

/* "-" where it is unknown. */
bws_phrase bws_value_text(bws_fact_kind kind, bws_value value);

#endif
