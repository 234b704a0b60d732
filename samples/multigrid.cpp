// Solves Poisson's equation on a square by V-cycles. Between devices, only halos move.

#include "multigrid.hpp"

namespace {

void solveByCycles(const samples::Arguments& arguments) {
  const std::size_t side = samples::numberAt(arguments, 0, 1023);
  const std::size_t cycles = samples::numberAt(arguments, 1, 10);
  samples::Multigrid solver(side);
  const double start = solver.residual();
  samples::Progress progress(cycles);
  const mirrored::LaunchBatch batch;
  for (std::size_t done = 0; done < cycles; ++done) {
    solver.cycle();
    progress.reached(done);
  }
  std::printf("relative residual %.3g after %zu cycles on %zu unknowns\n",
              solver.residual() / start, cycles, solver.solution().size());
  samples::printTraffic();
}

}  // namespace

int main(int argc, char** argv) {
  return samples::run(argc, argv, "multigrid [SIDE=1023 [CYCLES=10]]", 2, solveByCycles);
}
