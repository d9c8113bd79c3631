file(GLOB command_sources CONFIGURE_DEPENDS *.c)
add_executable(ploopt ${command_sources})

if(PLOOPT_LTO AND CMAKE_BUILD_TYPE STREQUAL "Release" AND NOT PLOOPT_SANITIZE)
  include(CheckIPOSupported)
  check_ipo_supported(RESULT use_lto)
endif()

if(use_lto)
  include(optimize.cmake)
else()
  target_link_libraries(ploopt PRIVATE ploopt_objects)
endif()

configure_file(ploopt.1.in ploopt.1 @ONLY)
install(TARGETS ploopt)
install(FILES ${CMAKE_CURRENT_BINARY_DIR}/ploopt.1 DESTINATION ${CMAKE_INSTALL_MANDIR}/man1)
install(FILES completion.bash RENAME ploopt
        DESTINATION ${CMAKE_INSTALL_DATADIR}/bash-completion/completions)
