#pragma once

#include "input_steps.hpp"
#include "skeleton_steps.hpp"

// The steps of a random program that call algorithms.
namespace model {

/// What neighbouring devices may tell each other of the runs at their borders.
inline constexpr std::size_t kEdgeElements = 16;

/// The k-th of the three vectors, in the order of this step.
inline Twin& vectorTwin(World& w, std::size_t k) {
  std::vector<std::size_t> vectors;
  std::ranges::copy_if(w.order, std::back_inserter(vectors), [](std::size_t i) { return i < 3; });
  return w.twins.at(vectors.at(k));
}

inline Part anyPartOf(World& w, Twin& twin, std::size_t count) {
  return {twin, w.below(twin.model.size() - count + 1), count};
}

/// Algorithms take long, and the huge programs are there for their uploads.
inline std::size_t modestCount(World& w) { return 1 + (w.anyCount() - 1) % 70'000; }

inline void sortParts(World& w) {
  const std::size_t count = modestCount(w);
  const Part keys = w.part(0, count);
  const auto rewrites = [&](const Part& part) {
    w.budget.devicesRead(part), w.budget.exchanges(count), w.budget.devicesWrite(part);
  };
  if (w.coin()) {
    mirrored::sort(keys.ours);
    std::ranges::sort(keys.model);
    return rewrites(keys);
  }
  const Part values = w.part(1, count);
  mirrored::sortByKey(keys.ours, values.ours);
  std::vector<std::pair<unsigned, unsigned>> pairs(count);
  for (std::size_t i = 0; i < count; ++i) pairs[i] = {keys.model[i], values.model[i]};
  std::ranges::stable_sort(pairs, {}, &std::pair<unsigned, unsigned>::first);
  for (std::size_t i = 0; i < count; ++i) std::tie(keys.model[i], values.model[i]) = pairs[i];
  rewrites(keys), rewrites(values);
}

inline void combineByIndex(World& w) {
  const std::size_t count = modestCount(w);
  const Part out = w.part(0, modestCount(w));
  const Part source = w.part(1, count);
  const Part values = w.part(2, count);
  const Below below{out.model.size()};
  const auto index = mirrored::mapped(below, source.ours);
  const std::size_t kind = w.below(4);
  if (kind == 0) mirrored::histogram(out.ours, index), std::ranges::fill(out.model, 0);
  if (kind == 1) {
    mirrored::reduceByIndex(out.ours, 3U, mirrored::Plus{}, index, values.ours);
    std::ranges::fill(out.model, 3);
  }
  if (kind == 2) mirrored::scatter(out.ours, index, values.ours, mirrored::Plus{});
  if (kind == 3) mirrored::scatter(out.ours, index, values.ours);
  for (std::size_t i = 0; i < count; ++i) {
    unsigned& bin = out.model[below(source.model[i])];
    bin = (kind == 3 ? 0 : bin) + (kind == 0 ? 1 : values.model[i]);
  }
  // A table that does not fit takes a pass over the inputs for each window.
  const std::size_t passes = 2 + 32 * out.model.size() / w.minSize;
  w.budget.devicesRead(source, passes);
  if (kind != 0) w.budget.devicesRead(values, passes);
  w.budget.exchanges(3 * count);
  kind < 2 ? w.budget.devicesWrite(out) : w.budget.devicesUpdate(out);
}

inline void keepUnique(World& w) {
  Twin& twin = w.anyVector();
  std::vector<unsigned> kept;
  std::ranges::unique_copy(twin.model, std::back_inserter(kept));
  w.budget.devicesRead(Part(twin), 2), w.budget.exchanges(kEdgeElements);
  BOOST_REQUIRE_EQUAL(mirrored::unique(std::get<Vector>(twin.container)), kept.size());
  takeResult(w, twin, kept);
}

inline void workOnRuns(World& w) {
  const std::size_t count = modestCount(w);
  const Part keys = w.part(0, count);
  const Part values = w.part(1, count);
  std::vector<unsigned> scanned(values.model.begin(), values.model.end());
  std::vector<unsigned> runs;
  std::vector<unsigned> sums;
  for (std::size_t i = 0; i < count; ++i) {
    const bool continues = i != 0 && keys.model[i] == keys.model[i - 1];
    if (!continues) runs.push_back(keys.model[i]), sums.push_back(0);
    scanned[i] = sums.back() += values.model[i];
  }
  w.budget.devicesRead(keys, 4), w.budget.devicesRead(values, 2), w.budget.exchanges(kEdgeElements);
  if (w.coin()) {
    const Part out = w.coin() ? values : w.part(2, count);
    mirrored::inclusiveScanByKey(out.ours, keys.ours, values.ours);
    std::ranges::copy(scanned, out.model.begin());
    return w.budget.devicesWrite(out);
  }
  Twin& outKeys = vectorTwin(w, 0);
  Twin& outValues = vectorTwin(w, 1);
  BOOST_REQUIRE_EQUAL(
      mirrored::reduceByKey(std::get<Vector>(outKeys.container),
                            std::get<Vector>(outValues.container), keys.ours, values.ours),
      runs.size());
  w.budget.exchanges(3 * runs.size());
  takeResult(w, outKeys, runs), takeResult(w, outValues, sums);
}

inline void searchParts(World& w) {
  const Part sorted = w.part(0, modestCount(w));
  const Part needles = w.part(1, modestCount(w));
  const Part out = w.part(2, needles.model.size());
  const auto [value, index] = mirrored::argMax(needles.ours);
  BOOST_REQUIRE_EQUAL(index, std::ranges::max_element(needles.model) - needles.model.begin());
  BOOST_REQUIRE_EQUAL(value, needles.model[index]);
  w.budget.devicesRead(needles);

  std::vector<unsigned> rising(sorted.model.begin(), sorted.model.end());
  std::ranges::sort(rising);
  writeOnHost(sorted, rising);
  mirrored::lowerBound(out.ours, sorted.ours, needles.ours);
  std::ranges::transform(needles.model, out.model.begin(), [&](unsigned needle) {
    return static_cast<unsigned>(std::ranges::lower_bound(rising, needle) - rising.begin());
  });
  // Under eviction, each chunk of one may meet each chunk of the other.
  const std::size_t passes = 2 + 32 * std::max(rising.size(), out.model.size()) / w.minSize;
  w.budget.devicesRead(sorted, passes), w.budget.devicesRead(needles, passes);
  w.budget.exchanges(2 * out.model.size()), w.budget.devicesWrite(out);
}

inline void expandSegments(World& w) {
  Chance chance(w.anyValue());
  const std::vector<unsigned> starts = chance.offsets(1 + w.below(90), 50, w.below(9));
  Twin& twin = vectorTwin(w, 0);
  const Part values = anyPartOf(w, vectorTwin(w, 1), starts.back());
  const Part offsets = anyPartOf(w, vectorTwin(w, 2), starts.size());
  const Part chosen = anyPartOf(w, w.coin() ? twin : w.twins.at(3 + w.below(2)), 1 + w.below(200));
  writeOnHost(offsets, starts);
  const Below below{starts.size() - 1};
  std::vector<unsigned> all;
  for (const unsigned k : chosen.model) {
    all.insert(all.end(), values.model.begin() + starts[below(k)],
               values.model.begin() + starts[below(k) + 1]);
  }
  const std::size_t count = chosen.model.size();
  w.budget.devicesRead(chosen, 4), w.budget.devicesPick(offsets, count, 4);
  w.budget.devicesPick(values, all.size(), count), w.budget.exchanges(4 * count + all.size());
  BOOST_REQUIRE_EQUAL(mirrored::expand(std::get<Vector>(twin.container), values.ours, offsets.ours,
                                       mirrored::mapped(below, chosen.ours)),
                      all.size());
  takeResult(w, twin, all);
}

}  // namespace model
