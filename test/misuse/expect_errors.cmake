# Compiles FILE once with COMPILER. For each line that ends in "// error: TEXT", the output must
# name that line, and have an error that matches TEXT.
cmake_minimum_required(VERSION 3.25)
execute_process(COMMAND ${COMPILER} ${FILE} OUTPUT_VARIABLE output ERROR_VARIABLE output)
# Compilers quote the source, whose comments would match themselves.
string(REGEX REPLACE "// error: [^\n]*" "" output "${output}")
file(READ ${FILE} source)
string(REGEX REPLACE "[][;]" "." source "${source}")
string(REPLACE "\n" ";" lines "${source}")
get_filename_component(name ${FILE} NAME)

set(number 0)
foreach(line IN LISTS lines)
  math(EXPR number "${number} + 1")
  if(NOT line MATCHES "// error: (.+)")
    continue()
  endif()
  set(text "${CMAKE_MATCH_1}")
  set(checked ON)
  if(NOT output MATCHES "${name}[:(]${number}[:)]|line ${number} of [^\n]*${name}"
      OR NOT output MATCHES "error[^\n]*(${text})")
    string(APPEND missing "${number}: ${line}\n")
  endif()
endforeach()

if(missing OR NOT checked)
  message(FATAL_ERROR "${output}\nThese lines were not refused as they should be:\n${missing}")
endif()
