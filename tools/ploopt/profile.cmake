# Runs the instrumented `command` on the kernels, which leaves its counts in the folder `profile`.
# A failed run does not stop the build: it costs only speed, and the tests judge the results.

file(REMOVE_RECURSE ${profile})
file(GLOB kernels ${CMAKE_CURRENT_LIST_DIR}/../kernels/*.ir)
foreach(kernel IN LISTS kernels)
  execute_process(COMMAND ${command} -pass=lower,parallelize ${kernel}
                  COMMAND ${command} -pass=fuse,licm OUTPUT_QUIET)
endforeach()
