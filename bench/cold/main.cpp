// usage: cold mirrored|thrust PROGRAM SIZE
// Prints the microseconds that a program takes once the driver has started, and its result.

#include <cuda_runtime_api.h>

#include <chrono>
#include <cstdio>
#include <stdexcept>
#include <vector>

#include "programs.hpp"

int main(int argc, char** argv) {
  try {
    const std::vector<std::string> arguments(argv + 1, argv + argc);
    const cold::Programs programs =
        arguments.at(0) == "thrust" ? cold::withThrust() : cold::withMirrored();
    const auto program = programs.at(arguments.at(1));
    const std::size_t size = std::stoull(arguments.at(2));
    if (cudaSetDevice(0) != cudaSuccess) throw std::runtime_error("there is no GPU");

    const auto start = std::chrono::steady_clock::now();
    const double result = program(size);
    const std::chrono::duration<double, std::micro> time = std::chrono::steady_clock::now() - start;
    std::printf("%f %.17g\n", time.count(), result);
    return 0;
  } catch (const std::exception& error) {
    std::fprintf(stderr, "cold: %s\n", error.what());
    return 1;
  }
}
