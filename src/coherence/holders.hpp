#pragma once

#include <bit>
#include <cstdint>

namespace mirrored::detail {

/// Somewhere that values can come from. Devices are numbered from 0.
using Memory = int;

inline constexpr Memory kHost = -1;
/// Holds every range that is all zero bytes. A "copy" from here is a fill.
inline constexpr Memory kZeros = -2;
inline constexpr int kMaxDevices = 62;

constexpr bool isDevice(Memory memory) { return memory >= 0; }

/// A set of memories.
class Holders {
 public:
  constexpr Holders() = default;
  static constexpr Holders only(Memory memory) { return Holders().with(memory); }

  [[nodiscard]] constexpr bool empty() const { return bits_ == 0; }
  [[nodiscard]] constexpr std::size_t size() const {
    return static_cast<std::size_t>(std::popcount(bits_));
  }
  [[nodiscard]] constexpr bool has(Memory memory) const { return (bits_ & bit(memory)) != 0; }
  [[nodiscard]] constexpr Holders with(Memory memory) const { return Holders(bits_ | bit(memory)); }
  [[nodiscard]] constexpr Holders without(Memory memory) const {
    return Holders(bits_ & ~bit(memory));
  }
  [[nodiscard]] constexpr Holders with(Holders other) const { return Holders(bits_ | other.bits_); }
  [[nodiscard]] constexpr Holders without(Holders other) const {
    return Holders(bits_ & ~other.bits_);
  }
  [[nodiscard]] constexpr Holders among(Holders other) const {
    return Holders(bits_ & other.bits_);
  }

  [[nodiscard]] constexpr Holders devices() const { return without(kZeros).without(kHost); }

  /// The lowest member of a set that is not empty.
  [[nodiscard]] constexpr Memory first() const { return std::countr_zero(bits_) + kZeros; }

  friend constexpr bool operator==(Holders, Holders) = default;

 private:
  constexpr explicit Holders(std::uint64_t bits) : bits_(bits) {}
  static constexpr std::uint64_t bit(Memory memory) {
    return std::uint64_t{1} << (memory - kZeros);
  }

  std::uint64_t bits_ = 0;
};

}  // namespace mirrored::detail
