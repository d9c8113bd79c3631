# Every build compiles the target, but only one for fuzzing can link it. See `run`.
add_library(fuzz_target OBJECT mutator.c target.c)
target_link_libraries(fuzz_target PRIVATE ploopt_objects)
target_include_directories(fuzz_target PRIVATE ${PROJECT_SOURCE_DIR}/src)

if(PLOOPT_SANITIZE MATCHES "fuzzer-no-link")
  add_executable(ploopt-fuzz)
  target_link_libraries(ploopt-fuzz PRIVATE fuzz_target ploopt_objects)
  target_link_options(ploopt-fuzz PRIVATE -fsanitize=fuzzer)
endif()
