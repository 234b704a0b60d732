#pragma once

#include <vector>

#include "runtime/mirror/allocation.hpp"

namespace mirrored::detail {

struct OpenView {
  std::uint64_t id = 0;
  Range range;
  Access access = Access::read;
  Memory memory = kHost;
  Hold allocation;                 ///< For a device view.
  std::unique_ptr<Stream> stream;  ///< For a device view.
};

/// The open views of one mirror.
class OpenViews {
 public:
  std::uint64_t add(OpenView view);
  OpenView remove(std::uint64_t id) noexcept;

  /// Whether an access would overlap a view, with one of them writing.
  [[nodiscard]] bool conflictWith(Range range, Access access) const;
  /// Throws `AccessConflict` if it would.
  void check(Range range, Access access, const char* operation) const {
    if (!views_.empty()) checkEach(range, access, operation);
  }
  /// Throws `AccessConflict` if a view of `memory` overlaps `range`.
  void checkNoneIn(Memory memory, Range range, const char* operation) const;

  /// The parts of `range` that an access can have without a conflict.
  [[nodiscard]] std::vector<Range> freeFor(Range range, Access access) const;
  /// The most of `wide` around `core` that an access can have without a conflict.
  [[nodiscard]] Range clip(Range wide, Range core, Access access) const;

 private:
  void checkEach(Range range, Access access, const char* operation) const;

  std::vector<OpenView> views_;
  std::uint64_t lastId_ = 0;
};

}  // namespace mirrored::detail
