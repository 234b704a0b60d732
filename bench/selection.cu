// copyIf and removeIf, beside CUB with its scratch memory ready and its count in pinned memory.

#include <thrust/copy.h>
#include <thrust/execution_policy.h>
#include <thrust/iterator/counting_iterator.h>

#include <cub/device/device_select.cuh>
#include <mirrored/algorithms.hpp>

#include "gpu.cuh"
#include "rows.hpp"

namespace bench {
namespace {

constexpr int kSelectionRounds = 21;

struct Below {
  float bound;

  MIRRORED_FN bool operator()(float x) const { return x < bound; }
};

struct NotBelow {
  float bound;

  MIRRORED_FN bool operator()(float x) const { return x >= bound; }
};

/// The same random floats for us and for CUB.
struct Selections {
  explicit Selections(std::size_t count) : in(randomFloats(count, 3)), rawIn(in), rawOut(count) {}

  int* cubsCount() const { return reinterpret_cast<int*>(pinned.data()); }

  void selectWithCub(Below below) {
    finish(cub::DeviceSelect::If(cub.memory.begin(), cub.bytes, rawIn.begin(), rawOut.begin(),
                                 cubsCount(), static_cast<int>(in.size()), below));
  }

  void requireAsCub(const Floats& ours, const char* what) const {
    require(std::cmp_equal(ours.size(), *cubsCount()) && agree(ours, rawOut.begin()), what);
  }

  void compareCopyIf(const std::string& name, Below below, const Target& target = {}) {
    Floats out(gpu());
    const auto withThrust = [&] {
      thrust::copy_if(thrust::device, rawIn.begin(), rawIn.end(), rawOut.begin(), below);
    };
    compare({name, kSelectionRounds},
            {{"mirrored", [&] { mirrored::copyIf(out, below, in), gpu().synchronize(); }},
             {"Thrust", withThrust},
             {"CUB", [&] { selectWithCub(below); }, target}});
    requireAsCub(out, "copyIf");
  }

  /// Elements of 8 bytes, chosen by another input.
  void compareIndices(const std::string& name, Below below) {
    mirrored::MirroredVector<std::size_t> where(gpu());
    const Raw<std::size_t> rawWhere(in.size());
    const auto withCub = [&] {
      finish(cub::DeviceSelect::FlaggedIf(
          cub.memory.begin(), cub.bytes, thrust::counting_iterator<std::size_t>(0), rawIn.begin(),
          rawWhere.begin(), cubsCount(), static_cast<int>(in.size()), below));
    };
    compare({name, kSelectionRounds}, {{"mirrored",
                                        [&] {
                                          mirrored::copyIf(where, below,
                                                           mirrored::indices(in.size()), in),
                                              gpu().synchronize();
                                        }},
                                       {"CUB", withCub}});
    require(std::cmp_equal(where.size(), *cubsCount()) && agree(where, rawWhere.begin()),
            "indices");
  }

  /// CUB works in place too.
  void compareRemoveIf(const std::string& name, Below below, const Target& target) {
    Floats v(gpu());
    const auto inPlaceWithCub = [&] {
      finish(cub::DeviceSelect::If(cub.memory.begin(), cub.bytes, rawOut.begin(), cubsCount(),
                                   static_cast<int>(in.size()), below));
    };
    const auto refillForCub = [&] {
      finish(cudaMemcpyAsync(rawOut.begin(), rawIn.begin(), rawIn.bytes(), cudaMemcpyDefault));
    };
    compare({name, kSelectionRounds},
            {{"mirrored",
              [&] { mirrored::removeIf(v, NotBelow{below.bound}), gpu().synchronize(); },
              {},
              [&] { v = in, gpu().synchronize(); }},
             {"CUB", inPlaceWithCub, target, refillForCub}});
    requireAsCub(v, "removeIf");
  }

  /// Devices of one card take turns, so this shows what the two passes cost, and not scaling.
  void compareSeveralDevices(const std::string& name, Below below) {
    const mirrored::Context four("cuda:0,0,0,0");
    Floats spread(in.size(), mirrored::uninitialized, four);
    mirrored::map(spread, RandomFloat{3}, mirrored::indices(in.size()));
    Floats out(four);
    compare({name, kSelectionRounds},
            {{"mirrored", [&] { mirrored::copyIf(out, below, spread), four.synchronize(); }},
             {"CUB on 1 device", [&] { selectWithCub(below); }}});
    requireAsCub(out, "copyIf on several devices");
  }

  const Floats in;
  const Raw<float> rawIn;
  const Raw<float> rawOut;
  Scratch cub;
  const Pinned pinned{1};
};

}  // namespace

void selection() {
  Selections large(kLarge);
  large.compareCopyIf("16. `copyIf` of half of 1 GiB", {0.5F}, atMost(1.1));
  large.compareRemoveIf("16. `removeIf` of half of 1 GiB", {0.5F}, atMost(1.1));
  large.compareCopyIf("16. `copyIf` of 1% of 1 GiB", {0.01F});
  large.compareCopyIf("16. `copyIf` of all of 1 GiB", {1.F});
  large.compareIndices("16. `copyIf` of the indices of half of 1 GiB", {0.5F});
  large.compareSeveralDevices("16. `copyIf` of half, on 4 devices of one card", {0.5F});
  Selections(100'000).compareCopyIf("16. `copyIf` of half of 100,000", {0.5F});
}

}  // namespace bench
