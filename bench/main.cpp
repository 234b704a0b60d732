#include <algorithm>
#include <cstdio>
#include <map>
#include <stdexcept>
#include <string>
#include <vector>

#include "rows.hpp"

// usage: bench [ROW...]
int main(int argc, char** argv) {
  try {
    const std::map<std::string, void (*)()> rows{{"1", bench::scatteredWritesThenSum},
                                                 {"2", bench::mapThenReadOne},
                                                 {"4", bench::saxpy},
                                                 {"5", bench::sumAndDot},
                                                 {"6", bench::smallDot},
                                                 {"8", bench::scan},
                                                 {"9", bench::stencil},
                                                 {"buffers", bench::bufferCopies},
                                                 {"textures", bench::textureSampling}};
    const std::vector<std::string> wanted(argv + 1, argv + argc);
    for (const std::string& row : wanted) {
      if (!rows.contains(row))
        throw std::invalid_argument("usage: bench [1|2|4|5|6|8|9|buffers|textures]...");
    }
    bench::printHeading();
    for (const auto& [row, run] : rows) {
      if (wanted.empty() || std::ranges::count(wanted, row) != 0) run();
    }
    return 0;
  } catch (const std::exception& error) {
    std::fprintf(stderr, "bench: %s\n", error.what());
    return 1;
  }
}
