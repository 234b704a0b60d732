#pragma once

#include "world.hpp"

// The steps of a random program that work on the host.
namespace model {

inline void touchElements(World& w) {
  Part p = w.part(0, w.anyCount());
  for (int k = 0; k < 3; ++k) {
    const std::size_t i = w.below(p.model.size());
    const unsigned value = w.anyValue();
    const auto changed = [&] { w.budget.hostReadsElement(p, i), Budget::hostWritesElement(p, i); };
    w.oneOf(
        [&] { p.ours.set(i, p.model[i] = value), Budget::hostWritesElement(p, i); },
        [&] { p.ours[i] = p.model[i] = value, changed(); },
        [&] { p.ours[i] += value, p.model[i] += value, changed(); },
        [&] { p.ours.update(i, [](unsigned& x) { x = ~x; }), p.model[i] = ~p.model[i], changed(); },
        [&] { *&p.ours[i] = p.model[i] = value, changed(), w.budget.hostChanges(p); },
        [&] {
          BOOST_REQUIRE_EQUAL(w.coin() ? p.ours.get(i) : std::as_const(p.ours)[i], p.model[i]);
          w.budget.hostReadsElement(p, i);
        });
  }
}

inline void changeRange(World& w) {
  Part p = w.part(0, w.anyCount());
  w.oneOf(
      [&] {
        std::iota(p.model.begin(), p.model.end(), w.anyValue());
        std::ranges::copy(p.model, p.ours.hostWrite().begin());
      },
      [&] {
        std::ranges::reverse(p.ours.hostReadWrite()), std::ranges::reverse(p.model),
            w.budget.hostReads(p);
      },
      [&] { std::ranges::reverse(p.ours), std::ranges::reverse(p.model), w.budget.hostReads(p); });
  Budget::hostWrites(p);
}

inline void readRange(World& w) {
  const Part p = w.part(0, w.anyCount());
  if (w.coin()) {
    p.ours.copyDeviceToHost();
    BOOST_REQUIRE(p.ours.hostValid() && !p.ours.deviceChanged(w.anyDevice()));
  }
  BOOST_REQUIRE(w.coin() ? sameValues(p.ours.hostRead(), p.model) : sameValues(p.ours, p.model));
  w.budget.hostReads(p);
}

inline void writeThroughAKeptPointer(World& w) {
  Part p = w.part(0, w.viewCount());
  unsigned* const kept = p.ours.data();
  w.budget.hostChanges(p);
  p.ours.copyHostToDevice(w.anyDevice());
  w.budget.devicesRead(p);
  p.ours.copyDeviceToHost();
  kept[0] = p.model[0] = w.anyValue();
  p.ours.markHostChanged();
  Budget::hostWrites(p);
}

inline void resizeVector(World& w) {
  Twin& twin = w.anyVector();
  auto& ours = std::get<Vector>(twin.container);
  std::vector<unsigned>& model = twin.model;
  const std::size_t old = model.size();
  const std::size_t size = w.minSize + w.below(3000);
  // Only the new zeros of a large vector can count as changed.
  Doubt added{.onlyOnHost = size > (1U << 18)};
  w.oneOf([&] { ours.resize(size), model.resize(size); },
          [&] { ours.resize(size, 4), model.resize(size, 4), added.onlyOnHost = true; },
          [&] { ours.push_back(9), model.push_back(9), added.onlyOnHost = true; },
          [&] {
            if (old > w.minSize) ours.pop_back(), model.pop_back();
          },
          [&] { ours.reserve(size + 2000); }, [&] { ours.shrink_to_fit(); },
          [&] { ours.assign(size, 0), model.assign(size, 0), twin.doubts.clear(); },
          [&] {
            ours.assign(size, 6), model.assign(size, 6), twin.doubts.clear(),
                added.onlyOnHost = true;
          });
  twin.doubts.resize(model.size(), added);
}

inline void insertOrErase(World& w) {
  Twin& twin = w.anyVector();
  auto& ours = std::get<Vector>(twin.container);
  const auto at = static_cast<std::ptrdiff_t>(w.below(twin.model.size()));
  w.budget.hostReads(Part(twin));
  if (twin.model.size() > w.minSize && w.coin()) {
    ours.erase(ours.cbegin() + at), twin.model.erase(twin.model.begin() + at);
  } else {
    ours.insert(ours.cbegin() + at, 3, 8), twin.model.insert(twin.model.begin() + at, 3, 8);
  }
  twin.doubts.assign(twin.model.size(), {.onlyOnHost = true});
}

inline void swapTwins(Twin& a, Twin& b) {
  std::get<Vector>(a.container).swap(std::get<Vector>(b.container));
  a.model.swap(b.model), a.doubts.swap(b.doubts);
}

inline void copyOrSwap(World& w) {
  Twin& a = w.anyVector();
  Twin& b = w.anyVector();
  if (w.below(3) == 0) return swapTwins(a, b);
  auto& target = std::get<Vector>(a.container);
  auto& source = std::get<Vector>(b.container);
  w.coin() ? target = source : target = Vector(source);
  a.model = b.model;
  w.budget.copies(b, a);
}

inline void useTheGrid(World& w) {
  Twin& twin = w.twins.at(3);
  auto& grid = std::get<Grid>(twin.container);
  const std::size_t i = w.below(twin.model.size());
  w.oneOf([&] { grid = Grid(grid), w.budget.copies(twin, twin); },
          [&] {
            grid.rows(i / World::kWidth, 1)(0, i % World::kWidth) += 3, twin.model[i] += 3;
            w.budget.hostReadsElement(Part(twin), i), Budget::hostWritesElement(Part(twin), i);
          });
}

inline void handTheSpanBack(World& w) {
  Twin& twin = w.twins.at(4);
  auto& [memory, span] = std::get<Borrowed>(twin.container);
  span = {nullptr, 0, w.context};
  BOOST_REQUIRE(memory == twin.model);
  memory.back() = twin.model.back() = w.anyValue();
  span = mirrored::MirroredSpan(memory, w.context);
  w.budget.hostChanges(Part(twin));
}

}  // namespace model
