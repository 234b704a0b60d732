#pragma once

#include <concepts>
#include <cstddef>
#include <cstdint>

namespace mirrored::detail {

/// The half-open interval [begin, end) of element indices.
struct Range {
  std::size_t begin = 0;
  std::size_t end = 0;

  [[nodiscard]] constexpr std::size_t size() const { return end - begin; }
  [[nodiscard]] constexpr bool empty() const { return begin == end; }
  [[nodiscard]] constexpr bool contains(Range other) const {
    return begin <= other.begin && other.end <= end;
  }
  [[nodiscard]] constexpr bool overlaps(Range other) const { return !intersect(other).empty(); }

  /// The same indices, counted from `offset` earlier.
  [[nodiscard]] constexpr Range shifted(std::size_t offset) const {
    return {begin + offset, end + offset};
  }
  /// The same indices, counted from `first`, which none precedes.
  [[nodiscard]] constexpr Range countedFrom(std::size_t first) const {
    return {begin - first, end - first};
  }
  /// The same, in units of which each index has `factor`.
  [[nodiscard]] constexpr Range scaled(std::size_t factor) const {
    return {begin * factor, end * factor};
  }

  /// The units of `length` indices that hold any of these.
  [[nodiscard]] constexpr Range inUnitsOf(std::size_t length) const {
    return empty() ? Range{} : Range{begin / length, (end - 1) / length + 1};
  }

  /// The same range, but without an end if it ends at `size`.
  [[nodiscard]] constexpr Range openEndedAt(std::size_t size) const {
    return {begin, end == size ? SIZE_MAX : end};
  }

  /// The indices in both ranges.
  [[nodiscard]] constexpr Range intersect(Range other) const {
    const std::size_t first = begin < other.begin ? other.begin : begin;
    const std::size_t last = end < other.end ? end : other.end;
    return {first, last < first ? first : last};
  }

  /// The smallest range that holds the indices of both.
  [[nodiscard]] constexpr Range hull(Range other) const {
    if (empty() || other.empty()) return empty() ? other : *this;
    return {begin < other.begin ? begin : other.begin, end < other.end ? other.end : end};
  }

  friend constexpr bool operator==(Range, Range) = default;
};

/// Every index there is.
inline constexpr Range kEverything{0, SIZE_MAX};

/// What an access does with the elements. `write` ignores their old values.
enum class Access : std::uint8_t { read, write, readWrite };

constexpr bool reads(Access access) { return access != Access::write; }
constexpr bool writes(Access access) { return access != Access::read; }

constexpr std::size_t ceilDiv(std::size_t value, std::size_t divisor) {
  return value / divisor + (value % divisor != 0 ? 1 : 0);
}

constexpr std::size_t roundUp(std::size_t value, std::size_t unit) {
  return ceilDiv(value, unit) * unit;
}

/// The first of some indices that passes `test`, or their end. All after it must pass too.
template <std::predicate<std::size_t> Test>
constexpr std::size_t firstWhere(Range indices, const Test& test) {
  while (!indices.empty()) {
    const std::size_t middle = indices.begin + indices.size() / 2;
    indices = test(middle) ? Range{indices.begin, middle} : Range{middle + 1, indices.end};
  }
  return indices.begin;
}

}  // namespace mirrored::detail
