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
        [&] { p.ours.ref(i) ^= value, p.model[i] ^= value, changed(); },
        [&] { *&p.ours[i] = p.model[i] = value, changed(), w.budget.hostChanges(p); },
        [&] {
          const Slice<unsigned>& ours = p.ours;
          BOOST_REQUIRE_EQUAL(w.coin()   ? ours[i]
                              : w.coin() ? ours.get(i)
                                         : ours.ref(i),
                              p.model[i]);
          w.budget.hostReadsElement(p, i);
        });
  }
}

// A loop from the start is the one that needs no look at each block's flag.
inline void loopOverElements(World& w) {
  Part p = w.coin() ? Part(w.twin(0), 0, w.anyCount()) : w.part(0, w.anyCount());
  const std::size_t count = std::min<std::size_t>(p.model.size(), 6000);
  const bool writes = w.coin();
  std::size_t wrong = 0;
  for (std::size_t i = 0; i < count; ++i) {
    if (writes) p.ours[i] = p.ours[i] * 3 + 1, p.model[i] = p.model[i] * 3 + 1;
    wrong += p.ours[i] == p.model[i] ? 0 : 1;
  }
  BOOST_REQUIRE_EQUAL(wrong, 0);
  w.budget.hostReadsAhead(*p.twin);
  w.budget.hostReads(Part(*p.twin, p.first, count));
  if (!writes) return;
  Budget::hostWrites(Part(*p.twin, p.first, count));
  for (const std::size_t end : {std::size_t{0}, count - 1}) Budget::hostWritesElement(p, end);
}

// Enough sets to make the vector download what lies between them.
inline void setDensely(World& w) {
  if (w.below(4) != 0) return;
  Part p = w.part(0, 4500);
  const bool ascends = w.coin();
  for (std::size_t k = 0; k < p.model.size(); k += 2) {
    const std::size_t i = ascends ? k : p.model.size() - 1 - k;
    p.ours.set(i, p.model[i] = w.anyValue());
  }
  w.budget.hostReadsAhead(*p.twin);
  for (const Part& written : {p, p.blockOf(0), p.blockOf(p.model.size() - 1)})
    Budget::mayLeaveDevices(written);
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
  if (added.onlyOnHost) Budget::mayClaimLastBlock(twin, std::min(old, model.size()));
}

inline void resizeOften(World& w) {
  Twin& twin = w.anyVector();
  auto& ours = std::get<Vector>(twin.container);
  std::vector<unsigned>& model = twin.model;
  std::size_t least = model.size();
  const bool reads = w.coin();
  if (reads) w.budget.hostReadsAhead(twin);
  for (std::size_t left = w.below(60); left != 0; --left) {
    const std::size_t fewer = std::max(w.minSize, model.size() - w.below(w.coin() ? 4 : 700));
    const std::size_t more = model.size() + w.below(w.coin() ? 4 : 700);
    const unsigned value = w.anyValue();
    w.oneOf([&] { ours.push_back(value), model.push_back(value); },
            [&] {
              if (model.size() > w.minSize) ours.pop_back(), model.pop_back();
            },
            [&] { ours.resize(fewer), model.resize(fewer); },
            [&] { ours.resize(more), model.resize(more); },
            [&] {
              for (int k = 0; k < 9; ++k) ours.resize(ours.size() + 1), model.push_back(0);
            },
            [&] {
              ours.set(model.size() - 1, model.back() = value);
              least = std::min(least, model.size() - 1);
            },
            [&] {
              if (reads) BOOST_REQUIRE_EQUAL(std::as_const(ours).back(), model.back());
            });
    least = std::min(least, model.size());
  }
  twin.doubts.resize(least);
  twin.doubts.resize(model.size(), {.onlyOnHost = true});
  Budget::mayClaimLastBlock(twin, least);
}

inline void shiftElements(World& w) {
  Twin& twin = w.anyVector();
  auto& ours = std::get<Vector>(twin.container);
  const std::size_t first = w.below(twin.model.size() + 1);
  std::size_t count = w.below(w.coin() ? 4 : 2500);
  const auto at = [&](auto& values, std::size_t i) {
    return values.begin() + static_cast<std::ptrdiff_t>(i);
  };
  if (w.coin()) {
    count = std::min({count, twin.model.size() - first, twin.model.size() - w.minSize});
    ours.eraseAt(first, count);
    twin.model.erase(at(twin.model, first), at(twin.model, first + count));
    twin.doubts.erase(at(twin.doubts, first), at(twin.doubts, first + count));
  } else {
    std::vector<unsigned> values(count);
    std::iota(values.begin(), values.end(), w.anyValue());
    ours.insertAt(first, values);
    twin.model.insert(at(twin.model, first), values.begin(), values.end());
    twin.doubts.insert(at(twin.doubts, first), count, {.onlyOnHost = true});
    if (first + count == twin.model.size()) Budget::mayClaimLastBlock(twin, first);
  }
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

// The next span is over the host's memory or a device's. Their owner's own copies are not counted.
inline void handTheSpanBack(World& w) {
  Twin& twin = w.twins.at(4);
  auto& borrowed = std::get<Borrowed>(twin.container);
  auto& [memory, span, device] = borrowed;
  const auto home = [&]() -> auto& {
    return w.homes.at(static_cast<std::size_t>(borrowed.device.value_or(0)));
  };
  device ? w.budget.devicesRead(Part(twin)) : w.budget.hostReads(Part(twin));
  span = {nullptr, 0, w.context};
  w.budget.settle();
  if (device) home().copyToHost(memory);
  BOOST_REQUIRE(memory == twin.model);
  memory.back() = twin.model.back() = w.anyValue();
  device = w.coin() ? std::optional(w.anyDevice()) : std::nullopt;
  if (device) {
    home().copyFromHost(memory);
    span = mirrored::MirroredSpan<unsigned>::fromDevice(home().data(), memory.size(), w.context,
                                                        *device);
    w.budget.devicesWrite(Part(twin));
  } else {
    span = mirrored::MirroredSpan(memory, w.context);
    Budget::hostWrites(Part(twin));
  }
  w.context.resetStats();
}

}  // namespace model
