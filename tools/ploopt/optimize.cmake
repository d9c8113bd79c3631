# The library's sources, compiled once more for the command alone and optimized across files. The
# installed libraries can't share these objects, because they must link with any compiler.

if(CMAKE_C_COMPILER_ID STREQUAL "GNU")
  # Under its default limits, GCC stops inlining before it reaches the lexer's smallest functions.
  set(tuning --param=inline-unit-growth=150 --param=max-inline-insns-single=400
             --param=max-inline-insns-auto=60)
  # The work is on small structs, just written field by field. A vector load of one waits for
  # those stores, and x86's string instructions take longer to start than memset takes to end.
  list(APPEND tuning -fno-tree-vectorize)
  include(CheckCCompilerFlag)
  check_c_compiler_flag(-mstringop-strategy=libcall has_string_instructions)
  if(has_string_instructions)
    list(APPEND tuning -mstringop-strategy=libcall)
  endif()
endif()

# Any further arguments are flags.
function(link_optimized_library command)
  ploopt_compile_sources(${command}_lto)
  set_target_properties(${command} ${command}_lto PROPERTIES INTERPROCEDURAL_OPTIMIZATION ON)
  target_compile_options(${command}_lto PRIVATE ${tuning} ${ARGN})
  target_link_options(${command} PRIVATE ${tuning} ${ARGN})
  target_link_libraries(${command} PRIVATE ${command}_lto)
endfunction()

if(NOT PLOOPT_PGO OR CMAKE_CROSSCOMPILING OR NOT CMAKE_C_COMPILER_ID STREQUAL "GNU"
   OR CMAKE_C_COMPILER_VERSION VERSION_LESS 11)
  link_optimized_library(ploopt)
  return()
endif()

# GCC names a profile after its object file, which differs between the two builds. From GCC 11,
# -dumpbase names it instead.
set(profile ${CMAKE_CURRENT_BINARY_DIR}/profile)
foreach(source IN LISTS sources)
  file(RELATIVE_PATH name ${PROJECT_SOURCE_DIR} ${source})
  set_source_files_properties(${source} PROPERTIES COMPILE_OPTIONS "-dumpbase;${profile}/${name}")
endforeach()

add_executable(ploopt_profiler ${command_sources})
set_target_properties(ploopt_profiler PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
link_optimized_library(ploopt_profiler -fprofile-generate)
add_custom_command(TARGET ploopt_profiler POST_BUILD VERBATIM
                   COMMAND ${CMAKE_COMMAND} -Dcommand=$<TARGET_FILE:ploopt_profiler> -Dprofile=${profile}
                           -P ${CMAKE_CURRENT_LIST_DIR}/profile.cmake)

# Partial, so that what the profile does not reach is still optimized for speed.
link_optimized_library(ploopt -fprofile-use -fprofile-partial-training)
add_dependencies(ploopt_lto ploopt_profiler)
