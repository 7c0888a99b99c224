# The host that bwsurvey-sim stands for where SIM_TOPOLOGY is unset. It belongs to the build and not
# to the environment, which Slurm's hooks do not pass on.
set(BWS_SIM_HOST "" CACHE STRING "Another default host for the simulator, as lstopo -i takes it")
set(host "${BWS_SIM_HOST}")
if(NOT host)
  set(host "pack:1 [numa(memory=32GiB)] l3:1(size=32MiB) l2:2(size=2MiB) l1d:1(size=32KiB) core:1 pu:1")
endif()

find_program(LSTOPO lstopo-no-graphics REQUIRED)
set(xml ${CMAKE_CURRENT_BINARY_DIR}/host.xml)
execute_process(COMMAND ${LSTOPO} -i "${host}" --of xml -f ${xml} RESULT_VARIABLE failed)
if(failed)
  message(FATAL_ERROR "lstopo cannot read BWS_SIM_HOST, '${host}'")
endif()

target_sources(bwsurvey-sim PRIVATE host.c)
target_compile_definitions(bwsurvey-sim PRIVATE SIM_DEFAULT_HOST="${xml}")
target_link_options(bwsurvey-sim PRIVATE LINKER:--wrap=bws_own_affinity)
