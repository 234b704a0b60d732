# PROGRAM must print one line, the same for any number of ranks.
foreach(ranks 1 2 3 4)
  execute_process(COMMAND ${MPIEXEC} -n ${ranks} ${PROGRAM} 50 100
    OUTPUT_VARIABLE total COMMAND_ERROR_IS_FATAL ANY)
  if(ranks EQUAL 1)
    set(expected "${total}")
  endif()
  if(NOT total MATCHES "^total [1-9][0-9]*\\.[0-9]+\n$" OR NOT total STREQUAL expected)
    message(FATAL_ERROR "1 rank printed: ${expected}${ranks} printed: ${total}")
  endif()
endforeach()
