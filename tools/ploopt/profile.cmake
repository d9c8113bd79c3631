# Runs the instrumented `command` on the kernels, which leaves its counts in the folder `profile`.

function(train)
  execute_process(${ARGN} RESULTS_VARIABLE statuses OUTPUT_QUIET)
  list(REMOVE_ITEM statuses 0)
  if(statuses)
    list(JOIN ARGN " " words)
    message(FATAL_ERROR "Training the profile failed (${statuses}): ${words}")
  endif()
endfunction()

file(REMOVE_RECURSE ${profile})
file(GLOB kernels ${CMAKE_CURRENT_LIST_DIR}/../kernels/*.ir)
foreach(kernel IN LISTS kernels)
  # These files are small. On a large one, most of the time goes into reading and printing.
  foreach(repeat RANGE 7)
    train(COMMAND ${command} -pass=lower,parallelize ${kernel} COMMAND ${command} -pass=fuse,licm)
  endforeach()
  train(COMMAND ${command} -O ${kernel})
  train(COMMAND ${command} -O -fast-math -emit=c ${kernel})
endforeach()
