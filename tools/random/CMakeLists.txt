file(GLOB random_sources CONFIGURE_DEPENDS *.c)
add_executable(ploopt-random ${random_sources})
target_link_libraries(ploopt-random PRIVATE ploopt_core)

if(PLOOPT_TESTS)
  add_test(NAME random/pipelines COMMAND ploopt-random -check=3000 -ends -must-fire)
  add_test(NAME random/standard COMMAND ploopt-random -check=1000 -ends -O -target=tiny -seed=3001)
  # Among so many passes, random pipelines give these too few programs with a near miss.
  add_test(NAME random/tiles COMMAND ploopt-random -check=1500 -ends -kind=buffers
                                     "-pass=peel,tile-fuse{sizes=2,3,2},lower")
  add_test(NAME random/strips COMMAND ploopt-random -check=500 -ends -kind=buffers
                                      "-pass=tile{loops size=4}")
  add_test(NAME random/reductions COMMAND ploopt-random -check=500 -ends -kind=buffers
                                          "-pass=tile{sizes=2,3,2 op=linalg.reduce}")
  add_test(NAME random/overlaps COMMAND ploopt-random -check=500 -ends -kind=buffers -pass=lower
                                        -args-may-alias)
endif()
