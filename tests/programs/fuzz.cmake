# .ci/steps/30-fuzz.sh links these with libFuzzer. Here they are only kept compiling.
if(NOT WIN32)
  file(GLOB fuzz_sources CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/tests/fuzz/*.c)
  add_library(fuzz_targets OBJECT ${fuzz_sources})
  target_link_libraries(fuzz_targets PRIVATE cudaenv_core)
endif()
