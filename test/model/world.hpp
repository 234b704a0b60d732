#pragma once

#include <mirrored/containers/texture_array.hpp>
#include <random>

#include "batched.hpp"
#include "budget.hpp"
#include "buffers.hpp"
#include "own_kernels.hpp"

namespace model {

/// What a random program works on: three vectors, a grid, a span, a buffer and a texture.
struct World {
  static constexpr std::size_t kWidth = 100;
  /// Fits under any memory limit, beside the buffer and the texture.
  static constexpr std::size_t kSmall = 150;
  static constexpr std::size_t kTexels = 32;
  /// Enough for an upload in chunks.
  static constexpr std::size_t kOverlapped = 4'200'000;

  World(unsigned seed, const Context& context, std::size_t minSize)
      : random(seed), context(context), minSize(minSize), budget(context), kernels(context) {
    const std::vector<unsigned> zeros(minSize);
    for (int k = 0; k < 3; ++k) twins.push_back({Vector(minSize, context), zeros});
    twins.push_back({Grid({minSize / kWidth, kWidth}, context), zeros});
    Borrowed borrowed{zeros, {nullptr, 0, context}};
    borrowed.span = mirrored::MirroredSpan(borrowed.memory, context);
    twins.push_back({std::move(borrowed), zeros});
    Budget::hostWrites(Part(twins.back()));
    for (int device = 0; device < context.deviceCount(); ++device)
      homes.emplace_back(minSize, context, device);
    buffer.zeroMemory();
    texture.assign(textureModel);
    context.resetStats();
  }

  std::size_t below(std::size_t bound) { return random() % bound; }
  bool coin() { return below(2) == 0; }
  unsigned anyValue() { return static_cast<unsigned>(random()); }
  int anyDevice() {
    return static_cast<int>(below(static_cast<std::size_t>(context.deviceCount())));
  }
  CUstream_st* anyStream() { return kernels.stream(below(OwnKernels::kStreams)); }
  std::size_t anyCount() { return 1 + below(coin() ? minSize : 40); }
  /// A count that a view on a device has room for.
  std::size_t viewCount() { return budget.evicts ? 1 + below(kSmall) : anyCount(); }

  /// The twins are in another order in each step.
  Twin& twin(std::size_t k) { return twins.at(order.at(k)); }
  Twin& anyVector() { return twins.at(below(3)); }
  Part part(std::size_t k, std::size_t count) {
    return {twin(k), below(twin(k).model.size() - count + 1), count};
  }

  /// Calls one of `choices`.
  template <class... Choices>
  void oneOf(const Choices&... choices) {
    std::size_t left = below(sizeof...(Choices));
    ((left-- == 0 ? static_cast<void>(choices()) : void()), ...);
  }

  std::mt19937 random;
  Context context;
  std::size_t minSize;
  Budget budget;
  OwnKernels kernels;
  /// Memory for the span on each device, which the limit allows for.
  std::vector<DeviceBuffer<unsigned>> homes;
  std::vector<Twin> twins;
  std::array<std::size_t, 5> order{0, 1, 2, 3, 4};
  DeviceBuffer<unsigned> buffer{kSmall, context, anyDevice()};
  std::vector<unsigned> bufferModel = std::vector<unsigned>(kSmall);
  mirrored::TextureArray<float> texture{{.width = kTexels}, context, anyDevice()};
  std::vector<float> textureModel = counting<float>(kTexels);
  std::vector<std::unique_ptr<LaunchBatch>> batches;
  /// Kernels capture it, so that no turn of a loop is the same as the last.
  unsigned turn = 0;
};

}  // namespace model
