// Solves Poisson's equation on a square. The host looks at the residual only now and then.

#include "conjugate_gradient.hpp"

namespace {

constexpr double kTolerance = 1e-10;
constexpr std::size_t kIterationsPerLook = 25;

void solve(const samples::Arguments& arguments) {
  const std::size_t side = samples::numberAt(arguments, 0, 316);
  const std::size_t maxIterations = samples::numberAt(arguments, 1, 10 * side);
  const samples::CsrMatrix matrix = samples::makeLaplacian(side);
  samples::ConjugateGradient solver(matrix, samples::Vector(matrix.rows(), 1.0));

  const double start = solver.residual();
  samples::Progress progress(maxIterations);
  std::size_t done = 0;
  // [loop]
  const mirrored::LaunchBatch batch;
  while (done < maxIterations && solver.residual() > kTolerance * start) {
    const std::size_t nextLook = std::min(maxIterations, done + kIterationsPerLook);
    for (; done < nextLook; ++done) solver.iterate();
    progress.reached(done);
  }
  // [loop]
  const double residual = solver.residual() / start;
  std::printf(
      "%s: relative residual %.3g after %zu iterations on %zu unknowns; largest value %.9g\n",
      residual <= kTolerance ? "converged" : "not converged", residual, done, matrix.rows(),
      mirrored::reduce(solver.solution(), 0.0, mirrored::Max{}));
  samples::printTraffic();
}

}  // namespace

int main(int argc, char** argv) {
  return samples::run(argc, argv, "conjugate_gradient [SIDE=316 [MAX_ITERATIONS=10*SIDE]]", 2,
                      solve);
}
