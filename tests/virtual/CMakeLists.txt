add_library(virtual_cluster STATIC cluster.c hosts.c)
target_link_libraries(virtual_cluster PUBLIC bws_cluster)

add_executable(test_fault_schedules test_fault_schedules.c)
target_link_libraries(test_fault_schedules PRIVATE virtual_cluster ${CMOCKA_LIBRARY})
add_test(NAME test_fault_schedules COMMAND test_fault_schedules)

add_executable(test_network_schedules test_network_schedules.c exchange.c)
target_link_libraries(test_network_schedules PRIVATE virtual_cluster ${CMOCKA_LIBRARY})
target_link_options(test_network_schedules PRIVATE LINKER:--wrap=bws_exchange)
add_test(NAME test_network_schedules COMMAND test_network_schedules)

add_executable(test_mishaps test_mishaps.c exchange.c journals.c)
target_link_libraries(test_mishaps PRIVATE virtual_cluster ${CMOCKA_LIBRARY})
target_link_options(test_mishaps PRIVATE LINKER:--wrap=bws_exchange,--wrap=bws_switch_path
  LINKER:--wrap=bws_journal_append,--wrap=bws_call_with_timeout,--wrap=unlink)
add_test(NAME test_mishaps COMMAND test_mishaps)

add_executable(test_port_rounds test_port_rounds.c exchange.c ports.c)
target_link_libraries(test_port_rounds PRIVATE virtual_cluster ${CMOCKA_LIBRARY})
target_link_options(test_port_rounds PRIVATE
  LINKER:--wrap=bws_exchange,--wrap=bws_session_play,--wrap=bws_leader_read_health)
add_test(NAME test_port_rounds COMMAND test_port_rounds)

add_executable(test_port_journals test_port_journals.c exchange.c journals.c ports.c)
target_link_libraries(test_port_journals PRIVATE virtual_cluster ${CMOCKA_LIBRARY})
target_link_options(test_port_journals PRIVATE
  LINKER:--wrap=bws_exchange,--wrap=bws_session_play,--wrap=bws_leader_read_health
  LINKER:--wrap=bws_journal_append,--wrap=bws_call_with_timeout,--wrap=unlink)
add_test(NAME test_port_journals COMMAND test_port_journals)
