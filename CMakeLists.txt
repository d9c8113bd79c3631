cmake_minimum_required(VERSION 3.16)
project(ploopt VERSION 0.1.0 LANGUAGES C)

set(CMAKE_C_STANDARD 11)
set(CMAKE_C_STANDARD_REQUIRED ON)
set(CMAKE_C_EXTENSIONS OFF)

file(GLOB_RECURSE sources CONFIGURE_DEPENDS src/*.c)
add_library(ploopt_core STATIC ${sources})
target_include_directories(ploopt_core PUBLIC src include)
target_compile_options(ploopt_core PUBLIC -Wall -Wextra -Wpedantic -Wshadow -Wstrict-prototypes -Wmissing-prototypes -Wvla)
