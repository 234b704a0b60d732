#pragma once

#include "mirrored/algorithms/words.hpp"
#include "mirrored/runtime/operand_list.hpp"
#include "mirrored/skeletons/sources.hpp"

namespace mirrored::detail {

/// The values of a histogram, as an input and as its source.
template <std::integral Count>
struct Ones {
  static constexpr Traits kTraits{.operands = 0, .hasLength = false};

  MIRRORED_FN Count operator[](std::size_t /*i*/) const { return 1; }
  [[nodiscard]] Ones at(const Placed* /*placed*/, std::size_t /*first*/) const { return {}; }
  Ones addTo(OperandList& /*list*/) const { return {}; }
};

template <class S>
inline constexpr bool kAreOnes = false;
template <std::integral Count>
inline constexpr bool kAreOnes<Ones<Count>> = true;

/// What the inputs of a launch add to the table of a window of the output.
template <std::copy_constructible Inputs, std::copy_constructible Code>
struct Addends {
  using Word = typename Code::Word;
  using Entry = typename Inputs::Entry;
  static constexpr bool kTakesMax = Code::kTakesMax;

  Inputs inputs;
  Code code;
  Range window;

  /// Holds back the last addend of each part, so that those that go to one place are added as one.
  /// That is what makes a hot bin cheap.
  struct Pending {
    Addend<Word> parts[Code::kParts] = {};

    template <class Add>
    MIRRORED_DETAIL_INLINE MIRRORED_FN void flush(const Add& add) const {
      for (const Addend<Word>& part : parts) {
        if (part.word != 0) add(part);
      }
    }
  };

  /// Takes in `entry`, which is `inputs[i]`, and calls `add` for the addends that it displaces.
  /// Without `Holds`, that is its own.
  template <bool Holds = true, class Add>
  MIRRORED_DETAIL_INLINE MIRRORED_FN void take(std::size_t i, const Entry& entry, Pending& pending,
                                               const Add& add) const {
    if (Inputs::kInRows && !inputs.admits(entry.bin)) return;
    const std::size_t element = inputs.elementOf(i, entry.bin) - window.begin;
    if (element < window.size()) [[likely]] {
      takePart<0, Holds>(static_cast<std::uint32_t>(element), entry, pending, add);
    } else {
      static_cast<void>(inputs.admits(entry.bin));
    }
  }

 private:
  template <std::size_t K, bool Holds, class Add>
  MIRRORED_DETAIL_INLINE MIRRORED_FN void takePart(std::uint32_t element, const Entry& entry,
                                                   Pending& pending, const Add& add) const {
    Addend<Word> next = code.template part<K>(entry.value);
    next.place = next.place * static_cast<std::uint32_t>(window.size()) + element;
    Addend<Word>& last = pending.parts[K];
    if constexpr (!Holds) {
      add(std::exchange(next, {}));
    } else if (last.place == next.place) {
      next.word = combineWords<kTakesMax>(last.word, next.word);
    } else if (last.word != 0) {
      add(last);
    }
    last = next;
    if constexpr (K + 1 < Code::kParts) takePart<K + 1, Holds>(element, entry, pending, add);
  }
};

}  // namespace mirrored::detail
