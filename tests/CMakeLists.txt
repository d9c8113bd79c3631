# A suite whose tools are missing is an error under PLOOPT_TESTS=ON. Otherwise the build goes on,
# and ctest lists the suite as not run.
function(ploopt_skip_suite suite needs)
  if(NOT PLOOPT_TESTS STREQUAL "AUTO")
    message(FATAL_ERROR "The ${suite} tests need ${needs}")
  endif()
  message(STATUS "Skipping the ${suite} tests, which need ${needs}")
  add_test(NAME ${suite} COMMAND ${CMAKE_COMMAND} -E false)
  set_tests_properties(${suite} PROPERTIES DISABLED ON)
endfunction()

find_package(Python3 3.8 QUIET COMPONENTS Interpreter)

# Debian and Ubuntu keep each version of LLVM's tools in a folder of its own. The newest is first.
file(GLOB llvm_roots /usr/lib/llvm-[1-9][0-9])
list(SORT llvm_roots ORDER DESCENDING)
find_program(FILECHECK FileCheck HINTS ${llvm_roots} PATH_SUFFIXES bin)
if(FILECHECK)
  get_filename_component(llvm_bin ${FILECHECK} REALPATH)
  get_filename_component(llvm_bin ${llvm_bin} DIRECTORY)
endif()

add_subdirectory(unit)
add_subdirectory(lit)
add_subdirectory(project)
