file(GLOB random_sources CONFIGURE_DEPENDS *.c)
add_executable(ploopt-random ${random_sources})
target_link_libraries(ploopt-random PRIVATE ploopt_core)

if(PLOOPT_TESTS)
  add_test(NAME random/pipelines COMMAND ploopt-random -check=3000 -ends -must-fire)
  add_test(NAME random/standard COMMAND ploopt-random -check=1000 -ends -O -target=tiny -seed=3001)
endif()
