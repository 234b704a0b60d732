#pragma once

#include <algorithm>
#include <vector>

#include "device/batch/command.hpp"

namespace mirrored::detail {

/// A set of hashes in a fixed amount of memory. When that is full, it forgets them all.
class HashSet {
 public:
  static constexpr std::size_t kCapacity = std::size_t{1} << 14;

  [[nodiscard]] bool has(Hash hash) const { return count_ != 0 && slots_[find(hash)] != kEmpty; }

  /// Returns whether it had the hash already.
  bool add(Hash hash) {
    if (has(hash)) return true;
    if (count_ % kCapacity == 0) {
      slots_.assign(2 * kCapacity, kEmpty);
      count_ = 0;
    }
    slots_[find(hash)] = hash | kUsed;
    ++count_;
    return false;
  }

  void remove(Hash hash) {
    if (has(hash)) slots_[find(hash)] = kRemoved;
  }

 private:
  static constexpr Hash kEmpty = 0;
  static constexpr Hash kRemoved = 1;
  static constexpr Hash kUsed = Hash{1} << 63U;

  /// The slot that has the hash, or else the empty one that would get it.
  [[nodiscard]] std::size_t find(Hash hash) const {
    std::size_t slot = hash % (2 * kCapacity);
    while (slots_[slot] != kEmpty && slots_[slot] != (hash | kUsed))
      slot = (slot + 1) % (2 * kCapacity);
    return slot;
  }

  std::vector<Hash> slots_;  // none until it is used
  std::size_t count_ = 0;    // removed ones included
};

}  // namespace mirrored::detail
