// Each case runs at two scales, with the same work in all, and so should take the same time.

#include "gpu.cuh"
#include "rows.hpp"

namespace bench {
namespace {

constexpr std::size_t kBlockLength = 1024;

/// Writes blocks of a vector that is current on both sides, and uploads them.
class DirtyBlocks {
 public:
  DirtyBlocks(std::size_t size, std::size_t blocks)
      : values_(randomFloats(size, 1)), blocks_(blocks) {
    values_.copyDeviceToHost();
  }

  void run() {
    ++runs_;
    for (std::size_t k = 0; k < blocks_; ++k) values_[place(k)] = runs_;
    values_.copyHostToDevice();
    gpu().synchronize();
  }

  [[nodiscard]] bool isRight() const {
    return mirrored::reduce(values_.slice(place(blocks_ - 1), 1)) == runs_;
  }

 private:
  [[nodiscard]] std::size_t place(std::size_t k) const {
    return k * 7919 % blocks_ * (values_.size() / blocks_);
  }

  Floats values_;
  std::size_t blocks_;
  float runs_ = 0;
};

/// Sets single elements of a vector that only the device has, then sums it.
class DirtyElements {
 public:
  explicit DirtyElements(std::size_t count) : count_(count), values_(count * 16, gpu()) {}

  void run() {
    mirrored::map(
        values_, [] MIRRORED_FN(std::size_t) { return 0.F; }, mirrored::indices(values_.size()));
    for (std::size_t k = 0; k < count_; ++k) values_.set(k * 7919 % count_ * 16, 1);
    sum_ = mirrored::reduce(values_);
  }

  [[nodiscard]] bool isRight() const { return sum_ == static_cast<float>(count_); }

 private:
  std::size_t count_;
  Floats values_;
  float sum_ = 0;
};

/// Asks for a vector that the device has, and of which the host has scattered blocks.
class NothingStale {
 public:
  explicit NothingStale(std::size_t pieces) : values_(randomFloats(kLarge, 2)) {
    for (std::size_t k = 0; k < pieces; ++k)
      values_.slice(2 * k * kBlockLength, kBlockLength).copyDeviceToHost();
    uploaded_ = gpu().stats().toDevice;
  }

  void run() {
    for (int k = 0; k < 1000; ++k) values_.copyHostToDevice();
  }

  [[nodiscard]] bool isRight() const { return gpu().stats().toDevice == uploaded_; }

 private:
  Floats values_;
  mirrored::TransferCount uploaded_;
};

/// Maps each of many small vectors, of which the device may hold only `share`.
class LiveVectors {
 public:
  LiveVectors(std::size_t count, double share)
      : vectors_(count, Floats(kBlockLength, 1.F, context_)) {
    context_.setMemoryLimit(static_cast<std::size_t>(
        share * static_cast<double>(count * kBlockLength * sizeof(float))));
  }

  void run() {
    for (Floats& values : vectors_) mirrored::map(values, AddOne{}, values);
    context_.synchronize();
    ++expected_;
  }

  [[nodiscard]] bool isRight() const {
    return std::ranges::all_of(vectors_, [&](const Floats& v) { return v.back() == expected_; });
  }

 private:
  mirrored::Context context_{"cuda:0"};
  std::vector<Floats> vectors_;
  float expected_ = 1;
};

/// `work` is how many times as much there is to do in the large case.
template <class Case>
  requires requires(Case c) { c.run(), c.isRight(); }
void compareScales(const std::string& name, int work, Case large, Case small) {
  const auto runSmall = [&] {
    for (int k = 0; k < work; ++k) small.run();
  };
  compare({name, 5},
          {{"mirrored", [&] { large.run(); }},
           {work == 1 ? "a tenth of that" : "a tenth, ten times", runSmall, atMost(1.25)}});
  require(large.isRight() && small.isRight(), name.c_str());
}

}  // namespace

void growth() {
  compareScales<DirtyBlocks>("upload 5 written blocks of 1 GiB", 1, {kLarge, 5}, {kLarge / 10, 5});
  compareScales<DirtyBlocks>("upload 50,000 written blocks", 10, {kLarge, 50'000}, {kLarge, 5000});
  compareScales("`set` and upload 100,000 elements", 10, DirtyElements(100'000),
                DirtyElements(10'000));
  compareScales("1,000 calls with nothing stale, in 20,000 ranges", 1, NothingStale(10'000),
                NothingStale(1000));
  compareScales<LiveVectors>("map each of 10,000 vectors", 10, {10'000, 1}, {1000, 1});
  compareScales<LiveVectors>("map each of 2,000 vectors, evicting", 10, {2000, 0.5}, {200, 0.5});
}

}  // namespace bench
