// Containers and skeletons on elements that copy as bytes but are not plain structs.

#include <mirrored/mirrored.hpp>

#include "elements.hpp"
#include "support.hpp"

namespace {

/// It is not trivially copyable, cannot be assigned, and has no default constructor.
struct alignas(32) Interval {
  MIRRORED_FN Interval(int low, int high) : low(low), high(high) {}
  // NOLINTBEGIN(modernize-use-equals-default)
  MIRRORED_FN Interval(const Interval& other) : low(other.low), high(other.high) {}
  MIRRORED_FN ~Interval() {}
  // NOLINTEND(modernize-use-equals-default)
  bool operator==(const Interval&) const = default;

  const int low;
  const int high;
};

}  // namespace

template <>
inline constexpr bool mirrored::kCopiesAsBytes<Interval> = true;

namespace {

using mirrored::kCopiesAsBytes;
using IntAndFloat = std::pair<int, float>;

static_assert(kCopiesAsBytes<std::array<std::pair<const Interval, Shipment>, 2>>);
static_assert(kCopiesAsBytes<std::tuple<Ticket>>);
static_assert(!kCopiesAsBytes<std::pair<int&, int>> && !kCopiesAsBytes<std::tuple<const int&>>);
static_assert(!kCopiesAsBytes<std::array<std::pair<int, std::string>, 2>>);

/// Just enough for a map in packs on one GPU.
constexpr std::size_t kInPacks = (std::size_t{1} << 19) + 4099;

struct Hull {
  MIRRORED_FN Interval operator()(const Interval& a, const Interval& b) const {
    return {mirrored::Min{}(a.low, b.low), mirrored::Max{}(a.high, b.high)};
  }
  MIRRORED_FN Interval operator()(mirrored::Window<Interval> w) const {
    return (*this)(w[-1], w[1]);
  }
};

struct SplitShipment {
  MIRRORED_FN std::tuple<IntAndFloat, Ticket> operator()(const Shipment& shipment) const {
    const auto& [kind, weight, number] = shipment;
    return {IntAndFloat(kind, static_cast<float>(weight)), Ticket(number)};
  }
};

struct MakeShipment {
  MIRRORED_FN Shipment operator()(const IntAndFloat& pair, const Ticket& ticket) const {
    return {pair.first, pair.second, ticket.number};
  }
};

struct AddTickets {
  MIRRORED_FN Ticket operator()(const Ticket& first, mirrored::Span<const Ticket> segment,
                                mirrored::Span<const Ticket> all) const {
    return first + segment[1] + all[0];
  }
  MIRRORED_FN Ticket operator()(mirrored::Window<Ticket> w) const { return w[-1] + w[1]; }
};

std::vector<Ticket> tickets(std::initializer_list<int> numbers) {
  return tabulated(numbers.size(), [&](std::size_t i) { return Ticket(numbers.begin()[i]); });
}

}  // namespace

BOOST_FIXTURE_TEST_SUITE(elementTypes, Fresh)

BOOST_AUTO_TEST_CASE(theManualsPairs) {
  // [pairs]
  using Reading = std::pair<float, int>;
  const MirroredVector<float> heights{3, 9, 4};
  MirroredVector<Reading> readings(3);

  const auto number = []
      MIRRORED_FN(float x, std::size_t i) { return Reading(x, static_cast<int>(i)); };
  mirrored::map(readings, number, heights, mirrored::indices(3));
  const auto [top, where] = mirrored::reduce(readings, Reading(0, -1), mirrored::Max{});  // 9 and 1
  // [pairs]
  BOOST_CHECK_EQUAL(top, 9);
  BOOST_CHECK_EQUAL(where, 1);
}

BOOST_AUTO_TEST_CASE(theManualsTuples) {
  const Ints minutes{135, 59};
  // [tuples]
  const auto split = [] MIRRORED_FN(int m) { return std::tuple(m / 60, m % 60); };
  MirroredVector<std::tuple<int, int>> times(2);
  MirroredVector<int> hours(2), rest(2);

  mirrored::map(times, split, minutes);                       // one output, of tuples
  mirrored::map(mirrored::tie(hours, rest), split, minutes);  // two outputs
  // [tuples]
  CHECK_SAME(times, (std::vector<std::tuple<int, int>>{{2, 15}, {0, 59}}));
  CHECK_VALUES(hours, 2, 0);
  CHECK_VALUES(rest, 15, 59);
}

