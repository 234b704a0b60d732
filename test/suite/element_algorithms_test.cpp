// Algorithms on elements that copy as bytes but are not plain structs.

#include <mirrored/algorithms.hpp>

#include "elements.hpp"
#include "support.hpp"

namespace {

/// The standard library compares its array by `memcmp`, which a GPU does not have.
using Code = std::pair<std::array<std::uint8_t, 2>, short>;

Code codeAt(std::size_t i) {
  return {{static_cast<std::uint8_t>(i * 7 % 3), static_cast<std::uint8_t>(i * 13 % 251)},
          static_cast<short>(i % 4)};
}

struct ByWeight {
  MIRRORED_FN bool operator()(const Shipment& a, const Shipment& b) const {
    return std::get<1>(a) > std::get<1>(b);
  }
};

struct IsOddTicket {
  MIRRORED_FN bool operator()(const Ticket& ticket) const { return ticket.number % 2 != 0; }
};

}  // namespace

BOOST_FIXTURE_TEST_SUITE(elementAlgorithms, Fresh)

BOOST_AUTO_TEST_CASE(pairsAreSortedSearchedAndMadeUnique) {
  std::vector<Code> expected = tabulated(kShared, codeAt);
  MirroredVector<Code> v(expected);
  const auto [most, where] = mirrored::argMax(v);
  BOOST_CHECK_EQUAL(where, std::ranges::max_element(expected) - expected.begin());
  BOOST_CHECK(most == expected[where]);

  mirrored::sort(v);
  std::ranges::sort(expected);
  CHECK_SAME(std::as_const(v), expected);

  const auto descending = MirroredVector<Code>(expected.rbegin(), expected.rend());
  Ints place(1);
  mirrored::lowerBound(place, descending, MirroredVector<Code>{codeAt(5)}, std::greater<>{});
  BOOST_CHECK_EQUAL(place.get(0), expected.end() - std::ranges::upper_bound(expected, codeAt(5)));

  mirrored::unique(v, std::equal_to<>{});
  expected.erase(std::unique(expected.begin(), expected.end()), expected.end());
  CHECK_SAME(v, expected);
}

BOOST_AUTO_TEST_CASE(tuplesAreKeysInAnyOrderAndMoveOnlyValuesFollow) {
  const std::vector<Shipment> shipments = tabulated(kShared, shipmentAt);
  MirroredVector<Shipment> keys(shipments);
  MirroredVector<Ticket> values = ticketsOf(kShared, std::identity());
  std::vector<std::size_t> order = counting<std::size_t>(kShared);

  mirrored::sortByKey(keys, values, ByWeight{});
  std::ranges::stable_sort(order, ByWeight{}, shipmentAt);
  CHECK_SAME(keys, tabulated(kShared, [&](std::size_t i) { return shipmentAt(order[i]); }));
  CHECK_SAME(values, ticketsOf(kShared, [&](std::size_t i) { return order[i]; }));
}

BOOST_AUTO_TEST_CASE(moveOnlyElementsAreSelected) {
  MirroredVector<Ticket> v = ticketsOf(kShared, [](std::size_t i) { return i / 3; });
  const auto [most, where] = mirrored::argMax(v);
  BOOST_CHECK_EQUAL(most.number, (kShared - 1) / 3);
  BOOST_CHECK_EQUAL(where, (kShared - 1) / 3 * 3);

  mirrored::unique(v);
  mirrored::removeIf(v, IsOddTicket{});
  CHECK_SAME(v, ticketsOf((kShared + 5) / 6, [](std::size_t i) { return 2 * i; }));
}

BOOST_AUTO_TEST_CASE(pairsAreKeysAndValuesOfRuns) {
  using Pair = std::pair<int, short>;
  const auto keyAt = [](std::size_t i) { return codeAt(i < 9000 ? 0 : i / 7); };
  const auto valueAt = [](std::size_t i) { return Pair(i * 31 % 5, i % 100); };
  std::vector<Code> firsts;
  std::vector<Pair> least;
  for (std::size_t i = 0; i < kShared; ++i) {
    if (i == 0 || keyAt(i) != firsts.back()) {
      firsts.push_back(keyAt(i));
      least.push_back(valueAt(i));
    }
    least.back() = std::min(least.back(), valueAt(i));
  }

  MirroredVector<Code> keys(tabulated(kShared, keyAt));
  MirroredVector<Pair> values(tabulated(kShared, valueAt));
  mirrored::reduceByKey(keys, values, keys, values, mirrored::Min{});
  CHECK_SAME(keys, firsts);
  CHECK_SAME(values, least);
}

BOOST_AUTO_TEST_CASE(moveOnlyValuesAreCombinedByIndex) {
  constexpr std::size_t kBins = 1000;
  const auto binAt = [](std::size_t i) { return i * i % kBins; };
  std::vector<int> sums(kBins);
  for (std::size_t i = 0; i < kShared; ++i) sums[binAt(i)] += static_cast<int>(i % 7);

  const MirroredVector<std::size_t> index(tabulated(kShared, binAt));
  const MirroredVector<Ticket> values = ticketsOf(kShared, [](std::size_t i) { return i % 7; });
  MirroredVector<Ticket> out(kBins, mirrored::uninitialized);
  mirrored::reduceByIndex(out, Ticket(9), mirrored::Plus{}, index, values);
  CHECK_SAME(std::as_const(out), ticketsOf(kBins, [&](std::size_t b) { return 9 + sums[b]; }));

  mirrored::scatter(out, index, values, mirrored::Plus{});
  CHECK_SAME(out, ticketsOf(kBins, [&](std::size_t b) { return 9 + 2 * sums[b]; }));
}

BOOST_AUTO_TEST_SUITE_END()
