// The plate of `heat`, shared among MPI ranks. The total is the same for any number of them.

#include <mirrored/mpi.hpp>

#include "heat.hpp"

namespace {

void heatOverMpi(const samples::Arguments& arguments) {
  const std::size_t size = samples::numberAt(arguments, 0, 256);
  const std::size_t steps = samples::numberAt(arguments, 1, 500);

  // [heat]
  mirrored::DistributedGrid<float> plate({size, size}, MPI_COMM_WORLD);
  mirrored::DistributedGrid<float> next({size, size}, MPI_COMM_WORLD);
  for (std::size_t step = 0; step < steps; ++step) {
    const auto [y, x] = samples::hotSpot(size, step, steps);
    if (y >= plate.offset() && y - plate.offset() < plate.local().extent(0)) {
      plate.local().set(y - plate.offset(), x, samples::kHot);
    }
    mirrored::stencil(next, samples::Diffuse{}, plate, 1, mirrored::Edge::clamp());
    plate.swap(next);
  }
  const double total = mirrored::reduce(plate, 0.0);  // on every rank
  // [heat]
  if (plate.communicator().rank() == 0) std::printf("total %.17g\n", total);
}

}  // namespace

int main(int argc, char** argv) {
  MPI_Init(&argc, &argv);
  const int status = samples::run(argc, argv, "heat_mpi [SIZE=256 [STEPS=500]]", 2, heatOverMpi);
  // After a device fails, the other ranks may be waiting for this one.
  if (status != 0) MPI_Abort(MPI_COMM_WORLD, status);
  MPI_Finalize();
  return 0;
}
