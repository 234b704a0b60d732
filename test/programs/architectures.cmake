# LIBRARY must hold machine code for these GPUs. Such code carries the options that it was made with.
foreach(architecture 80 90)
  file(STRINGS ${LIBRARY} options REGEX "-arch sm_${architecture} ")
  if(NOT options)
    message(FATAL_ERROR "${LIBRARY} has no code for sm_${architecture}")
  endif()
endforeach()
