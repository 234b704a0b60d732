#pragma once

#include "mirrored/runtime/region.hpp"
#include "mirrored/skeletons/sources.hpp"

namespace mirrored::detail {

/// Where the elements of a box lie, from the start of the memory that a launch is given.
template <std::size_t Rank>
  requires(Rank >= 2)
struct BoxLayout {
  explicit BoxLayout(const Region& box)
      : space(box.shape),
        strides(stridesOf(fastestFirst(box.grid))),
        first(box.size() == 0 ? 0 : static_cast<std::ptrdiff_t>(box.elementAt(0))) {}

  /// For a part from the position `start`, and memory that begins with the element `skipped`.
  void moveTo(std::size_t start, std::size_t skipped) {
    space.start = start;
    first -= static_cast<std::ptrdiff_t>(skipped);
  }

  template <std::size_t SiteRank>
  [[nodiscard]] MIRRORED_DETAIL_INLINE MIRRORED_FN std::ptrdiff_t placeOf(
      const Site<SiteRank>& site) const {
    return first + offsetOf(site.base, strides) + offsetOf(site.step(), strides);
  }

  Space<Rank> space;
  PerAxis strides;
  std::ptrdiff_t first;  ///< The offset of position 0.
};

/// Reads a box from its hull in the grid, or else from a packed copy.
template <Trivial T, std::size_t Rank>
struct BoxElements : BoxLayout<Rank> {
  static constexpr Traits kTraits{.operands = 2, .rank = Rank, .siteBytes = sizeof(T)};

  const T* data = nullptr;

  MIRRORED_FN const T& operator[](const Site<Rank>& site) const {
    return data[this->placeOf(site)];
  }
  MIRRORED_FN const T& operator[](std::size_t i) const { return (*this)[this->space.siteOf(i)]; }

  [[nodiscard]] BoxElements at(const Placed* placed, std::size_t start) const {
    BoxElements pointed = *this;
    if (placed->data == nullptr) {
      ++placed;
      pointed.strides = stridesOf(this->space.extents);
      pointed.first = 0;
    }
    pointed.moveTo(start, placed->items.begin);
    pointed.data = reinterpret_cast<const T*>(placed->data);
    return pointed;
  }
};

}  // namespace mirrored::detail
