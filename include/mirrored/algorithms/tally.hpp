#pragma once

#include "mirrored/algorithms/words.hpp"

namespace mirrored::detail {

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
  template <class Add>
  MIRRORED_DETAIL_INLINE MIRRORED_FN void take(std::size_t i, const Entry& entry, Pending& pending,
                                               const Add& add) const {
    if (!inputs.admits(entry.bin)) return;
    const std::size_t element = inputs.elementOf(i, entry.bin) - window.begin;
    if (element < window.size())
      takePart<0>(static_cast<std::uint32_t>(element), entry, pending, add);
  }

 private:
  template <std::size_t K, class Add>
  MIRRORED_DETAIL_INLINE MIRRORED_FN void takePart(std::uint32_t element, const Entry& entry,
                                                   Pending& pending, const Add& add) const {
    Addend<Word> next = code.template part<K>(entry.value);
    next.place = next.place * static_cast<std::uint32_t>(window.size()) + element;
    Addend<Word>& last = pending.parts[K];
    if (last.place == next.place) {
      next.word = combineWords<kTakesMax>(last.word, next.word);
    } else if (last.word != 0) {
      add(last);
    }
    last = next;
    if constexpr (K + 1 < Code::kParts) takePart<K + 1>(element, entry, pending, add);
  }
};

}  // namespace mirrored::detail
