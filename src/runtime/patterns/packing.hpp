#pragma once

#include <deque>
#include <mutex>
#include <vector>

#include "coherence/holders.hpp"
#include "mirrored/runtime/explicit_layer.hpp"
#include "mirrored/runtime/job.hpp"
#include "mirrored/runtime/resizing.hpp"
#include "runtime/mirror/memo.hpp"

// Scattered elements are packed by the memories that hold them, each into its own copy of a packed
// array. They then travel as that array does: in a few copies, and only while they are stale.
// All of this takes the context's lock.

namespace mirrored::detail {

/// A run of one array, and where it goes in another.
struct Move {
  Range from;
  std::size_t to;
};

/// What a memory lacks of a range.
struct Lack {
  std::size_t elements = 0;
  bool isOnHost = true;  ///< Whether the host has all of that.
};

/// What `reader` lacks of `range`, once the host's writes are collected. The host has all zeros.
Lack lackOf(Storage& array, Range range, Memory reader);

/// The most that a worker can hold.
std::size_t roomOn(const Worker& worker);

/// The elements in some runs.
std::size_t sizeOf(std::span<const Range> runs);

/// The moves that pack what `block` has of sorted `runs`, if its first element is at `first` in its
/// array. They leave room for the rest of the runs.
std::vector<Move> movesOf(std::span<const Range> runs, Range block, std::size_t first);

/// Blocks for some elements of an array that only its caller uses.
template <class T>
  requires std::is_trivially_copyable_v<T>
std::span<const T> download(Storage& array, Range range) {
  copyDeviceToHost(array, range);
  return {reinterpret_cast<const T*>(array.host) + range.begin, range.size()};
}

/// An array of `count` zeros for elements of `source`, which `stats` and traces count as those.
std::shared_ptr<Storage> makePackedArray(Storage& source, std::size_t count);

/// Replaces the values of `target` by those that `moves` name, and zeros. The moves are sorted at
/// both ends. `source` stays where it is. Where there is a choice, `reader` packs.
void pack(Storage& source, std::span<const Move> moves, Storage& target, Memory reader,
          const char* operation);

/// Sorted runs that work reads, and their packed copies for the last few arrays that it read.
class Packing {
 public:
  explicit Packing(std::vector<Range> runs) : runs_(std::move(runs)), size_(sizeOf(runs_)) {}
  Packing(Packing&& other) noexcept : runs_(std::move(other.runs_)), size_(other.size_) {}

  [[nodiscard]] std::span<const Range> runs() const { return runs_; }
  /// The current values of the runs, counted from the element `first` of `source`. They are packed
  /// again only if it has been written.
  std::shared_ptr<Storage> valuesOf(Storage& source, std::size_t first, Memory reader,
                                    const char* operation);

 private:
  struct Copy {
    std::uint64_t array;
    std::size_t first;
    std::shared_ptr<Storage> values;
    std::optional<std::uint64_t> writes{};  ///< Set once `values` are those of a version.
  };

  std::vector<Range> runs_;
  std::size_t size_;
  std::mutex mutex_;  // threads may read one array together
  std::deque<Copy> copies_;
};

}  // namespace mirrored::detail