BOOST_AUTO_TEST_CASE(aVectorOfTuplesActsAsAStandardOne) {
  std::vector<Shipment> expected = tabulated(5000, shipmentAt);
  MirroredVector<Shipment> v(expected);
  const auto change = [](auto& shipments) {
    shipments.emplace_back(1, 2., 3);
    shipments.insert(shipments.begin() + 2, 3, shipmentAt(9));
    shipments.erase(shipments.begin() + 7, shipments.begin() + 20);
    shipments.resize(6100, shipmentAt(4));
    std::get<2>(shipments[1]) = -1;
    erase(shipments, shipmentAt(30));
  };
  change(expected);
  change(v);
  CHECK_SAME(v, expected);
  BOOST_CHECK(MirroredVector<Shipment>(v) == v && !(v < v));

  const mirrored::DeviceBuffer<Shipment> buffer(expected);
  std::vector<Shipment> back(expected.size());
  buffer.copyToHost(back);
  BOOST_CHECK(back == expected);
}

BOOST_AUTO_TEST_CASE(aVectorNeedsNeitherCopiesNorAssignment) {
  MirroredVector<Ticket> v(2, Ticket(7));
  v.push_back(Ticket(1));
  v.emplace_back(2);
  v.insert(v.begin(), Ticket(3));
  v.set(1, Ticket(4));
  v.erase(v.begin() + 2);
  BOOST_CHECK_EQUAL(erase(v, Ticket(1)), 1U);
  CHECK_SAME(v, tickets({3, 4, 2}));
  BOOST_CHECK_EQUAL(v.get(2).number, 2);

  using Entry = std::pair<const int, Interval>;
  MirroredVector<Entry> entries{{1, {2, 3}}, {4, {5, 6}}};
  entries.resize(3, {7, {8, 9}});
  entries.set(1, {0, {0, 1}});
  entries.erase(entries.begin());
  CHECK_SAME(entries, (std::vector<Entry>{{0, {0, 1}}, {7, {8, 9}}}));
}

BOOST_AUTO_TEST_CASE(aTupleFillsATieOrOneOutput) {
  const MirroredVector<Shipment> shipments(tabulated(kInPacks, shipmentAt));
  MirroredVector<IntAndFloat> pairs(kInPacks);
  MirroredVector<Ticket> numbers(kInPacks, mirrored::uninitialized);
  mirrored::map(mirrored::tie(pairs, numbers), SplitShipment{}, shipments);
  CHECK_SAME(std::as_const(numbers),
             tabulated(kInPacks, [](std::size_t i) { return Ticket(std::get<2>(shipmentAt(i))); }));

  std::vector<Shipment> joined(kInPacks - 1);
  {
    mirrored::MirroredSpan<Shipment> out(joined);
    mirrored::map(out, MakeShipment{}, pairs.slice(1, kInPacks - 1),
                  numbers.slice(1, kInPacks - 1));
  }
  CHECK_SAME(joined, shipments.slice(1, kInPacks - 1));
}

BOOST_AUTO_TEST_CASE(inputsGiveMoveOnlyElements) {
  MirroredVector<Ticket> v;
  for (const int number : {100, 20, 3, 40}) v.emplace_back(number);
  MirroredVector<Ticket> out(2, mirrored::uninitialized);
  mirrored::map(out, AddTickets{}, mirrored::gathered(v, Ints{2, 0}),
                mirrored::segments(v, Ints{0, 2, 4}), mirrored::whole(v));
  CHECK_SAME(out, tickets({123, 240}));

  out.resize(4, Ticket(0));
  mirrored::stencil(out, AddTickets{}, v, 1, mirrored::Edge::constant(Ticket(5000)));
  CHECK_SAME(out, tickets({5020, 103, 60, 5003}));
}

