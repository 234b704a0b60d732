#include <mirrored/mirrored.hpp>

#include "affine.hpp"
#include "serial_tree.hpp"
#include "support.hpp"

using mirrored::MirroredGrid;

namespace {

struct Digits {
  MIRRORED_FN int operator()(mirrored::Coordinates<3> at) const {
    return static_cast<int>(100 * at[0] + 10 * at[1] + at[2]);
  }
};

/// Adds each element's row-major index to it, and also gives its last coordinate.
template <std::size_t Rank>
struct AddIndex {
  mirrored::Coordinates<Rank> extents;

  MIRRORED_FN std::tuple<int, int> operator()(int old, mirrored::Coordinates<Rank> at) const {
    std::size_t index = 0;
    for (std::size_t axis = 0; axis < Rank; ++axis) index = index * extents[axis] + at[axis];
    return {old + static_cast<int>(index), static_cast<int>(at.back())};
  }
};

template <std::size_t Rank>
void checkCoordinates(const mirrored::Extents<Rank>& extents, const Distribution& distribution) {
  MirroredGrid<int, Rank> grid(extents);
  Ints sums(grid.size());
  sums.distribute(distribution);  // a vector's parts end within rows
  mirrored::map(mirrored::tie(sums, grid), AddIndex<Rank>{extents}, sums, mirrored::indices(grid));
  std::vector<int> expected = counting(grid.size());
  CHECK_SAME(sums.hostRead(), expected);
  for (int& index : expected) index %= static_cast<int>(extents.back());
  CHECK_SAME(grid.hostRead(), expected);
}

void checkRowsAndColumns(std::size_t rows, std::size_t columns, const Distribution& distribution) {
  BOOST_TEST_INFO_SCOPE(rows << " x " << columns);
  const Affine init{3, 5};
  const std::vector<Affine> maps = randomMaps(rows * columns);
  std::vector<Affine> ofRows(rows, init);
  std::vector<Affine> ofColumns(columns, init);
  for (std::size_t i = 0; i < maps.size(); ++i) {
    ofRows[i / columns] = Compose{}(ofRows[i / columns], maps[i]);
    ofColumns[i % columns] = Compose{}(ofColumns[i % columns], maps[i]);
  }
  MirroredGrid<Affine> grid({rows, columns});
  grid.distribute(distribution);
  std::ranges::copy(maps, grid.begin());
  MirroredVector<Affine> out(rows);
  mirrored::reduceRows(out, grid, init, Compose{});
  CHECK_SAME(out, ofRows);
  out.resize(columns);
  mirrored::reduceColumns(out, grid, init, Compose{});
  CHECK_SAME(out, ofColumns);
}

void checkTrees(std::size_t rows, std::size_t columns) {
  BOOST_TEST_INFO_SCOPE(rows << " x " << columns);
  const std::vector<unsigned> values = counting<unsigned>(rows * columns);
  MirroredGrid<unsigned> grid({rows, columns});
  std::ranges::copy(values, grid.begin());
  std::vector<unsigned> ofRows(rows);
  for (std::size_t y = 0; y < rows; ++y)
    ofRows[y] = HashPair{}(3, serialTree(&values[y * columns], columns, 1));
  std::vector<unsigned> ofColumns(columns);
  for (std::size_t x = 0; x < columns; ++x)
    ofColumns[x] = HashPair{}(3, serialTree(&values[x], rows, columns));
  MirroredVector<unsigned> out(rows);
  mirrored::reduceRows(out, grid, 3U, HashPair{});
  CHECK_SAME(out, ofRows);
  out.resize(columns);
  mirrored::reduceColumns(out, grid, 3U, HashPair{});
  CHECK_SAME(out, ofColumns);
}

}  // namespace

using Rows = mirrored::GridSlice<int>;
using ConstRows = mirrored::GridSlice<const int>;
static_assert(std::is_copy_assignable_v<Rows> && !std::is_assignable_v<Rows, Rows>);
static_assert(std::is_convertible_v<Rows, ConstRows> && !std::is_convertible_v<ConstRows, Rows>);
static_assert(std::is_convertible_v<MirroredGrid<int>&, Rows> &&
              !std::is_convertible_v<const MirroredGrid<int>&, Rows>);

BOOST_FIXTURE_TEST_SUITE(grids, Fresh)

