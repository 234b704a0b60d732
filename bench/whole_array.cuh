#pragma once

#include "gpu.cuh"

namespace bench {

/// The strongest design with one flag for each array: pinned host memory, one copy of everything
/// when the flag is set, and the same kernels.
class WholeArray {
 public:
  explicit WholeArray(const Floats& values) : device(values) { download(); }

  void upload() {
    const auto view = device.deviceWrite();
    check(cudaMemcpyAsync(view.data(), host, kLarge * sizeof(float), cudaMemcpyHostToDevice));
  }

  void download() const {
    const auto view = device.deviceRead();
    check(cudaMemcpy(host, view.data(), kLarge * sizeof(float), cudaMemcpyDeviceToHost));
  }

  Pinned memory{kLarge};
  float* host = memory.data();
  Floats device;  ///< Never used on the host.
};

/// The same random floats in a vector and in a whole-array, current on both sides.
struct Twins {
  explicit Twins(std::uint64_t seed) : ours(randomFloats(kLarge, seed)), whole(ours) {
    ours.copyDeviceToHost();
  }

  /// Times a change on the host and the sum that follows it.
  void compareSums(const Work& work, const Target& target, const std::function<void()>& changeOurs,
                   const std::function<void()>& changeWhole) {
    float ourSum = 0;
    float theirSum = 0;
    const auto runOurs = [&] {
      changeOurs();
      ourSum = mirrored::reduce(ours);
    };
    const auto runWhole = [&] {
      changeWhole();
      whole.upload();
      theirSum = mirrored::reduce(whole.device);
    };
    compare(work, {{"mirrored", runOurs}, {"whole-array", runWhole, target}});
    require(ourSum == theirSum && agree(ours, whole.host), "the device's values after host writes");
  }

  /// The same for `count` writes by `v[i] = x`, at other random places each time.
  void compareScatteredWrites(const Work& work, const Target& target, std::size_t count) {
    const auto scatter = [count](auto& array, std::size_t& next) {
      const std::size_t first = std::exchange(next, next + count);
      for (std::size_t k = first; k < first + count; ++k) {
        array[RandomBits{7 + count}(k) % kLarge] = RandomFloat{8}(k);
      }
    };
    std::size_t ourNext = 0;
    std::size_t theirNext = 0;
    compareSums(
        work, target, [&] { scatter(ours, ourNext); }, [&] { scatter(whole.host, theirNext); });
  }

  Floats ours;
  WholeArray whole;
};

}  // namespace bench
