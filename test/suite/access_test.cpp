#include <cstring>
#include <sstream>

#include "support.hpp"

namespace {

struct Pair {
  int a;
  int b;
};

/// Ones that are current on the host and the devices.
Ints shared(std::size_t count) {
  Ints v(count, 1);
  static_cast<void>(deviceSum(v));
  takeTraffic();
  return v;
}

template <class V>
constexpr bool kNamedCopyIsAssignable = requires(typename V::reference named) { named = 1; } ||
                                        requires(typename V::reference named) { named += 1; } ||
                                        requires(typename V::reference named) { ++named; } ||
                                        requires(typename V::reference named) { &named; };
template <class V, class Other>
constexpr bool kMixesInAConditional = requires(V& v, Other other) { v.empty() ? v[0] : other; };

}  // namespace

static_assert(!kNamedCopyIsAssignable<Ints>);
static_assert(!std::is_convertible_v<Ints::reference&, int&>);
static_assert(!kMixesInAConditional<MirroredVector<float>, int> && kMixesInAConditional<Ints, int>);
static_assert(std::same_as<decltype(std::declval<const Ints&>()[0]), int>);

BOOST_FIXTURE_TEST_SUITE(element_access, Fresh)

BOOST_AUTO_TEST_CASE(theProxyActsLikeAReference) {
  Ints v{10, 20, 30};
  const auto old = v[0];
  v[0] = v[1] = 7;
  v[2] *= 0.5;
  BOOST_CHECK_EQUAL(old, 10);
  BOOST_CHECK_EQUAL(v[0]++, 7);
  BOOST_CHECK_EQUAL(--v[1], 6);
  v[0] += v[1];
  using std::swap;
  swap(v[0], v[2]);
  CHECK_VALUES(v, 15, 6, 14);
  BOOST_CHECK_EQUAL(std::max(v[0], v[1]) + 0.5, 15.5);
  std::stringstream text;
  text << v[0];
  text >> v[1];
  BOOST_CHECK_EQUAL(deviceSum(v), 44);
}

BOOST_AUTO_TEST_CASE(anAddressOrReferenceReachesEverything) {
  Ints v(kLarge);
  deviceFill(v, 3);
  const std::vector<int> twos(kLarge - 1, 2);
  std::memcpy(&v[0], twos.data(), twos.size() * sizeof(int));
  BOOST_CHECK_EQUAL(deviceSum(v), 2 * kLarge + 1);
  int& last = v[kLarge - 1];
  last = 2;
  BOOST_CHECK_EQUAL(deviceSum(v), 2 * kLarge);
  BOOST_CHECK_EQUAL(&v[kLarge] - &v[0], kLarge);
  Ints empty;
  BOOST_CHECK_EQUAL(&empty[0], empty.data());
}

BOOST_AUTO_TEST_CASE(readingThroughANonConstVectorMarksNothing) {
  Ints v(1000, 1);
  for (std::size_t round = 0; round < 100; ++round) {
    const int element = v[round];
    const int& bound = v[round];
    BOOST_CHECK_EQUAL(element + bound + deviceSum(v), 1002);
  }
  BOOST_CHECK_EQUAL(context.stats().toDevice.copies, copies() ? 1 : 0);
  CHECK_TRAFFIC(.up = 4000);
}

