#pragma once

#include <mpi.h>

#include "gpu.cuh"
#include "heat.hpp"

// A five-point stencil over MPI as one would write it without the library: ghost rows, pinned
// staging, and the exchange hidden behind the interior.

namespace bench {

inline constexpr unsigned kRowsPerThread = 4;

/// Does `rows` rows from each `first + k * skip`, where k is `blockIdx.z`. `in` has a row before
/// and after them, and `quads` is a quarter of the width.
template <unsigned Rows>
__global__ void diffuseByHand(float4* __restrict__ out, const float4* __restrict__ in,
                              unsigned quads, unsigned first, unsigned rows, unsigned skip) {
  const unsigned x = blockIdx.x * blockDim.x + threadIdx.x;
  const unsigned top = blockIdx.y * Rows;
  const std::size_t start = std::size_t{first + blockIdx.z * skip + top} * quads + x;
  if (x >= quads) return;
  float4 above = in[start - quads];
  float4 here = in[start];
#pragma unroll
  for (unsigned k = 0; k < Rows; ++k) {
    if (top + k >= rows) return;
    const std::size_t i = start + std::size_t{k} * quads;
    const float4 below = in[i + quads];
    const float left = x == 0 ? here.x : in[i - 1].w;
    const float right = x + 1 == quads ? here.w : in[i + 1].x;
    const auto next = [](float t, float north, float south, float west, float east) {
      return t + samples::kDiffusion * (north + south + west + east - 4 * t);
    };
    out[i] = {next(here.x, above.x, below.x, left, here.y),
              next(here.y, above.y, below.y, here.x, here.z),
              next(here.z, above.z, below.z, here.y, here.w),
              next(here.w, above.w, below.w, here.z, right)};
    above = here;
    here = below;
  }
}

/// One rank's rows of a plate with insulated edges.
class PlateByHand {
 public:
  explicit PlateByHand(const mirrored::MirroredGrid<float>& start)
      : rows_(static_cast<unsigned>(start.extent(0))),
        width_(static_cast<unsigned>(start.extent(1))) {
    int rank = 0;
    int ranks = 0;
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &ranks);
    neighbours_ = {rank > 0 ? rank - 1 : MPI_PROC_NULL,
                   rank + 1 < ranks ? rank + 1 : MPI_PROC_NULL};
    check(cudaEventCreateWithFlags(&event_, cudaEventDisableTiming));
    const auto view = start.deviceRead();
    finish(cudaMemcpyAsync(row(1), view.data(), rows_ * rowBytes(), cudaMemcpyDeviceToDevice));
  }
  PlateByHand(const PlateByHand&) = delete;
  PlateByHand& operator=(const PlateByHand&) = delete;
  ~PlateByHand() { cudaEventDestroy(event_); }

  void step() {
    order(work_, copies_);
    for (const unsigned side : {0, 1}) {
      const float* const border = row(side == 0 ? 1 : rows_);
      // At an edge of the plate, the ghost row is the border itself.
      float* const to = neighbours_[side] == MPI_PROC_NULL ? ghost(side) : staged(side);
      check(cudaMemcpyAsync(to, border, rowBytes(), cudaMemcpyDefault, copies_.handle));
    }
    launch<kRowsPerThread>(2, rows_ - 2, 1);
    exchange();
    order(copies_, work_);
    launch<1>(1, 1, 2);
    std::swap(in_, out_);
  }

  void wait() const { check(cudaStreamSynchronize(work_.handle)); }
  [[nodiscard]] const float* values() const { return row(1); }

 private:
  [[nodiscard]] std::size_t rowBytes() const { return width_ * sizeof(float); }
  [[nodiscard]] float* row(std::size_t y) const { return in_ + y * width_; }
  [[nodiscard]] float* ghost(unsigned side) const { return row(side == 0 ? 0 : rows_ + 1); }
  [[nodiscard]] float* staged(std::size_t k) const { return staging_.data() + k * width_; }

  void order(const OwnStream& earlier, const OwnStream& later) {
    check(cudaEventRecord(event_, earlier.handle));
    check(cudaStreamWaitEvent(later.handle, event_));
  }

  template <unsigned Rows>
  void launch(unsigned first, unsigned rows, unsigned bands) {
    const dim3 blocks((width_ / 4 + kThreads - 1) / kThreads, (rows + Rows - 1) / Rows, bands);
    diffuseByHand<Rows><<<blocks, kThreads, 0, work_.handle>>>(reinterpret_cast<float4*>(out_),
                                                               reinterpret_cast<const float4*>(in_),
                                                               width_ / 4, first, rows, rows_ - 1);
  }

  void exchange() {
    if (neighbours_[0] == MPI_PROC_NULL && neighbours_[1] == MPI_PROC_NULL) return;
    check(cudaStreamSynchronize(copies_.handle));
    const auto count = static_cast<int>(width_);
    MPI_Request requests[4];
    for (const unsigned side : {0, 1}) {
      MPI_Irecv(staged(2 + side), count, MPI_FLOAT, neighbours_[side], 0, MPI_COMM_WORLD,
                requests + side);
      MPI_Isend(staged(side), count, MPI_FLOAT, neighbours_[side], 0, MPI_COMM_WORLD,
                requests + 2 + side);
    }
    MPI_Waitall(4, requests, MPI_STATUSES_IGNORE);
    for (const unsigned side : {0, 1}) {
      if (neighbours_[side] == MPI_PROC_NULL) continue;
      check(cudaMemcpyAsync(ghost(side), staged(2 + side), rowBytes(), cudaMemcpyHostToDevice,
                            copies_.handle));
    }
  }

  unsigned rows_;
  unsigned width_;
  std::array<int, 2> neighbours_{};
  Raw<float> first_{(std::size_t{rows_} + 2) * width_};
  Raw<float> second_{(std::size_t{rows_} + 2) * width_};
  float* in_ = first_.begin();
  float* out_ = second_.begin();
  Pinned staging_{std::size_t{4} * width_};
  OwnStream work_;
  OwnStream copies_;
  cudaEvent_t event_ = nullptr;
};

}  // namespace bench
