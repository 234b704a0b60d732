// Short-range forces through cell lists. The host adds and removes a few particles in each step.

#include "particles.hpp"

#include "command_line.hpp"

namespace {

void simulate(const samples::Arguments& arguments) {
  constexpr std::size_t kBallsPerCell = 3;
  const std::size_t side = samples::numberAt(arguments, 0, 48);
  const std::size_t steps = samples::numberAt(arguments, 1, 50);

  samples::Particles particles(side, kBallsPerCell * side * side * side);
  samples::Progress progress(steps);
  for (std::size_t step = 0; step < steps; ++step) {
    particles.step();
    progress.reached(step);
  }
  std::printf("%zu particles; mass on the grid %.9g, at most %.9g at one point\n",
              particles.balls().size(), mirrored::reduce(particles.density(), 0.0),
              mirrored::reduce(particles.density(), 0.0, mirrored::Max{}));
  samples::printTraffic();
}

}  // namespace

int main(int argc, char** argv) {
  return samples::run(argc, argv, "particles [SIDE=48 [STEPS=50]]", 2, simulate);
}
