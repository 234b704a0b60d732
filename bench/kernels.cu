// "Bare" is a hand-written kernel on raw pointers. Thrust is called as its users call it, and so
// allocates its own scratch memory; CUB is given that beforehand.

#include <thrust/execution_policy.h>
#include <thrust/inner_product.h>
#include <thrust/reduce.h>
#include <thrust/scan.h>
#include <thrust/transform.h>

#include <cub/device/device_reduce.cuh>
#include <cub/device/device_scan.cuh>
#include <numeric>

#include "gpu.cuh"
#include "rows.hpp"

namespace bench {
namespace {

constexpr int kRounds = 51;

__global__ void bareSaxpy(const float4* x, float4* y) {
  const std::size_t i = std::size_t{blockIdx.x} * blockDim.x + threadIdx.x;
  const float4 a = x[i];
  const float4 b = y[i];
  y[i] = {Saxpy{}(a.x, b.x), Saxpy{}(a.y, b.y), Saxpy{}(a.z, b.z), Saxpy{}(a.w, b.w)};
}

// One block of 1,024 threads.
__global__ void bareSmallDot(const float* x, const float* y, float* result) {
  __shared__ float ofWarps[32];
  const auto warpSum = [](float value) {
    for (unsigned distance = 16; distance > 0; distance /= 2)
      value += __shfl_down_sync(~0U, value, distance);
    return value;
  };
  const float own = warpSum(x[threadIdx.x] * y[threadIdx.x]);
  if (threadIdx.x % 32 == 0) ofWarps[threadIdx.x / 32] = own;
  __syncthreads();
  const float all = warpSum(ofWarps[threadIdx.x % 32]);
  if (threadIdx.x == 0) *result = all;
}

struct FivePoint {
  MIRRORED_FN float operator()(mirrored::Window<float> w) const {
    return 0.2F * (w(0, 0) + w(-1, 0) + w(1, 0) + w(0, -1) + w(0, 1));
  }
};

template <std::regular T>
struct FarApart {
  const T* a;
  const T* b;

  MIRRORED_FN bool operator()(std::size_t i) const {
    return a[i] != b[i] &&
           (std::integral<T> || !(std::abs(static_cast<double>(a[i]) / b[i] - 1) < 1e-3));
  }
};

double hostDot(const Floats& x, const Floats& y) {
  return std::inner_product(x.begin(), x.end(), y.begin(), 0.0);
}

float dot(const Floats& x, const Floats& y) {
  return mirrored::mapReduce(0.F, mirrored::Plus{}, std::multiplies<>{}, x, y);
}

template <std::regular T>
void compareScans(const std::string& work, const mirrored::MirroredVector<T>& in,
                  const Target& target) {
  mirrored::MirroredVector<T> out(kLarge, gpu());
  const Raw<T> rawIn(in);
  const Raw<T> rawOut(kLarge);
  Scratch cub;
  compare(
      {work, kRounds},
      {{"mirrored", [&] { mirrored::inclusiveScan(out, in), gpu().synchronize(); }},
       {"Thrust",
        [&] { thrust::inclusive_scan(thrust::device, rawIn.begin(), rawIn.end(), rawOut.begin()); },
        target},
       {"CUB", [&] {
          finish(cub::DeviceScan::InclusiveSum(cub.memory.begin(), cub.bytes, rawIn.begin(),
                                               rawOut.begin(), int{kLarge}));
        }}});
  const auto view = out.deviceRead();
  require(sumOver(kLarge, FarApart<T>{view.data(), rawOut.begin()}) == 0, "scan");
}

/// Two grids that take turns as a stencil's input and output.
struct Plates {
  static constexpr std::size_t kSide = 16384;

  explicit Plates(const mirrored::Context& context)
      : in({kSide, kSide}, context), out({kSide, kSide}, context) {
    mirrored::map(in, RandomFloat{6}, mirrored::indices(kLarge));
  }

  void step() {
    mirrored::stencil(out, FivePoint{}, in, 1, mirrored::Edge::clamp());
    in.context().synchronize();
    in.swap(out);
  }

  /// Checks a sample of the last step against the host.
  void checkStep() const {
    for (std::size_t k = 0; k < 1000; ++k) {
      const std::size_t y = 1 + RandomBits{1}(k) % (kSide - 2);
      const std::size_t x = 1 + RandomBits{2}(k) % (kSide - 2);
      const double sum = out(y, x) + out(y - 1, x) + out(y + 1, x) + out(y, x - 1) + out(y, x + 1);
      requireClose(in(y, x), sum / 5, "stencil");
    }
  }

