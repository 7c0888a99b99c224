# Built here so that the linters see it; tests/system/test_machine_code.py builds it four more ways.
if(CMAKE_SYSTEM_PROCESSOR MATCHES "x86_64|AMD64")
  add_executable(kernel_driver driver.c)
  target_link_libraries(kernel_driver PRIVATE bws_cpu)
endif()
