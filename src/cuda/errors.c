#include "cuda/errors.h"

bool bws_cuda_is_blameless(cudaError_t error)
{
    switch (error) {
    case cudaErrorMemoryAllocation:
    case cudaErrorDevicesUnavailable: /* another process has it in exclusive mode */
    case cudaErrorNotPermitted:
    case cudaErrorNotSupported:
    case cudaErrorOperatingSystem:
    case cudaErrorStubLibrary:
    case cudaErrorNoKernelImageForDevice:
    case cudaErrorInvalidDeviceFunction:
    case cudaErrorUnsupportedPtxVersion:
    case cudaErrorCompatNotSupportedOnDevice:
    case cudaErrorTooManyPeers:
    case cudaErrorPeerAccessUnsupported:
    case cudaErrorUnsupportedLimit:
    case cudaErrorMpsConnectionFailed:
    case cudaErrorMpsMaxClientsReached:
        return true;
    default:
        return false;
    }
}

int bws_cuda_try(cudaError_t error, const char *what, bws_outcome *outcome)
{
    if (error == cudaSuccess)
        return 0;
    bws_status status = bws_cuda_is_blameless(error)         ? BWS_SKIPPED
                        : error == cudaErrorECCUncorrectable ? BWS_CORRUPT
                                                             : BWS_FAILED;
    return bws_give_up(outcome, status, "cannot %s: %s (CUDA error %d)", what,
                       cudaGetErrorString(error), (int)error);
}
