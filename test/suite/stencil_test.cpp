#include <mirrored/skeletons/stencil.hpp>

#include "edges.hpp"
#include "support.hpp"

using mirrored::Edge;
using mirrored::MirroredGrid;
using mirrored::stencil;
using mirrored::Window;

namespace {

using Unsigneds = MirroredVector<unsigned>;

struct ThreePoints {
  MIRRORED_FN int operator()(Window<int> w) const { return w[-1] + w[0] + w[1]; }
};

template <std::size_t Rank>
using Offsets = std::array<std::ptrdiff_t, Rank>;

/// Hashes `read(offsets)` over a whole box, corners included.
MIRRORED_DETAIL_ANY_SPACE
template <std::size_t Rank, class Read>
MIRRORED_FN unsigned hashBox(std::ptrdiff_t radius, const Read& read) {
  Offsets<Rank> d{};
  for (auto& offset : d) offset = -radius;
  for (unsigned hash = 0;;) {
    hash = hash * 31 + read(d);
    std::size_t axis = 0;
    for (; axis < Rank && ++d[axis] > radius; ++axis) d[axis] = -radius;
    if (axis == Rank) return hash;
  }
}

template <std::size_t... Axis>
struct HashBox {
  MIRRORED_FN unsigned operator()(Window<unsigned> w) const {
    return hashBox<sizeof...(Axis)>(
        w.radius(), [&](const Offsets<sizeof...(Axis)>& d) { return w(d[Axis]...); });
  }
};

// The grid holds its own flat indices.
template <std::size_t Rank>
unsigned serialRead(const mirrored::Extents<Rank>& extents, Rule rule, std::size_t centre,
                    const Offsets<Rank>& d) {
  std::size_t flat = 0;
  for (std::size_t axis = Rank, stride = 1; axis-- > 0; stride *= extents[axis]) {
    const auto position = static_cast<std::ptrdiff_t>(centre / stride % extents[axis]);
    const auto index = serialIndex(rule, position + d[axis], extents[axis]);
    if (!index) return kOutside;
    flat += *index * stride;
  }
  return static_cast<unsigned>(flat);
}

template <std::size_t... Axis, std::size_t Rank = sizeof...(Axis)>
void checkGrid(const mirrored::Extents<sizeof...(Axis)>& extents, std::ptrdiff_t radius,
               const Distribution& distribution) {
  MirroredGrid<unsigned, Rank> in(extents);
  MirroredGrid<unsigned, Rank> out(extents);
  out.distribute(distribution);
  std::iota(in.begin(), in.end(), 0U);
  std::vector<unsigned> expected(in.size());
  for (const Rule rule : kRules) {
    stencil(out, HashBox<Axis...>{}, in, radius, edgeOf(rule));
    for (std::size_t i = 0; i < expected.size(); ++i) {
      expected[i] = hashBox<Rank>(
          radius, [&](const Offsets<Rank>& d) { return serialRead(extents, rule, i, d); });
    }
    CHECK_SAME(out, expected);
  }
}

struct Cell {
  int a;
  int b;
};

struct LeftB {
  MIRRORED_FN int operator()(Window<Cell> w) const { return w[-1].b; }
};

}  // namespace

BOOST_FIXTURE_TEST_SUITE(stencils, Fresh)

BOOST_AUTO_TEST_CASE(theFourEdges) {
  const Ints in{1, 2, 3, 4, 5};
  Ints out(5);
  stencil(out, ThreePoints{}, in, 1, Edge::constant(0));
  CHECK_VALUES(out, 3, 6, 9, 12, 9);
  stencil(out, ThreePoints{}, in, 1, Edge::clamp());
  CHECK_VALUES(out, 4, 6, 9, 12, 14);
  stencil(out, ThreePoints{}, in, 1, Edge::wrap());
  CHECK_VALUES(out, 8, 6, 9, 12, 10);
  stencil(out, ThreePoints{}, in, 1, Edge::reflect());
  CHECK_VALUES(out, 5, 6, 9, 12, 13);
}

