#include "conjugate_gradient.hpp"
#include "heat.hpp"
#include "nbody.hpp"
#include "one_shot.hpp"
#include "programs.hpp"

namespace cold {
namespace ours {

double conjugateGradient(std::size_t side) {
  const samples::CsrMatrix matrix = samples::makeLaplacian(side);
  samples::ConjugateGradient solver(matrix, samples::Vector(matrix.rows(), 1.0));
  const double start = solver.residual();
  const mirrored::LaunchBatch batch;
  while (solver.residual() > kTolerance * start) {
    for (int k = 0; k < 25; ++k) solver.iterate();
  }
  return mirrored::reduce(solver.solution(), 0.0, mirrored::Max{});
}

double heat(std::size_t size) {
  return mirrored::reduce(samples::simulateHeat(size, kHeatSteps), 0.0);
}

double nbody(std::size_t count) {
  return mirrored::mapReduce(0.0, mirrored::Plus{}, samples::KineticEnergy{},
                             samples::simulateBodies(count, kBodySteps));
}

double oneShot(std::size_t count) {
  mirrored::MirroredVector<float> values(count);
  fill(values.hostWrite().span());
  mirrored::map(values, bench::AddOne{}, values);
  return sample(values.hostRead().span());
}

}  // namespace ours

Programs withMirrored() {
  return {{"conjugate_gradient", ours::conjugateGradient},
          {"heat", ours::heat},
          {"nbody", ours::nbody},
          {"one_shot", ours::oneShot}};
}

}  // namespace cold
