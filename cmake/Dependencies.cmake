# MPI, HDF5 and hwloc, from the system or from loaded modules.
set(THREADS_PREFER_PTHREAD_FLAG ON)
find_package(Threads REQUIRED)
find_package(MPI COMPONENTS C)
find_package(HDF5 COMPONENTS C HL)
find_package(PkgConfig QUIET)
if(PkgConfig_FOUND)
  pkg_check_modules(PC_HWLOC QUIET hwloc)
endif()
find_path(HWLOC_INCLUDE_DIR hwloc.h HINTS ${PC_HWLOC_INCLUDE_DIRS} ENV CPATH)
find_library(HWLOC_LIBRARY hwloc HINTS ${PC_HWLOC_LIBRARY_DIRS} ENV LIBRARY_PATH)

set(missing "")
if(NOT MPI_C_FOUND)
  string(APPEND missing "  MPI (Debian: libopenmpi-dev openmpi-bin; RHEL: openmpi-devel)\n")
endif()
if(NOT HDF5_FOUND OR HDF5_VERSION VERSION_LESS 1.10.2)
  string(APPEND missing "  HDF5 1.10.2 or later (Debian: libhdf5-dev; RHEL: hdf5-devel)\n")
endif()
if(NOT HWLOC_INCLUDE_DIR OR NOT HWLOC_LIBRARY OR (PC_HWLOC_FOUND AND PC_HWLOC_VERSION VERSION_LESS 2.1))
  string(APPEND missing "  hwloc 2.1 or later (Debian: libhwloc-dev; RHEL: hwloc-devel)\n")
endif()
if(missing)
  message(FATAL_ERROR "Install these, or load their modules:\n${missing}")
endif()

# Only the header of libibverbs is needed, from rdma-core 32 on. The library is loaded at run time.
include(CheckCSourceCompiles)
check_c_source_compiles("#include <infiniband/verbs.h>
  int main(void) { return sizeof(struct ibv_gid_entry); }" BWS_HAS_VERBS)
if(NOT BWS_HAS_VERBS)
  message(STATUS "RDMA ports will not be measured (Debian: libibverbs-dev; RHEL: rdma-core-devel)")
endif()

# A cluster's HDF5 module is often the parallel one, whose hdf5.h includes mpi.h.
if(HDF5_IS_PARALLEL)
  list(APPEND HDF5_LIBRARIES MPI::MPI_C)
endif()

# Open MPI speaks only PMIx unless it was built with Slurm's PMI. Knowing that lets `run` name the
# right --mpi flag before MPI_Init ends the process with a page of its own text.
set(BWS_MPI_SPEAKS_PMI ON)
get_filename_component(mpi_bin "${MPI_C_COMPILER}" DIRECTORY)
find_program(OMPI_INFO ompi_info HINTS "${mpi_bin}")
include(CheckSymbolExists)
set(CMAKE_REQUIRED_INCLUDES ${MPI_C_INCLUDE_DIRS})
check_symbol_exists(OPEN_MPI mpi.h BWS_IS_OPEN_MPI)
unset(CMAKE_REQUIRED_INCLUDES)
if(BWS_IS_OPEN_MPI AND OMPI_INFO)
  execute_process(COMMAND "${OMPI_INFO}" --parsable OUTPUT_VARIABLE components ERROR_QUIET RESULT_VARIABLE failed)
  if(NOT failed AND NOT components MATCHES "mca:pmix:(s1|s2|cray):")
    set(BWS_MPI_SPEAKS_PMI OFF)
  endif()
endif()

# The value of srun --mpi that messages advise.
if(BWS_IS_OPEN_MPI)
  set(BWS_SRUN_MPI pmix)
else()
  set(BWS_SRUN_MPI pmi2)
endif()
