// Runs kernels of your own: on your streams, on each of several devices, and over an mdspan.

#include <algorithm>
#include <numeric>
#include <vector>
#if __has_include(<cuda/std/mdspan>)
#include <cuda/std/mdspan>
#endif

#include <mirrored/containers/grid.hpp>
#include <mirrored/containers/span.hpp>

#include "checks.hpp"
#include "cuda_calls.hpp"

namespace {

using mirrored::MirroredGrid;
using mirrored::MirroredVector;
using mirrored::Slice;
using mirrored::Span;
using samples::check;

constexpr std::size_t kCount = 1'000'003;
constexpr std::size_t kBytes = kCount * sizeof(float);
constexpr unsigned kBlocks = 1024;
constexpr unsigned kThreads = 256;

// [saxpy]
__global__ void saxpyKernel(float a, Span<const float> x, Span<float> y) {
  const std::size_t step = std::size_t{gridDim.x} * blockDim.x;
  for (std::size_t i = blockIdx.x * blockDim.x + threadIdx.x; i < y.size(); i += step) {
    y[i] += a * x[i];
  }
}

void saxpy(float a, Slice<const float> x, Slice<float> y, int device, cudaStream_t stream) {
  const auto in = x.deviceRead(device, stream);
  const auto out = y.deviceReadWrite(device, stream);
  saxpyKernel<<<kBlocks, kThreads, 0, stream>>>(a, in.span(), out.span());
  check(cudaGetLastError());
}
// [saxpy]

// [devices]
void saxpyOnEachDevice(float a, Slice<const float> x, Slice<float> y) {
  const mirrored::Context context = y.context();
  const int devices = context.deviceCount();
  for (int device = 0; device < devices; ++device) {
    const std::size_t first = y.size() * device / devices;
    const std::size_t count = y.size() * (device + 1) / devices - first;
    check(cudaSetDevice(context.cudaOrdinal(device)));
    const samples::Stream stream;
    saxpy(a, x.slice(first, count), y.slice(first, count), device, stream.get());
  }
}
// [devices]

std::vector<float> ramp() {
  std::vector<float> values(kCount);
  std::iota(values.begin(), values.end(), 0.F);
  return values;
}

bool isOnePlusRampTimes(float a, const MirroredVector<float>& y) {
  std::vector<float> expected = ramp();
  for (float& value : expected) value = 1 + a * value;
  return std::ranges::equal(y.hostRead(), expected);
}

void updateOnTwoStreams() {
  samples::useDevice(0);
  const samples::Stream first;
  const samples::Stream second;
  const MirroredVector<float> x(ramp());
  MirroredVector<float> y(kCount, 1.F);
  saxpy(2, x, y, 0, first.get());
  saxpy(3, x, y, 0, second.get());
  samples::report("saxpy on two streams", isOnePlusRampTimes(5, y),
                  {.toDevice = 2 * kBytes, .toHost = kBytes});
}

void updateOnEachDevice() {
  const MirroredVector<float> x(ramp());
  MirroredVector<float> y(kCount, 1.F);
  saxpyOnEachDevice(2, x, y);
  saxpyOnEachDevice(3, x, y);
  samples::report("saxpy twice on each device", isOnePlusRampTimes(5, y),
                  {.toDevice = 2 * kBytes, .toHost = kBytes});
}

#if __has_include(<cuda/std/mdspan>)

// [mdspan]
using Extents = cuda::std::dextents<std::size_t, 2>;
using Matrix = cuda::std::mdspan<int, Extents>;
using ConstMatrix = cuda::std::mdspan<const int, Extents>;

__global__ void transposeKernel(ConstMatrix in, Matrix out) {
  for (std::size_t y = blockIdx.x; y < out.extent(0); y += gridDim.x) {
    for (std::size_t x = threadIdx.x; x < out.extent(1); x += blockDim.x) out(y, x) = in(x, y);
  }
}

void transpose(const MirroredGrid<int>& from, MirroredGrid<int>& to) {
  const auto in = from.deviceRead();
  const auto out = to.deviceWrite();
  transposeKernel<<<kBlocks, kThreads>>>(ConstMatrix(in.data(), from.extent(0), from.extent(1)),
                                         Matrix(out.data(), to.extent(0), to.extent(1)));
  check(cudaGetLastError());
}
// [mdspan]

int label(std::size_t y, std::size_t x) { return static_cast<int>(1000 * y + x); }

void fillWithLabels(MirroredGrid<int>& grid) {
  // [host_mdspan]
  const auto view = grid.hostWrite();
  const Matrix matrix(view.data(), grid.extent(0), grid.extent(1));
  for (std::size_t y = 0; y < matrix.extent(0); ++y) {
    for (std::size_t x = 0; x < matrix.extent(1); ++x) matrix(y, x) = label(y, x);
  }
  // [host_mdspan]
}

bool hasTransposedLabels(const MirroredGrid<int>& grid) {
  const auto view = grid.hostRead();
  for (std::size_t i = 0; i < view.size(); ++i) {
    if (view[i] != label(i % grid.extent(1), i / grid.extent(1))) return false;
  }
  return true;
}

void transposeLabels() {
  samples::useDevice(0);
  MirroredGrid<int> labels({300, 500}, mirrored::uninitialized);
  MirroredGrid<int> transposed({500, 300}, mirrored::uninitialized);
  fillWithLabels(labels);
  transpose(labels, transposed);

  const std::size_t bytes = labels.size() * sizeof(int);
  samples::report("transpose", hasTransposedLabels(transposed),
                  {.toDevice = bytes, .toHost = bytes});
}

#else

void transposeLabels() { std::puts("transpose: left out, since mdspan needs CUDA 12.2"); }

#endif

}  // namespace

int main() {
  return samples::runChecked(samples::Needs::gpu, [] {
    updateOnTwoStreams();
    updateOnEachDevice();
    transposeLabels();
  });
}
