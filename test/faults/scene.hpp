#pragma once

#include <mirrored/algorithms.hpp>
#include <optional>

#include "buffers.hpp"

namespace faults {

using mirrored::Emulator;
using Grid = mirrored::MirroredGrid<int>;
using Texels = MirroredVector<float>;

/// Where the values are when an operation starts.
enum class Start : std::uint8_t { onHost, onDevices, mixed, mixedUnderALimit, mixedWithoutLinks };

inline constexpr std::size_t kRows = 12;
inline constexpr std::size_t kColumns = 100;
inline constexpr std::size_t kSize = kRows * kColumns;  // more than a block
inline constexpr std::size_t kFew = 80;

/// The values of each thing in a scene.
using Values = std::vector<std::vector<int>>;

/// One of each public type, with values that may be anywhere.
struct Scene {
  Scene(const Context& context, Start start) : context(context) {
    if (start == Start::onHost) return;
    spread(a, 1), spread(b, 2), spread(grid, 1), spread(span, 2);
    for (const Slice<int>& values : mirrors()) deviceAdd(values, 3);
    mirrored::map(texels, std::negate<>{}, texels);
    if (start == Start::onDevices) return;
    for (Slice<int> values : mirrors()) {
      values.slice(0, 200).copyDeviceToHost();
      for (const std::size_t i : {5U, 7U, 300U, 900U}) values.set(i, -1);
    }
    if (start == Start::mixedUnderALimit) context.setMemoryLimit(kSize * sizeof(int));
    for (int pair = 0; start == Start::mixedWithoutLinks && pair < devices * devices; ++pair) {
      Emulator(context).cutLink(pair / devices, pair % devices);
    }
  }

  std::array<Slice<int>, 4> mirrors() { return {a, b, grid.flat(), span}; }

  /// Ways to read each thing through the host.
  std::vector<std::function<std::vector<int>()>> readers() {
    return {[&] { return intsOf(a.hostRead()); },
            [&] { return intsOf(b.hostRead()); },
            [&] { return intsOf(grid.hostRead()); },
            [&] { return intsOf(span.hostRead()); },
            [&] { return intsOf(texels.hostRead()); },
            [&] { return contentsOf(buffer); },
            [&] { return contentsOf(farBuffer); },
            [&] { return intsOf(contentsOf(texture)); },
            [&] { return seen; }};
  }

  Values values() {
    Values all;
    for (const auto& read : readers()) all.push_back(read());
    return all;
  }

  /// Keeps what an operation read.
  template <class Numbers>
  void see(const Numbers& numbers) {
    seen = intsOf(numbers);
  }
  void see(int number) { seen = {number}; }

  Context context;
  int devices = context.deviceCount();
  int last = devices - 1;
  Ints a{counting(kSize), context};
  Ints b{Ints(kSize, 2, context)};
  Grid grid{{kRows, kColumns}, 5, context};
  std::vector<int> memory = std::vector<int>(kSize, 4);
  mirrored::MirroredSpan<int> span{memory, context};
  Texels texels{counting<float>(kFew), context};
  DeviceBuffer<int> buffer{counting(kFew), context};
  DeviceBuffer<int> farBuffer{std::vector<int>(kFew, 8), context, last};
  mirrored::TextureArray<float> texture{Texels(kFew, 6.F, context)};
  std::vector<int> seen;

 private:
  template <class Numbers>
  static std::vector<int> intsOf(const Numbers& numbers) {
    std::vector<int> ints(numbers.size());
    std::ranges::transform(numbers, ints.begin(), [](auto x) { return static_cast<int>(x); });
    return ints;
  }

  void spread(auto& container, double firstWeight) const {
    std::vector<double> weights(static_cast<std::size_t>(devices), 1);
    weights.front() = firstWeight;
    container.distribute(Distribution::weighted(weights));
  }
};

}  // namespace faults
