# Adds a test that the compiler refuses, or warns of, each marked line of FILE.
function(add_misuse_test name file)
  add_test(NAME misuse.${name} COMMAND ${CMAKE_COMMAND} -DFILE=${CMAKE_CURRENT_SOURCE_DIR}/${file}
    "-DCOMPILER=${ARGN};-std=c++20;-DMISUSE;-I${PROJECT_SOURCE_DIR}/include"
    -P ${CMAKE_CURRENT_SOURCE_DIR}/expect_errors.cmake)
endfunction()

if(CMAKE_CXX_COMPILER_ID STREQUAL Clang)
  set(all_errors -ferror-limit=0)
endif()
add_misuse_test(host misuse.cpp ${CMAKE_CXX_COMPILER} -fsyntax-only -Werror=format ${all_errors})
if(TARGET eigen_tests)
  add_misuse_test(eigen eigen.cpp ${CMAKE_CXX_COMPILER} -fsyntax-only ${all_errors}
    "-I$<JOIN:$<TARGET_PROPERTY:Eigen3::Eigen,INTERFACE_INCLUDE_DIRECTORIES>,$<SEMICOLON>-I>")
endif()
# As find_package gives them, the headers are the system's, in which compilers keep quiet.
set(installed -isystem ${PROJECT_SOURCE_DIR}/include)
add_misuse_test(warnings warnings.cpp ${CMAKE_CXX_COMPILER} -fsyntax-only ${installed})

if(MIRRORED_ENABLE_CUDA)
  set(nvcc ${CMAKE_CUDA_COMPILER} -ptx -o /dev/null --extended-lambda)
  add_misuse_test(device misuse.cu ${nvcc} --expt-relaxed-constexpr)
  add_test(NAME misuse.missing_flag
    COMMAND ${nvcc} -std=c++20 -I${PROJECT_SOURCE_DIR}/include ${CMAKE_CURRENT_SOURCE_DIR}/misuse.cu)
  set_tests_properties(misuse.missing_flag PROPERTIES
    PASS_REGULAR_EXPRESSION "error[^\n]*pass --extended-lambda --expt-relaxed-constexpr")
  add_misuse_test(device_warnings warnings.cpp ${CMAKE_CUDA_COMPILER} -x cu -c -o /dev/null
    -fdevice-syntax-only -Xcompiler=-fsyntax-only --extended-lambda --expt-relaxed-constexpr ${installed})
  add_test(NAME misuse.unmarked_operator COMMAND ${nvcc} --expt-relaxed-constexpr -std=c++20 -DMISUSE
    ${installed} ${CMAKE_CURRENT_SOURCE_DIR}/unmarked.cu)
  set_tests_properties(misuse.unmarked_operator PROPERTIES
    PASS_REGULAR_EXPRESSION "error[^\n]*operator [+][^\n]*checkOperatorIsMarked")
endif()
