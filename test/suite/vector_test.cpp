#include <forward_list>
#include <random>
#include <sstream>

#include "support.hpp"

namespace {

struct Point {
  int x = 1;
  int y = 2;

  friend bool operator==(const Point&, const Point&) = default;
};

struct NoDefault {
  explicit NoDefault(int initial) : value(initial) {}
  int value;
};

struct Throws {
  int value;
  operator int() const { return value < 0 ? throw std::runtime_error("negative") : value; }
};

/// Does the same to a `MirroredVector` or a `std::vector`.
template <class Vector>
void modify(Vector& v, std::mt19937 random) {
  const auto value = static_cast<int>(random() % 3);
  const std::size_t count = random() % 3000;
  const auto at = static_cast<std::ptrdiff_t>(random() % (v.size() + 1));
  switch (random() % 12) {
    case 0:
      return v.resize(count);
    case 1:
      return v.resize(count, value);
    case 2:
      return v.assign(count, value);
    case 3:
      return v.reserve(2 * count);
    case 4:
      return v.shrink_to_fit();
    case 5:
      v.insert(v.cbegin() + at, count, value);
      return;
    case 6:
      v.insert(v.begin() + at, {7, 8, 9});
      return;
    case 7:
      v.erase(v.begin() + at / 2, v.begin() + at);
      return;
    case 8:
      v = Vector(v);
      return;
    case 9:
      for (std::size_t k = 0; k < count && !v.empty(); ++k) v.pop_back();
      return;
    case 10:
      *v.emplace(v.end() - at, value) += 5;
      return;
    default:
      for (std::size_t k = 0; k < count; ++k) v.push_back(value);
  }
}

}  // namespace

static_assert(std::ranges::contiguous_range<Ints> && std::ranges::contiguous_range<const Ints>);
static_assert(std::ranges::contiguous_range<Slice<int>> &&
              std::ranges::sized_range<Slice<const int>>);
static_assert(std::is_nothrow_move_constructible_v<Ints> &&
              std::is_nothrow_move_assignable_v<Ints>);
static_assert(std::same_as<decltype(MirroredVector{1.F, 2.F}), MirroredVector<float>>);

BOOST_FIXTURE_TEST_SUITE(vector, Fresh)

BOOST_AUTO_TEST_CASE(constructorsMatchStdVector) {
  BOOST_CHECK(Ints().empty());
  CHECK_VALUES(Ints(3), 0, 0, 0);
  CHECK_VALUES(Ints(2, 7), 7, 7);
  CHECK_VALUES(Ints({4}, context), 4);
  BOOST_CHECK_EQUAL(Ints(5, mirrored::uninitialized).size(), 5);
  const std::forward_list<int> list{1, 2, 3};
  CHECK_VALUES(MirroredVector(list.begin(), list.end()), 1, 2, 3);
  CHECK_VALUES(Ints(list), 1, 2, 3);
  std::istringstream text("4 5");
  CHECK_VALUES(Ints(std::istream_iterator<int>(text), std::istream_iterator<int>()), 4, 5);
  BOOST_CHECK(MirroredVector<Point>(2).get(1) == (Point{1, 2}));
  BOOST_CHECK_EQUAL(MirroredVector<NoDefault>(2, NoDefault(3))[1].value, 3);
}

BOOST_AUTO_TEST_CASE(modifiersAgreeWithStdVectorBetweenDeviceWork) {
  for (unsigned seed = 0; seed < 20; ++seed) {
    BOOST_TEST_INFO_SCOPE("seed " << seed);
    std::mt19937 random(seed);
    Ints v;
    v.distribute(uneven());
    std::vector<int> model;
    for (int step = 0; step < 60; ++step) {
      const std::mt19937 choices(random());
      modify(v, choices);
      modify(model, choices);
      if (random() % 2 == 0) {
        deviceAdd(v, 1);
        for (int& x : model) ++x;
      }
      if (random() % 2 == 0)
        BOOST_REQUIRE_EQUAL(deviceSum(v), std::accumulate(model.begin(), model.end(), 0L));
      if (random() % 4 == 0) BOOST_REQUIRE(sameValues(v, model));
    }
  }
}

BOOST_AUTO_TEST_CASE(itsOwnElementsCanBeAdded) {
  MirroredVector<Point> points(1, Point{3, 4});
  for (int k = 0; k < 100; ++k) points.push_back(points[0]);
  BOOST_CHECK_EQUAL(std::ranges::count(points, Point{3, 4}), 101);
  Ints v{1, 2};
  v.append_range(v);
  v.insert(v.begin(), v.back());
  v.assign(v.begin() + 1, v.end());
  CHECK_VALUES(v, 1, 2, 1, 2);
}

BOOST_AUTO_TEST_CASE(comparesErasesAndIteratesBackwards) {
  Ints v{1, 2, 3, 2};
  deviceAdd(v, 1);
  BOOST_CHECK(v == (Ints{2, 3, 4, 3}) && v < (Ints{2, 4}) && v > (Ints{2, 3}));
  CHECK_VALUES(Ints(v.crbegin(), v.crend()), 3, 4, 3, 2);
  BOOST_CHECK_EQUAL(erase(v, 3), 2);
  BOOST_CHECK_EQUAL(erase_if(v, [](int x) { return x < 3; }), 1);
  v.emplace_back(5) += 1;
  CHECK_VALUES(v, 4, 6);
}

