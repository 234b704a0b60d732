#include <mirrored/algorithms.hpp>

#include "spread.hpp"

namespace box_test {

using Grid = mirrored::MirroredGrid<int>;
using Volume = mirrored::MirroredGrid<int, 3>;
using Triple = mirrored::Coordinates<3>;

/// The flat indices of a box, in its own order.
std::vector<std::size_t> elementsOf(Triple grid, Triple origin, Triple extents) {
  std::vector<std::size_t> all;
  for (std::size_t i = 0; i < extents[0] * extents[1] * extents[2]; ++i) {
    const std::size_t z = origin[0] + i / (extents[1] * extents[2]);
    const std::size_t y = origin[1] + i / extents[2] % extents[1];
    all.push_back((z * grid[1] + y) * grid[2] + origin[2] + i % extents[2]);
  }
  return all;
}

struct Twice {
  MIRRORED_FN std::tuple<int, int> operator()(int x) const { return {x, -x}; }
};

struct RightNeighbour {
  MIRRORED_FN int operator()(mirrored::Window<int> w) const { return w(0, 1); }
};

struct Place {
  MIRRORED_FN int operator()(mirrored::Coordinates<4> at) const {
    return static_cast<int>(1000 * at[0] + 100 * at[1] + 10 * at[2] + at[3]) + 1;
  }
};

struct IsOdd {
  MIRRORED_FN bool operator()(int x) const { return x % 2 != 0; }
};

BOOST_FIXTURE_TEST_SUITE(boxes, Fresh)

BOOST_AUTO_TEST_CASE(anyBoxIsReadAndWrittenAndTheRestStays) {
  for (unsigned seed = 0; seed < 200; ++seed) {
    BOOST_TEST_INFO_SCOPE("seed " << seed);
    Chance chance(seed);
    const Triple all{1 + chance.below(30), 1 + chance.below(12), 1 + chance.below(12)};
    Triple origin{};
    Triple extents = all;
    for (std::size_t axis = 0; axis < 3; ++axis) {
      if (chance.below(3) == 0) continue;
      origin[axis] = chance.below(all[axis]);
      extents[axis] = chance.below(20) == 0 ? 0 : 1 + chance.below(all[axis] - origin[axis]);
    }
    const std::vector<std::size_t> elements = elementsOf(all, origin, extents);
    std::vector<int> model = chance.values<int>(all[0] * all[1] * all[2]);
    Volume volume(all);
    std::ranges::copy(model, volume.begin());
    Ints flat(elements.size());
    chance.scatter(volume), chance.scatter(flat);
    context.setMemoryLimit(seed % 3 == 0 ? 2500 : SIZE_MAX);

    const mirrored::GridBox<int, 3> box = volume.box(origin, extents);
    const std::vector<int> inside = serialGather(model, elements);
    mirrored::map(flat, std::negate<>{}, box);
    BOOST_CHECK_EQUAL(mirrored::reduce(box, 0), std::accumulate(inside.begin(), inside.end(), 0));
    mirrored::map(box, std::minus<>{}, box, flat);
    for (const std::size_t element : elements) model[element] *= 2;
    CHECK_SAME(std::as_const(volume), model);
    context.setMemoryLimit(SIZE_MAX);
  }
}

BOOST_AUTO_TEST_CASE(aBoxOfRankFourHasItsOwnCoordinates) {
  mirrored::MirroredGrid<int, 4> grid({3, 4, 5, 6});
  const auto inner = grid.box({1, 0, 1, 2}, {2, 4, 3, 4}).box({1, 2, 0, 1}, {1, 2, 3, 2});
  mirrored::map(inner, Place{}, mirrored::indices(inner));
  BOOST_CHECK_EQUAL(grid.get(2, 3, 3, 4), 122);
  BOOST_CHECK_EQUAL(std::ranges::count(std::as_const(grid), 0), grid.size() - inner.size());
  BOOST_CHECK_EQUAL(inner.extent(2), 3);
}

BOOST_AUTO_TEST_CASE(boxesOfOneGridAreUsedTogetherIfTheyShareNoElement) {
  Grid grid({200, 6});
  std::iota(grid.begin(), grid.end(), 0);
  grid.distribute(uneven());
  mirrored::map(grid.box({0, 0}, {200, 1}), Same{}, grid.box({0, 4}, {200, 1}));
  mirrored::map(mirrored::tie(grid.box({0, 1}, {100, 3}), grid.box({100, 1}, {100, 3})), Twice{},
                Ints(300, 7));
  mirrored::map(mirrored::tie(grid.box({0, 0}, {100, 3}), grid.rows(50, 150).box({0, 3}, {100, 3})),
                Twice{}, Ints(300, 9));
  const auto rowOf = [&](std::size_t y) {
    return Ints(grid.rows(y, 1).cbegin(), grid.rows(y, 1).cend());
  };
  CHECK_VALUES(rowOf(10), 9, 9, 9, 7, 64, 65);
  CHECK_VALUES(rowOf(99), 9, 9, 9, -9, -9, -9);
  CHECK_VALUES(rowOf(149), 898, -7, -7, -9, -9, -9);
  CHECK_VALUES(rowOf(199), 1198, -7, -7, -7, 1198, 1199);
}

BOOST_AUTO_TEST_CASE(aWindowOnABoxReadsTheRealNeighbours) {
  Grid grid({3, 6});
  std::iota(grid.begin(), grid.end(), 0);
  const auto beside = mirrored::window(grid.box({0, 3}, {3, 1}), 1, mirrored::Edge::constant(-1));
  mirrored::map(grid.box({0, 0}, {3, 1}), RightNeighbour{}, beside);
  BOOST_CHECK_EQUAL(grid.get(2, 0), 16);
  BOOST_CHECK_EXCEPTION(mirrored::map(grid.box({0, 2}, {3, 1}), RightNeighbour{}, beside),
                        std::invalid_argument, says("overlaps"));
}

BOOST_AUTO_TEST_CASE(aBoxFeedsScansAndSelections) {
  Grid grid({3, 4});
  std::iota(grid.begin(), grid.end(), 0);
  Ints out(4);
  mirrored::inclusiveScan(out, grid.box({1, 1}, {2, 2}));
  CHECK_VALUES(out, 5, 11, 20, 30);
  mirrored::copyIf(out, IsOdd{}, grid.box({0, 2}, {3, 2}));
  CHECK_VALUES(out, 3, 7, 11);
}

BOOST_AUTO_TEST_CASE(everySkeletonWritesABox) {
  Grid grid({3, 4}, 1);
  const auto column = [&](std::size_t x) { return grid.box({0, x}, {3, 1}); };
  mirrored::inclusiveScan(column(0), column(0));
  mirrored::reduceRows(column(1), grid.box({0, 0}, {3, 3}), 0);
  mirrored::reduceSegments(column(2), 0, mirrored::Plus{}, column(1), Ints{0, 0, 2, 3});
  mirrored::reduceColumns(grid.box({0, 3}, {2, 1}), grid.box({0, 0}, {3, 2}), 0);
  mirrored::reduceInto(grid.box({2, 3}, {1, 1}), column(2), 0);
  CHECK_VALUES(grid, 1, 3, 0, 6, 2, 4, 7, 12, 3, 5, 5, 12);
}

BOOST_AUTO_TEST_CASE(onlyAColumnTravelsEachWay) {
  Grid grid({1000, 500}, 1);
  Ints column(1000);
  mirrored::map(column, std::negate<>{}, grid.box({0, 7}, {1000, 1}));
  BOOST_CHECK_LE(context.stats().toDevice.copies, devices);
  CHECK_TRAFFIC(.up = 4000);
  mirrored::map(column, std::negate<>{}, grid.box({0, 7}, {1000, 1}));
  CHECK_TRAFFIC();
  mirrored::map(grid.box({0, 9}, {1000, 1}), std::negate<>{}, column);
  BOOST_CHECK_EQUAL(std::accumulate(grid.cbegin(), grid.cend(), 0), 500'000);
  mirrored::map(grid.box({0, 9}, {1000, 1}), Same{}, column);
  BOOST_CHECK_EQUAL(std::accumulate(grid.cbegin(), grid.cend(), 0), 498'000);
  CHECK_TRAFFIC(.down = 8000);
}

BOOST_AUTO_TEST_CASE(badBoxesAreRefused) {
  Grid grid({4, 6});
  const auto outside = [&](mirrored::Extents<2> origin, mirrored::Extents<2> extents,
                           const char* text) {
    BOOST_CHECK_EXCEPTION(std::ignore = grid.box(origin, extents), std::out_of_range, says(text));
  };
  outside({0, 4}, {4, 3}, "along axis 1, 3 elements from index 4 do not lie within 4 x 6");
  outside({-1, 0}, {2, 2}, "from index -1");
  outside({1, 0}, {SIZE_MAX, 2}, "along axis 0");
  const auto box = grid.box({0, 0}, {2, 3});
  const auto refuses = [&](const auto& input, const char* text) {
    BOOST_CHECK_EXCEPTION(mirrored::map(box, Same{}, input), std::invalid_argument, says(text));
  };
  refuses(grid.box({1, 1}, {2, 3}), "overlaps");
  refuses(Grid({3, 2}).box({0, 0}, {3, 2}), "unequal shapes");
  refuses(Ints(5), "unequal sizes");
  CHECK_TRAFFIC();
}

BOOST_AUTO_TEST_SUITE_END()

}  // namespace box_test
