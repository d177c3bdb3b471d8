# The program that bench/readers.py times. It needs liblzma 5.4, so it is built only on request.
add_executable(unpack_with EXCLUDE_FROM_ALL bench/unpack_with.c)
target_link_libraries(unpack_with PRIVATE cudaenv_core)
