#pragma once

#include "mirrored/algorithms/words.hpp"
#include "mirrored/skeletons/divisor.hpp"
#include "mirrored/skeletons/inputs/integers.hpp"

// What the kernels of both methods in binning.hpp read and write.

namespace mirrored::detail {

/// The indices and values of a job that reads the inputs. With `InRows`, each index has `width`
/// values.
template <Trivial Acc, bool InRows, Source Index, Source Values>
struct BinInputs {
  using Value = Acc;
  static constexpr bool kInRows = InRows;
  /// The position of the job's first output among its operands.
  static constexpr std::size_t kOutputs = kOperandsOf<Index, Values> + 2;

  /// One value, and its index.
  struct Entry {
    std::size_t bin;
    Acc value;
  };

  Index index;
  Values values;
  std::size_t binCount;
  std::size_t width;
  Divisor byWidth{width};
  std::uint64_t* worstIndex = nullptr;

  [[nodiscard]] BinInputs at(const Launch& launch) const {
    return {index.at(launch.operands, launch.items.begin),
            values.at(launch.operands + kOperandsOf<Index>, launch.items.begin * width),
            binCount,
            width,
            byWidth,
            reinterpret_cast<std::uint64_t*>(launch.operands[kOutputs - 1].data)};
  }
  [[nodiscard]] auto parts() const { return std::tie(index, values); }

  /// The item and the column of value `i`.
  [[nodiscard]] MIRRORED_DETAIL_INLINE MIRRORED_FN std::size_t itemOf(std::size_t i) const {
    return InRows ? byWidth.into(i) : i;
  }
  [[nodiscard]] MIRRORED_DETAIL_INLINE MIRRORED_FN std::size_t columnOf(std::size_t i) const {
    return InRows ? i - itemOf(i) * width : 0;
  }
  /// The element of the output to which value `i` goes.
  [[nodiscard]] MIRRORED_DETAIL_INLINE MIRRORED_FN std::size_t elementOf(std::size_t i,
                                                                         std::size_t bin) const {
    return InRows ? bin * width + columnOf(i) : bin;
  }

  template <std::integral Bin, std::move_constructible Given>
  MIRRORED_DETAIL_INLINE MIRRORED_FN static Entry entryOf(Bin bin, const Given& value) {
    return {toIndex(bin), static_cast<Acc>(value)};
  }
  MIRRORED_DETAIL_INLINE MIRRORED_FN Entry operator[](std::size_t i) const {
    return entryOf(index[itemOf(i)], values[i]);
  }
  /// Whether there is such a bin. If not, the call will throw.
  [[nodiscard]] MIRRORED_DETAIL_INLINE MIRRORED_FN bool admits(std::size_t bin) const {
    if (bin < binCount) return true;
    if (peek(*worstIndex) < bin) combineAtomically<true>(*worstIndex, std::uint64_t{bin});
    return false;
  }
};

/// How the combination of a bin's values goes into the output.
template <Trivial Acc, Trivial Out>
struct Outcome {
  Prefix<Acc> init;  ///< If there is none, the bin starts from what it holds.

  MIRRORED_DETAIL_ANY_SPACE
  template <class Op>
  MIRRORED_DETAIL_INLINE MIRRORED_FN void operator()(const Op& op, Out* element,
                                                     const Acc& value) const {
    if constexpr (std::same_as<Acc, Copyable<Out>>) {
      if (!init.present) {
        new (element) Out(detail::convertTo<Out>(op(static_cast<Acc>(*element), value)));
        return;
      }
    }
    new (element) Out(detail::convertTo<Out>(op(init.slot.value, value)));
  }
  /// For a bin that has no values.
  MIRRORED_DETAIL_INLINE MIRRORED_FN void empty(Out* element) const {
    if (init.present) new (element) Out(detail::convertTo<Out>(init.slot.value));
  }
};

}  // namespace mirrored::detail
