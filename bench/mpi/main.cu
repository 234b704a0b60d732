// usage: mpirun -n RANKS bench_mpi. All ranks share GPU 0.

#include <cstdio>
#include <mirrored/mpi.hpp>

#include "by_hand.cuh"
#include "rows.hpp"

namespace bench {
namespace {

struct Apart {
  const float* a;
  const float* b;

  MIRRORED_FN bool operator()(std::size_t i) const { return !(std::fabs(a[i] - b[i]) <= 1e-5F); }
};

// A run is long enough for `compare` to repeat it equally often on all ranks.
void compareSteps(const mirrored::Communicator& world, std::size_t size, int steps) {
  mirrored::DistributedGrid<float> plate({size, size}, world);
  mirrored::DistributedGrid<float> next({size, size}, world);
  mirrored::map(plate, RandomFloat{1}, mirrored::indices(plate.size()));
  PlateByHand byHand(plate.local());

  const auto ours = [&] {
    for (int step = 0; step < steps; ++step) {
      mirrored::stencil(next, samples::Diffuse{}, plate, 1, mirrored::Edge::clamp());
      plate.swap(next);
    }
    gpu().synchronize();
    MPI_Barrier(MPI_COMM_WORLD);
  };
  const auto theirs = [&] {
    for (int step = 0; step < steps; ++step) byHand.step();
    byHand.wait();
    MPI_Barrier(MPI_COMM_WORLD);
  };
  const std::string side = std::to_string(size);
  compare({"5-point step, " + side + " × " + side + ", ranks: " + std::to_string(world.size()), 7,
           steps},
          {{"mirrored", ours}, {"MPI and CUDA by hand", theirs, atMost(1.15)}});
  const auto view = plate.local().deviceRead();
  require(sumOver(view.size(), Apart{view.data(), byHand.values()}) == 0, "the plates differ");
}

void compareAll() {
  const mirrored::Communicator world(MPI_COMM_WORLD, gpu());
  if (world.rank() != 0) require(std::freopen("/dev/null", "w", stdout) != nullptr, "no /dev/null");
  std::printf("%s, halos %s\n", describeGpu().c_str(),
              world.passesDevicePointers() ? "as device pointers" : "through the host");
  beginPart("mpi");
  compareSteps(world, 16384, 40);
  compareSteps(world, 4096, world.size() == 1 ? 400 : 100);
  MPI_Barrier(MPI_COMM_WORLD);
  printSummary();
}

}  // namespace
}  // namespace bench

int main(int argc, char** argv) {
  MPI_Init(&argc, &argv);
  try {
    bench::compareAll();
  } catch (const std::exception& error) {
    std::fprintf(stderr, "bench_mpi: %s\n", error.what());
    MPI_Abort(MPI_COMM_WORLD, 1);
  }
  MPI_Finalize();
  return 0;
}
