#include "cuda/device.h"

static bool needs_another_build(cudaError_t error)
{
    switch (error) {
    case cudaErrorInsufficientDriver:
    case cudaErrorCallRequiresNewerDriver:
    case cudaErrorNoKernelImageForDevice:
    case cudaErrorInvalidDeviceFunction:
    case cudaErrorUnsupportedPtxVersion:
    case cudaErrorJitCompilerNotFound:
    case cudaErrorJitCompilationDisabled:
        return true;
    default:
        return false;
    }
}

bool bws_cuda_is_blameless(cudaError_t error)
{
    switch (error) {
    case cudaErrorMemoryAllocation:
    case cudaErrorDevicesUnavailable: /* another process has it in exclusive mode */
    case cudaErrorNotPermitted:
    case cudaErrorNotSupported:
    case cudaErrorOperatingSystem:
    case cudaErrorStubLibrary:
    case cudaErrorCompatNotSupportedOnDevice:
    case cudaErrorTooManyPeers:
    case cudaErrorPeerAccessUnsupported:
    case cudaErrorUnsupportedLimit:
    case cudaErrorMpsConnectionFailed:
    case cudaErrorMpsRpcFailure:
    case cudaErrorMpsServerNotReady:
    case cudaErrorMpsMaxClientsReached:
    case cudaErrorMpsMaxConnectionsReached:
    case cudaErrorMpsClientTerminated:
        return true;
    default:
        return needs_another_build(error);
    }
}

int bws_cuda_try(cudaError_t error, const char *what, bws_outcome *outcome)
{
    if (error == cudaSuccess)
        return 0;
    bws_status status = bws_cuda_is_blameless(error)         ? BWS_SKIPPED
                        : error == cudaErrorECCUncorrectable ? BWS_CORRUPT
                                                             : BWS_FAILED;
    return bws_give_up(
        outcome, status, "cannot %s: %s (CUDA error %d)%s", what, cudaGetErrorString(error),
        (int)error,
        needs_another_build(error)
            ? "; rebuild bwsurvey with a CUDA toolkit that supports this GPU and driver"
            : "");
}
