#pragma once

#include "algorithms/records.hpp"
#include "mirrored/algorithms/sorting.hpp"

namespace mirrored::detail {

/// Finds out which digits a sort of one slab can leave out.
class KeySurvey {
 public:
  /// `steps` has a survey, which `worker` runs.
  KeySurvey(const AlgorithmCall& call, const SortSteps& steps, const Records& records,
            Memory worker)
      : call_(call), steps_(steps), records_(records), worker_(worker) {}

  /// Blocks for a look at the keys, where that may pay.
  [[nodiscard]] KeyHints hints() const;
  /// Has `sort` queue a stable sort in place on a device. Integers are taken to be like those that
  /// the array had last time, and are looked at while that sort runs. If they were not, it is
  /// called again. Their bounds are kept with the array.
  void sortInPlace(const std::function<void(const KeyHints&)>& sort) const;

 private:
  [[nodiscard]] KeyHints lookAt(std::size_t count,
                                const std::function<void()>* meanwhile = nullptr) const;
  [[nodiscard]] std::size_t digitsIn(const KeyHints& hints) const;
  [[nodiscard]] bool usesAllDigits(const KeyHints& hints) const;
  /// The bits of `hints`, and as many more as take no further pass.
  [[nodiscard]] KeyHints widened(const KeyHints& hints) const;

  const AlgorithmCall& call_;
  const SortSteps& steps_;
  const Records& records_;
  const Memory worker_;
  const Column& keys_ = records_.keys();
};

}  // namespace mirrored::detail
