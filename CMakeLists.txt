cmake_minimum_required(VERSION 3.16)
project(ploopt VERSION 0.1.0 LANGUAGES C DESCRIPTION "A loop-fusion optimizer for MLIR-like IR")

option(PLOOPT_LTO "Optimize the command across files in Release builds, where the compiler can" ON)
option(PLOOPT_PGO "With PLOOPT_LTO and GCC, optimize the command by a profile taken in the build" OFF)
option(PLOOPT_WERROR "Treat warnings as errors" OFF)
set(PLOOPT_SANITIZE "" CACHE STRING "Sanitizers to build with, such as address,undefined")
set(PLOOPT_TESTS AUTO CACHE STRING "ON, OFF, or AUTO for the tests whose tools are installed")

if(NOT CMAKE_BUILD_TYPE AND NOT CMAKE_CONFIGURATION_TYPES)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "Debug, Release, RelWithDebInfo or MinSizeRel" FORCE)
endif()

set(CMAKE_C_STANDARD 11)
set(CMAKE_C_STANDARD_REQUIRED ON)
set(CMAKE_C_EXTENSIONS OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})

if(CMAKE_C_COMPILER_ID MATCHES "GNU|Clang")
  add_compile_options(-Wall -Wextra -Wpedantic -Wshadow -Wstrict-prototypes -Wmissing-prototypes
                      -Wvla $<$<BOOL:${PLOOPT_WERROR}>:-Werror>)
  # The interpreter and constant folding are exact to the bit, so a * b + c must round twice.
  add_compile_options(-ffp-contract=off)
  # Assertions stay in every build: stopping is better than printing a wrong program.
  add_compile_options(-UNDEBUG)
  # They name their files, which must not make the binaries depend on where the source is.
  add_compile_options(-fmacro-prefix-map=${PROJECT_SOURCE_DIR}/=)
endif()

if(PLOOPT_SANITIZE)
  add_compile_options(-fsanitize=${PLOOPT_SANITIZE} -fno-sanitize-recover=all
                      -fno-omit-frame-pointer -g)
  add_link_options(-fsanitize=${PLOOPT_SANITIZE})
  add_compile_definitions(PLOOPT_EXACT_CHUNKS)
endif()

# The linker is asked, because find_library does not search a compiler's own sysroot.
include(CheckLibraryExists)
check_library_exists(m fma "" HAS_LIBM)
file(GLOB_RECURSE sources CONFIGURE_DEPENDS src/*.c)

function(ploopt_compile_sources target)
  add_library(${target} OBJECT ${sources})
  target_include_directories(${target} PUBLIC ${PROJECT_SOURCE_DIR}/include
                             PRIVATE ${PROJECT_SOURCE_DIR}/src)
  target_compile_definitions(${target} PRIVATE PLOOPT_VERSION="${PROJECT_VERSION}")
  target_link_libraries(${target} PUBLIC $<$<BOOL:${HAS_LIBM}>:m>)
  set_target_properties(${target} PROPERTIES POSITION_INDEPENDENT_CODE ON C_VISIBILITY_PRESET hidden)
endfunction()

ploopt_compile_sources(ploopt_objects)

# Tests and development tools link ploopt_core, which opens the internal headers to them.
add_library(ploopt_core STATIC)
target_link_libraries(ploopt_core PUBLIC ploopt_objects)
target_include_directories(ploopt_core PUBLIC src)

include(GNUInstallDirs)
file(GLOB tools CONFIGURE_DEPENDS tools/*/CMakeLists.txt)
enable_testing()
foreach(tool IN LISTS tools)
  get_filename_component(folder ${tool} DIRECTORY)
  add_subdirectory(${folder})
endforeach()

if(PLOOPT_TESTS)
  add_subdirectory(tests)
endif()
