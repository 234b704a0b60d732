#include <mirrored/mirrored.hpp>

#include "serial_tree.hpp"
#include "windows.hpp"

namespace window_test {

using mirrored::Edge;
using mirrored::Window;
using mirrored::window;
using Grid = mirrored::MirroredGrid<unsigned>;
using Pair = AnyWindows::Pair;

Grid gridOf(Pair extents, const std::vector<unsigned>& values) {
  Grid grid(extents);
  std::ranges::copy(values, grid.hostWrite().begin());
  return grid;
}

struct HashFirst {
  MIRRORED_FN unsigned operator()(Window<unsigned> w, unsigned /*paired*/) const {
    return HashRectangle{}(w);
  }
};

constexpr unsigned kFirstTallSeed = 150;
constexpr unsigned kSeeds = 200;

/// A grid of random values, which are anywhere, and windows of any kind on a box of it.
struct Scene {
  explicit Scene(unsigned seed) : chance(seed), isTall(seed >= kFirstTallSeed) {
    for (std::size_t axis = 0; axis < 2 && seed % 2 == 0; ++axis) {
      origin[axis] = chance.below(extents[axis]);
      box[axis] = 1 + chance.below(extents[axis] - origin[axis]);
    }
    chance.scatter(grid);
    if (seed % 3 == 0 && !isTall)
      grid.context().setMemoryLimit((44 + 3 * 14) * extents[1] * sizeof(unsigned));
  }
  Scene(const Scene&) = delete;
  Scene& operator=(const Scene&) = delete;
  ~Scene() { grid.context().setMemoryLimit(SIZE_MAX); }

  /// Checks a map and a reduction. `centreOf` counts from the box.
  template <class Input>
  void check(const Input& input, Pair positions, const auto& centreOf) {
    const std::vector<unsigned> expected = windows.hashes(
        values, positions,
        [&](std::size_t axis, std::size_t i) { return origin[axis] + centreOf(axis, i); });
    Grid out(positions);
    out.distribute(chance.distribution(grid.context().deviceCount()));
    mirrored::map(out, HashRectangle{}, input);
    CHECK_SAME(std::as_const(out), expected);
    BOOST_CHECK_EQUAL(mirrored::mapReduce(0U, HashPair{}, HashFirst{}, input, out),
                      serialTree(expected.data(), expected.size(), 1));
  }

