// The five kernels of the STREAM family on 2^20 doubles, where a call costs as much as its kernel.

#include <thrust/iterator/counting_iterator.h>
#include <thrust/iterator/transform_iterator.h>
#include <cub/device/device_reduce.cuh>

#include "gpu.cuh"
#include "rows.hpp"

namespace bench {
namespace {

using Doubles = mirrored::MirroredVector<double>;

constexpr std::size_t kStreamLength = std::size_t{1} << 20;
constexpr int kStreamCalls = 200;
constexpr double kScalar = 0.4;

struct StreamCopy {
  MIRRORED_FN double operator()(double a) const { return a; }
};
struct StreamScale {
  MIRRORED_FN double operator()(double a) const { return kScalar * a; }
};
struct StreamAdd {
  MIRRORED_FN double operator()(double a, double b) const { return a + b; }
};
struct StreamTriad {
  MIRRORED_FN double operator()(double a, double b) const { return a + kScalar * b; }
};

template <std::semiregular F, std::same_as<double2>... Pair>
__global__ void bareStream(double2* out, const Pair*... in) {
  const unsigned i = blockIdx.x * blockDim.x + threadIdx.x;
  out[i] = {F{}(in[i].x...), F{}(in[i].y...)};
}

Doubles randomDoubles(std::uint64_t seed) {
  Doubles values(kStreamLength, gpu());
  mirrored::map(values, RandomFloat{seed}, mirrored::indices(kStreamLength));
  return values;
}

/// A call of ours and the plain one beside it, and the two ways to time them.
template <std::invocable Ours, std::invocable Plain>
struct Calls {
  Ours ours;
  Plain plain;
  const char* baseline;
  cudaStream_t stream;

  /// `wait` is what our call lacks to be complete.
  template <std::invocable Wait>
  void compareEvery(int period, const std::string& name, const Wait& wait) const {
    const auto loop = [=](const std::invocable auto& call, const std::invocable auto& finishCalls) {
      for (int k = 1; k <= kStreamCalls; ++k) {
        call();
        if (k % period == 0) finishCalls();
      }
    };
    compare({name, 31, kStreamCalls},
            {{"mirrored", [&] { loop(ours, wait); }},
             {baseline, [&] { loop(plain, [&] { check(cudaStreamSynchronize(stream)); }); },
              fasterBy(0.95)}});
  }
};

void synchronize() { gpu().synchronize(); }

template <std::semiregular F, std::same_as<Doubles>... In>
void compareMap(const std::string& name, const In&... in) {
  Doubles out(kStreamLength, gpu());
  const Raw<double> rawOut(kStreamLength);
  const OwnStream stream;
  const auto withRaw = [&](const std::same_as<Raw<double>> auto&... raw) {
    const auto ours = [&] { mirrored::map(out, F{}, in...); };
    const auto plain = [&] {
      bareStream<F><<<kStreamLength / 2 / kThreads, kThreads, 0, stream.handle>>>(
          reinterpret_cast<double2*>(rawOut.begin()),
          reinterpret_cast<const double2*>(raw.begin())...);
    };
    const Calls<decltype(ours), decltype(plain)> calls{ours, plain, "bare", stream.handle};
    calls.compareEvery(kStreamCalls, name + ", queued", synchronize);
    calls.compareEvery(1, name + ", awaited", synchronize);
  };
  withRaw(Raw<double>(in)...);
  require(agree(out, rawOut.begin()), name.c_str());
}

// CUB leaves its result in pinned memory.
void compareDot(const Doubles& a, const Doubles& b) {
  const Raw rawA(a);
  const Raw rawB(b);
  const Pinned pinned(2);
  auto* const theirs = reinterpret_cast<double*>(pinned.data());
  const OwnStream stream;
  Scratch cub;
  const auto products = thrust::make_transform_iterator(
      thrust::counting_iterator<int>(0), ProductAt<double>{rawA.begin(), rawB.begin()});
  const auto plain = [&] {
    check(cub::DeviceReduce::Sum(cub.memory.begin(), cub.bytes, products, theirs,
                                 int{kStreamLength}, stream.handle));
  };
  Doubles onDevice(1, gpu());
  const auto queue = [&] {
    mirrored::mapReduceInto(onDevice, 0.0, mirrored::Plus{}, std::multiplies<>{}, a, b);
  };
  Calls<decltype(queue), decltype(plain)>{queue, plain, "CUB", stream.handle}.compareEvery(
      kStreamCalls, "dot, queued", synchronize);
  double dot = 0;
  const auto get = [&] {
    dot = mirrored::mapReduce(0.0, mirrored::Plus{}, std::multiplies<>{}, a, b);
  };
  Calls<decltype(get), decltype(plain)>{get, plain, "CUB", stream.handle}.compareEvery(
      1, "dot, awaited", [] {});
  requireClose(dot, *theirs, "dot");
  require(onDevice.get(0) == dot, "dot");
}

}  // namespace

void smallStreams() {
  const Doubles a = randomDoubles(1);
  const Doubles b = randomDoubles(2);
  compareMap<StreamCopy>("copy", a);
  compareMap<StreamScale>("scale", a);
  compareMap<StreamAdd>("add", a, b);
  compareMap<StreamTriad>("triad", a, b);
  compareDot(a, b);
}

}  // namespace bench
