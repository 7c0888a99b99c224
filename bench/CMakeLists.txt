add_executable(bench-scale scale.c)
target_link_libraries(bench-scale PRIVATE bws_cli)
