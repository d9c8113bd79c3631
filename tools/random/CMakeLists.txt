file(GLOB random_sources CONFIGURE_DEPENDS *.c)
add_executable(ploopt-random ${random_sources})
target_link_libraries(ploopt-random PRIVATE ploopt_core)

if(PLOOPT_TESTS)
  add_test(NAME random COMMAND ploopt-random -check=2000 -must-fire)
endif()
