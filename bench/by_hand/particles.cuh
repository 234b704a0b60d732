#pragma once

// The particles sample by hand. CUB is told the keys' bits, nothing is copied back after the sort,
// removed balls sort to the end, and the host never waits.

#include <cub/device/device_radix_sort.cuh>

#include "gpu.cuh"
#include "particles.hpp"

namespace bench::by_hand {

using samples::Ball;
using samples::Cell;
using samples::Velocity;

using Newcomers = std::array<Ball, samples::kAddedBalls>;

static __global__ void keyKernel(unsigned count, Newcomers added, unsigned firstRemoved, Cell side,
                                 Ball* balls, Velocity* velocities, Cell* cells, unsigned* places) {
  const unsigned i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i >= count) return;
  if (count - i <= added.size()) balls[i] = added[added.size() - (count - i)], velocities[i] = {};
  const bool isRemoved = i - firstRemoved < samples::kRemovedBalls;
  cells[i] = isRemoved ? side * side * side : samples::CellOf{side}(balls[i]);
  places[i] = i;
}

// The thread after the last ball ends the lists.
static __global__ void listKernel(unsigned count, Cell cellCount, const Cell* __restrict__ cells,
                                  const unsigned* __restrict__ places,
                                  const Ball* __restrict__ balls,
                                  const Velocity* __restrict__ velocities, Ball* sortedBalls,
                                  Velocity* sortedVelocities, unsigned* starts) {
  const unsigned i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i > count) return;
  if (i < count) sortedBalls[i] = balls[places[i]], sortedVelocities[i] = velocities[places[i]];
  const Cell last = i < count ? cells[i] : cellCount;
  for (Cell cell = i == 0 ? 0 : cells[i - 1] + 1; cell <= last; ++cell) starts[cell] = i;
}

__device__ inline unsigned startOf(const unsigned* __restrict__ starts, int cell, int side) {
  return starts[min(max(cell, 0), side * side * side)];
}

static __global__ void collideKernel(unsigned count, int side, const Cell* __restrict__ cells,
                                     const unsigned* __restrict__ starts,
                                     const Ball* __restrict__ balls,
                                     const Velocity* __restrict__ velocities, Ball* nextBalls,
                                     Velocity* nextVelocities) {
  const unsigned i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i >= count) return;
  Ball ball = balls[i];
  Velocity velocity = velocities[i];
  for (int row = 0; row < 9; ++row) {
    const int middle = static_cast<int>(cells[i]) + ((row / 3 - 1) * side + row % 3 - 1) * side;
    const unsigned end = startOf(starts, middle + 2, side);
    for (unsigned k = startOf(starts, middle - 1, side); k < end; ++k)
      samples::repel(velocity, ball, Ball(balls[k]));
  }
  samples::move(ball, velocity, side);
  nextBalls[i] = ball, nextVelocities[i] = velocity;
}

static __global__ void depositKernel(int side, const unsigned* __restrict__ starts,
                                     const Ball* __restrict__ balls, float* density) {
  const auto corner = static_cast<int>(blockIdx.x * blockDim.x + threadIdx.x);
  if (corner >= side * side * side) return;
  float mass = 0;
  for (int row = 0; row < 4; ++row) {
    const int last = corner + ((row / 2 - 1) * side + row % 2 - 1) * side;
    const unsigned end = startOf(starts, last + 1, side);
    for (unsigned k = startOf(starts, last - 1, side); k < end; ++k)
      mass += samples::shareOf(Ball(balls[k]), corner, side);
  }
  density[corner] = mass;
}

class Particles {
 public:
  Particles(Cell side, unsigned count, unsigned mostSteps)
      : side_(side), count_(count), room_(count + mostSteps * samples::kAddedBalls) {
    const std::vector<Ball> first = director_.newBalls(count);
    check(cudaMemcpy(balls_.begin(), first.data(), count * sizeof(Ball), cudaMemcpyHostToDevice));
    finish(cudaMemset(velocities_.begin(), 0, velocities_.bytes()));
  }

  void step() {
    Newcomers added{};
    for (Ball& ball : added) ball = director_.newBall();
    count_ += samples::kAddedBalls;
    const auto firstRemoved = static_cast<unsigned>(director_.firstToRemove(count_));
    cub::DoubleBuffer cells(cells_.begin(), cells_.begin() + roundedRoom());
    cub::DoubleBuffer places(places_.begin(), places_.begin() + roundedRoom());
    keyKernel<<<blocksFor(count_), kThreads>>>(count_, added, firstRemoved, side_, balls_.begin(),
                                               velocities_.begin(), cells.Current(),
                                               places.Current());
    check(cub::DeviceRadixSort::SortPairs(scratch_.memory.begin(), scratch_.bytes, cells, places,
                                          count_, 0, static_cast<int>(std::bit_width(cellCount_))));
    count_ -= samples::kRemovedBalls;
    listKernel<<<blocksFor(count_ + 1), kThreads>>>(
        count_, cellCount_, cells.Current(), places.Current(), balls_.begin(), velocities_.begin(),
        sortedBalls_.begin(), sortedVelocities_.begin(), starts_.begin());
    collideKernel<<<blocksFor(count_), kThreads>>>(
        count_, static_cast<int>(side_), cells.Current(), starts_.begin(), sortedBalls_.begin(),
        sortedVelocities_.begin(), balls_.begin(), velocities_.begin());
    depositKernel<<<blocksFor(cellCount_), kThreads>>>(static_cast<int>(side_), starts_.begin(),
                                                       sortedBalls_.begin(), density_.begin());
    check(cudaGetLastError());
  }

  [[nodiscard]] std::vector<float> density() const { return density_.download(); }

 private:
  [[nodiscard]] std::size_t roundedRoom() const { return std::size_t{blocksFor(room_)} * kThreads; }

  Cell side_;
  Cell cellCount_ = side_ * side_ * side_;
  unsigned count_;
  std::size_t room_;
  samples::Director director_{side_};
  Raw<Ball> balls_{room_}, sortedBalls_{room_};
  Raw<Velocity> velocities_{room_}, sortedVelocities_{room_};
  Raw<Cell> cells_{2 * roundedRoom()};
  Raw<unsigned> places_{2 * roundedRoom()}, starts_{cellCount_ + 1};
  Raw<float> density_{cellCount_};
  Scratch scratch_;
};

}  // namespace bench::by_hand
