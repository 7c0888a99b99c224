# A project of its own, for scripts/gpu-check: the CUDA back end with no MPI, HDF5 or hwloc.
cmake_minimum_required(VERSION 3.18)
project(bwsurvey_gpu_check LANGUAGES C)

set(BWS_CUDA_DEPTH "" CACHE STRING "Loads in flight for each thread, if not the product's")
if(BWS_CUDA_DEPTH)
  add_compile_definitions(BWS_CUDA_DEPTH=${BWS_CUDA_DEPTH})
endif()

get_filename_component(root ../.. ABSOLUTE)
set(CMAKE_BUILD_TYPE Release)
set(CMAKE_C_STANDARD 11)
set(CMAKE_CUDA_STANDARD 17) # for CUB
include(${root}/cmake/FindCudaCompiler.cmake)
if(NOT BWS_HAS_CUDA)
  message(FATAL_ERROR "This needs nvcc 12 or later, on PATH or in CUDACXX")
endif()
find_package(Threads REQUIRED)
add_compile_definitions(_GNU_SOURCE)
# Architectures compile side by side, and compute-sanitizer can name a line.
add_compile_options("$<$<COMPILE_LANGUAGE:CUDA>:--threads=0;-lineinfo>")
include_directories(${root}/include ${root}/src ${root}/tests/cuda)

file(GLOB sources CONFIGURE_DEPENDS ${root}/src/util/*.c ${root}/src/model/*.c)
list(FILTER sources EXCLUDE REGEX "/build_info\\.c$")
foreach(source probe/binding probe/outcome probe/race probe/sampler topology/gpu_access topology/gpus)
  list(APPEND sources ${root}/src/${source}.c)
endforeach()
add_library(bws_probe STATIC ${sources})
target_link_libraries(bws_probe PUBLIC m Threads::Threads)
target_link_options(bws_probe INTERFACE LINKER:--wrap=free) # see src/util/guard.c
add_subdirectory(${root}/src/cuda cuda)

add_library(rig STATIC ${root}/tests/cuda/rig.c)
target_link_libraries(rig PUBLIC bws_cuda)
link_libraries(rig)
add_executable(device_checks ${root}/tests/cuda/device_checks.c)
add_executable(gpu_benchmark benchmark.c reduction.cu)
add_executable(gpu_passes passes.c)