BOOST_AUTO_TEST_CASE(badIndicesThrow) {
  Ints v{1, 2, 3};
  BOOST_CHECK_EXCEPTION(v.at(3), std::out_of_range, says("at: index 3 is not below the size 3"));
  BOOST_CHECK_THROW(static_cast<void>(v.get(3)), std::out_of_range);
  BOOST_CHECK_THROW(v.set(3, 0), std::out_of_range);
  BOOST_CHECK_THROW(v.erase(v.end()), std::out_of_range);
  BOOST_CHECK_THROW(Ints().front(), std::out_of_range);
  BOOST_CHECK_THROW(Ints().back(), std::out_of_range);
  BOOST_CHECK_THROW(Ints().pop_back(), std::out_of_range);
  CHECK_VALUES(v, 1, 2, 3);
}

BOOST_AUTO_TEST_CASE(absurdSizesLeaveTheContents) {
  Ints v{1, 2, 3};
  BOOST_CHECK_THROW(v.reserve((std::size_t{1} << 50) / sizeof(int)), std::length_error);
  BOOST_CHECK_THROW(v.resize(SIZE_MAX), std::length_error);
  BOOST_CHECK_THROW(v.assign(SIZE_MAX, 1), std::length_error);
  BOOST_CHECK_THROW(v.insert(v.begin(), SIZE_MAX, 1), std::length_error);
  BOOST_CHECK_EQUAL(deviceSum(v), 6);
}

BOOST_AUTO_TEST_CASE(aThrowingSourceLeavesTheContents) {
  Ints v{1, 2};
  const std::vector<Throws> source{{5}, {-1}};
  BOOST_CHECK_THROW(v.append_range(source), std::runtime_error);
  BOOST_CHECK_THROW(v.assign(source.begin(), source.end()), std::runtime_error);
  BOOST_CHECK_THROW(v.insert(v.begin(), source.begin(), source.end()), std::runtime_error);
  CHECK_VALUES(v, 1, 2);
}

BOOST_AUTO_TEST_CASE(zerosAreNeverTransferred) {
  Ints v(kLarge);
  BOOST_CHECK_EQUAL(context.allocatedBytes(0), 0);
  BOOST_CHECK(v.hostValid());
  BOOST_CHECK_EQUAL(deviceSum(v), 0);
  BOOST_CHECK_EQUAL(v[kLarge - 1], 0);
  CHECK_TRAFFIC();
}

BOOST_AUTO_TEST_CASE(aPointerReachesNewZerosWithinTheCapacity) {
  for (const std::size_t size : {std::size_t{4}, kLarge}) {
    Ints v(size, 1);
    int* const kept = v.data();
    v.assign(size, 0);
    kept[0] = kept[1] + 9;
    BOOST_CHECK_EQUAL(v.get(0), 9);
    v.clear();
    v.resize(size, {});
    kept[1] = kept[0] + 7;
    BOOST_CHECK_EQUAL(deviceSum(v), 7);
  }
}

BOOST_AUTO_TEST_CASE(zerosReplaceWhatAPointerWrote) {
  Ints v(3);
  *v.begin() = 7;
  v.assign(3, 0);
  CHECK_VALUES(v, 0, 0, 0);
  *v.rbegin() = 7;
  v.resize(1);
  v.resize(3);
  CHECK_VALUES(v, 0, 0, 0);
}

BOOST_AUTO_TEST_CASE(valuesStayWhereTheyAre) {
  Ints v(kLarge);
  v.distribute(Distribution::single(devices - 1));
  deviceFill(v, 2);
  Ints copy = v;
  Ints moved = std::move(copy);
  moved.swap(v);
  v.reserve(3 * kLarge);
  v.pop_back();
  v.resize(2 * kLarge);
  v.push_back(5);
  v.shrink_to_fit();
  BOOST_CHECK(v.distribution() == Distribution::single(devices - 1));
  BOOST_CHECK_EQUAL(deviceSum(v), 2 * (kLarge - 1) + 5);
  BOOST_CHECK_EQUAL(deviceSum(moved), 2 * kLarge);
  CHECK_TRAFFIC(.up = sizeof(int));
}

BOOST_AUTO_TEST_CASE(aCopyCanCrossContexts) {
  Ints v{1, 2, 3};
  deviceAdd(v, 1);
  Ints other(v, Context("emulated:2"));
  deviceAdd(other, 1);
  v = other;
  BOOST_CHECK(v.context() == context);
  BOOST_CHECK_EQUAL(deviceSum(v), 12);
}

BOOST_AUTO_TEST_CASE(aMillionAppendsAreUploadedOnce) {
  Ints v;
  for (int k = 0; k < 1'000'000; ++k) v.push_back(1);
  CHECK_TRAFFIC();
  BOOST_CHECK_EQUAL(context.allocatedBytes(0), 0);
  BOOST_CHECK_EQUAL(deviceSum(v), 1'000'000);
  CHECK_TRAFFIC(.up = 4'000'000);
}

BOOST_AUTO_TEST_SUITE_END()
