# Each folder here is one ctest test. To run single files: build/lit -v tests/lit/AREA/FILE.ir
find_program(LIT NAMES lit lit.py llvm-lit NAMES_PER_DIR
             HINTS ${llvm_bin} ${llvm_bin}/../build/utils/lit ${llvm_bin}/../utils/lit)
if(NOT FILECHECK OR NOT LIT OR NOT Python3_FOUND)
  ploopt_skip_suite(lit "Python, lit and FileCheck (llvm-N-tools)")
  return()
endif()

configure_file(lit.in ${PROJECT_BINARY_DIR}/lit @ONLY)

file(GLOB files RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} CONFIGURE_DEPENDS */*.ir)
list(TRANSFORM files REPLACE "/.*" "" OUTPUT_VARIABLE areas)
list(REMOVE_DUPLICATES areas)
foreach(area IN LISTS areas)
  add_test(NAME lit/${area} COMMAND ${PROJECT_BINARY_DIR}/lit -sv ${CMAKE_CURRENT_SOURCE_DIR}/${area})
endforeach()
