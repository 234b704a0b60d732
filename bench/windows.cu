// Maps and a reduction over windows and boxes, beside copies of the bytes that they must move.

#include "gpu.cuh"
#include "rows.hpp"

namespace bench {
namespace {

using mirrored::Window;
using Field = mirrored::MirroredGrid<float>;

constexpr std::size_t kFieldSide = 8192;
constexpr std::size_t kFieldSize = kFieldSide * kFieldSide;

/// A Lax-Friedrichs step of the linear shallow-water equations.
struct Flow {
  MIRRORED_FN std::tuple<float, float, float> operator()(Window<float> h, Window<float> u,
                                                         Window<float> v) const {
    const auto mean = [](Window<float> w) {
      return 0.25F * (w(-1, 0) + w(1, 0) + w(0, -1) + w(0, 1));
    };
    return {mean(h) - 0.1F * (u(0, 1) - u(0, -1) + v(1, 0) - v(-1, 0)),
            mean(u) - 0.1F * (h(0, 1) - h(0, -1)), mean(v) - 0.1F * (h(1, 0) - h(-1, 0))};
  }
};

struct SumOfFour {
  MIRRORED_FN float operator()(Window<float> w) const {
    return w(0, 0) + w(0, 1) + w(1, 0) + w(1, 1);
  }
};

Field randomField(std::uint64_t seed, std::size_t side = kFieldSide) {
  Field field({side, side}, gpu());
  mirrored::map(field, RandomFloat{seed}, mirrored::indices(field.size()));
  return field;
}

auto wrapped(const Field& field) { return mirrored::window(field, 1, mirrored::Edge::wrap()); }

/// Times `queue` beside a copy that reads and writes as many bytes as `fields` whole fields have.
void besideCopy(const std::string& work, double fields, const Target& target,
                const std::function<void()>& queue) {
  const auto count = static_cast<std::size_t>(fields / 2 * kFieldSize);
  const Raw from(randomFloats(count, 6));
  const Raw<float> to(count);
  const auto runOurs = [&] {
    queue();
    gpu().synchronize();
  };
  const auto copy = [&] {
    finish(cudaMemcpyAsync(to.begin(), from.begin(), to.bytes(), cudaMemcpyDeviceToDevice));
  };
  compare({work, 21}, {{"mirrored", runOurs}, {"device copy", copy, target}});
}

}  // namespace

void windows() {
  const Field h = randomField(1), u = randomField(2), v = randomField(3);
  Field h2 = randomField(4), u2 = randomField(5), v2 = randomField(6);
  besideCopy("25. three windows into three outputs, 8,192 × 8,192", 6, atMost(1.25), [&] {
    mirrored::map(mirrored::tie(h2, u2, v2), Flow{}, wrapped(h), wrapped(u), wrapped(v));
  });
  for (const std::size_t at : {std::size_t{0}, std::size_t{4321}, kFieldSide - 1}) {
    const std::size_t before = (at + kFieldSide - 1) % kFieldSide;
    const std::size_t after = (at + 1) % kFieldSide;
    const double mean = (v(before, at) + v(after, at) + v(at, before) + v(at, after)) / 4;
    requireClose(v2.get(at, at), mean - 0.1 * (h(after, at) - h(before, at)), "a flow");
  }

  Field half = randomField(7, kFieldSide / 2);
  besideCopy("25. a window with a stride of 2 on one of them", 1.25, {},
             [&] { mirrored::map(half, SumOfFour{}, wrapped(h).stride(2)); });
  const double sum = mirrored::reduce(h, 0.0);
  requireClose(mirrored::reduce(half, 0.0), sum, "a strided window");
  besideCopy("25. the reverse, with a repeat of 2", 1.25, {},
             [&] { mirrored::map(h2, SumOfFour{}, wrapped(half).repeat(2)); });
  requireClose(mirrored::reduce(h2, 0.0), 16 * sum, "a repeated window");
  float sums = 0;
  besideCopy("25. a sum over the windows of one", 1, {},
             [&] { sums = mirrored::mapReduce(0.F, mirrored::Plus{}, SumOfFour{}, wrapped(h)); });
  requireClose(sums, 4 * sum, "a sum over windows");
  const mirrored::Extents<2> inner{kFieldSide - 2, kFieldSide - 2};
  besideCopy("25. a map between two interiors, as boxes", 2, {},
             [&] { mirrored::map(u2.box({1, 1}, inner), AddOne{}, u.box({1, 1}, inner)); });
  requireClose(u2.get(1, 8190), u.get(1, 8190) + 1, "a map of boxes");
}

}  // namespace bench
