add_executable(bench-scale scale.c)
target_link_libraries(bench-scale PRIVATE bws_cli)
add_executable(bench-cycles cycles.c)
target_link_libraries(bench-cycles PRIVATE bws_cpu)
