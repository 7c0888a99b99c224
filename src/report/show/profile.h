/* What the full profile adds to `show`: sweeps, patterns, thread curves and matrices. */
#ifndef BWS_REPORT_SHOW_PROFILE_H
#define BWS_REPORT_SHOW_PROFILE_H

#include <stdio.h>

#include "report/points.h"

/* Prints the parts that the survey has measurements for. `only_host` is pooled, or NULL. */
void bws_print_profile(FILE *out, const bws_survey *survey, const char *only_host);

/* An access with fewer sizes than this is not drawn. */
#define BWS_MIN_SWEEP_SIZES 5

/* Both take the points of one hardware. */
bool bws_has_sweep(bws_points hardware);
void bws_print_sweeps(FILE *out, bws_points hardware);

static inline bool bws_is_in_matrix(bws_access access)
{
    return access.memory == BWS_AT_NUMA || access.memory == BWS_AT_GPU;
}

/* Takes the points of one model, and prints one matrix for each access that has +memory=DEVICE. */
void bws_print_matrices(FILE *out, bws_points model);

#endif
