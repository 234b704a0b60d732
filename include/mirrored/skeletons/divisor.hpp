#pragma once

#include <bit>
#include <cstdint>

#include "mirrored/device/annotations.hpp"

namespace mirrored::detail {

/// Divides by a number that is fixed for a launch, with a multiplication. A GPU's own division
/// takes dozens of instructions, and a branch that keeps the loads around it from overlapping.
class Divisor {
 public:
  Divisor() = default;
  /// 0 counts as 1.
  explicit Divisor(std::uint64_t value) {
    if (value < 2) return;
    shift_ = static_cast<unsigned>(std::bit_width(value - 1));
    factor_ = static_cast<std::uint64_t>(((Wide{1} << (63 + shift_)) + value - 1) / value);
  }

  /// The quotient of a `number` below 2^63.
  [[nodiscard]] MIRRORED_DETAIL_INLINE MIRRORED_FN std::uint64_t into(std::uint64_t number) const {
#ifdef __CUDA_ARCH__
    return __umul64hi(factor_, 2 * number) >> shift_;
#else
    return static_cast<std::uint64_t>(Wide{factor_} * number >> 63U) >> shift_;
#endif
  }

 private:
  using Wide = __uint128_t;

  std::uint64_t factor_ = std::uint64_t{1} << 63U;  // 2^(63 + shift) / value, rounded up
  unsigned shift_ = 0;
};

}  // namespace mirrored::detail
