#include "runtime/jobs/collector.hpp"

namespace mirrored::detail {

void Collector::reduce(Round& round) {
  if (std::ranges::equal(round.parts(), executor_.scheduler().parts())) {
    for (const Part& part : round.parts()) ofParts_.push_back(all_.reduce(round, part));
  } else {
    for (const Part& chunk : round.parts()) combinerOn(chunk.device).pushChunk(round, chunk);
  }
}

Combiner& Collector::combinerOn(Memory device) {
  const Parts& parts = executor_.scheduler().parts();
  if (device == parts.front().device) return all_;
  const std::span later(parts.begin() + 1, parts.end());
  if (ofLaterParts_.empty()) {
    for (const auto& [worker, items] : later)
      ofLaterParts_.emplace_back(executor_, kernels_, Range{items.begin, items.begin}, items.end);
  }
  const auto own = std::ranges::find(later, device, &Part::device);
  return ofLaterParts_[static_cast<std::size_t>(own - later.begin())];
}

Combiner& Collector::join() {
  for (const Subtrees& subtrees : ofParts_) all_.push(subtrees);
  for (Combiner& part : ofLaterParts_) all_.pushStackOf(part);
  return all_;
}

}  // namespace mirrored::detail
