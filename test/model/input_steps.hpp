#pragma once

#include <mirrored/mirrored.hpp>

#include "windows.hpp"
#include "world.hpp"

// The steps of a random program whose inputs say what they read.
namespace model {

/// An index into a range, made from any value.
struct Below {
  std::size_t size;

  MIRRORED_FN std::size_t operator()(unsigned value) const { return value % size; }
};

struct Scramble {
  MIRRORED_FN unsigned operator()(unsigned x, mirrored::Random random) const {
    return x ^ random();
  }
};

/// A part of a twin, seen as a grid, and a box of some extents anywhere in it.
struct BoxedPart {
  BoxedPart(World& w, std::size_t k, AnyWindows::Pair extents)
      : extents(extents),
        origin{w.below(5), w.below(20)},
        all{origin[0] + extents[0] + w.below(5), origin[1] + extents[1] + w.below(20)},
        part(w.part(k, all[0] * all[1])) {}

  [[nodiscard]] mirrored::GridBox<unsigned> box() const {
    return mirrored::GridSlice<unsigned>(part.ours, all).box(origin, extents);
  }
  [[nodiscard]] unsigned& operator[](std::size_t i) const {
    return part.model[(origin[0] + i / extents[1]) * all[1] + origin[1] + i % extents[1]];
  }