  mirrored::MirroredGrid<float> in;
  mirrored::MirroredGrid<float> out;
};

}  // namespace

void saxpy() {
  const Floats x = randomFloats(kLarge, 3);
  Floats y = randomFloats(kLarge, 4);
  const Raw rawX(x);
  const Raw thrustY(y);
  const Raw bareY(y);
  compare({"4. saxpy, 1 GiB each", kRounds},
          {{"mirrored", [&] { mirrored::map(y, Saxpy{}, x, y), gpu().synchronize(); }},
           {"Thrust",
            [&] {
              thrust::transform(thrust::device, rawX.begin(), rawX.end(), thrustY.begin(),
                                thrustY.begin(), Saxpy{});
            },
            atMost(1)},
           {"bare",
            [&] {
              bareSaxpy<<<kLarge / 4 / kThreads, kThreads>>>(
                  reinterpret_cast<const float4*>(rawX.begin()),
                  reinterpret_cast<float4*>(bareY.begin()));
              finish(cudaGetLastError());
            },
            atMost(1.03)}});
  require(agree(y, thrustY.begin()), "saxpy against Thrust");
  require(agree(y, bareY.begin()), "saxpy against bare");
}

void sumAndDot() {
  const Floats x = randomFloats(kLarge, 3);
  const Floats y = randomFloats(kLarge, 4);
  const Raw rawX(x);
  const Raw rawY(y);
  Scratch cub;
  const Pinned cubs(1);
  float ours = 0;
  float thrusts = 0;
  const auto requireAll = [&](double expected, const char* what) {
    for (const float result : {ours, thrusts, *cubs.data()}) requireClose(result, expected, what);
  };
  compare({"5. sum, 1 GiB", kRounds},
          {{"mirrored", [&] { ours = mirrored::reduce(x); }},
           {"Thrust", [&] { thrusts = thrust::reduce(thrust::device, rawX.begin(), rawX.end()); },
            atMost(1)},
           {"CUB",
            [&] {
              finish(cub::DeviceReduce::Sum(cub.memory.begin(), cub.bytes, rawX.begin(),
                                            cubs.data(), int{kLarge}));
            },
            atMost(1.05)}});
  requireAll(std::accumulate(x.begin(), x.end(), 0.0), "sum");
  compare(
      {"5. dot product, 1 GiB each", kRounds},
      {{"mirrored", [&] { ours = dot(x, y); }},
       {"Thrust",
        [&] {
          thrusts =
              thrust::inner_product(thrust::device, rawX.begin(), rawX.end(), rawY.begin(), 0.F);
        },
        atMost(1)},
       {"CUB",
        [&] {
          finish(cub::DeviceReduce::TransformReduce(
              cub.memory.begin(), cub.bytes, thrust::counting_iterator<int>(0), cubs.data(),
              int{kLarge}, cuda::std::plus<>{}, ProductAt<float>{rawX.begin(), rawY.begin()}, 0.F));
        },
        atMost(1.05)}});
  requireAll(hostDot(x, y), "dot product");
}

void smallDot() {
  const Floats x = randomFloats(1024, 3);
  const Floats y = randomFloats(1024, 4);
  const Raw rawX(x);
  const Raw rawY(y);
  const Pinned bare(1);
  float ours = 0;
  float thrusts = 0;
  compare({"6. dot product of 1,024", 2001},
          {{"mirrored", [&] { ours = dot(x, y); }},
           {"Thrust",
            [&] {
              thrusts = thrust::inner_product(thrust::device, rawX.begin(), rawX.end(),
                                              rawY.begin(), 0.F);
            },
            fasterBy(2)},
           {"bare", [&] {
              bareSmallDot<<<1, 1024>>>(rawX.begin(), rawY.begin(), bare.data());
              finish(cudaGetLastError());
            }}});
  for (const float result : {ours, thrusts, *bare.data()})
    requireClose(result, hostDot(x, y), "small dot product");
}

void scan() {
  mirrored::MirroredVector<std::uint32_t> integers(kLarge, gpu());
  mirrored::map(integers, RandomBits{5}, mirrored::indices(kLarge));
  compareScans("8. inclusive scan of integers, 1 GiB", integers, atMost(1));
  compareScans("8. inclusive scan of floats, 1 GiB", randomFloats(kLarge, 5), atMost(1.15));
}

void stencil() {
  const mirrored::Context fourDevices("cuda:0,0,0,0");
  Plates one(gpu());
  Plates four(fourDevices);
  const Raw<float> from(randomFloats(kLarge, 6));
  const Raw<float> to(kLarge);
  compare(
      {"9. 5-point stencil, 16,384 × 16,384", kRounds},
      {{"mirrored", [&] { one.step(); }},
       {"device copy",
        [&] {
          finish(cudaMemcpyAsync(to.begin(), from.begin(), to.bytes(), cudaMemcpyDeviceToDevice));
        },
        atMost(1.25)}});
  compare({"9. the same on 4 devices of one card", kRounds},
          {{"mirrored", [&] { four.step(); }}, {"1 device", [&] { one.step(); }, atMost(1.15)}});

  fourDevices.resetStats();
  four.step();
  const mirrored::Stats stats = fourDevices.stats();
  require(stats.toHost.bytes + stats.toDevice.bytes == 0, "halos pass through the host");
  require(stats.betweenDevices.bytes == 6 * Plates::kSide * sizeof(float), "the halos' bytes");
  one.checkStep();
  four.checkStep();
}

}  // namespace bench
