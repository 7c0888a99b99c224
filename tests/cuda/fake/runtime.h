/* What the two halves of the fake runtime share. */
#ifndef BWS_TESTS_FAKE_RUNTIME_H
#define BWS_TESTS_FAKE_RUNTIME_H

#include "cuda/job.h"
#include "cuda_runtime_api.h"
#include "machine.h"

fake_device fake_current(void);

/* By a process that still lives. */
bool fake_is_marked_by_another(const char *name, int gpu);

/* Where a test sets it, kernels do not run, and take the time that it gives. */
extern double (*fake_kernel_ms)(const void *kernel, unsigned threads, const bws_cuda_job *job);

/* Starts the runtime, and gives the error that FAKE_QUIRKS scripts for the function. */
cudaError_t fake_enter(const char *function);

#define ENTER()                                                                                    \
    do {                                                                                           \
        cudaError_t scripted = fake_enter(__func__);                                               \
        if (scripted)                                                                              \
            return scripted;                                                                       \
    } while (0)

#endif
