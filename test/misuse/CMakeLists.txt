# Adds a test that passes if compiling with MACRO fails, and the compiler's output matches MESSAGE.
function(add_misuse_test macro message)
  add_test(NAME misuse.${macro} COMMAND ${ARGN} -std=c++20 -D${macro} -I${PROJECT_SOURCE_DIR}/include
    ${CMAKE_CURRENT_SOURCE_DIR}/misuse.cpp)
  set_tests_properties(misuse.${macro} PROPERTIES PASS_REGULAR_EXPRESSION "error[^\n]*${message}")
endfunction()

set(cxx ${CMAKE_CXX_COMPILER} -fsyntax-only)
add_misuse_test(INT_INIT_FOR_FLOATS "would narrow the values" ${cxx})
add_misuse_test(INT_INIT_FOR_INT64 "would narrow the values" ${cxx})
add_misuse_test(STRING_ELEMENTS "must be trivially copyable" ${cxx})
add_misuse_test(WRITES_ITS_INPUT "by value or by const reference" ${cxx})
add_misuse_test(DOUBLE_TEXELS "channels of float or of 8- or 16-bit" ${cxx})
add_misuse_test(THREE_CHANNELS "1, 2 or 4 channels" ${cxx})
add_misuse_test(PROXY_IN_PRINTF "format" ${cxx} -Werror=format)

if(MIRRORED_ENABLE_CUDA)
  set(nvcc ${CMAKE_CUDA_COMPILER} -x cu -ptx -o /dev/null --extended-lambda)
  add_misuse_test(DEVICE_LAMBDA "mark it MIRRORED_FN" ${nvcc} --expt-relaxed-constexpr)
  add_misuse_test(MISSING_FLAG "pass --extended-lambda --expt-relaxed-constexpr" ${nvcc})
endif()
