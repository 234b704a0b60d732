#pragma once

#include <algorithm>
#include <atomic>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <memory>

#include "mirrored/coherence/range.hpp"
#include "mirrored/runtime/arguments.hpp"
#include "mirrored/runtime/context.hpp"
#include "mirrored/runtime/distribution.hpp"

namespace mirrored::detail {

/// The most that a container may hold.
inline constexpr std::size_t kMaxBytes = std::size_t{1} << 46;

/// The log2 of the elements in a block: the unit, of about 4 KiB, in which `v[i]` works.
constexpr int blockShift(std::size_t elementSize) {
  return std::max(12 - static_cast<int>(std::bit_width(elementSize - 1)), 0);
}

/// What the host may do with a block, with no more than a look at this.
enum class BlockState : std::uint8_t { unknown, readable, changed };

/// Remembers the epochs in which raw pointers into a range were granted, so that asking again is
/// free. A copy remembers nothing.
class GrantCache {
 public:
  GrantCache() = default;
  GrantCache(const GrantCache& /*other*/) noexcept {}
  GrantCache& operator=(const GrantCache& /*other*/) noexcept {
    reading_ = writing_ = 0;
    return *this;
  }

  std::atomic<std::uint64_t>& epochOf(Access access) {
    return writes(access) ? writing_ : reading_;
  }

 private:
  std::atomic<std::uint64_t> reading_ = 0;
  std::atomic<std::uint64_t> writing_ = 0;
};

class Mirror;

/// What a container sees of its array. The data members are what the inline fast paths read, and
/// the array's `Mirror` keeps them up to date. The functions that take a `Storage`, in the headers
/// beside this one, are compiled once and take the context's lock.
class Storage {
 public:
  std::byte* host = nullptr;
  std::byte* allReadable = nullptr;  ///< `host` if any element may be read; otherwise null.
  std::byte* allWritable = nullptr;  ///< The same for writing.
  /// Null twice, then `host` twice: what a block's state allows to write, and one further to read.
  std::byte* hostIn[4] = {};
  BlockState* blocks = nullptr;
  std::size_t size = 0;
  std::size_t capacity = 0;
  std::size_t appendLimit = 0;       ///< Up to this size, appending is a plain store.
  std::size_t dropLimit = SIZE_MAX;  ///< Down to this size, shrinking is one too.
  std::size_t zeroLimit = 0;         ///< Up to this size, new zeros are appended like any value.
  std::atomic<std::uint64_t> epoch = 1;  ///< Changes whenever a grant of pointers may have ended.
  GrantCache grants;                     ///< Of all the elements.
  const std::size_t elementSize;
  std::atomic<bool> wasReferenced = false;  ///< Whether `ref` has ever given a writable element.

  Storage(Mirror& mirror, std::size_t elementSize) : elementSize(elementSize), mirror_(mirror) {}
  /// An empty array.
  static std::shared_ptr<Storage> create(const Context& context, std::size_t elementSize);
  /// The context's shared storage for containers that have never held anything. It must not grow.
  static std::shared_ptr<Storage> placeholder(const Context& context) noexcept;
  [[nodiscard]] bool isPlaceholder() const noexcept;

  [[nodiscard]] Mirror& mirror() const { return mirror_; }
  [[nodiscard]] Context context() const noexcept;
  [[nodiscard]] Distribution distribution() const;
  /// Throws `std::invalid_argument` unless `distribution` suits the context.
  void distribute(const Distribution& distribution) const;
  [[nodiscard]] std::string name() const;
  void setName(std::string name) const;
  /// Keeps each run of `elements` on one device.
  void setRowLength(std::size_t elements) const;

 private:
  Mirror& mirror_;
};

}  // namespace mirrored::detail
