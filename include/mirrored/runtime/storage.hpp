#pragma once

#include <atomic>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <memory>

#include "mirrored/coherence/range.hpp"
#include "mirrored/device/stream_ref.hpp"
#include "mirrored/runtime/arguments.hpp"
#include "mirrored/runtime/context.hpp"
#include "mirrored/runtime/distribution.hpp"

namespace mirrored::detail {

/// The most that a container may hold.
inline constexpr std::size_t kMaxBytes = std::size_t{1} << 46;

/// The log2 of the elements in a block: the unit, of about 4 KiB, in which `v[i]` works.
constexpr int blockShift(std::size_t elementSize) {
  return static_cast<int>(std::bit_width((4096 / elementSize) | 1U)) - 1;
}

/// What the host may do with a block, with no more than a look at this.
enum class BlockState : std::uint8_t { unknown, readable, changed };

/// What `Storage::openView` hands out.
struct OpenedView {
  std::byte* data = nullptr;
  std::uint64_t id = 0;
};

/// Room for new elements on the host.
struct Appended {
  std::byte* data = nullptr;
  std::shared_ptr<void> previous;  ///< Keeps the old elements readable if they had to move.
};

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

/// The untyped core of a container. The data members are what the inline fast paths need; the
/// functions are compiled once, and take the context's lock. `operation` names the caller in
/// errors.
class Storage {
 public:
  std::byte* host = nullptr;
  BlockState* blocks = nullptr;
  std::uint64_t* writable = nullptr;  ///< A bit for each block: the host may mark and write it.
  std::uint8_t* written = nullptr;    ///< For each block: that mark.
  std::size_t size = 0;
  std::size_t capacity = 0;
  std::size_t appendLimit = 0;           ///< Up to this size, appending is a plain store.
  std::atomic<std::uint64_t> epoch = 1;  ///< Changes whenever what `lend` granted may have ended.
  GrantCache grants;                     ///< Of all the elements.
  const std::size_t elementSize;

  static std::shared_ptr<Storage> create(const Context& context, std::size_t elementSize);
  /// Storage over the user's memory. It must not be resized, and is handed back when it goes.
  static std::shared_ptr<Storage> over(const void* memory, std::size_t count,
                                       const Context& context, std::size_t elementSize);
  /// Leaves the user's memory current, and used by no copy.
  void handBack() noexcept;
  /// The context's shared storage for containers that have never held anything. It must not grow.
  static std::shared_ptr<Storage> placeholder(const Context& context) noexcept;
  [[nodiscard]] bool isPlaceholder() const noexcept;

  [[nodiscard]] Context context() const noexcept;
  [[nodiscard]] Distribution distribution() const;
  void distribute(const Distribution& distribution);
  [[nodiscard]] std::string name() const;
  void setName(std::string name);
  /// Keeps each run of `elements` on one device.
  void setRowLength(std::size_t elements);

  /// Readies one element on the host. Reading the one past the end returns false.
  [[gnu::cold]] bool touch(std::size_t index, Access access);
  /// Readies a range for raw pointers, and returns the epoch in which that holds.
  std::uint64_t lend(Range range, Access access);

  /// New elements are zero bytes, made where they are first needed.
  void resize(std::size_t count, const char* operation);
  void reserve(std::size_t count);
  void shrinkToFit();
  /// Adds elements that the caller then writes on the host.
  Appended append(std::size_t count, const char* operation);
  /// Replaces the contents by lazy zeros.
  void assignZeros(std::size_t count, const char* operation);
  /// Replaces the contents by elements that the caller then writes on the host.
  std::byte* assignOnHost(std::size_t count, const char* operation);
  /// Replaces the contents by those of `source`, copied within each memory that has them.
  void assign(Storage& source);

  OpenedView openHostView(Range range, Access access);
  OpenedView openDeviceView(Range range, Access access, int device, StreamRef stream);
  void closeView(std::uint64_t id) noexcept;

  void copyToDevice(Range range, int device);
  void copyToHost(Range range);
  [[nodiscard]] bool hostValid(Range range);
  [[nodiscard]] bool deviceChanged(Range range, int device);
  void releaseDevice(Range range, int device);
  void markHostChanged(Range range);
  void markDeviceChanged(Range range, int device, StreamRef stream);

 protected:
  explicit Storage(std::size_t elementSize) : elementSize(elementSize) {}
  ~Storage() = default;
};

inline BlockState stateOf(const Storage& storage, std::size_t block) {
  return std::atomic_ref(storage.blocks[block]).load(std::memory_order_acquire);
}

inline bool isWritable(const Storage& storage, std::size_t block) {
  const std::atomic_ref word(storage.writable[block / 64]);
  return (word.load(std::memory_order_acquire) >> (block % 64) & 1U) != 0;
}

/// A mark that is set is left alone, so that threads can share its cache line.
inline void markWritten(const Storage& storage, std::size_t block) {
  const std::atomic_ref mark(storage.written[block]);
  if (mark.load(std::memory_order_relaxed) == 0) [[unlikely]] {
    mark.store(1, std::memory_order_relaxed);
  }
}

}  // namespace mirrored::detail
