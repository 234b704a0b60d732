// Kernels move small and odd elements as whole words, from and to any address.

#include <mirrored/mirrored.hpp>
#include <random>

#include "edges.hpp"
#include "support.hpp"

namespace {

/// Its sum does not commute: the last channel keeps the right-hand value.
template <class Channel, std::size_t N>
struct Pixel {
  std::array<Channel, N> channels;

  MIRRORED_FN friend Pixel operator+(Pixel a, const Pixel& b) {
    for (std::size_t k = 0; k < N; ++k) {
      a.channels[k] =
          static_cast<Channel>((k == 0 || k + 1 < N ? a.channels[k] : 0) + b.channels[k]);
    }
    return a;
  }
  friend bool operator==(const Pixel&, const Pixel&) = default;
};

using Types = std::tuple<Pixel<std::uint8_t, 1>, Pixel<std::uint16_t, 1>, Pixel<std::uint8_t, 3>,
                         Pixel<unsigned, 3>>;

/// Just enough for a map in packs on each of four devices.
constexpr std::size_t kManyElements = (std::size_t{1} << 21) + 5003;

template <class T>
std::vector<T> randomPixels(std::size_t count) {
  std::minstd_rand random(1);
  std::vector<T> values(count);
  for (T& value : values) {
    for (auto& channel : value.channels)
      channel = static_cast<typename decltype(T::channels)::value_type>(random());
  }
  return values;
}

struct Corners {
  template <class T>
  MIRRORED_FN T operator()(mirrored::Window<T> w) const {
    return w(-1, -1) + w(0, 0) + w(1, 1);
  }
};

struct Sides {
  template <class T>
  MIRRORED_FN T operator()(mirrored::Window<T> w) const {
    return w[-1] + w[1];
  }
};

std::size_t wrapped(std::size_t index, std::ptrdiff_t offset, std::size_t extent) {
  return serialIndex(Rule::wrap, static_cast<std::ptrdiff_t>(index) + offset, extent).value_or(0);
}

}  // namespace

BOOST_FIXTURE_TEST_SUITE(element_sizes, Fresh)

BOOST_AUTO_TEST_CASE_TEMPLATE(mapReduceAndScanAtEveryOffset, T, Types) {
  const std::vector<T> values = randomPixels<T>(kManyElements);
  const MirroredVector<T> in(values);
  for (const auto& [from, to] :
       std::vector<std::pair<unsigned, unsigned>>{{0, 0}, {1, 2}, {2, 3}, {3, 1}}) {
    BOOST_TEST_INFO_SCOPE("from " << from << " to " << to);
    constexpr std::size_t kLength = kManyElements - 4;
    const std::span<const T> source = std::span(values).subspan(from, kLength);
    MirroredVector<T> out = in;
    std::vector<T> expected = values;

    mirrored::map(out.slice(to, kLength), mirrored::Plus{}, in.slice(from, kLength),
                  in.slice(0, kLength));
    std::ranges::transform(source, values, expected.begin() + to, std::plus<>());
    CHECK_SAME(std::as_const(out), expected);

    mirrored::inclusiveScan(out.slice(to, kLength), in.slice(from, kLength));
    std::partial_sum(source.begin(), source.end(), expected.begin() + to);
    CHECK_SAME(std::as_const(out), expected);

    BOOST_CHECK(mirrored::reduce(in.slice(from, kLength)) == expected[to + kLength - 1]);
  }
}

BOOST_AUTO_TEST_CASE_TEMPLATE(stencilsOfAnyWidth, T, Types) {
  constexpr std::size_t kRows = 43;
  for (const std::size_t width : {1U, 3U, 64U, 301U, 1030U}) {
    BOOST_TEST_INFO_SCOPE("width " << width);
    const std::size_t count = kRows * width;
    const std::vector<T> values = randomPixels<T>(count);
    const MirroredVector<T> in(values);
    MirroredVector<T> out(count + 2);
    out.distribute(uneven());
    std::vector<T> expected(count + 2);

    mirrored::stencil(mirrored::GridSlice<T>(out.slice(1, count), {kRows, width}), Corners{},
                      mirrored::GridSlice<const T>(in, {kRows, width}), 1, mirrored::Edge::wrap());
    for (std::size_t i = 0; i < count; ++i) {
      const auto at = [&](std::ptrdiff_t d) {
        return values[wrapped(i / width, d, kRows) * width + wrapped(i % width, d, width)];
      };
      expected[i + 1] = at(-1) + at(0) + at(1);
    }
    CHECK_SAME(std::as_const(out), expected);

    mirrored::stencil(out.slice(1, count), Sides{}, in, 1, mirrored::Edge::wrap());
    for (std::size_t i = 0; i < count; ++i) {
      expected[i + 1] = values[wrapped(i, -1, count)] + values[wrapped(i, 1, count)];
    }
    CHECK_SAME(std::as_const(out), expected);
  }
}

BOOST_AUTO_TEST_SUITE_END()