BOOST_AUTO_TEST_CASE(oneElementMovesOneBlock) {
  Ints v(kLarge);
  deviceFill(v, 1);
  BOOST_CHECK_EQUAL(v[5000], 1);
  BOOST_CHECK_EQUAL(deviceSum(v), kLarge);
  CHECK_TRAFFIC(.down = kBlockBytes);
  v[5001] = 2;
  v.update(50'000, [](int& x) { ++x; });
  BOOST_CHECK_EQUAL(deviceSum(v), kLarge + 2);
  CHECK_TRAFFIC(.up = 2 * kBlockBytes, .down = kBlockBytes);
}

BOOST_AUTO_TEST_CASE(setBringsNothing) {
  Ints v(kLarge);
  deviceFill(v, 1);
  v.set(5000, 3);
  BOOST_CHECK_EQUAL(deviceSum(v), kLarge + 2);
  CHECK_TRAFFIC(.up = sizeof(int));
  BOOST_CHECK_EQUAL(v[5001] + v[5000], 4);
}

BOOST_AUTO_TEST_CASE(scatteredWritesUploadTheirBlocks) {
  Ints v = shared(5'000'000);
  for (int round = 1; round <= 3; ++round) {  // enough traffic for the host's copy to be pinned
    for (std::size_t k = 0; k < 1000; ++k) v[k * 4999] += 1;
    BOOST_CHECK_EQUAL(deviceSum(v), 5'000'000 + round * 1000);
    CHECK_TRAFFIC(.up = 1000 * kBlockBytes);
  }
}

BOOST_AUTO_TEST_CASE(aScanReadsAhead) {
  Ints v(kLarge);
  deviceFill(v, 1);
  std::size_t sum = 0;
  for (std::size_t i = 0; i < kLarge; ++i) sum += v[i] == 1 ? 1 : 0;
  BOOST_CHECK_EQUAL(sum, kLarge);
  BOOST_CHECK_LT(context.stats().toHost.copies, 16);
  CHECK_TRAFFIC(.down = kLarge * sizeof(int));
}

BOOST_AUTO_TEST_CASE(nonConstIteratorsMarkALargeVector) {
  Ints v = shared(kLarge);
  BOOST_CHECK_EQUAL(*v.cbegin() + deviceSum(v), kLarge + 1);
  CHECK_TRAFFIC();
  *v.begin() = 2;
  BOOST_CHECK_EQUAL(deviceSum(v), kLarge + 1);
  CHECK_TRAFFIC(.up = kLarge * sizeof(int));
}

BOOST_AUTO_TEST_CASE(aSmallVectorUploadsOnlyWhatChanged) {
  Ints v = shared(kShared);
  BOOST_CHECK_EQUAL(std::accumulate(v.begin(), v.end(), 0), kShared);
  BOOST_CHECK_EQUAL(deviceSum(v), kShared);
  CHECK_TRAFFIC();
  v.data()[3000] = 2;
  BOOST_CHECK_EQUAL(deviceSum(v), kShared + 1);
  CHECK_TRAFFIC(.up = kBlockBytes);
}

BOOST_AUTO_TEST_CASE(classElementsAreRealReferences) {
  MirroredVector<Pair> v(kLarge, Pair{1, 2});
  v.copyHostToDevice();
  takeTraffic();
  BOOST_CHECK_EQUAL(std::as_const(v)[9].a + v.get(9).b, 3);
  v.update(9, [](Pair& pair) { pair.a = 5; });
  v.copyHostToDevice();
  CHECK_TRAFFIC(.up = kBlockBytes);
  v[9].b += v[9].a;
  v.copyHostToDevice();
  CHECK_TRAFFIC(.up = kLarge * sizeof(Pair));
  BOOST_CHECK_EQUAL(v.get(9).b, 7);
}

BOOST_AUTO_TEST_CASE(aKeptPointerCanBeDeclared) {
  for (const Context& where : {context, checkingContext(specOf(devices))}) {
    Ints v({1, 2, 3}, where);
    int* const kept = v.data();
    BOOST_CHECK_EQUAL(deviceSum(v), 6);
    kept[0] = 10;
    v.markHostChanged();
    BOOST_CHECK_EQUAL(deviceSum(v), 15);
  }
}

BOOST_AUTO_TEST_CASE(checkingFindsAWriteThroughAKeptPointer) {
  Ints v({1, 2, 3}, checkingContext(specOf(devices)));
  int* const kept = v.data();
  BOOST_CHECK_EQUAL(deviceSum(v), 6);
  kept[0] = 10;
  BOOST_CHECK_EXCEPTION(deviceSum(v), AccessConflict, says("[0, 1)"));
}

BOOST_AUTO_TEST_CASE(theExplicitLayerMovesOnlyWhatIsStale) {
  Ints v(1000, 1);
  v.copyHostToDevice();
  v.copyHostToDevice();
  v.copyDeviceToHost();
  CHECK_TRAFFIC(.up = 4000);
  deviceAdd(v.slice(0, 10), 1);
  BOOST_CHECK_EQUAL(v.hostValid(), !copies());
  BOOST_CHECK_EQUAL(v.deviceChanged(), copies());
  BOOST_CHECK(v.slice(10, 990).hostValid() && !v.slice(10, 990).deviceChanged());
  v.releaseDevice();
  CHECK_TRAFFIC(.down = 40);
  BOOST_CHECK(v.hostValid() && !v.deviceChanged());
  BOOST_CHECK_EQUAL(context.allocatedBytes(0), 0);
  BOOST_CHECK_EQUAL(deviceSum(v), 1010);
  BOOST_CHECK_EXCEPTION(v.copyHostToDevice(devices), std::invalid_argument,
                        says("copyHostToDevice"));
}

BOOST_AUTO_TEST_CASE(aStaleCopyCannotBeDeclaredChanged,
                     *boost::unit_test::precondition(withCopies)) {
  Ints v{1, 2, 3};
  BOOST_CHECK_THROW(v.markDeviceChanged(), AccessConflict);
  v.copyHostToDevice();
  v.markDeviceChanged();
  BOOST_CHECK(v.deviceChanged());
  BOOST_CHECK_THROW(v.markHostChanged(), AccessConflict);
  CHECK_VALUES(v, 1, 2, 3);
}

BOOST_AUTO_TEST_CASE(aWriteThroughAnInvalidPointerCannotBeDeclared,
                     *boost::unit_test::precondition(withCopies)) {
  Ints v(1000, 1);
  v.assign(1000, 0);
  BOOST_CHECK_THROW(v.markHostChanged(), AccessConflict);
  v.slice(0, 500).deviceReadWrite().close();
  v.copyHostToDevice();
  BOOST_CHECK_EXCEPTION(v.markDeviceChanged(), AccessConflict, says("has moved"));
  v.deviceRead().close();
  v.markDeviceChanged();
  BOOST_CHECK(v.deviceChanged());
}

BOOST_AUTO_TEST_CASE(aKeptDevicePointerIsJudgedByItsOwnRange,
                     *boost::unit_test::precondition(withCopies)) {
  Ints v(6000);
  Slice<int> released = v.slice(0, 1000);
  Slice<int> kept = v.slice(5000, 1000);
  released.deviceRead().close();
  kept.deviceRead().close();
  released.releaseDevice();
  BOOST_CHECK_NO_THROW(kept.markDeviceChanged());

  kept.deviceRead().close();
  released.copyHostToDevice();
  BOOST_CHECK_EXCEPTION(released.markDeviceChanged(), AccessConflict, says("has moved"));
}

BOOST_AUTO_TEST_SUITE_END()
