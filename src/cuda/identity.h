/* Telling GPUs apart. Ordinals differ from process to process, so nothing else goes by them. */
#ifndef BWS_CUDA_IDENTITY_H
#define BWS_CUDA_IDENTITY_H

#include "cuda/errors.h"

/* Describes a GPU without making a context on it: many ranks do this at once, and a context takes
 * memory, or the whole of a GPU in exclusive mode. */
cudaError_t bws_cuda_describe(int ordinal, bws_gpu *gpu);

/* Gives -1 where this process does not see that GPU. */
cudaError_t bws_cuda_find(const char *uuid, int *ordinal);

#endif
