// The lists and the arena that keep a call off the heap, within their room and beyond it.

#include <array>
#include <boost/test/unit_test.hpp>
#include <memory>

#include "mirrored/coherence/short_list.hpp"
#include "mirrored/runtime/arena.hpp"

using namespace mirrored::detail;

BOOST_AUTO_TEST_SUITE(lists)

BOOST_AUTO_TEST_CASE(aShortListOwnsEachElementOnce) {
  using List = ShortList<std::shared_ptr<int>, 2>;
  const auto counted = std::make_shared<int>();
  for (long size = 0; size < 10; ++size) {
    List list;
    for (long k = 0; k < size; ++k) list.push_back(counted);
    List copy = list;
    List moved = std::move(copy);
    BOOST_CHECK(moved == list);
    BOOST_CHECK_EQUAL(counted.use_count(), 1 + 2 * size);
    copy = {counted, nullptr, counted};
    moved = copy;
    copy = std::move(list);
    moved.eraseIf([](const auto& element) { return element != nullptr; });
    BOOST_CHECK_EQUAL(moved.size(), 1);
    BOOST_CHECK_EQUAL(counted.use_count(), 1 + size);
  }
  BOOST_CHECK_EQUAL(counted.use_count(), 1);
}

BOOST_AUTO_TEST_CASE(anArenaKeepsItsObjectsUntilItGoes) {
  using Large = std::array<std::shared_ptr<int>, 100>;
  const auto counted = std::make_shared<int>();
  {
    Arena arena;
    const int& first = arena.make<int>(7);
    for (int k = 0; k < 20; ++k) arena.make<Large>().fill(counted);
    BOOST_CHECK_EQUAL(first, 7);
    BOOST_CHECK_EQUAL(counted.use_count(), 2001);
  }
  BOOST_CHECK_EQUAL(counted.use_count(), 1);
}

BOOST_AUTO_TEST_SUITE_END()
