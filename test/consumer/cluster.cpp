#include <cstdio>
#include <mirrored/mpi.hpp>

int main(int argc, char** argv) try {
  MPI_Init(&argc, &argv);
  const mirrored::DistributedVector<int> threes(1000, 3, MPI_COMM_WORLD);
  const bool right = mirrored::reduce(threes) == 3000;
  MPI_Finalize();
  return right ? 0 : 1;
} catch (const std::exception& error) {
  std::puts(error.what());
  return 1;
}
