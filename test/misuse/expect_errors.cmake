# Compiles FILE once with COMPILER. For each line that ends in "// error: TEXT", the output must
# name that line, and have an error that matches TEXT. The same goes for "// warning: TEXT"; a file
# with those must compile, and the output must name none of its other calls.
cmake_minimum_required(VERSION 3.25)
execute_process(COMMAND ${COMPILER} ${FILE} RESULT_VARIABLE status OUTPUT_VARIABLE output ERROR_VARIABLE output)
# Compilers quote the source, whose comments would match themselves.
string(REGEX REPLACE "// (error|warning): [^\n]*" "" output "${output}")
file(READ ${FILE} source)
string(REGEX REPLACE "[][;]" "." source "${source}")
string(REPLACE "\n" ";" lines "${source}")
get_filename_component(name ${FILE} NAME)

set(number 0)
foreach(line IN LISTS lines)
  math(EXPR number "${number} + 1")
  set(mention "${name}[:(]${number}[:)]|line ${number} of [^\n]*${name}")
  if(line MATCHES "// (error|warning): (.+)")
    set(kind ${CMAKE_MATCH_1})
    set(text "${CMAKE_MATCH_2}")
    if(NOT output MATCHES "${mention}" OR NOT output MATCHES "${kind}[^\n]*(${text})")
      string(APPEND wrong "${number}: ${line}\n")
    endif()
  elseif(kind STREQUAL warning AND output MATCHES "${mention}")
    string(APPEND wrong "${number}: ${line}\n")
  endif()
endforeach()

if(wrong OR NOT kind OR (kind STREQUAL warning AND NOT status EQUAL 0))
  message(FATAL_ERROR "${output}\nThese lines were not treated as they should be:\n${wrong}")
endif()
