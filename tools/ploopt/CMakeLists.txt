file(GLOB command_sources CONFIGURE_DEPENDS *.c)
add_executable(ploopt ${command_sources})
target_link_libraries(ploopt PRIVATE ploopt_objects)
