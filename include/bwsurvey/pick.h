/* The best sound hosts for a job, as `bwsurvey pick` chooses them. */
#ifndef BWSURVEY_PICK_H
#define BWSURVEY_PICK_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "bwsurvey/api.h"
#include "bwsurvey/judge.h"

typedef struct bws_selection bws_selection;

/* All zero picks every sound host. */
typedef struct {
    size_t need;              /* how many; 0 is all that can be used */
    const char *const *among; /* the names to choose from, such as a job's allocation */
    size_t among_count;       /* 0 is every host of the survey */
    bool strict;              /* never take an unjudged host */
    bool any_name;            /* also take a host whose name a Slurm host list cannot hold */
    uint64_t reserved[8];     /* zero; room for later options */
} bws_pick_options;

/* Every host of the survey is in one of these. */
typedef enum {
    BWS_PICKED,          /* `need` of them, or none where too few can be used */
    BWS_PICK_SPARE,      /* could be used, and was not picked */
    BWS_PICK_UNSOUND,    /* left out for its verdict, or unjudged and in doubt */
    BWS_PICK_UNLISTABLE, /* left out for its name */
    BWS_PICK_OUTSIDE     /* not in `among` */
} bws_pick_group;

/* "ok" comes before "unjudged", then faster before slower, and then earlier before later. Hosts of
 * a slower group, and then those under a slow switch, come last, and only fill `need`. `options`
 * may be NULL. The judgement must live as long as the selection. */
BWS_API bws_selection *bws_pick(const bws_judgement *judgement, const bws_pick_options *options,
                                bws_error *err);
BWS_API void bws_selection_free(bws_selection *selection); /* accepts NULL */

/* A group keeps the order of `among`, or else the judgement's. NULL after its last host. */
BWS_API size_t bws_selection_count(const bws_selection *selection, bws_pick_group group);
BWS_API const bws_judged_host *bws_selection_host(const bws_selection *selection,
                                                  bws_pick_group group, size_t index);
/* That host's name as `among` spells it, or else as the survey does. A name in `among` finds its
 * host with or without a domain, and the scheduler may know only its own form. */
BWS_API const char *bws_selection_name(const bws_selection *selection, bws_pick_group group,
                                       size_t index);

#endif
