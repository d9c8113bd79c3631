# The libraries that users link, what lets their builds find them, and the .deb and the tarball.

add_library(ploopt_shared SHARED $<TARGET_OBJECTS:ploopt_objects>)
set_target_properties(ploopt_shared PROPERTIES EXPORT_NAME ploopt VERSION ${PROJECT_VERSION}
                      SOVERSION ${PROJECT_VERSION_MAJOR})

# An archive has no hidden names. So its members are linked into one, whose internal names can then
# be made local, and a user's own arena_alloc or map_get does not collide with ours.
if(CMAKE_EXECUTABLE_FORMAT STREQUAL "ELF")
  add_custom_command(OUTPUT ploopt.o
                     COMMAND ${CMAKE_LINKER} -r -o ploopt.o $<TARGET_OBJECTS:ploopt_objects>
                     COMMAND ${CMAKE_OBJCOPY} --localize-hidden ploopt.o
                     DEPENDS ploopt_objects $<TARGET_OBJECTS:ploopt_objects>
                     COMMAND_EXPAND_LISTS VERBATIM)
  add_library(ploopt_static STATIC ${CMAKE_CURRENT_BINARY_DIR}/ploopt.o)
else()
  add_library(ploopt_static STATIC $<TARGET_OBJECTS:ploopt_objects>)
endif()
set_target_properties(ploopt_static PROPERTIES EXPORT_NAME static LINKER_LANGUAGE C)

foreach(library ploopt_shared ploopt_static)
  set_target_properties(${library} PROPERTIES OUTPUT_NAME ploopt
                        ARCHIVE_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}
                        LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
  target_include_directories(${library} INTERFACE $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>
                             $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>)
  if(HAS_LIBM)
    target_link_libraries(${library} PRIVATE m)
  endif()
endforeach()
add_library(ploopt::ploopt ALIAS ploopt_shared)
add_library(ploopt::static ALIAS ploopt_static)

install(TARGETS ploopt_shared ploopt_static EXPORT ploopt)
install(DIRECTORY ${PROJECT_SOURCE_DIR}/include/ TYPE INCLUDE)
install(DIRECTORY ${PROJECT_SOURCE_DIR}/docs TYPE DOC)
install(FILES ${PROJECT_SOURCE_DIR}/README.md ${PROJECT_SOURCE_DIR}/LICENSE TYPE DOC)

include(CMakePackageConfigHelpers)
set(package_folder ${CMAKE_INSTALL_LIBDIR}/cmake/ploopt)
write_basic_package_version_file(ploopt-config-version.cmake COMPATIBILITY SameMajorVersion)
install(EXPORT ploopt NAMESPACE ploopt:: FILE ploopt-config.cmake DESTINATION ${package_folder})
install(FILES ${CMAKE_CURRENT_BINARY_DIR}/ploopt-config-version.cmake DESTINATION ${package_folder})

# Relative to the .pc file, so that the tarball works wherever it is unpacked.
file(RELATIVE_PATH pc_to_include ${CMAKE_INSTALL_FULL_LIBDIR}/pkgconfig
     ${CMAKE_INSTALL_FULL_INCLUDEDIR})
configure_file(ploopt.pc.in ploopt.pc @ONLY)
install(FILES ${CMAKE_CURRENT_BINARY_DIR}/ploopt.pc DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)

set(CPACK_GENERATOR DEB TGZ)
set(CPACK_PACKAGE_NAME ploopt)
set(CPACK_PACKAGE_VENDOR ploopt)
set(CPACK_PACKAGE_CONTACT "The ploopt project")
set(CPACK_PACKAGE_DESCRIPTION "Fuses, tiles and simplifies the loops of MLIR files, and writes IR or C.
This package holds the command, the C library and the manual.")
set(CPACK_RESOURCE_FILE_LICENSE ${PROJECT_SOURCE_DIR}/LICENSE)
set(CPACK_STRIP_FILES ON)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION devel)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
include(CPack)
