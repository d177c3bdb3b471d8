# Third-party libraries, gathered in the target cudaenv_dependencies.
#
# Loading shared libraries would take most of the time of `cudaenv run` and `activate`, so static
# ones are preferred, and a shared libcurl is loaded only when a download starts.
include(CheckCSourceCompiles)
option(CUDAENV_PREFER_STATIC "Link static libraries where there are any" ON)
option(CUDAENV_LOAD_CURL "Load a shared libcurl at the first download instead of linking it" ON)

add_library(cudaenv_dependencies INTERFACE)
find_package(Threads REQUIRED)

# Sets NAME_INCLUDE and NAME_LIBRARY. The first of the library's names is NAME.
function(cudaenv_find header)
  list(GET ARGN 0 name)
  find_path(${name}_INCLUDE ${header})
  find_library(${name}_LIBRARY NAMES ${ARGN})
  if(NOT ${name}_INCLUDE OR NOT ${name}_LIBRARY)
    message(FATAL_ERROR "lib${name} (${header}) is missing. ./setup installs what the build needs.")
  endif()
  target_include_directories(cudaenv_dependencies SYSTEM INTERFACE ${${name}_INCLUDE})
endfunction()

# Sets `out` to the static library that lies beside a shared one, or else to that one.
function(cudaenv_static_twin out library)
  string(REGEX REPLACE "\\.so$" ".a" twin "${library}")
  if(CUDAENV_PREFER_STATIC AND EXISTS "${twin}")
    set(${out} "${twin}" PARENT_SCOPE)
  else()
    set(${out} "${library}" PARENT_SCOPE)
  endif()
endfunction()

set(found_libraries "")
set(static_libraries "")
macro(cudaenv_require header name)
  cudaenv_find(${header} ${name} ${ARGN})
  cudaenv_static_twin(twin "${${name}_LIBRARY}")
  list(APPEND found_libraries "${${name}_LIBRARY}")
  list(APPEND static_libraries "${twin}")
endmacro()

cudaenv_find(curl/curl.h curl)
if(CUDAENV_LOAD_CURL AND curl_LIBRARY MATCHES "\\.so$")
  get_filename_component(curl_file "${curl_LIBRARY}" REALPATH)
  set_source_files_properties(src/net/libcurl.c PROPERTIES
                              COMPILE_DEFINITIONS "CE_LOAD_CURL=\"${curl_file}\"")
else()
  target_link_libraries(cudaenv_dependencies INTERFACE ${curl_LIBRARY})
  # The libcurl of portable Linux builds has its TLS library beside it.
  get_filename_component(curl_folder "${curl_LIBRARY}" DIRECTORY)
  if(curl_LIBRARY MATCHES "\\.a$" AND EXISTS "${curl_folder}/libssl.a")
    target_link_libraries(cudaenv_dependencies INTERFACE
                          "${curl_folder}/libssl.a" "${curl_folder}/libcrypto.a")
  endif()
endif()

# ISA-L is optional: it inflates two to three times as fast as zlib. A shared one is loaded like
# libcurl, but only in the very version whose headers were compiled in.
find_path(isal_INCLUDE isa-l/igzip_lib.h)
find_library(isal_LIBRARY isal)
if(isal_INCLUDE AND isal_LIBRARY)
  set(isal_definitions CE_HAVE_ISAL)
  cudaenv_static_twin(isal_file "${isal_LIBRARY}")
  if(isal_file MATCHES "\\.so$")
    get_filename_component(isal_file "${isal_file}" REALPATH)
    list(APPEND isal_definitions "CE_LOAD_ISAL=\"${isal_file}\"")
  else()
    target_link_libraries(cudaenv_dependencies INTERFACE ${isal_file})
  endif()
  target_include_directories(cudaenv_dependencies SYSTEM INTERFACE ${isal_INCLUDE})
  set_source_files_properties(src/archive/codec/deflate.c PROPERTIES
                              COMPILE_DEFINITIONS "${isal_definitions}")
endif()

cudaenv_require(archive.h archive)
cudaenv_require(sqlite3.h sqlite3)
cudaenv_require(jansson.h jansson)
cudaenv_require(yaml.h yaml)
cudaenv_require(pcre2.h pcre2-8)
cudaenv_require(nettle/sha2.h nettle)
cudaenv_require(xxhash.h xxhash)
cudaenv_require(lzma.h lzma)
cudaenv_require(zstd.h zstd)
cudaenv_require(lz4.h lz4)
cudaenv_require(bzlib.h bz2)
cudaenv_require(zlib.h z)

# The decoders are too slow to test without optimisation.
if(NOT MSVC AND CMAKE_BUILD_TYPE STREQUAL Debug)
  set_source_files_properties(src/archive/codec/bzip2_block.c src/base/hash.c PROPERTIES
                              COMPILE_OPTIONS -O2)
endif()

set(system_libraries Threads::Threads ${CMAKE_DL_LIBS})
if(UNIX)
  list(APPEND system_libraries m)
endif()

# A distribution's static libraries may need others, or may not suit a position-independent program.
if(NOT static_libraries STREQUAL found_libraries)
  set(CMAKE_REQUIRED_INCLUDES ${archive_INCLUDE} ${sqlite3_INCLUDE})
  set(CMAKE_REQUIRED_LIBRARIES ${static_libraries} ${system_libraries})
  check_c_source_compiles([[
    #include <archive.h>
    #include <sqlite3.h>
    int main(void) {
      struct archive *a = archive_read_new();
      return archive_read_support_format_7zip(a) + archive_read_support_format_tar(a) +
             archive_read_support_filter_compress(a) + archive_read_support_filter_lz4(a) +
             archive_read_support_filter_lzop(a) + sqlite3_initialize();
    }]] CUDAENV_STATIC_LIBRARIES_LINK)
  unset(CMAKE_REQUIRED_INCLUDES)
  unset(CMAKE_REQUIRED_LIBRARIES)
  if(CUDAENV_STATIC_LIBRARIES_LINK)
    set(found_libraries ${static_libraries})
  endif()
endif()
target_link_libraries(cudaenv_dependencies INTERFACE ${found_libraries} ${system_libraries})
