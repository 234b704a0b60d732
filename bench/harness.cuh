#pragma once

#include <functional>
#include <string>
#include <vector>

#include <mirrored/mirrored.hpp>

namespace bench {

/// The floats in 1 GiB.
inline constexpr std::size_t kLarge = std::size_t{1} << 28;
inline constexpr unsigned kThreads = 256;

using Floats = mirrored::MirroredVector<float>;

/// The GPU that all rows use.
const mirrored::Context& gpu();

void require(bool holds, const char* what);
void check(cudaError_t code);
void requireClose(double value, double expected, const char* what);

/// Random bits for each index, the same on host and device.
struct RandomBits {
  std::uint64_t seed;

  MIRRORED_FN std::uint32_t operator()(std::size_t index) const {
    std::uint64_t bits = (index + (seed << 40U)) * 0x9E3779B97F4A7C15U;
    bits = (bits ^ (bits >> 31U)) * 0xD6E8FEB86659FD93U;
    return static_cast<std::uint32_t>(bits >> 32U);
  }
};

/// A float in [0, 1) for each index.
struct RandomFloat {
  std::uint64_t seed;

  MIRRORED_FN float operator()(std::size_t index) const {
    return static_cast<float>(RandomBits{seed}(index) >> 8U) * 0x1p-24F;
  }
};

Floats randomFloats(std::size_t count, std::uint64_t seed);

/// Device memory for a peer or a baseline.
template <std::regular T>
class Raw {
 public:
  explicit Raw(std::size_t count) : count_(count) { check(cudaMalloc(&data_, bytes())); }
  explicit Raw(const mirrored::MirroredVector<T>& values) : Raw(values.size()) {
    const auto view = values.deviceRead();
    check(cudaMemcpy(data_, view.data(), bytes(), cudaMemcpyDeviceToDevice));
  }
  Raw(const Raw&) = delete;
  Raw& operator=(const Raw&) = delete;
  ~Raw() { cudaFree(data_); }

  [[nodiscard]] T* begin() const { return data_; }
  [[nodiscard]] T* end() const { return data_ + count_; }
  [[nodiscard]] std::size_t bytes() const { return count_ * sizeof(T); }

  [[nodiscard]] std::vector<T> download() const {
    std::vector<T> values(count_);
    check(cudaMemcpy(values.data(), data_, bytes(), cudaMemcpyDeviceToHost));
    return values;
  }

 private:
  T* data_ = nullptr;
  std::size_t count_;
};

/// Pinned host memory for a peer or a baseline.
class Pinned {
 public:
  explicit Pinned(std::size_t count) { check(cudaMallocHost(&data_, count * sizeof(float))); }
  Pinned(const Pinned&) = delete;
  Pinned& operator=(const Pinned&) = delete;
  ~Pinned() { cudaFreeHost(data_); }

  [[nodiscard]] float* data() const { return data_; }

 private:
  float* data_ = nullptr;
};

/// One way to do a row's work. `run` returns once the work is finished.
struct Contender {
  std::string name;
  std::function<void()> run;
};

/// Times the contenders in turn, `rounds` times after a warm-up, and prints their medians. The
/// first is ours, and the others are shown with our time as a multiple of theirs.
void compare(const std::string& work, int rounds, const std::vector<Contender>& contenders);

}  // namespace bench
