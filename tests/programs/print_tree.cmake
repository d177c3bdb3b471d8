add_executable(print_tree ${CMAKE_CURRENT_LIST_DIR}/print_tree.c)
target_link_libraries(print_tree PRIVATE cudaenv_core)
