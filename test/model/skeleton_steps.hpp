#pragma once

#include <mirrored/algorithms.hpp>

#include "edges.hpp"
#include "world.hpp"

// The steps of a random program that call skeletons.
namespace model {

struct Mix {
  unsigned extra = 0;

  MIRRORED_FN unsigned operator()(unsigned a, unsigned b, std::size_t i,
                                  mirrored::Span<const unsigned> all) const {
    return 3 * a + b + static_cast<unsigned>(i) + all[i % all.size()] + extra;
  }
};

struct SumAndDifference {
  MIRRORED_FN std::tuple<unsigned, unsigned> operator()(unsigned a, unsigned b) const {
    return {a + b + 1, a - b};
  }
};

struct AddTexel {
  mirrored::Sampler<float> sampler;

  MIRRORED_FN unsigned operator()(unsigned x) const {
    return x + static_cast<unsigned>(sampler(static_cast<float>(x % World::kTexels) + 0.5F));
  }
};

struct IsMultiple {
  unsigned factor;

  MIRRORED_FN bool operator()(unsigned x) const { return x % factor == 0; }
};

inline unsigned sumOf(std::span<const unsigned> values) {
  return std::accumulate(values.begin(), values.end(), 1U);
}

/// Leaves twin 0 alone.
inline void mapOthers(World& w) {
  const std::size_t count = w.anyCount();
  const Part out = w.part(1, count);
  const Part a = w.coin() ? out : w.part(2, count);
  const Part b = w.part(2, count);
  const Part all = w.part(2 + w.below(2), 1 + w.below(50));
  w.budget.devicesRead(a), w.budget.devicesRead(b), w.budget.devicesRead(all, count);
  mirrored::map(out.ours, Mix{w.turn}, a.ours, b.ours, mirrored::indices(count),
                mirrored::whole(all.ours));
  for (std::size_t i = 0; i < count; ++i)
    out.model[i] = Mix{w.turn}(a.model[i], b.model[i], i, all.model);
  w.budget.devicesWrite(out);
}

inline void mapTwoOutputs(World& w) {
  const std::size_t count = w.anyCount();
  Part a = w.part(0, count);
  Part b = w.part(1, count);
  mirrored::map(mirrored::tie(a.ours, b.ours), SumAndDifference{}, a.ours, b.ours);
  for (std::size_t i = 0; i < count; ++i) {
    std::tie(a.model[i], b.model[i]) = SumAndDifference{}(a.model[i], b.model[i]);
  }
  for (const Part& part : {a, b}) w.budget.devicesRead(part), w.budget.devicesWrite(part);
}

/// Maps all of a twin that the host has changed, on one device. If it is large, the upload is split
/// into chunks, which overlap their kernels and whatever follows.
inline void mapAFreshUpload(World& w) {
  Part in = w.part(0, w.minSize);
  const Part out = w.coin() ? in : w.part(1, w.minSize);
  const Part all = w.part(2, 1);
  std::iota(in.model.begin(), in.model.end(), w.anyValue());
  std::ranges::copy(in.model, in.ours.hostWrite().begin());
  Budget::hostWrites(in);
  out.twin->distribute(Distribution::single(w.anyDevice()));

  const std::uint64_t uploads = w.context.stats().toDevice.copies;
  w.budget.devicesRead(in), w.budget.devicesRead(all, w.minSize);
  mirrored::map(out.ours, Mix{}, in.ours, in.ours, mirrored::indices(w.minSize),
                mirrored::whole(all.ours));
  if (copies() && w.minSize >= World::kOverlapped)
    BOOST_REQUIRE_GE(w.context.stats().toDevice.copies - uploads, 2);
  for (std::size_t i = 0; i < w.minSize; ++i)
    out.model[i] = Mix{}(in.model[i], in.model[i], i, all.model);
  w.budget.devicesWrite(out);
}

inline void sampleTheTexture(World& w) {
  const Part p = w.part(0, w.anyCount());
  mirrored::map(p.ours, AddTexel{w.texture.sampler()}, p.ours);
  for (unsigned& x : p.model) x += static_cast<unsigned>(w.textureModel[x % World::kTexels]);
  w.budget.devicesRead(p), w.budget.devicesWrite(p);
  if (w.coin()) return;
  std::ranges::shuffle(w.textureModel, w.random);
  w.texture.assign(w.textureModel, w.anyStream());
  w.budget.uploads(World::kTexels * sizeof(float));
}

inline void reduceOnce(World& w) {
  const Part in = w.part(0, w.anyCount());
  w.budget.devicesRead(in);
  if (w.coin()) {
    const Part out = w.part(w.below(2), 1);
    mirrored::reduceInto(out.ours, in.ours, 1U);
    out.model[0] = sumOf(in.model);
    w.budget.devicesWrite(out);
    return;
  }
  BOOST_REQUIRE_EQUAL(mirrored::reduce(in.ours, 1U), sumOf(in.model));
  if (w.budget.evicts || w.coin()) return;
  w.budget.settle();  // a second time, nothing may move
  BOOST_REQUIRE_EQUAL(mirrored::reduce(in.ours, 1U), sumOf(in.model));
}

inline void scanPart(World& w) {
  const std::size_t count = w.anyCount();
  const Part out = w.part(0, count);
  const Part in = w.coin() ? out : w.part(1, count);
  if (w.coin()) {
    mirrored::inclusiveScan(out.ours, in.ours);
    std::partial_sum(in.model.begin(), in.model.end(), out.model.begin());
  } else {
    mirrored::exclusiveScan(out.ours, in.ours, 7U);
    unsigned sum = 7;
    for (std::size_t i = 0; i < count; ++i) out.model[i] = std::exchange(sum, sum + in.model[i]);
  }
  w.budget.devicesRead(in), w.budget.devicesWrite(out);
}

/// A vector has been replaced by the devices. Pads it with zeros.
inline void takeResult(World& w, Twin& twin, const std::vector<unsigned>& result) {
  twin.model = result;
  twin.doubts.assign(result.size(), {});
  w.budget.devicesWrite(Part(twin));
  const std::size_t size = std::max(result.size(), w.minSize);
  std::get<Vector>(twin.container).resize(size), twin.model.resize(size), twin.doubts.resize(size);
}

/// Selects from any twin, the output included.
inline void selectIntoAVector(World& w) {
  Twin& twin = w.anyVector();
  auto& out = std::get<Vector>(twin.container);
  const bool removes = w.coin();
  const Part in = removes ? Part(twin) : w.part(0, w.anyCount());
  const Part tested = removes || w.coin() ? in : w.part(1, in.model.size());
  const IsMultiple pred{1 + static_cast<unsigned>(w.below(w.coin() ? 3 : 300))};
  std::vector<unsigned> kept;
  for (std::size_t i = 0; i < in.model.size(); ++i) {
    if (pred(tested.model[i]) != removes) kept.push_back(in.model[i]);
  }
  // If nothing is kept, the elements that would have been copied may stay where they are.
  kept.empty() ? w.budget.devicesPick(in, 0) : w.budget.devicesRead(in);
  w.budget.devicesRead(tested);
  BOOST_REQUIRE_EQUAL(
      removes ? mirrored::removeIf(out, pred) : mirrored::copyIf(out, pred, in.ours, tested.ours),
      kept.size());
  takeResult(w, twin, kept);
}

inline void applyStencil(World& w) {
  const std::size_t count = w.anyCount();
  const Part out = w.part(0, count);
  const Part in = w.part(1, count);
  const std::size_t reach = w.below(w.coin() ? 3 : 12);
  const auto radius = static_cast<std::ptrdiff_t>(reach);
  const Rule rule = kRules.at(w.below(kRules.size()));
  mirrored::stencil(out.ours, HashWindow{}, in.ours, radius, edgeOf(rule));
  std::ranges::copy(serialStencil(in.model, radius, rule), out.model.begin());
  w.budget.devicesRead(in, 4 * reach + 1), w.budget.devicesWrite(out);
}

inline void reduceLines(World& w) {
  const std::size_t columns = 1 + w.below(40);
  const std::size_t rows = 1 + w.below(100);
  const bool byRow = w.coin();
  const Part in = w.part(0, rows * columns);
  const Part out = w.part(1, byRow ? rows : columns);
  const mirrored::GridSlice<unsigned> grid(in.ours, {rows, columns});
  byRow ? mirrored::reduceRows(out.ours, grid, 1U) : mirrored::reduceColumns(out.ours, grid, 1U);
  std::ranges::fill(out.model, 1);
  for (std::size_t i = 0; i < rows * columns; ++i)
    out.model[byRow ? i / columns : i % columns] += in.model[i];
  w.budget.devicesRead(in), w.budget.devicesWrite(out);
}

}  // namespace model