  AnyWindows::Pair extents, origin, all;
  Part part;
};

inline void mapBetweenBoxes(World& w) {
  const AnyWindows::Pair extents{1 + w.below(60), 1 + w.below(w.coin() ? 3 : 20)};
  const BoxedPart out(w, 0, extents);
  const BoxedPart in = w.below(4) == 0 ? out : BoxedPart(w, 1, extents);
  const std::size_t count = extents[0] * extents[1];
  const unsigned seed = w.anyValue();
  mirrored::map(out.box(), Scramble{}, in.box(), mirrored::randoms(count, seed));
  for (std::size_t i = 0; i < count; ++i) out[i] = Scramble{}(in[i], {seed, 0, i});
  w.budget.devicesPick(in.part, count), w.budget.devicesUpdate(out.part);
}

/// A device packs a thin box for another, between two uploads of it that may not have run yet.
inline void packBetweenUploads(World& w) {
  if (w.budget.evicts) return;
  BoxedPart in(w, 0, {2 + w.below(60), 1});
  const Part out = w.part(1, in.extents[0]);
  const int packer = w.anyDevice();
  const auto uploadAfresh = [&] {
    std::iota(in.part.model.begin(), in.part.model.end(), w.anyValue());
    std::ranges::copy(in.part.model, in.part.ours.hostWrite().begin());
    in.part.ours.copyHostToDevice(packer);
    Budget::hostWrites(in.part), w.budget.devicesRead(in.part);
  };
  uploadAfresh();
  out.twin->distribute(Distribution::single(w.anyDevice()));
  mirrored::map(out.ours, Same{}, in.box());
  for (std::size_t i = 0; i < out.model.size(); ++i) out.model[i] = in[i];
  w.budget.devicesPick(in.part, out.model.size()), w.budget.devicesWrite(out);
  uploadAfresh();
  in.part.ours.copyDeviceToHost();  // waits for the upload
}

inline void mapScaledWindows(World& w) {
  Chance chance(w.anyValue());
  const AnyWindows::Pair extents{1 + w.below(100), 1 + w.below(10)};
  const AnyWindows::Pair positions{1 + w.below(100), 1 + w.below(10)};
  const Part out = w.part(0, positions[0] * positions[1]);
  const Part in = w.part(1, extents[0] * extents[1]);
  const AnyWindows windows(chance, extents);
  const auto plain = windows.on(mirrored::GridSlice<unsigned>(in.ours, extents));
  const bool strides = w.coin();
  mirrored::map(mirrored::GridSlice<unsigned>(out.ours, positions), HashRectangle{},
                strides ? plain.stride(windows.factor) : plain.repeat(windows.factor));
  const auto centreOf = [&](std::size_t axis, std::size_t i) {
    return strides ? i * windows.factor.at(axis) : i / windows.factor.at(axis);
  };
  std::ranges::copy(windows.hashes(in.model, positions, centreOf), out.model.begin());
  w.budget.devicesPick(in, 0, positions[0]), w.budget.devicesWrite(out);
}

/// Gathers by a computed index, or by a stored one. Any step may write that between two of these.
inline void gatherElements(World& w) {
  const bool isStored = w.coin();
  const std::size_t count = isStored ? 200 : w.anyCount();
  const Part out = w.part(0, count);
  const Part from = w.part(1, isStored ? w.minSize : w.anyCount());
  const Part index = isStored ? Part(w.twin(2), 0, count) : w.part(2, count);
  const Below below{from.model.size()};
  w.budget.devicesPick(index, 0, 4), w.budget.devicesPick(from, count, count);
  if (!isStored) {
    mirrored::map(out.ours, Same{},
                  mirrored::gathered(from.ours, mirrored::mapped(below, index.ours)));
  } else {
    const auto gather = [&] {
      mirrored::map(out.ours, Same{}, mirrored::gathered(from.ours, index.ours));
    };
    if (std::ranges::max(index.model) >= below.size) {
      BOOST_REQUIRE_THROW(gather(), std::out_of_range);
      mirrored::map(index.ours, below, index.ours);
      for (unsigned& i : index.model) i = static_cast<unsigned>(below(i));
      w.budget.devicesRead(index), w.budget.devicesWrite(index), w.budget.devicesPick(index, 0, 4);
    }
    gather();
  }
  for (std::size_t i = 0; i < count; ++i) out.model[i] = from.model[below(index.model[i])];
  w.budget.devicesWrite(out);
}

/// Makes the host write these values into a part.
inline void writeOnHost(Part part, const std::vector<unsigned>& values) {
  std::ranges::copy(values, part.model.begin());
  std::ranges::copy(values, part.ours.hostWrite().begin());
  Budget::hostWrites(part);
}

inline void workOnSegments(World& w) {
  Chance chance(w.anyValue());
  const std::vector<unsigned> starts = chance.offsets(1 + w.below(90), 50, w.below(9));
  const Part out = w.part(0, starts.size() - 1);
  const Part values = w.part(1, starts.back());
  const Part offsets = w.part(2, starts.size());
  writeOnHost(offsets, starts);
  if (w.coin()) {
    mirrored::map(out.ours, HashSegment{}, mirrored::segments(values.ours, offsets.ours));
    std::ranges::copy(serialHashes(values.model, starts), out.model.begin());
  } else {
    mirrored::reduceSegments(out.ours, 1U, mirrored::Plus{}, values.ours, offsets.ours);
    for (std::size_t i = 0; i < out.model.size(); ++i)
      out.model[i] = std::accumulate(values.model.begin() + starts[i],
                                     values.model.begin() + starts[i + 1], 1U);
  }
  w.budget.devicesPick(values, 0), w.budget.devicesRead(offsets, 4), w.budget.devicesWrite(out);
}

inline void workAroundSegments(World& w) {
  Chance chance(w.anyValue());
  const std::vector<unsigned> starts = chance.offsets(1 + w.below(90), 30, w.below(9));
  std::vector<unsigned> named = chance.values(1 + w.below(200), starts.size() - 1);
  std::ranges::sort(named);
  const Part out = w.part(0, named.size());
  const Part values = w.part(1, starts.back());
  const Part offsets = w.part(2, starts.size());
  const Part centres = w.part(3, named.size());
  writeOnHost(offsets, starts), writeOnHost(centres, named);
  const auto radius = static_cast<unsigned>(w.below(3));
  mirrored::map(out.ours, HashAround{},
                mirrored::segments(values.ours, offsets.ours).around(centres.ours, radius));
  std::ranges::copy(serialWindowHashes(values.model, starts, named, radius), out.model.begin());
  w.budget.devicesPick(values, 0, named.size()), w.budget.devicesPick(offsets, 0, named.size());
  w.budget.devicesRead(centres, 4), w.budget.devicesWrite(out);
}

}  // namespace model
