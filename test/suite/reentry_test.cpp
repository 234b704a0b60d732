// The user's code uses a vector while one of the vector's own calls is writing it.

#include <mirrored/containers/grid.hpp>

#include "support.hpp"

BOOST_FIXTURE_TEST_SUITE(reentry, Fresh)

BOOST_AUTO_TEST_CASE(aSkeletonWithinUpdateIsRefusedWhereItsCopyWouldGoStale) {
  Ints v(4, 16);
  const auto normalize = [&] {
    v.update(0, [&](int& x) { x = static_cast<int>(128 / deviceSum(v)); });
  };
  if (copies()) {
    BOOST_CHECK_EXCEPTION(normalize(), AccessConflict, says("from within update"));
    BOOST_CHECK_EQUAL(deviceSum(v), 64);
  } else {
    normalize();
    BOOST_CHECK_EQUAL(deviceSum(v), 50);
  }
}

BOOST_AUTO_TEST_CASE(soIsEveryOtherWayToADevice, *boost::unit_test::precondition(withCopies)) {
  mirrored::MirroredGrid<int> grid({2, 2}, 1);
  Slice<int> tail = grid.flat().slice(2, 2);
  BOOST_CHECK_THROW(grid.update(1, 0, [&](int&) { tail.copyHostToDevice(); }), AccessConflict);
  BOOST_CHECK_THROW(tail.update(1, [&](int&) { grid.deviceRead().close(); }), AccessConflict);
  BOOST_CHECK_THROW(tail.update(1, [&](int&) { deviceFill(grid.flat(), 9); }), AccessConflict);
  CHECK_VALUES(grid, 1, 1, 1, 1);
}

BOOST_AUTO_TEST_CASE(soIsOneWithinAPredicateOrAnIterator,
                     *boost::unit_test::precondition(withCopies)) {
  Ints v{1, 2, 3};
  BOOST_CHECK_EXCEPTION(erase_if(v, [&](int x) { return 3L * x < deviceSum(v); }), AccessConflict,
                        says("within erase_if"));
  struct SumOf {
    const Ints* values;
    operator int() const { return static_cast<int>(deviceSum(*values)); }
  };
  const std::vector sums(2, SumOf{&v});
  BOOST_CHECK_EXCEPTION(v.append_range(sums), AccessConflict, says("within append"));
  CHECK_VALUES(v, 1, 2, 3);
}

BOOST_AUTO_TEST_CASE(otherElementsAndHostAccessAreFree) {
  Ints v{1, 2, 3};
  deviceAdd(v, 1);
  v.update(0, [&](int& x) {
    deviceAdd(v.slice(1, 2), 1);
    x = static_cast<int>(deviceSum(v.slice(1, 2))) + v.get(0) + v.get(2);
  });
  BOOST_CHECK_EQUAL(deviceSum(v), 16 + 4 + 5);
}

BOOST_AUTO_TEST_SUITE_END()