BOOST_AUTO_TEST_CASE(anAccumulatorMayBeMoveOnly) {
  MirroredVector<Ticket> v = ticketsOf(kShared, [](std::size_t) { return 2; });
  BOOST_CHECK_EQUAL(mirrored::reduce(v, Ticket(1)).number, 2 * kShared + 1);
  mirrored::exclusiveScan(v, v, Ticket(1));
  CHECK_SAME(v, ticketsOf(kShared, [](std::size_t i) { return 2 * i + 1; }));
}

BOOST_AUTO_TEST_CASE(tuplesAreReducedAndScannedInOrder) {
  const std::vector<Shipment> values = tabulated(kShared, shipmentAt);
  const MirroredVector<Shipment> in(values);
  const Shipment init{9, 0.5, 1};
  const Shipment total = std::accumulate(values.begin(), values.end(), init, JoinShipments{});
  BOOST_CHECK(mirrored::reduce(in, init, JoinShipments{}) == total);

  MirroredVector<Shipment> out(kShared, mirrored::uninitialized);
  mirrored::reduceInto(out.slice(0, 1), in, init, JoinShipments{});
  BOOST_CHECK(out.get(0) == total);

  std::vector<Shipment> expected(kShared);
  std::exclusive_scan(values.begin(), values.end(), expected.begin(), init, JoinShipments{});
  mirrored::exclusiveScan(out, in, init, JoinShipments{});
  CHECK_SAME(std::as_const(out), expected);
}

BOOST_AUTO_TEST_CASE(tuplesAreReducedByRowsColumnsAndSegments) {
  constexpr std::size_t kRows = 130;
  constexpr std::size_t kWidth = 701;
  const MirroredVector<Shipment> in(tabulated(kRows * kWidth, shipmentAt));
  const mirrored::GridSlice<const Shipment> grid(in, {kRows, kWidth});
  const Shipment init{9, 0.5, 1};
  const auto joined = [&](std::size_t first, std::size_t count, std::size_t stride) {
    Shipment all = init;
    for (std::size_t k = 0; k < count; ++k)
      all = JoinShipments{}(all, shipmentAt(first + k * stride));
    return all;
  };

  MirroredVector<Shipment> out(kRows, init);
  mirrored::reduceRows(out, grid, init, JoinShipments{});
  CHECK_SAME(out, tabulated(kRows, [&](std::size_t y) { return joined(y * kWidth, kWidth, 1); }));

  out.resize(kWidth, init);
  mirrored::reduceColumns(out, grid, init, JoinShipments{});
  CHECK_SAME(out, tabulated(kWidth, [&](std::size_t x) { return joined(x, kRows, kWidth); }));

  out.resize(3, init);
  mirrored::reduceSegments(out, init, JoinShipments{}, in, Ints{0, 20, 20, 50'020});
  CHECK_SAME(out, (std::vector{joined(0, 20, 1), init, joined(20, 50'000, 1)}));
}

BOOST_AUTO_TEST_CASE(aTypeThatOptsInNeedsNoAssignment) {
  const auto around = [](std::size_t i) {
    return Interval(-static_cast<int>(i % 977), static_cast<int>(i));
  };
  const MirroredVector<Interval> in(tabulated(kShared, around));
  MirroredVector<Interval> out(kShared, mirrored::uninitialized);

  mirrored::inclusiveScan(out, in, Hull{});
  CHECK_SAME(std::as_const(out), tabulated(kShared, [](std::size_t i) {
               return Interval(-std::min(static_cast<int>(i), 976), static_cast<int>(i));
             }));

  const Interval edge(-5000, 1'000'000);
  mirrored::stencil(out, Hull{}, in, 1, mirrored::Edge::constant(edge));
  CHECK_SAME(std::as_const(out), tabulated(kShared, [&](std::size_t i) {
               return i == 0 || i + 1 == kShared ? edge : Hull{}(around(i - 1), around(i + 1));
             }));
}

BOOST_AUTO_TEST_CASE(verifyingReadsPairsOfOneKindOfNumber) {
  using mirrored::detail::numberFormatOf;
  static_assert(numberFormatOf<std::array<std::pair<float, float>, 3>>()->count == 6);
  static_assert(numberFormatOf<std::tuple<int, const int>>()->isInteger);
  BOOST_CHECK(numberFormatOf<IntAndFloat>() == nullptr && numberFormatOf<Shipment>() == nullptr);
}

BOOST_AUTO_TEST_SUITE_END()
