from pathlib import Path

from spack.package import depends_on, license, version

try:
    from spack.package import EnvironmentModifications
    from spack_repo.builtin.build_systems.cmake import CMakePackage
    from spack_repo.builtin.build_systems.cuda import CudaPackage
except ImportError:  # before Spack 1.0
    from spack.package import CMakePackage, CudaPackage
    from spack.util.environment import EnvironmentModifications


class Bwsurvey(CMakePackage, CudaPackage):  # type: ignore[misc]
    """Measures the memory bandwidth of every NUMA domain and GPU of a cluster in one job, and
    names the hosts that are slow, corrupt or missing."""

    # The checkout that holds this file.
    git = Path(__file__).resolve().parents[6].as_uri()

    license("MIT")

    version("0.3.0", branch="main")

    depends_on("c", type="build")
    depends_on("cxx", type="build", when="+cuda")
    depends_on("cmake@3.18:", type="build")
    depends_on("pkgconfig", type="build")
    depends_on("mpi")
    depends_on("hdf5@1.10.2: +hl")
    depends_on("hwloc@2.1:")
    depends_on("rdma-core@32:")
    depends_on("cuda@12:", when="+cuda")

    def cmake_args(self) -> "list[str]":
        args = [
            self.define("MPI_C_COMPILER", self.spec["mpi"].mpicc),
            self.define_from_variant("BWS_CUDA", "cuda"),
        ]
        if self.spec.satisfies("+cuda") and not self.spec.satisfies("cuda_arch=none"):
            architectures = self.spec.variants["cuda_arch"].value
            args.append(self.define("CMAKE_CUDA_ARCHITECTURES", architectures))
        return args

    def setup_run_environment(self, env: EnvironmentModifications) -> None:
        env.set("BWSURVEY_ROOT", self.prefix)
