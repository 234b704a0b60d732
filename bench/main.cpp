#include <algorithm>
#include <cstdio>
#include <fstream>
#include <stdexcept>
#include <thread>

#include "rows.hpp"

namespace bench {
namespace {

struct Part {
  const char* name;
  void (*run)();
};

constexpr Part kParts[] = {{"1", scatteredWritesThenSum},
                           {"2", mapThenReadOne},
                           {"3", roundTrip},
                           {"4", saxpy},
                           {"5", sumAndDot},
                           {"6", smallDot},
                           {"7", queuedMaps},
                           {"8", scan},
                           {"9", stencil},
                           {"10", temporaries},
                           {"11", readAfterDevice},
                           {"12", hostAccess},
                           {"13", cpuKernels},
                           {"14", sortKeys},
                           {"15", sortPairs},
                           {"16", selection},
                           {"17", sumsByKey},
                           {"18", countsByIndex},
                           {"19", reductionsByIndex},
                           {"20", sortBeyondOneDevice},
                           {"21", batchedMaps},
                           {"22", smallSolver},
                           {"23", largeSolver},
                           {"24", sparseProducts},
                           {"25", windows},
                           {"26", referencesThenSum},
                           {"27", shiftThenSum},
                           {"28", gatherToHost},
                           {"batches", batchedLoops},
                           {"streams", smallStreams},
                           {"sweep", sweep},
                           {"elements", elementSizes},
                           {"growth", growth},
                           {"programs", wholePrograms},
                           {"particles", particlesSample},
                           {"registration", registrationSample},
                           {"pagerank", pageRankSample},
                           {"memory", bookkeepingMemory},
                           {"footprints", smallFootprints},
                           {"everyday", everydayUses},
                           {"compile", compileTimes},
                           {"narrow", narrowRows},
                           {"buffers", bufferCopies},
                           {"textures", textureSampling}};

std::string usage() {
  std::string text = "usage: bench [--json FILE] [PART...]\nparts:";
  for (const Part& part : kParts) text.append(" ").append(part.name);
  return text;
}

void run(std::vector<std::string> wanted) {
  std::string jsonPath;
  if (const auto option = std::ranges::find(wanted, "--json"); wanted.end() - option >= 2) {
    jsonPath = option[1];
    wanted.erase(option, option + 2);
  }
  for (const std::string& name : wanted) {
    if (std::ranges::count(kParts, name, &Part::name) == 0) throw std::invalid_argument(usage());
  }
  const auto checkJson = [&](const std::ofstream& file) {
    if (!file) throw std::runtime_error("cannot write " + jsonPath);
  };
  if (!jsonPath.empty()) checkJson(std::ofstream(jsonPath, std::ios::app));

  const std::string machine =
      describeGpu() + ", " + std::to_string(std::thread::hardware_concurrency()) + " cores";
  std::puts(machine.c_str());
  for (const Part& part : kParts) {
    if (!wanted.empty() && std::ranges::count(wanted, part.name) == 0) continue;
    beginPart(part.name);
    part.run();
  }
  printSummary();
  if (jsonPath.empty()) return;
  std::ofstream json(jsonPath);
  writeJson(json, machine);
  json.close();
  checkJson(json);
}

}  // namespace
}  // namespace bench

int main(int argc, char** argv) {
  try {
    bench::run({argv + 1, argv + argc});
    return 0;
  } catch (const std::exception& error) {
    std::fprintf(stderr, "bench: %s\n", error.what());
    return 1;
  }
}
