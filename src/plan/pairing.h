/* Which hosts exchange data in each network round. Pure functions over hosts that are numbered in
 * the order of their switches, so that neighbours are near each other on the wire. */
#ifndef BWS_PLAN_PAIRING_H
#define BWS_PLAN_PAIRING_H

#include <stdbool.h>
#include <stddef.h>

#include "model/fabric.h"

#define BWS_MAX_FAR_ROUNDS 6
#define BWS_UNPAIRED (-1)

typedef struct {
    int count;
    const int *leaf; /* a number for each host's leaf switch; the same for all where unknown */
} bws_host_order;

/* Each of these fills `partner`, which has a place for every host. */

/* Within blocks of about four hosts on one switch. Over the three rounds a host meets at least two
 * others, unless its switch has only two hosts. */
void bws_pair_near(bws_host_order hosts, int round, int *partner);

/* At a distance that grows with `round`. Returns false once there is no such round. */
bool bws_pair_far(bws_host_order hosts, int round, int *partner);

typedef struct {
    const int *suspects; /* the most urgent first */
    size_t suspect_count;
    const void *context;
    /* Below 0 where `other` is no fit partner; else 0 for the best, and more for worse ones. */
    int (*cost)(const void *context, int suspect, int other);
} bws_retest_wish;

/* Gives each suspect the nearest of its cheapest free partners. Returns whether any got one. */
bool bws_pair_retests(int hosts, const bws_retest_wish *wish, int *partner);

#endif
