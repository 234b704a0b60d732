#pragma once

#include "mirrored/runtime/indirect.hpp"
#include "runtime/mirror/memo.hpp"
#include "runtime/patterns/nesting.hpp"

namespace mirrored::detail {

/// Some consecutive indices or offsets, which one worker is to look at.
struct Integers {
  const char* name;
  IntegerInput input;
  std::span<const Operand> operands;
  Range positions;
  Worker worker;

  /// Gives `run` a job over these integers behind a marker, followed by `others`.
  template <std::invocable<const Job&> Run>
  auto withJob(const Run& run, std::span<const Operand> others = {}) const {
    const Excerpt excerpt(name, operands, positions);
    std::vector<Operand> all = excerpt.operands(positions.size());
    all.insert(all.end(), others.begin(), others.end());
    return run(
        Job{.name = name, .operands = all, .hasGpuCode = input.hasGpuCode, .worker = worker});
  }

  /// What `find()` gives. If the integers are stored, that is kept until they are written.
  /// `settings` are the numbers that it depends on besides them.
  template <std::invocable Find, std::same_as<std::size_t>... Settings>
  auto recall(Memo::Topic topic, const Find& find, Settings... settings) const {
    using Value = std::invoke_result_t<Find>;
    if (!input.isStored) return std::make_shared<Value>(find());
    const Touched stored = operands.front().touchedBy(positions);
    if (mayChangeUnseen(*stored.storage)) return std::make_shared<Value>(find());
    const Range elements = stored.elements;
    return Memo::of<Value>(*stored.storage, elements,
                           {topic, {elements.begin, elements.end, settings...}}, find);
  }

  /// As indices: everything from the least to the greatest. Throws `std::out_of_range` unless they
  /// are below `count`, which is a number of `things`.
  [[nodiscard]] Range checkedHull(const std::function<IndexBounds(const Job&)>& bound,
                                  std::size_t count, const char* things) const;
  /// As offsets into `count` values. Throws `std::out_of_range` if they decrease or overrun.
  [[nodiscard]] OffsetSummary checkedSummary(const OffsetSteps& steps, std::size_t count) const;
};

}  // namespace mirrored::detail
