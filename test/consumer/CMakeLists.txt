cmake_minimum_required(VERSION 3.25)
project(consumer LANGUAGES CXX)

if(CMAKE_CUDA_COMPILER)
  enable_language(CUDA)
  set_source_files_properties(main.cpp PROPERTIES LANGUAGE CUDA)
endif()

find_package(mirrored REQUIRED)
add_executable(consumer main.cpp)
target_link_libraries(consumer PRIVATE mirrored::mirrored)
