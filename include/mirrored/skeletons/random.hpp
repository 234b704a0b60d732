#pragma once

#include <array>
#include <cmath>
#include <concepts>
#include <cstdint>
#include <numbers>

#include "mirrored/device/annotations.hpp"

namespace mirrored {

/// Philox4x32-10 (Salmon, Moraes, Dror and Shaw, "Parallel random numbers: as easy as 1, 2, 3"): a
/// uniform random bit generator for host and device code, with 2^34 words in each stream.
class Random {
 public:
  /// The type of its words.
  using result_type = std::uint32_t;
  /// Four words: a counter, or what Philox makes of one.
  using Block = std::array<std::uint32_t, 4>;

  /// The stream that `randoms(n, seed, step)` gives element `index`. The key is the seed, and the
  /// counter is the block's number, the step and the index, low words first. The step's high word
  /// goes into the key.
  MIRRORED_FN constexpr Random(std::uint64_t seed, std::uint64_t step, std::uint64_t index)
      : key_(seed + (step >> 32U) * 0x9E3779B97F4A7C15U),
        counter_{0, low(step), low(index), low(index >> 32U)} {}

  /// The Philox function itself.
  [[nodiscard]] MIRRORED_FN static constexpr Block philox(Block counter, std::uint64_t key) {
    std::uint32_t first = low(key);
    std::uint32_t second = low(key >> 32U);
    for (int round = 0; round < 10; ++round, first += 0x9E3779B9U, second += 0xBB67AE85U) {
      const std::uint64_t a = std::uint64_t{0xD2511F53U} * counter[0];
      const std::uint64_t b = std::uint64_t{0xCD9E8D57U} * counter[2];
      counter = {low(b >> 32U) ^ counter[1] ^ first, low(b), low(a >> 32U) ^ counter[3] ^ second,
                 low(a)};
    }
    return counter;
  }

  /// The least word.
  [[nodiscard]] MIRRORED_FN static constexpr result_type min() { return 0; }
  /// The greatest word.
  [[nodiscard]] MIRRORED_FN static constexpr result_type max() { return UINT32_MAX; }

  /// The next word.
  MIRRORED_FN constexpr result_type operator()() {
    if (left_ == 0) {
      words_ = philox(counter_, key_);
      ++counter_[0];
      left_ = 4;
    }
    --left_;
    const result_type word = words_[0];
    words_ = {words_[1], words_[2], words_[3], 0};  // an index would move them out of registers
    return word;
  }

  /// A number in [0, 1). A `double` takes two words and a `float` one. Rounding a `double` to
  /// `float` can give 1, so ask for the type that you store.
  template <std::floating_point T = double>
  MIRRORED_FN constexpr T uniform() {
    if constexpr (sizeof(T) <= sizeof(float)) {
      return static_cast<T>((*this)() >> 8U) * 0x1p-24F;
    } else {
      const std::uint64_t high = (*this)();
      return static_cast<T>((high << 32U | (*this)()) >> 11U) * 0x1p-53;
    }
  }

  /// A number of mean 0 and variance 1, made from two `uniform` ones by Box and Muller's method.
  template <std::floating_point T = double>
  MIRRORED_FN T normal() {
    const T radius = std::sqrt(-2 * std::log(1 - uniform<T>()));
    return radius * std::cos(2 * static_cast<T>(std::numbers::pi) * uniform<T>());
  }

 private:
  MIRRORED_FN static constexpr std::uint32_t low(std::uint64_t bits) {
    return static_cast<std::uint32_t>(bits);
  }

  std::uint64_t key_;
  Block counter_;
  Block words_{};
  unsigned left_ = 0;
};

}  // namespace mirrored
