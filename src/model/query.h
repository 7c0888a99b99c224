/* The one definition of each question that the commands and the file's arrays ask of a survey.
 * The survey must be sorted, and the rows must be its own. */
#ifndef BWS_MODEL_QUERY_H
#define BWS_MODEL_QUERY_H

#include "model/device_kind.h"
#include "model/survey.h"

int32_t bws_latest_run(const bws_survey *survey, const char *host); /* 0 for no host */
bool bws_is_latest_run(const bws_survey *survey, const char *host, int32_t run);
/* A good attempt 1 of its host's latest run. Only those were made by all hosts at once. */
bool bws_is_current(const bws_survey *survey, const bws_measurement *row);

/* Parsed once for each label. NULL only for a bad label, which a validated survey does not have. */
const bws_access *bws_access_of(const bws_survey *survey, const bws_measurement *row);
/* No modifier at all. */
bool bws_is_plain(bws_access access);

/* A plain transfer between a GPU and its host or a peer, or between two hosts; or a read from
 * another NUMA domain. */
bool bws_is_link(const bws_survey *survey, const bws_device *device, const bws_measurement *row);
/* A link, or a plain access to the device's own memory that no cache holds. */
bool bws_can_decide(const bws_survey *survey, const bws_device *device, const bws_measurement *row);
/* The memory figure of a device and an access is at the largest working set that has a good
 * attempt, unless caches hold all or part of that. Whether this is a good attempt there. */
bool bws_is_memory_figure(const bws_survey *survey, const bws_measurement *row);

/* Under half of the cores cannot be relied on to saturate a domain's memory. */
static inline bool bws_is_too_few_cores(int64_t owned, int64_t total)
{
    return owned >= 0 && 2 * owned < total;
}

bool bws_is_partly_owned(const bws_device *device);

/* What like devices have in common. Neither key has padding, and their text is pooled, so within
 * one survey their bytes identify them. The comparisons also hold between surveys. */
typedef struct {
    const char *model, *memory_kind;
    int32_t kind, domains_per_package;
} bws_device_class;

/* What values that ought to agree have in common: like devices, and the same probe. */
typedef struct {
    bws_device_class like;
    const char *access, *size_class, *kernel_id;
    const char *device;        /* "" unless the access has +memory, or the judge sets it apart */
    const char *group;         /* "" unless the judge is given the site's groups */
    int64_t host_memory_bytes; /* 0 unless the judge sets it: that of its hosts' configuration */
    int64_t working_set_bytes; /* -1 unless the size class is unknown */
    int32_t threads, is_cached;
    /* Only the judge sets these: see judge/quantity.h. */
    const char *variant, *cpu_model;
    int32_t quantity, gpus;
} bws_peer_key;

bws_device_class bws_device_class_of(const bws_device *device, const bws_measurement *row);
/* For what belongs to no probe. `device` may be NULL. */
static inline bws_peer_key bws_device_key_of(const bws_survey *survey, const bws_device *device)
{
    const char *none = survey->no_text;
    bws_device_class like = {none, none};
    if (device)
        like = (bws_device_class){device->model, device->memory_kind, (int32_t)device->kind,
                                  device->domains_per_package};
    return (bws_peer_key){like, none, none, none, none, none, .variant = none, .cpu_model = none};
}

bws_peer_key bws_peer_key_of(const bws_survey *survey, const bws_device *device,
                             const bws_measurement *row);
int bws_compare_device_classes(const bws_device_class *x, const bws_device_class *y);
int bws_compare_peer_keys(const bws_peer_key *x, const bws_peer_key *y);

#endif
