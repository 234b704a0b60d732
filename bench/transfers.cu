// "Whole-array" is the strongest design with one flag for each array: pinned host memory, one copy
// of everything when the flag is set, and the same kernel.

#include <cstring>
#include <numeric>

#include "harness.cuh"
#include "rows.hpp"

namespace bench {
namespace {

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
  Floats device;  // never used on the host
};

/// Makes the next 1,000 of an endless series of random writes.
class Scatter {
 public:
  template <std::invocable<std::size_t, float> Write>
  void operator()(Write write) {
    for (const std::size_t end = next_ + 1000; next_ < end; ++next_) {
      write(RandomBits{7}(next_) % kLarge, 1000 * RandomFloat{8}(next_));
    }
  }

 private:
  std::size_t next_ = 0;
};

struct AddOne {
  MIRRORED_FN float operator()(float a) const { return a + 1; }
};

}  // namespace

void scatteredWritesThenSum() {
  Floats ours = randomFloats(kLarge, 1);
  WholeArray whole(ours);
  ours.copyDeviceToHost();
  Scatter ourWrites;
  Scatter theirWrites;
  float ourSum = 0;
  float theirSum = 0;
  const auto runOurs = [&] {
    ourWrites([&](std::size_t i, float x) { ours[i] = x; });
    ourSum = mirrored::reduce(ours);
  };
  const auto runWhole = [&] {
    theirWrites([&](std::size_t i, float x) { whole.host[i] = x; });
    whole.upload();
    theirSum = mirrored::reduce(whole.device);
  };
  compare("1  1,000 random writes, then a sum, 1 GiB", 31,
          {{"mirrored", runOurs}, {"whole-array", runWhole}});
  require(ourSum == theirSum, "sum after scattered writes");
  requireClose(ourSum, std::accumulate(whole.host, whole.host + kLarge, 0.0),
               "sum against the host's");
}

void mapThenReadOne() {
  Floats ours = randomFloats(kLarge, 2);
  Floats alone = ours;
  WholeArray whole(ours);
  std::size_t reads = 0;
  std::size_t index = 0;
  float one = 0;
  const auto runOurs = [&] {
    mirrored::map(ours, AddOne{}, ours);
    index = RandomBits{9}(reads++) % kLarge;
    one = ours[index];
  };
  const auto runAlone = [&] {
    mirrored::map(alone, AddOne{}, alone);
    gpu().synchronize();
  };
  const auto runWhole = [&] {
    mirrored::map(whole.device, AddOne{}, whole.device);
    whole.download();
  };
  compare("2  map in place, then read one, 1 GiB", 31,
          {{"mirrored", runOurs}, {"the map alone", runAlone}, {"whole-array", runWhole}});
  require(one == whole.host[index], "element after a map");
  requireClose(one, RandomFloat{2}(index) + static_cast<double>(reads),
               "element against the host's");
}

}  // namespace bench
