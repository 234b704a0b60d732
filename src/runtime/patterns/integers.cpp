#include "runtime/patterns/integers.hpp"

#include "mirrored/device/message.hpp"

namespace mirrored::detail {

Range Integers::checkedHull(const std::function<IndexBounds(const Job&)>& bound, std::size_t count,
                            const char* things) const {
  const auto [least, most] =
      input.isCounting ? IndexBounds{positions.begin, positions.end - 1}
                       : *recall(Memo::Topic::indexBounds, [&] { return withJob(bound); });
  if (most >= count) {
    throw std::out_of_range(message(name, "the index ", textOfIndex(most, input.isSigned),
                                    " is out of range for ", count, ' ', things));
  }
  return {least, most + 1};
}

OffsetSummary Integers::checkedSummary(const OffsetSteps& steps, std::size_t count) const {
  const OffsetSummary summary =
      *recall(Memo::Topic::offsets, [&] { return withJob(steps.summarise); });
  if (summary.most > count) {
    throw std::out_of_range(message(name, "the offset ", textOfIndex(summary.most, input.isSigned),
                                    " is out of range for ", count, " elements"));
  }
  if (!summary.drop.empty()) {
    throw std::out_of_range(
        message(name, "the offsets decrease, from ", summary.drop.end, " to ", summary.drop.begin));
  }
  return summary;
}

}  // namespace mirrored::detail
