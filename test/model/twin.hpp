#pragma once

#include <mirrored/containers/grid.hpp>
#include <mirrored/containers/mirrored_span.hpp>
#include <optional>
#include <variant>

#include "support.hpp"

namespace model {

using Vector = MirroredVector<unsigned>;
using Grid = mirrored::MirroredGrid<unsigned>;

/// A span, and the memory under it: `memory`, unless that is a device's.
struct Borrowed {
  std::vector<unsigned> memory;
  mirrored::MirroredSpan<unsigned> span;
  std::optional<int> device{};
};

/// Where an element may be the only one of its value, as far as the documented rules tell.
struct Doubt {
  bool onlyOnHost = false;
  bool onlyOnDevices = false;
};

/// A container, and its serial model.
struct Twin {
  std::variant<Vector, Grid, Borrowed> container;
  std::vector<unsigned> model;
  std::vector<Doubt> doubts = std::vector<Doubt>(model.size());

  Slice<unsigned> all() {
    if (auto* const grid = std::get_if<Grid>(&container)) return grid->flat();
    if (auto* const borrowed = std::get_if<Borrowed>(&container)) return borrowed->span;
    return std::get<Vector>(container);
  }

  [[nodiscard]] bool isOverDeviceMemory() const {
    const auto* const borrowed = std::get_if<Borrowed>(&container);
    return borrowed != nullptr && borrowed->device;
  }

  void distribute(const Distribution& distribution) {
    if (auto* const grid = std::get_if<Grid>(&container)) return grid->distribute(distribution);
    if (auto* const borrowed = std::get_if<Borrowed>(&container))
      return borrowed->span.distribute(distribution);
    std::get<Vector>(container).distribute(distribution);
  }
};

/// The same range of both.
struct Part {
  Part(Twin& twin, std::size_t first, std::size_t count)
      : twin(&twin),
        first(first),
        ours(twin.all().slice(first, count)),
        model(std::span(twin.model).subspan(first, count)),
        doubts(std::span(twin.doubts).subspan(first, count)) {}
  explicit Part(Twin& twin) : Part(twin, 0, twin.model.size()) {}

  [[nodiscard]] Part element(std::size_t i) const { return {*twin, first + i, 1}; }
  [[nodiscard]] Part blockOf(std::size_t i) const {
    constexpr std::size_t kLength = kBlockBytes / sizeof(unsigned);
    const std::size_t begin = (first + i) / kLength * kLength;
    return {*twin, begin, std::min(kLength, twin->model.size() - begin)};
  }

  Twin* twin;
  std::size_t first;
  Slice<unsigned> ours;
  std::span<unsigned> model;
  std::span<Doubt> doubts;
};

}  // namespace model
