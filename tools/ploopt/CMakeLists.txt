file(GLOB command_sources CONFIGURE_DEPENDS *.c)
add_executable(ploopt ${command_sources})

if(PLOOPT_LTO AND CMAKE_BUILD_TYPE STREQUAL "Release" AND NOT PLOOPT_SANITIZE)
  include(CheckIPOSupported)
  check_ipo_supported(RESULT use_lto)
endif()

if(use_lto)
  # Objects of its own, because the installed libraries must link with any compiler.
  ploopt_compile_sources(ploopt_lto_objects)
  set_target_properties(ploopt ploopt_lto_objects PROPERTIES INTERPROCEDURAL_OPTIMIZATION ON)
  target_link_libraries(ploopt PRIVATE ploopt_lto_objects)
  if(CMAKE_C_COMPILER_ID STREQUAL "GNU")
    # Under its default limits, GCC stops inlining before it reaches the lexer's smallest functions.
    set(tuning --param=inline-unit-growth=150 --param=max-inline-insns-single=400
               --param=max-inline-insns-auto=60)
    # The work is on small structs, just written field by field. A vector load of one waits for
    # those stores, and x86's string instructions take longer to start than memset takes to end.
    list(APPEND tuning -fno-tree-vectorize)
    include(CheckCCompilerFlag)
    check_c_compiler_flag(-mstringop-strategy=libcall has_string_instructions)
    if(has_string_instructions)
      list(APPEND tuning -mstringop-strategy=libcall)
    endif()
    target_compile_options(ploopt_lto_objects PRIVATE ${tuning})
    target_link_options(ploopt PRIVATE ${tuning})
  endif()
else()
  target_link_libraries(ploopt PRIVATE ploopt_objects)
endif()

configure_file(ploopt.1.in ploopt.1 @ONLY)
install(TARGETS ploopt)
install(FILES ${CMAKE_CURRENT_BINARY_DIR}/ploopt.1 DESTINATION ${CMAKE_INSTALL_MANDIR}/man1)
install(FILES completion.bash RENAME ploopt
        DESTINATION ${CMAKE_INSTALL_DATADIR}/bash-completion/completions)
