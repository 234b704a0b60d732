# A project of its own, which finds an installed mirrored. See docs/python.md.
cmake_minimum_required(VERSION 3.25)
project(mirrored_index LANGUAGES CXX)

find_package(mirrored 0.2 REQUIRED)
find_package(Python 3.10 REQUIRED COMPONENTS Interpreter Development.Module)
execute_process(COMMAND ${Python_EXECUTABLE} -m nanobind --cmake_dir
  OUTPUT_VARIABLE nanobind_ROOT OUTPUT_STRIP_TRAILING_WHITESPACE)
find_package(nanobind CONFIG REQUIRED)

# nvcc compiles only the file with the skeleton.
if(mirrored_HAS_CUDA)
  enable_language(CUDA)
  set_source_files_properties(index_add.cpp PROPERTIES LANGUAGE CUDA)
endif()
nanobind_add_module(mirrored_index NOMINSIZE NB_SUPPRESS_WARNINGS arrays.cpp index_add.cpp module.cpp)
target_link_libraries(mirrored_index PRIVATE mirrored::mirrored)
target_compile_options(mirrored_index PRIVATE $<$<COMPILE_LANGUAGE:CXX>:-Wall -Wextra -Wconversion>)
