#include "build_config.h"
#include "cli/commands.h"
#include "cpu/backend.h"
#if BWS_HAS_CUDA
#include "cuda/backend.h"
#endif
#if BWS_HAS_VERBS
#include "rdma/driver.h"
#endif

int main(int argc, char **argv)
{
    bws_platform platform = {
        .discover_topology = bws_topology_discover, .cpu = &bws_cpu_backend, .sysfs_root = ""};
#if BWS_HAS_CUDA
    platform.gpu = &bws_cuda_backend;
#endif
#if BWS_HAS_VERBS
    platform.ports = &bws_verbs_driver;
#endif
    return bws_main(argc, argv, &platform);
}
