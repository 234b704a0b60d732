# CMake before 3.25.2 does not know nvcc's flag for C++20. With a host compiler that defaults to
# C++14, such as Clang 14, it would put -std=c++17 after the flag that the library's target brings.
set(CMAKE_CUDA20_STANDARD_COMPILE_OPTION -std=c++20 CACHE INTERNAL "")
set(CMAKE_CUDA20_EXTENSION_COMPILE_OPTION -std=c++20 CACHE INTERNAL "")