BOOST_AUTO_TEST_CASE(areRowMajorAndChecked) {
  const int rows = 3;
  MirroredGrid<int> grid({rows, 2}, 1);
  grid(0, 1) = 2;
  grid.set(1, 0, 3);
  grid.update(1, 1, [](int& x) { x += 3; });
  grid.rows(2, 1)(0, 1) = 6;
  CHECK_VALUES(grid.flat(), 1, 2, 3, 4, 1, 6);
  BOOST_CHECK_EQUAL(grid.get(2, 1) + std::as_const(grid)(0, 1), 8);
  BOOST_CHECK_EQUAL(ConstRows(grid).extent(0), 3);
  BOOST_CHECK(MirroredGrid<Affine>({3, 4}, {1, 2}).get(2, 3) == (Affine{1, 2}));
  BOOST_CHECK_THROW(grid(0, 2), std::out_of_range);
  BOOST_CHECK_THROW(static_cast<void>(grid.rows(2, 2)), std::out_of_range);
  BOOST_CHECK_THROW(static_cast<void>(grid.extent(2)), std::out_of_range);
  BOOST_CHECK_THROW(MirroredGrid<int>({-1, 2}), std::length_error);
  BOOST_CHECK_THROW(MirroredGrid<int>({1L << 32, 1L << 32}), std::length_error);
  BOOST_CHECK_THROW(mirrored::GridSlice<int>(grid.flat(), {2, 2}), std::invalid_argument);
}

BOOST_AUTO_TEST_CASE(copyAndMoveWithTheirExtents) {
  MirroredGrid<int> a({2, 3});
  deviceFill(a.flat(), 4);
  MirroredGrid<int> b;
  b = a;
  const MirroredGrid<int> c = std::move(a);
  CHECK_TRAFFIC();
  BOOST_CHECK(b == c && b != MirroredGrid<int>({3, 2}, 4));
}

BOOST_AUTO_TEST_CASE(workInEverySkeleton) {
  MirroredGrid<int, 3> grid({7, 2, 3});
  grid.distribute(uneven());
  mirrored::map(grid, Digits{}, mirrored::indices(grid));
  BOOST_CHECK_EQUAL(grid(6, 1, 2), 612);
  mirrored::map(grid.rows(5, 2), Digits{}, mirrored::indices(grid.rows(5, 2)));
  BOOST_CHECK_EQUAL(grid(6, 1, 2), 112);
  BOOST_CHECK_EQUAL(mirrored::reduce(grid.rows(1, 1)), 636);
  mirrored::inclusiveScan(grid, grid);
  BOOST_CHECK_EQUAL(grid(1, 1, 2), 672);
}

BOOST_AUTO_TEST_CASE(largeGridsGiveEachElementItsCoordinatesOnce) {
  for (const std::size_t limit : {SIZE_MAX, std::size_t{17} << 20}) {
    context.setMemoryLimit(limit);
    checkCoordinates<2>({2003, 1216}, uneven());
    checkCoordinates<2>({800'001, 3}, uneven());
    checkCoordinates<3>({211, 91, 128}, uneven());
    checkCoordinates<4>({7, 91, 59, 64}, uneven());
  }
}

BOOST_AUTO_TEST_CASE(rowsAndColumnsKeepTheirOrder) {
  using Shape = std::pair<std::size_t, std::size_t>;
  for (const auto& [rows, columns] : std::vector<Shape>{
           {1, 1}, {0, 3}, {3, 0}, {5, 32}, {70, 33}, {300, 517}, {3, 70'001}, {70'001, 3}}) {
    for (const Distribution& distribution :
         {Distribution::blocks(), uneven(), Distribution::replicated()}) {
      checkRowsAndColumns(rows, columns, distribution);
    }
  }
}

BOOST_AUTO_TEST_CASE(shortRowsAndColumnsFollowTheTree) {
  for (std::size_t length = 1; length <= 70; ++length) checkTrees(71 - length, length);
  checkTrees(5000, 3);
  checkTrees(3, 5000);
  checkTrees(1001, 131);
  checkTrees(131, 1001);
}

BOOST_AUTO_TEST_CASE(rowAndColumnSumsLeaveTheGridWhereItIs) {
  MirroredGrid<int> grid({400, 300});
  deviceFill(grid.flat(), 1);
  Ints ofRows(400);
  Ints ofColumns(300);
  mirrored::reduceRows(ofRows, grid, 0, mirrored::Plus{});
  mirrored::reduceColumns(ofColumns, grid, 0, mirrored::Plus{});
  CHECK_TRAFFIC();
  CHECK_SAME(ofRows, std::vector(400, 300));
  CHECK_SAME(ofColumns, std::vector(300, 400));
  BOOST_CHECK_EXCEPTION(mirrored::reduceRows(ofColumns, grid, 0), std::invalid_argument,
                        says("300 elements, not 400"));
}

BOOST_AUTO_TEST_SUITE_END()
