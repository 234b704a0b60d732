#pragma once

#include <set>
#include <vector>

#include "runtime/mirror/allocation.hpp"

namespace mirrored::detail {

struct OpenView {
  Range range;  ///< Not empty.
  Access access = Access::read;
  Memory memory = kHost;
  Hold allocation{};                 ///< For a device view.
  std::unique_ptr<Stream> stream{};  ///< For a device view.
  std::uint64_t number = 0;          ///< Tells apart views of the same range.
};

/// The open views of one mirror. An operation costs a search for each power of two among
/// their sizes.
class OpenViews {
 public:
  /// Returns the view as it is kept, until `remove`.
  const OpenView* add(OpenView view);
  void remove(const OpenView& view) noexcept;

  /// Whether an access would overlap a view, with one of them writing.
  [[nodiscard]] bool conflictWith(Range range, Access access) const {
    return firstConflict(range, access) != nullptr;
  }
  /// Throws `AccessConflict` if it would.
  void check(Range range, Access access, const char* operation) const {
    if (kept_) checkEach(range, access, operation);
  }
  /// Throws `AccessConflict` if a view of `memory` overlaps `range`.
  void checkNoneIn(Memory memory, Range range, const char* operation) const;

  /// The parts of `range` that an access can have without a conflict.
  [[nodiscard]] std::vector<Range> freeFor(Range range, Access access) const;
  /// The most of `wide` around `core` that an access can have without a conflict.
  [[nodiscard]] Range clip(Range wide, Range core, Access access) const;

 private:
  /// Where a view stands among the others.
  struct Place {
    bool writes;
    int sizeClass;  ///< The view has at most 2^`sizeClass` elements, and more than half as many.
    std::size_t begin;
    std::uint64_t number;

    friend auto operator<=>(const Place&, const Place&) = default;
  };
  struct ByPlace {
    using is_transparent = void;

    static Place placeOf(const OpenView& view);
    static Place placeOf(const Place& place) { return place; }
    bool operator()(const auto& a, const auto& b) const { return placeOf(a) < placeOf(b); }
  };
  struct Kept {
    std::set<OpenView, ByPlace> views;
    std::uint64_t classes[2] =
        {};  // of reading and of writing views: a bit for each that may be open
    std::uint64_t lastNumber = 0;
  };

  /// Calls `visit(place)` for each class of the views that would conflict with an access, with a
  /// place in that class for `visit` to complete.
  template <std::invocable<Place> Visit>
  void forEachClass(Access access, Visit visit) const;
  /// The first view found that conflicts with an access and passes `test`, or null.
  template <std::predicate<const OpenView&> Test>
  const OpenView* findConflict(Range range, Access access, Test test) const;
  [[nodiscard]] const OpenView* firstConflict(Range range, Access access) const;
  void checkEach(Range range, Access access, const char* operation) const;

  std::unique_ptr<Kept> kept_;  // null until a view is opened
};

}  // namespace mirrored::detail
