# Sources that the build writes. Each function sets `out` to the C file's path.
set(generated ${PROJECT_BINARY_DIR}/generated)
set(scripts ${CMAKE_CURRENT_LIST_DIR}/scripts)
file(MAKE_DIRECTORY ${generated})

# Every file in a `sql`, `templates` or `data` folder under src; see src/base/embedded.h.
function(cudaenv_embed_files out)
  file(GLOB_RECURSE names CONFIGURE_DEPENDS RELATIVE ${PROJECT_SOURCE_DIR}/src src/*)
  list(FILTER names INCLUDE REGEX "/(sql|templates|data)/")
  file(CONFIGURE OUTPUT ${generated}/embedded.list CONTENT "${names}")
  list(TRANSFORM names PREPEND ${PROJECT_SOURCE_DIR}/src/)
  add_custom_command(
    OUTPUT ${generated}/embedded_files.c
    COMMAND ${CMAKE_COMMAND} -DROOT=${PROJECT_SOURCE_DIR}/src -DLIST=${generated}/embedded.list
            -DOUTPUT=${generated}/embedded_files.c -P ${scripts}/EmbedFiles.cmake
    DEPENDS ${names} ${generated}/embedded.list ${scripts}/EmbedFiles.cmake
    VERBATIM)
  set(${out} ${generated}/embedded_files.c PARENT_SCOPE)
endfunction()

# manifests/ as a checked SQLite database, and that database as an array.
function(cudaenv_embed_manifest out)
  find_program(SQLITE3_PROGRAM sqlite3 NO_CMAKE_FIND_ROOT_PATH)
  if(NOT SQLITE3_PROGRAM)
    message(FATAL_ERROR "The sqlite3 program is missing. ./setup installs what the build needs.")
  endif()
  file(GLOB_RECURSE tables CONFIGURE_DEPENDS manifests/*.tsv manifests/*.sql)
  add_custom_command(
    OUTPUT ${generated}/embedded_manifest.c ${PROJECT_BINARY_DIR}/manifest.db
    COMMAND ${CMAKE_COMMAND} -DSQLITE3=${SQLITE3_PROGRAM} -DROOT=${PROJECT_SOURCE_DIR}/manifests
            -DDATABASE=${PROJECT_BINARY_DIR}/manifest.db -DOUTPUT=${generated}/embedded_manifest.c
            -P ${scripts}/BuildManifest.cmake
    DEPENDS ${tables} ${scripts}/BuildManifest.cmake
    VERBATIM)
  set(${out} ${generated}/embedded_manifest.c PARENT_SCOPE)
endfunction()

# The command table: src/cli/commands/NAME.c defines ce_cmd_NAME.
function(cudaenv_list_commands out)
  file(GLOB files CONFIGURE_DEPENDS src/cli/commands/*.c)
  set(declarations "")
  set(rows "")
  foreach(file IN LISTS files)
    get_filename_component(name ${file} NAME_WE)
    string(APPEND declarations "extern const ce_command ce_cmd_${name};\n")
    string(APPEND rows "    &ce_cmd_${name},\n")
  endforeach()
  file(CONFIGURE OUTPUT ${generated}/commands.c CONTENT
       "#include \"cli/command.h\"\n${declarations}const ce_command *const ce_commands[] = {\n${rows}    NULL,\n};\n")
  set(${out} ${generated}/commands.c PARENT_SCOPE)
endfunction()
