#include "site/mpi_settings.h"

#include <stdlib.h>
#include <strings.h>

#include "util/alloc.h"

void bws_turn_off_gpu_aware_mpi(void)
{
    static const char *const settings[][2] = {
        {"MPIR_CVAR_ENABLE_GPU", "0"},       /* MPICH */
        {"MPICH_GPU_SUPPORT_ENABLED", "0"},  /* Cray MPICH */
        {"I_MPI_OFFLOAD", "0"},              /* Intel MPI */
        {"OMPI_MCA_opal_cuda_support", "0"}, /* Open MPI 4 */
        {"OMPI_MCA_accelerator", "null"},    /* Open MPI 5 */
        {"PSM2_CUDA", "0"},                  /* Open MPI makes it 1 where it is unset */
        {"PSM2_GPUDIRECT", "0"},
        {"PSM3_CUDA", "0"},
        {"PSM3_GPUDIRECT", "0"}};
    for (size_t i = 0; i < BWS_COUNT(settings); i++)
        setenv(settings[i][0], settings[i][1], 1);
}

void bws_adjust_cray_settings(void)
{
    /* Under NUMA, Cray MPICH refuses to start a rank that spans domains. Under GPU it goes by the
     * rank's GPU, and only workers have one. BLOCK is the library's own default. */
    const char *policy = getenv("MPICH_OFI_NIC_POLICY");
    if (policy && (!strcasecmp(policy, "NUMA") || !strcasecmp(policy, "GPU")))
        setenv("MPICH_OFI_NIC_POLICY", "BLOCK", 1);
    /* Matching in hardware alone aborts a job whose root has many unread messages. */
    const char *mode = getenv("FI_CXI_RX_MATCH_MODE");
    if (!mode || !strcasecmp(mode, "hardware"))
        setenv("FI_CXI_RX_MATCH_MODE", "hybrid", 1);
}
