#pragma once

#include "skeleton_steps.hpp"

// The steps of a random program that use views, streams, buffers and placement.
namespace model {

inline void runOwnKernel(World& w) {
  const std::size_t count = w.viewCount();
  Part out = w.part(0, count);
  const bool inPlace = w.coin();
  const Part in = inPlace ? out : w.part(1, count);
  const int device = w.anyDevice();
  CUstream_st* const stream = w.anyStream();
  w.budget.devicesRead(in);
  if (inPlace) {
    const auto view = out.ours.deviceReadWrite(device, stream);
    w.kernels.affine(view.data(), view.span(), stream);
  } else {
    const auto from = in.ours.deviceRead(device, stream);
    const auto to = out.ours.deviceWrite(device, stream);
    w.kernels.affine(to.data(), from.span(), stream);
  }
  OwnKernels::affineOnHost(out.model.data(), in.model);
  w.budget.devicesWrite(out);
}

inline void writeThroughAKeptDevicePointer(World& w) {
  Part p = w.part(0, w.viewCount());
  const int device = w.anyDevice();
  CUstream_st* const stream = w.anyStream();
  auto view = p.ours.deviceReadWrite(device, stream);
  const std::span<unsigned> kept = view.span();
  view.close();
  w.budget.devicesRead(p), w.budget.devicesWrite(p);
  BOOST_REQUIRE(sameValues(p.ours.hostRead(), p.model));
  w.budget.hostReads(p);
  w.kernels.affine(kept.data(), kept, stream);
  p.ours.markDeviceChanged(device, stream);
  OwnKernels::affineOnHost(p.model.data(), p.model);
  w.budget.devicesWrite(p);
}

inline void exchangeWithTheBuffer(World& w) {
  const std::size_t count = 1 + w.below(World::kSmall);
  const std::size_t offset = w.below(World::kSmall - count + 1);
  const std::span<unsigned> kept = std::span(w.bufferModel).subspan(offset, count);
  Part p = w.part(0, count);
  CUstream_st* const stream = w.anyStream();
  if (w.coin()) {
    const auto view = p.ours.deviceRead(w.buffer.device(), stream);
    w.buffer.copyFromDevice(view.data(), count, offset, stream);
    std::ranges::copy(p.model, kept.begin());
    w.budget.devicesRead(p);
  } else {
    const auto view = p.ours.deviceWrite(w.buffer.device(), stream);
    w.buffer.copyToDevice(view.data(), count, offset, stream);
    std::ranges::copy(kept, p.model.begin());
    w.budget.devicesWrite(p);
  }
}

// The view keeps its values, and refuses a conflict, while other work may be evicting.
inline void workBesideAView(World& w) {
  Part p = w.part(0, w.viewCount());
  const auto work = [&] {
    BOOST_REQUIRE_THROW(p.ours.set(w.below(p.model.size()), 1), AccessConflict);
    mapOthers(w);
  };
  if (w.coin()) {
    const auto view = p.ours.hostRead();
    w.budget.hostReads(p);
    work();
    BOOST_REQUIRE(sameValues(view, p.model));
    return;
  }
  CUstream_st* const stream = w.anyStream();
  const auto view = p.ours.deviceReadWrite(w.anyDevice(), stream);
  w.budget.devicesRead(p), w.budget.devicesWrite(p);
  work();
  w.kernels.affine(view.data(), view.span(), stream);
  OwnKernels::affineOnHost(p.model.data(), p.model);
}

inline Distribution anyDistribution(World& w) {
  std::vector<double> weights(static_cast<std::size_t>(w.context.deviceCount()));
  for (double& weight : weights) weight = static_cast<double>(w.below(4));
  weights.at(w.below(weights.size())) += 1;
  return std::array{Distribution::weighted(weights), Distribution::weighted(weights),
                    Distribution::blocks(), Distribution::single(w.anyDevice()),
                    Distribution::replicated()}
      .at(w.below(5));
}

inline void redistribute(World& w) { w.twin(0).distribute(anyDistribution(w)); }

inline void moveExplicitly(World& w) {
  const Part p = w.part(0, w.viewCount());
  w.oneOf([&] { p.ours.releaseDevice(w.anyDevice()), w.budget.deviceReleases(p); },
          [&] { p.ours.copyHostToDevice(w.anyDevice()), w.budget.devicesRead(p); },
          [&] { w.context.synchronize(); });
}

inline void changeTheLimit(World& w) {
  const bool limits = w.below(3) == 0;
  const std::size_t forTheHome = w.minSize * sizeof(unsigned);
  w.context.setMemoryLimit(limits ? forTheHome + w.minSize / 2 + w.below(12 * w.minSize)
                                  : SIZE_MAX);
  if (std::exchange(w.budget.evicts, limits)) {
    for (Twin& twin : w.twins) Budget::mayLeaveDevices(Part(twin));
  }
}

}  // namespace model
