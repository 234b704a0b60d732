#pragma once

#include <cstring>
#include <functional>
#include <mirrored/mpi/grid.hpp>
#include <mirrored/mpi/vector.hpp>

#include "support.hpp"

using mirrored::Communicator;
using mirrored::DistributedGrid;
using mirrored::DistributedVector;

/// What has gone through MPI's point-to-point calls, and what the test wants of them.
struct Wire {
  std::size_t messages = 0;
  std::size_t bytes = 0;
  std::size_t collectives = 0;

  std::function<void()> beforeSend = [] {};
  std::function<void()> beforeWait = [] {};
  bool claimsDevicePointers = false;
  bool isCudaSwitchedOn = true;
};
Wire& wire();

struct World : Fresh {
  World() { wire() = {}; }
  World(const World&) = delete;
  World& operator=(const World&) = delete;
  ~World() { wire() = {}; }

  Communicator world{MPI_COMM_WORLD};
  int rank = world.rank();
  int ranks = world.size();
  bool isLast = rank == ranks - 1;
};

boost::test_tools::assertion_result withSeveralRanks(boost::unit_test::test_unit_id);

template <class T>
DistributedVector<T> scattered(const std::vector<T>& values, const Communicator& communicator) {
  DistributedVector<T> vector(values.size(), communicator);
  vector.scatter(values);
  return vector;
}

template <class A, class B>
bool sameBits(const A& a, const B& b) {
  return a.size() == b.size() &&
         (a.empty() || std::memcmp(a.data(), b.data(), a.size() * sizeof(*a.data())) == 0);
}
