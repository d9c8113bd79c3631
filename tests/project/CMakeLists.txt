# Tests of the project as a whole: its layering, its manual and its packages.
if(Python3_FOUND)
  foreach(name includes examples manual)
    add_test(NAME project/${name} COMMAND ${Python3_EXECUTABLE} ${CMAKE_CURRENT_SOURCE_DIR}/${name}.py
                                          ${PROJECT_BINARY_DIR})
  endforeach()
else()
  ploopt_skip_suite(project "Python")
endif()

find_program(PKG_CONFIG pkg-config)
find_program(CXX_COMPILER c++)
find_program(SHLIBDEPS dpkg-shlibdeps)
if(NOT PKG_CONFIG OR NOT CXX_COMPILER OR NOT SHLIBDEPS)
  ploopt_skip_suite(install "pkg-config, a C++ compiler and dpkg-dev")
elseif(NOT PLOOPT_SANITIZE) # a user's program would not link with such a library
  add_test(NAME project/install COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/install.sh ${PROJECT_BINARY_DIR}
                                        ${CMAKE_C_COMPILER})
endif()
