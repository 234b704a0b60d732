// A cloud of bodies collapses under gravity on the devices, while the host brakes a few each step.

#include "nbody.hpp"

namespace {

void nbody(const samples::Arguments& arguments) {
  const std::size_t count = samples::numberAt(arguments, 0, 8192);
  const std::size_t steps = samples::numberAt(arguments, 1, 50);
  const auto bodies = samples::simulateBodies(count, steps);
  std::printf("kinetic energy %.9g after %zu steps\n",
              mirrored::mapReduce(0.0, mirrored::Plus{}, samples::KineticEnergy{}, bodies), steps);
  samples::printTraffic();
}

}  // namespace

int main(int argc, char** argv) {
  return samples::run(argc, argv, "nbody [BODIES=8192 [STEPS=50]]", 2, nbody);
}
