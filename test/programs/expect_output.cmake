# Runs COMMAND, which must end with the exit code STATUS and print something that matches OUTPUT.
# CTest's own check of the output ignores the exit code, and so a sanitizer's report at exit.
execute_process(COMMAND ${COMMAND} RESULT_VARIABLE status OUTPUT_VARIABLE output ERROR_VARIABLE output)
if(NOT status STREQUAL STATUS OR NOT output MATCHES "${OUTPUT}" OR output MATCHES "Sanitizer|runtime error:")
  message(FATAL_ERROR "expected the exit code ${STATUS} and \"${OUTPUT}\", but got ${status} and:\n${output}")
endif()