BOOST_AUTO_TEST_CASE(anyRadiusOnVectors) {
  for (const std::size_t size : {1U, 2U, 9U, 100U, 20'011U}) {
    const std::vector<unsigned> values = counting<unsigned>(size + 2);
    for (const std::ptrdiff_t radius : {0, 1, 4, 30}) {
      for (const Rule rule : kRules) {
        BOOST_TEST_INFO("size " << size << ", radius " << radius << ", rule "
                                << static_cast<int>(rule));
        const Unsigneds in(values);
        Unsigneds out(size);
        out.distribute(uneven());
        stencil(out, HashWindow{}, in.slice(1, size), radius, edgeOf(rule));
        CHECK_SAME(out, serialStencil(std::span(values).subspan(1, size), radius, rule));
      }
    }
  }
}

BOOST_AUTO_TEST_CASE(gridsOfEveryRankIncludeCorners) {
  checkGrid<0, 1>({61, 301}, 2, uneven());
  checkGrid<0, 1>({700, 7}, 1, uneven());
  checkGrid<0, 1>({5, 1}, 7, uneven());
  checkGrid<0, 1>({40, 40}, 1, Distribution::replicated());
  checkGrid<0, 1, 2>({43, 9, 33}, 1, uneven());
  checkGrid<0, 1, 2, 3>({30, 4, 5, 14}, 1, uneven());
}

BOOST_AUTO_TEST_CASE(narrowGridsAgreeWithASerialLoop) {
  for (const std::size_t width : {1U, 2U, 3U, 4U, 8U, 16U, 17U}) {
    for (const std::ptrdiff_t radius : {0, 1, 2}) {
      BOOST_TEST_INFO_SCOPE("width " << width << ", radius " << radius);
      checkGrid<0, 1>({5003 / width, width}, radius, uneven());
    }
  }
  checkGrid<0, 1>({300, 3}, 7, uneven());
  checkGrid<0, 1>({100, 2}, 40, uneven());
  checkGrid<0, 1>({3, 2500}, 1, uneven());
  checkGrid<0, 1, 2>({5, 401, 3}, 1, uneven());
  checkGrid<0, 1, 2>({601, 2, 3}, 2, uneven());
  checkGrid<0, 1, 2>({200, 7, 3}, 1, uneven());
  checkGrid<0, 1, 2, 3>({3, 150, 2, 2}, 1, uneven());
}

BOOST_AUTO_TEST_CASE(furtherInputsComeBesideTheWindow) {
  const MirroredGrid<int> in({40, 50}, 1);
  MirroredGrid<int> out({40, 50}, 100);
  const Ints scale{1000};
  out.distribute(uneven());
  const auto f = [] MIRRORED_FN(Window<int> w, int old, mirrored::Coordinates<2> at,
                                mirrored::Span<const int> s) {
    return w(1, 1) + old + static_cast<int>(at[0] * 50 + at[1]) * s[0];
  };
  stencil(out, f, in, 1, Edge::wrap(), out, mirrored::indices(in), mirrored::whole(scale));
  BOOST_CHECK(
      std::ranges::equal(out, counting(2000), [](int x, int i) { return x == 101 + 1000 * i; }));
}

BOOST_AUTO_TEST_CASE(aConstantEdgeMayBeAStruct) {
  const MirroredVector<Cell> in{{1, 2}, {3, 4}};
  Ints out(2);
  stencil(out, LeftB{}, in, 1, Edge::constant(Cell{8, 9}));
  CHECK_VALUES(out, 9, 2);
  BOOST_CHECK_THROW(stencil(out, LeftB{}, in, 1, Edge::constant(0)), std::invalid_argument);
}

BOOST_AUTO_TEST_CASE(anIterationExchangesOnlyHalos) {
  constexpr std::size_t kColumns = 300;
  const auto borders = static_cast<std::size_t>(devices - 1);
  for (const Rule rule : kRules) {
    MirroredGrid<unsigned> a({400, kColumns}, 1U);
    MirroredGrid<unsigned> b({400, kColumns});
    for (int step = 0; step < 5; ++step) {
      takeTraffic();
      stencil(b, HashBox<0, 1>{}, a, 2, edgeOf(rule));
      a.swap(b);
      const std::size_t halos = 2 * (borders + (rule == Rule::wrap && borders > 0 ? 1 : 0));
      if (step > 0) CHECK_TRAFFIC(.across = halos * 2 * kColumns * sizeof(unsigned));
    }
    BOOST_CHECK_LE(context.allocatedBytes(0),
                   2 * (400 / (borders + 1) + 5) * kColumns * sizeof(unsigned));
  }
}

BOOST_AUTO_TEST_CASE(emptyAndBadOperands) {
  Ints v{1, 2, 3, 4, 5};
  stencil(v.slice(5, 0), ThreePoints{}, Ints(), 1, Edge::wrap());
  BOOST_CHECK_EXCEPTION(stencil(v, ThreePoints{}, v, 1, Edge::constant(0)), std::invalid_argument,
                        says("separate output"));
  BOOST_CHECK_EXCEPTION(stencil(v, ThreePoints{}, Ints(5), -1, Edge::clamp()),
                        std::invalid_argument, says("radius -1"));
  CHECK_VALUES(v, 1, 2, 3, 4, 5);
  MirroredGrid<unsigned> wide({2, 3});
  BOOST_CHECK_EXCEPTION(
      (stencil(wide, HashBox<0, 1>{}, MirroredGrid<unsigned>({3, 2}), 1, Edge::clamp())),
      std::invalid_argument, says("2 x 3 and 3 x 2"));
}

BOOST_AUTO_TEST_CASE(anIntegerConstantConvertsAsIntegersDo) {
  BOOST_CHECK_EQUAL(mirrored::Edge::constant(0xFFFFFFFFU).as<int>().constant.value, -1);
  BOOST_CHECK_EQUAL(mirrored::Edge::constant(300).as<std::uint8_t>().constant.value, 44);
  BOOST_CHECK_EQUAL(mirrored::Edge::constant(-200).as<std::int8_t>().constant.value, 56);
  BOOST_CHECK(mirrored::Edge::constant(256).as<bool>().constant.value);
}

BOOST_AUTO_TEST_SUITE_END()
