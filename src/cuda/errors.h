/* What a CUDA error means for a measurement. */
#ifndef BWS_CUDA_ERRORS_H
#define BWS_CUDA_ERRORS_H

#include <cuda_runtime_api.h>

#include "probe/backend.h"

/* Whether it comes from the job's limits or this build, and says nothing against the GPU. */
bool bws_cuda_is_blameless(cudaError_t error);

/* Returns 0 for success. Otherwise -1, with "cannot WHAT: the error" and a status in the outcome.
 */
int bws_cuda_try(cudaError_t error, const char *what, bws_outcome *outcome);

#endif
