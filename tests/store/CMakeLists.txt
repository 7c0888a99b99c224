foreach(name test_flipped_bits test_journal)
  add_executable(${name} ${name}.c)
  target_include_directories(${name} PRIVATE ../unit)
  target_compile_definitions(${name} PRIVATE TEST_DATA="${PROJECT_SOURCE_DIR}/tests/data")
  target_link_libraries(${name} PRIVATE bws_store ${CMOCKA_LIBRARY})
  add_test(NAME ${name} COMMAND ${name})
endforeach()

target_link_options(test_journal PRIVATE LINKER:--wrap=fdatasync)

# HDF5 leaks after a wrong checksum.
set_tests_properties(
  test_flipped_bits
  PROPERTIES TIMEOUT 600 ENVIRONMENT LSAN_OPTIONS=suppressions=${PROJECT_SOURCE_DIR}/tests/lsan.supp)