  Chance chance;
  bool isTall;
  Pair extents{1 + chance.below(isTall ? 1500 : 60),
               1 + chance.below(chance.coin() || isTall ? 8 : 70)};
  std::vector<unsigned> values = chance.values(extents[0] * extents[1]);
  Grid grid = gridOf(extents, values);
  Pair origin{};
  Pair box = extents;
  AnyWindows windows{chance, extents};
};

struct Flow {
  MIRRORED_FN std::tuple<unsigned, unsigned, float> operator()(Window<unsigned> a,
                                                               Window<unsigned> b, Window<float> c,
                                                               mirrored::Coordinates<2> at) const {
    return {a(-1, 0) + b(0, 2), b(0, -2) + static_cast<unsigned>(at[0] * at[1]), c(1, 1) - c(0, 0)};
  }
};

struct Centre {
  template <class T>
  MIRRORED_FN T operator()(Window<T> w) const {
    return w[0];
  }
};

struct Corner3 {
  MIRRORED_FN unsigned operator()(Window<unsigned> w) const { return w(1, 0, -2) * 7 + w(0, 0, 0); }
};

struct BothSides {
  MIRRORED_FN std::tuple<unsigned, unsigned> operator()(Window<unsigned> w) const {
    return {w[-1], w[1]};
  }
};

/// Gives a byte and a word, of which the word has every argument in it.
struct MixAll {
  MIRRORED_FN std::tuple<std::uint8_t, unsigned> operator()(unsigned corner, unsigned boxed,
                                                            unsigned old) const {
    return {static_cast<std::uint8_t>(corner), corner * 31 + boxed * 7 + old};
  }
};

struct DiagonalPlusIndex {
  MIRRORED_FN unsigned operator()(Window<unsigned> w, mirrored::Coordinates<2> at) const {
    return w(-1, 1) + static_cast<unsigned>(at[0] * 3 + at[1]);
  }
};

struct Difference {
  MIRRORED_FN float operator()(Window<float> w) const { return 0.3F * w(1, 0) - 0.7F * w(0, -1); }
};

BOOST_FIXTURE_TEST_SUITE(windows, Fresh)

BOOST_AUTO_TEST_CASE(anyRadiiAndFacesAgreeWithASerialLoop) {
  for (unsigned seed = 0; seed < kSeeds; ++seed) {
    BOOST_TEST_INFO_SCOPE("seed " << seed);
    Scene s(seed);
    s.check(s.windows.on(s.grid.box(s.origin, s.box)), s.box, [](auto, auto i) { return i; });
  }
}

BOOST_AUTO_TEST_CASE(stridesAndRepeatsTakeTheOtherExtentsAndTheEdgeCoversTheRest) {
  for (unsigned seed = 0; seed < kSeeds; ++seed) {
    BOOST_TEST_INFO_SCOPE("seed " << seed);
    Scene s(seed);
    const Pair factor = s.windows.factor;
    const Pair positions{1 + s.chance.below(s.isTall ? 1500 : 40),
                         1 + s.chance.below(2 * s.extents[1])};
    const auto plain = s.windows.on(s.grid.box(s.origin, s.box));
    s.check(plain.stride(factor), positions, [&](auto axis, auto i) { return i * factor[axis]; });
    s.check(plain.repeat(factor), positions, [&](auto axis, auto i) { return i / factor[axis]; });
  }
}

BOOST_AUTO_TEST_CASE(aloneAStrideOrRepeatCoversItsArray) {
  const Grid grid({5, 7}, 1U);
  const auto all = window(grid, 0, Edge::clamp());
  BOOST_CHECK_EQUAL(mirrored::mapReduce(0U, mirrored::Plus{}, Centre{}, all.stride(2)), 3 * 4);
  BOOST_CHECK_EQUAL(mirrored::mapReduce(0U, mirrored::Plus{}, Centre{}, all.repeat({2, 3})),
                    10 * 21);
  MirroredVector<unsigned> flat(12);
  mirrored::map(flat, Centre{}, all.stride(2));
  BOOST_CHECK_EQUAL(flat.get(11), 1);
}

BOOST_AUTO_TEST_CASE(aVectorIsPooledAndStretched) {
  const MirroredVector<unsigned> in(counting<unsigned>(kShared));
  MirroredVector<unsigned> half(kShared / 2);
  MirroredVector<unsigned> stretched(kShared);
  mirrored::map(half, HashWindow{}, window(in, 1, Edge::wrap()).stride(2));
  mirrored::map(stretched, HashWindow{}, window(half, 0, Edge::clamp()).repeat(2));
  const std::vector<unsigned> hashes = serialStencil(counting<unsigned>(kShared), 1, Rule::wrap);
  std::vector<unsigned> expected(kShared);
  for (std::size_t i = 0; i < kShared; ++i)
    expected[i] = hashes[std::min(i / 2, half.size() - 1) * 2];
  CHECK_SAME(std::as_const(stretched), expected);
}

BOOST_AUTO_TEST_CASE(severalWindowsGoIntoSeveralOutputs) {
  constexpr std::size_t kSide = 301;
  const Grid a = gridOf({kSide, kSide}, Chance(1).values(kSide * kSide));
  const Grid b = gridOf({kSide, kSide}, Chance(2).values(kSide * kSide));
  mirrored::MirroredGrid<float> c({kSide, kSide});
  std::iota(c.begin(), c.end(), 0.F);
  Grid p(a.extents());
  Grid q(a.extents());
  mirrored::MirroredGrid<float> r(a.extents());
  mirrored::map(mirrored::tie(p, q, r), Flow{}, window(a, 1, Edge::wrap()),
                window(b, {0, 2}, {Edge::wrap(), Edge::clamp()}), window(c, 1, Edge::constant(0)),
                mirrored::indices(a));
  std::size_t wrong = 0;
  for (std::size_t y = 0; y < kSide; ++y) {
    for (std::size_t x = 0; x < kSide; ++x) {
      const float beyond = y + 1 < kSide && x + 1 < kSide ? c.get(y + 1, x + 1) : 0;
      wrong += p.get(y, x) != a((y + kSide - 1) % kSide, x) + b(y, std::min(x + 2, kSide - 1)) ||
               q.get(y, x) != b(y, std::max<std::size_t>(x, 2) - 2) + y * x ||
               r.get(y, x) != beyond - c.get(y, x);
    }
  }
  BOOST_CHECK_EQUAL(wrong, 0);
}

BOOST_AUTO_TEST_CASE(aVolumeIsHalvedWithARadiusForEachAxis) {
  mirrored::MirroredGrid<unsigned, 3> fine({37, 12, 50});
  std::iota(fine.begin(), fine.end(), 0U);
  mirrored::MirroredGrid<unsigned, 3> coarse({19, 12, 25});
  coarse.distribute(uneven());
  mirrored::map(coarse, Corner3{}, window(fine, {1, 0, 2}, Edge::reflect()).stride({2, 1, 2}));
  std::vector<unsigned> expected;
  for (std::size_t i = 0; i < coarse.size(); ++i) {
    const std::size_t z = i / 300 * 2;
    const std::size_t y = i / 25 % 12;
    const std::size_t x = i % 25 * 2;
    expected.push_back(fine.get(z == 36 ? 35 : z + 1, y, x == 0 ? 2 : x - 2) * 7 +
                       fine.get(z, y, x));
  }
  CHECK_SAME(std::as_const(coarse), expected);
}

BOOST_AUTO_TEST_CASE(someOrAllChannelsOfAnImageAreCropped) {
  using Image = mirrored::MirroredGrid<unsigned, 3>;
  Image in({5, 1500, 3});
  std::iota(in.begin(), in.end(), 0U);
  for (const std::size_t channels : {1U, 2U, 3U}) {
    BOOST_TEST_INFO_SCOPE(channels << " channels");
    const mirrored::Extents<3> crop{4, 1403, channels};
    const std::size_t first = 3 - channels;
    Image words(in.extents(), 9U);
    mirrored::MirroredGrid<std::uint8_t, 3> bytes(crop);
    const auto target = words.box({0, 50, 0}, crop);
    const auto source = in.box({1, 7, first}, crop);
    mirrored::map(mirrored::tie(bytes, target), MixAll{},
                  mirrored::mapped(Corner3{}, window(source, {1, 0, 2}, Edge::wrap())), source,
                  target);
    std::vector<unsigned> expectedWords(in.size(), 9U);
    std::vector<std::uint8_t> expectedBytes;
    for (std::size_t i = 0; i < bytes.size(); ++i) {
      const std::size_t y = i / channels / crop[1];
      const std::size_t x = i / channels % crop[1];
      const std::size_t c = i % channels;
      const unsigned centre = in.get(y + 1, x + 7, first + c);
      const unsigned corner = in.get((y + 2) % 5, x + 7, (first + c + 1) % 3) * 7 + centre;
      expectedBytes.push_back(static_cast<std::uint8_t>(corner));
      expectedWords[(y * 1500 + x + 50) * 3 + c] = corner * 31 + centre * 7 + 9;
    }
    CHECK_SAME(std::as_const(words), expectedWords);
    CHECK_SAME(std::as_const(bytes), expectedBytes);
  }
}

BOOST_AUTO_TEST_CASE(narrowWindowsComeWithTheirCoordinates) {
  constexpr std::size_t kRows = 3001;
  const Grid in = gridOf({kRows, 3}, Chance(4).values(kRows * 3));
  Grid out(in.extents());
  out.distribute(uneven());
  mirrored::map(out, DiagonalPlusIndex{}, window(in, 1, Edge::constant(5)), mirrored::indices(in));
  std::vector<unsigned> expected = counting<unsigned>(in.size());
  for (std::size_t i = 0; i < expected.size(); ++i)
    expected[i] += i < 3 || i % 3 == 2 ? 5 : in.get(i / 3 - 1, i % 3 + 1);
  CHECK_SAME(std::as_const(out), expected);
}

BOOST_AUTO_TEST_CASE(reductionsOfNarrowWindowsFollowTheTree) {
  using Volume = mirrored::MirroredGrid<unsigned, 3>;
  for (const mirrored::Extents<3> extents :
       {mirrored::Extents<3>{3, 2001, 3}, {1501, 3, 3}, {901, 7, 1}, {4, 301, 17}, {9, 9, 130}}) {
    Volume in(extents);
    std::iota(in.begin(), in.end(), 0U);
    in.distribute(uneven());
    Volume stored(extents);
    for (const Rule rule : kRules) {
      BOOST_TEST_INFO("extent " << extents[1] << ", rule " << static_cast<int>(rule));
      const auto around = window(in, {1, 0, 2}, edgeOf(rule));
      mirrored::map(stored, Corner3{}, around);
      BOOST_CHECK_EQUAL(mirrored::mapReduce(0U, HashPair{}, Corner3{}, around),
                        serialTree(std::as_const(stored).data(), stored.size(), 1));
    }
  }
}

BOOST_AUTO_TEST_CASE(aStencilTakesATieAndAnEdgeForEachFace) {
  const MirroredVector<unsigned> in{1, 2, 3};
  MirroredVector<unsigned> left(3);
  MirroredVector<unsigned> right(3);
  mirrored::stencil(mirrored::tie(left, right), BothSides{}, in, 1,
                    {Edge::constant(9), Edge::wrap()});
  CHECK_SAME(left, (std::vector<unsigned>{9, 1, 2}));
  CHECK_SAME(right, (std::vector<unsigned>{2, 3, 1}));
}

BOOST_AUTO_TEST_CASE(aReductionHasTheBitsOfOneOverTheStoredValues) {
  mirrored::MirroredGrid<float> grid({403, 301});
  std::ranges::copy(Chance(3).values<float>(grid.size(), 100'000), grid.begin());
  mirrored::MirroredGrid<float> stored(grid.extents());
  const auto around = window(grid, 1, Edge::wrap());
  mirrored::map(stored, Centre{}, around);
  const float sum = mirrored::reduce(stored);
  const float differences = mirrored::mapReduce(0.F, mirrored::Plus{}, Difference{}, around);
  grid.distribute(uneven());
  context.setMemoryLimit(50'000);
  BOOST_CHECK_EQUAL(mirrored::mapReduce(0.F, mirrored::Plus{}, Centre{}, around), sum);
  BOOST_CHECK_EQUAL(mirrored::mapReduce(0.F, mirrored::Plus{}, Difference{}, around), differences);
}

BOOST_AUTO_TEST_CASE(badNumbersAreRefused) {
  Grid grid({4, 6});
  Grid other({2, 6});
  const Edge clamp = Edge::clamp();
  const auto refuses = [](const char* text, const std::function<void()>& call) {
    BOOST_CHECK_EXCEPTION(call(), std::invalid_argument, says(text));
  };
  const auto plain = window(grid, 1, clamp);
  refuses("the radius -1 is not", [&] { std::ignore = window(grid, {0, -1}, clamp); });
  refuses("has 3 numbers, for 2 axes", [&] { std::ignore = window(grid, {1, 1, 1}, clamp); });
  refuses("there are 3 edges", [&] { std::ignore = window(grid, 1, {clamp, clamp, clamp}); });
  refuses("the stride 0 is not", [&] { std::ignore = plain.stride(0); });
  refuses("the repeat -2 is not", [&] { std::ignore = plain.repeat({1, -2}); });
  refuses("unequal shapes", [&] { mirrored::map(other, HashRectangle{}, plain); });
  refuses("overlaps", [&] { mirrored::map(grid, HashRectangle{}, plain); });
  refuses("overlaps", [&] { mirrored::map(grid.rows(0, 2), HashRectangle{}, plain.stride(2)); });
  refuses("no elements",
          [&] { mirrored::map(other, HashRectangle{}, window(Grid({0, 6}), 0, clamp).repeat(2)); });
  CHECK_TRAFFIC();
}

BOOST_AUTO_TEST_SUITE_END()

}  // namespace window_test
