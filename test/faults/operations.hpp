#pragma once

#include "scene.hpp"

// Every public call that can allocate, copy or launch.
namespace faults {

struct Operation {
  const char* name;
  void (*run)(Scene&);
};

#define OPERATION(...)                          \
  Operation {                                   \
    #__VA_ARGS__, [](Scene& s) { __VA_ARGS__; } \
  }

inline constexpr auto kEnds = [](mirrored::Window<int> w) { return w[-2] - w[2]; };
inline constexpr auto kCorners = [](mirrored::Window<int> w) { return w(-1, -1) - w(1, 1); };
inline constexpr auto kBoth = [](int x, int y) { return std::tuple(x + y, x - y); };
inline constexpr auto kPick = [](std::size_t i, mirrored::Span<const int> all) {
  return all[i % kFew];
};

inline constexpr auto kIsOdd = [](auto x) { return x % 2 != 0; };

inline constexpr auto kSameHundred = [](int x, int y) { return x / 100 == y / 100; };
inline constexpr auto kLast = [](int /*x*/, int y) { return y; };

inline constexpr auto kHalves = [](mirrored::Window<int> a, mirrored::Window<int> b) {
  return std::tuple(a[-1] + b[1], a[1]);
};
inline constexpr auto kSum = [](mirrored::SegmentView<int> values) {
  return std::accumulate(values.begin(), values.end(), 0);
};

inline constexpr auto kSumAround = [](mirrored::SegmentWindow<int> window) {
  return kSum(window.between(-1, 1));
};

inline void fillOnDevice(const mirrored::DeviceView<int>& view) {
  std::ranges::fill(view.span(), 9);
}

/// Multiples of a number, as indices or offsets.
inline auto multiples(std::size_t count, std::size_t step) {
  return mirrored::mapped([=](std::size_t i) { return i * step; }, mirrored::indices(count));
}

/// Numbers below `bound` in no order, made from any values.
inline auto hashesOf(const Slice<const int>& values, std::size_t bound) {
  return mirrored::mapped([=](int x) { return static_cast<std::size_t>(x + 9) * 7919 % bound; },
                          values);
}

/// Gathers scattered elements of a long vector, which is in several places, by a stored index.
inline void gatherFromAfar(Scene& s) {
  Ints table(100 * kSize, s.context);
  for (int device = 0; device < s.devices; ++device)
    fillOnDevice(
        table.slice(static_cast<std::size_t>(device) * 10 * kSize, kFew).deviceWrite(device));
  table.set(99 * kSize, 4);
  const Ints index({0, 10 * kSize, 99 * kSize, 20 * kSize + 1, 7}, s.context);
  s.see(mirrored::reduce(mirrored::gathered(table, index), 0));
}

inline void declareADeviceWrite(Scene& s) {
  auto part = s.a.slice(250, kFew);
  auto view = part.deviceReadWrite(s.last);
  int* const kept = view.data();
  view.close();
  *kept = 9;
  part.markDeviceChanged(s.last);
}

inline void declareAHostWrite(Scene& s) {
  int* const kept = s.a.data();
  s.a.slice(0, kFew).copyHostToDevice();
  s.a.copyDeviceToHost();
  *kept = 9;
  s.a.markHostChanged();
}

inline mirrored::MirroredSpan<int> overFarBuffer(Scene& s) {
  return mirrored::MirroredSpan<int>::fromDevice(s.farBuffer.data(), kFew, s.context, s.last);
}

/// If one of these fails, nothing has changed.
inline constexpr Operation kAllOrNothing[] = {
    OPERATION(s.see(Ints(kSize, 3, s.context).hostRead())),
    OPERATION(s.see(Ints(kSize, s.context).hostRead())),
    OPERATION(s.see(Ints({1, 2, 3}, s.context).hostRead())),
    OPERATION(s.see(Ints(s.a).hostRead())),
    OPERATION(s.see(Ints(s.a, Context("cpu")).hostRead())),
    OPERATION(s.see(Grid(s.grid).hostRead())),
    OPERATION(s.a = Ints(s.b)),
    OPERATION(const Ints other(2 * kSize, 1, Context("cpu")); s.a = other),
    OPERATION(s.a.assign(2 * kSize, 7)),
    OPERATION(s.a.assign(2 * kSize, 0)),
    OPERATION(s.a.assign(s.b.crbegin(), s.b.crend())),
    OPERATION(s.a.reserve(3 * kSize)),
    OPERATION(s.a.resize(2 * kSize)),
    OPERATION(s.a.resize(2 * kSize, 6)),
    OPERATION(s.a.push_back(1)),
    OPERATION(s.a.pop_back()),
    OPERATION(s.a.append_range(s.b)),
    OPERATION(s.a.insert(s.a.cbegin() + 4, 3, 9)),
    OPERATION(s.a.erase(s.a.cbegin() + 4)),
    OPERATION(s.a.insertAt(250, {7, 8, 9})),
    OPERATION(s.a.insertAt(4, s.b.slice(100, 700))),
    OPERATION(s.a.eraseAt(250)),
    OPERATION(s.a.eraseAt(6, 500)),
    OPERATION(s.a.ref(600) += 4),
    OPERATION(s.see(std::as_const(s.grid).ref(6, 6))),
    OPERATION(s.see(int{s.a == s.b})),
    OPERATION(s.see(s.a.get(1100))),
    OPERATION(s.see(s.grid(6, 6) + 0)),
    OPERATION(s.a[600] += 4),
    OPERATION(s.a.set(601, 4)),
    OPERATION(s.span.update(602, [](int& x) { x = -x; })),
    OPERATION(swap(s.a[600], s.b[1100])),
    OPERATION(*&s.a[1100] = 4),
    OPERATION(std::ranges::reverse(s.a)),
    OPERATION(s.see(std::as_const(s.span))),
    OPERATION(s.see(s.a.hostRead())),
    OPERATION(std::ranges::reverse(s.a.hostReadWrite())),
    OPERATION(std::ranges::fill(s.a.slice(100, 500).hostWrite(), 9)),
    OPERATION(const auto view = s.a.slice(150, 800).deviceRead(s.last); s.see(view.span())),
    OPERATION(fillOnDevice(s.a.slice(150, 800).deviceReadWrite(s.last))),
    OPERATION(fillOnDevice(s.span.slice(150, 800).deviceWrite())),
    OPERATION(s.a.slice(0, 800).copyHostToDevice(s.last)),
    OPERATION(s.span.copyDeviceToHost()),
    OPERATION(s.a.releaseDevice(s.last)),
    OPERATION(declareAHostWrite(s)),
    OPERATION(declareADeviceWrite(s)),
    OPERATION(s.context.setMemoryLimit(1000)),
    OPERATION(s.see(mirrored::reduce(s.a, 1))),
    OPERATION(s.see(mirrored::mapReduce(1, mirrored::Plus{}, std::minus<>{}, s.a, s.b))),
    OPERATION(mirrored::reduceInto(s.b.slice(400, 1), s.a, 1)),
    OPERATION(
        mirrored::mapReduceInto(s.a.slice(9, 1), 1, mirrored::Plus{}, std::minus<>{}, s.a, s.b)),
    OPERATION(mirrored::reduceColumns(s.a.slice(0, kColumns), s.grid, 1)),
    OPERATION(s.see(mirrored::mapReduce(1, mirrored::Plus{}, kCorners,
                                        mirrored::window(s.grid, 1, mirrored::Edge::wrap())))),
    OPERATION(s.see(mirrored::reduce(s.grid.box({1, 7}, {10, 2}), 1))),
    OPERATION(gatherFromAfar(s)),
    OPERATION(mirrored::copyIf(s.b, kIsOdd, mirrored::gathered(s.a, multiples(kFew, 15)))),
    OPERATION(mirrored::removeIf(s.a, kIsOdd)),
    OPERATION(mirrored::copyIf(s.b, kIsOdd, s.span, s.a)),
    OPERATION(mirrored::copyIf(s.a, kIsOdd, mirrored::indices(3 * kSize))),
    OPERATION(mirrored::copyIf(
        s.a, [](int x) { return x < 80; }, s.a.slice(9, 900))),
    OPERATION(mirrored::unique(s.a, kSameHundred)),
    OPERATION(
        mirrored::expand(s.b, s.a, multiples(kFew + 1, 15), hashesOf(s.b.slice(290, 20), kFew))),
    OPERATION(s.see(static_cast<int>(mirrored::argMax(s.a).index))),
    OPERATION(s.see(contentsOf(DeviceBuffer<int>(counting(500), s.context)))),
    OPERATION(s.see(contentsOf(s.buffer.clone()))),
    OPERATION(s.buffer.copyFromHost(std::vector<int>(kFew, 9))),
    OPERATION(s.buffer.copyFromDevice(s.farBuffer)),
    OPERATION(s.buffer.copyFromDevice(s.buffer, 10, 0, 20)),
    OPERATION(s.buffer.copyToDevice(s.buffer.data() + 20, 10)),
    OPERATION(s.buffer.zeroMemory()),
    OPERATION(s.see(overFarBuffer(s).get(7))),
    OPERATION(s.see(mirrored::reduce(overFarBuffer(s), 1))),
    OPERATION(const auto manager = s.context.memoryManager();
              manager.free(manager.allocate(900).release())),
    OPERATION(const auto manager = s.context.memoryManager();
              s.see(manager.copyDeviceToHost(manager.copyDeviceToDevice(s.farBuffer.memory())))),
    OPERATION(s.see(contentsOf(mirrored::TextureArray(s.texels, s.last)))),
    OPERATION(s.texture.assign(s.texels)),
    OPERATION(s.texture.assign(counting<float>(kFew))),
    OPERATION(s.texture.assign(DeviceBuffer<float>(counting<float>(kFew), s.context, s.last))),
    OPERATION(s.see(static_cast<int>(s.texture(3)))),
};

/// If one of these gives a `DeviceError`, each element that it was writing is old or new.
inline constexpr Operation kPiecewise[] = {
    OPERATION(s.a = s.b),
    OPERATION(s.grid = static_cast<const Grid&>(Grid({2 * kRows, kColumns}, 1, s.context))),
    OPERATION(Ints longer(2 * kSize, s.context); deviceFill(longer, 1); s.a = longer),
    OPERATION(Ints shorter(s.b); shorter.resize(700); shorter.shrink_to_fit(); s.a = shorter),
    OPERATION(deviceAdd(s.a, 1)),
    OPERATION(deviceCopy(s.span, s.a)),
    OPERATION(auto own = overFarBuffer(s); own[3] = 9; own.copyHostToDevice(s.last)),
    OPERATION(auto own = overFarBuffer(s); const auto some = s.a.slice(250, kFew);
              mirrored::map(mirrored::tie(some, own), kBoth, some, own)),
    OPERATION(mirrored::sortByKey(s.a.slice(280, kFew), overFarBuffer(s), std::greater<>{})),
    OPERATION(s.b.distribute(Distribution::replicated()); deviceAdd(s.b, 1)),
    OPERATION(mirrored::map(mirrored::tie(s.a, s.b), kBoth, s.a, s.b)),
    OPERATION(
        mirrored::map(s.a, kPick, mirrored::indices(kSize), mirrored::whole(s.b.slice(250, kFew)))),
    OPERATION(mirrored::map(s.texels, s.texture.sampler(), s.texels)),
    OPERATION(mirrored::inclusiveScan(s.a, s.a)),
    OPERATION(mirrored::exclusiveScan(s.b, s.a, 1)),
    OPERATION(mirrored::stencil(s.b, kEnds, s.a, 2, mirrored::Edge::wrap())),
    OPERATION(mirrored::stencil(s.a, kCorners, s.grid, 1, mirrored::Edge::clamp())),
    OPERATION(mirrored::reduceRows(s.a.slice(0, kRows), s.grid, 1)),
    OPERATION(const auto wide = mirrored::window(s.span, 1, mirrored::Edge::wrap()).stride(2);
              mirrored::map(mirrored::tie(s.a, s.b), kHalves, wide, wide)),
    OPERATION(
        mirrored::map(s.grid.box({1, 5}, {10, 3}), std::negate<>{}, s.grid.box({0, 50}, {10, 3}))),
    OPERATION(mirrored::map(s.grid.box({1, 1}, {10, 98}), std::negate<>{}, s.a.slice(0, 980))),
    OPERATION(mirrored::map(
        s.b.slice(200, 300), kSum,
        mirrored::segments(mirrored::gathered(s.a, multiples(600, 2)), multiples(301, 2)))),
    OPERATION(mirrored::reduceSegments(s.b.slice(298, 3), 1, mirrored::Plus{}, s.a,
                                       Ints({0, 2, kSize - 1, kSize}, s.context))),
    OPERATION(const Ints starts({0, 2, 250, 320, 600}, s.context);
              mirrored::map(s.b.slice(298, 4), kSumAround,
                            mirrored::segments(s.a, starts).around(mirrored::indices(4), 1))),
    OPERATION(mirrored::lowerBound(s.b.slice(0, 900), s.a.slice(310, 580), mirrored::indices(900))),
    OPERATION(mirrored::sort(s.a.slice(100, 620), std::greater<>{})),
    OPERATION(mirrored::sortByKey(s.a.slice(295, kRows), s.grid, std::greater<>{})),
    OPERATION(mirrored::histogram(s.b.slice(280, kFew), hashesOf(s.a, kFew))),
    OPERATION(mirrored::reduceByIndex(s.b.slice(299, 2), 1, kLast, hashesOf(s.a.slice(330, 140), 2),
                                      s.a.slice(330, 140))),
    OPERATION(mirrored::scatter(s.b, hashesOf(s.a.slice(350, kFew), kSize), s.a.slice(0, kFew))),
    OPERATION(mirrored::scatter(s.b.slice(295, 9), hashesOf(s.a, 9), s.span, mirrored::Plus{})),
    OPERATION(mirrored::inclusiveScanByKey(s.a, s.b, s.a)),
    OPERATION(
        mirrored::lowerBound(s.b.slice(280, kFew), s.a.slice(310, 580), s.a.slice(350, kFew))),
};

/// If one of these gives a `DeviceError`, each of its outputs is old or new.
inline constexpr Operation kTwoResults[] = {
    OPERATION(mirrored::reduceByKey(s.a, s.b, s.span, s.grid.flat())),
};

#undef OPERATION

}  // namespace faults
