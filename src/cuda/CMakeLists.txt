file(GLOB sources CONFIGURE_DEPENDS *.c)
add_library(bws_cuda STATIC ${sources} kernels.cu)
target_include_directories(bws_cuda SYSTEM PUBLIC ${CMAKE_CUDA_TOOLKIT_INCLUDE_DIRECTORIES})
target_link_libraries(bws_cuda PUBLIC bws_probe ${CMAKE_DL_LIBS})
# Without these, nvcc's launch stubs would make the program need the C++ library.
target_compile_options(bws_cuda PRIVATE
  "$<$<COMPILE_LANGUAGE:CUDA>:-Xcompiler=-fno-exceptions,-fno-threadsafe-statics>")
# The last releases of CUDA 12 warn of sm_70.
target_compile_options(bws_cuda PRIVATE "$<$<COMPILE_LANGUAGE:CUDA>:-Wno-deprecated-gpu-targets>")
if(BWS_WERROR)
  # A spill, on any architecture, would add traffic that is not counted.
  target_compile_options(bws_cuda PRIVATE
    "$<$<COMPILE_LANGUAGE:CUDA>:--Werror=all-warnings;-Xptxas=--warn-on-spills,--warn-on-local-memory-usage>")
endif()

# Otherwise nvcc's host compiler would link, and it may not be the one that compiled the C code.
if(TARGET bwsurvey)
  set_target_properties(bwsurvey PROPERTIES LINKER_LANGUAGE C)
endif()
