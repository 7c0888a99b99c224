find_path(CMOCKA_INCLUDE_DIR cmocka.h HINTS ENV CPATH REQUIRED)
find_library(CMOCKA_LIBRARY cmocka HINTS ENV LIBRARY_PATH REQUIRED)
include_directories(.)
include_directories(SYSTEM ${CMOCKA_INCLUDE_DIR})

add_executable(bwsurvey-sim sim/main.c sim/network.c)
target_link_options(bwsurvey-sim PRIVATE LINKER:--wrap=bws_exchange)
target_link_libraries(bwsurvey-sim PRIVATE bws_cli)

file(GLOB unit_tests CONFIGURE_DEPENDS unit/test_*.c)
foreach(source ${unit_tests})
  get_filename_component(name ${source} NAME_WE)
  add_executable(${name} ${source})
  target_link_libraries(${name} PRIVATE bws_cli bws_cpu ${CMOCKA_LIBRARY})
  add_test(NAME ${name} COMMAND ${name})
endforeach()

# HDF5 leaks a little for each file that it opens in memory.
set_tests_properties(test_check_formats PROPERTIES
  ENVIRONMENT LSAN_OPTIONS=suppressions=${CMAKE_CURRENT_SOURCE_DIR}/lsan.supp)

target_compile_definitions(test_causes PRIVATE BWS_DOCS="${PROJECT_SOURCE_DIR}/docs")

target_compile_definitions(test_api PRIVATE TEST_DATA="${CMAKE_CURRENT_SOURCE_DIR}/data")

# A folder of tests that needs a build of its own brings a CMakeLists.txt.
file(GLOB suites CONFIGURE_DEPENDS */CMakeLists.txt)
foreach(suite ${suites})
  get_filename_component(folder ${suite} DIRECTORY)
  add_subdirectory(${folder})
endforeach()
