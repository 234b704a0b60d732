// Loops of small steps on the host, which mostly take no lock.

#include <mirrored/runtime/emulator.hpp>
#include <random>

#include "support.hpp"

namespace small_steps {

/// Pushes and pops until the vector does both without the lock.
void warmUp(Ints& v) {
  for (int k = 0; k < 20; ++k) v.resize(v.size() + 1), v.pop_back();
}

BOOST_FIXTURE_TEST_SUITE(small_steps, Fresh)

BOOST_AUTO_TEST_CASE(poppingDownloadsOnlyWhatIsRead) {
  Ints v(counting(kShared));
  deviceAdd(v, 1);
  takeTraffic();
  for (int k = 0; k < 11; ++k) v.pop_back();
  CHECK_TRAFFIC();
  std::int64_t sum = 0;
  for (; !v.empty(); v.pop_back()) sum += v.back();
  BOOST_CHECK_EQUAL(sum, std::int64_t{120'000} * 120'001 / 2);
  CHECK_TRAFFIC(.down = 120'000 * sizeof(int));
  BOOST_CHECK_THROW(v.pop_back(), std::out_of_range);
}

BOOST_AUTO_TEST_CASE(aViewThatOpensLaterStillStopsAPop) {
  Ints v(100, 1);
  warmUp(v);
  for (const bool onDevice : {false, true}) {
    const Slice<const int> last = v.slice(v.size() - 2, 1);
    const auto check = [&](const auto& /*view*/) {
      v.pop_back();
      BOOST_CHECK_THROW(v.pop_back(), AccessConflict);
      v.push_back(2), v.pop_back();
      BOOST_CHECK_THROW(v.clear(), AccessConflict);
    };
    onDevice ? check(last.deviceRead()) : check(last.hostRead());
  }
  BOOST_CHECK_EQUAL(v.size(), 98);
}

BOOST_AUTO_TEST_CASE(zerosAddedOneByOneAreNotTransferred) {
  Ints v;
  for (std::size_t i = 0; i < kShared; ++i) v.resize(i + 1);
  BOOST_CHECK_EQUAL(deviceSum(v), 0);
  CHECK_TRAFFIC();
  for (std::size_t i = kShared; i < 2 * kShared; ++i) v.resize(i + 1);
  v[200'000] = 3;
  BOOST_CHECK_EQUAL(deviceSum(v), 3);
  BOOST_CHECK_EQUAL(takeTraffic().up, copies() ? kBlockBytes : 0);
}

BOOST_AUTO_TEST_CASE(valuesOnTheirWayToTheHostAreNotTakenForZeros) {
  Ints v;
  for (std::size_t i = 0; i < kShared; ++i) v.resize(i + 1);
  deviceFill(v, 2);
  context.setMemoryLimit(0);
  context.setMemoryLimit(SIZE_MAX);
  BOOST_CHECK_EQUAL(deviceSum(v), 2 * kShared);
}

BOOST_AUTO_TEST_CASE(aScratchVectorCanBeAssignedAgainAndAgain) {
  Ints v;
  for (int round = 1; round <= 40; ++round) {
    v.assign(static_cast<std::size_t>(20 - round % 3), round % 2);
    v[3] += 5;
    if (round % 19 == 0) BOOST_CHECK_EQUAL(deviceSum(v), 5 + round % 2 * std::ssize(v));
  }
  for (int round = 0; round < 20; ++round) v.assign(16, 0);
  takeTraffic();
  BOOST_CHECK_EQUAL(deviceSum(v), 0);
  CHECK_TRAFFIC();
}

BOOST_AUTO_TEST_CASE(checkingAcceptsPushesOverWhatADeviceGaveUp) {
  Ints v(5000, 1, checkingContext(specOf(1)));
  BOOST_CHECK_EQUAL(deviceSum(v), 5000);
  v.releaseDevice();
  v.pop_back(), v.push_back(2), v.pop_back(), v.pop_back(), v.push_back(3);
  BOOST_CHECK_EQUAL(deviceSum(v), 5001);
}

BOOST_AUTO_TEST_CASE(whatWasPoppedDoesNotComeBackAsZeros) {
  Ints v(10, 1);
  warmUp(v);
  v.push_back(5), v.pop_back(), v.pop_back();
  v.resize(12);
  BOOST_CHECK_EQUAL(deviceSum(v), 9);
  v.push_back(5), v.pop_back();
  v.resize(13);
  BOOST_CHECK_EQUAL(deviceSum(v) + v.back(), 9);
}

BOOST_AUTO_TEST_CASE(pushingAndPoppingUploadsOneBlockAtMost) {
  for (const Context& where : {context, checkingContext(specOf(devices))}) {
    Ints v(kLarge, 1, where);
    v.distribute(Distribution::single(0));
    BOOST_CHECK_EQUAL(deviceSum(v), kLarge);
    takeTraffic(where);
    for (int k = 0; k < 30; ++k) v.pop_back(), v.pop_back(), v.push_back(1);
    v.back() = 2;
    BOOST_CHECK_EQUAL(deviceSum(v), kLarge - 29);
    BOOST_CHECK_LE(takeTraffic(where).up, kBlockBytes);
  }
}

BOOST_AUTO_TEST_CASE(aLoopOverElementsSeesEachLaterDeviceWrite) {
  Ints v(5000, 1);
  for (int round = 1; round <= 3; ++round) {
    // [loop]
    for (std::size_t i = 0; i < v.size(); ++i) v[i] = v[i] * 2 + 1;
    // [loop]
    BOOST_CHECK_EQUAL(deviceSum(v.slice(2000, 1)), (2 << round) - 1);
    deviceFill(v.slice(4000, 1), 0);
    BOOST_CHECK_EQUAL(v[4000], 0);
  }
  BOOST_CHECK_EQUAL(deviceSum(v), 15 * 4999);
}

BOOST_AUTO_TEST_CASE(denseSetsBringTheirSurroundingsInFewCopies) {
  for (const bool ascends : {true, false}) {
    Ints v(kLarge);
    deviceFill(v, 1);
    takeTraffic();
    for (std::size_t k = 0; k < kLarge; k += 2) v.set(ascends ? k : kLarge - 1 - k, 3);
    BOOST_CHECK_EQUAL(deviceSum(v), 2 * kLarge + 1);
    BOOST_CHECK_LE(context.stats().toDevice.copies, 3000);
    BOOST_CHECK_LE(context.stats().toHost.copies, 3000);
    BOOST_CHECK_LE(takeTraffic().down, kLarge * sizeof(int));
  }
}

BOOST_AUTO_TEST_CASE(denseSetsNeedNoDownloadThatWorks) {
  const Context one("emulated:1");
  Ints v(10'000, one);
  deviceFill(v, 1);
  mirrored::Emulator(one).failFrom(mirrored::Fault::copy);
  for (const std::size_t first : {0U, 1U}) {
    for (std::size_t i = first; i < v.size(); i += 2) v.set(i, 2);
  }
  BOOST_CHECK_GT(mirrored::Emulator(one).failures(), 0);
  CHECK_SAME(v, std::vector(10'000, 2));
}

BOOST_AUTO_TEST_CASE(aRunOfSetsOrScatteredOnesBringNothing) {
  Ints v(kLarge * 4);
  deviceFill(v, 1);
  for (std::size_t i = 0; i < 5000; ++i) v.set(i, 2);
  for (std::size_t k = 1; k <= 3000; ++k) v.set(5000 + 300 * k, 2);
  BOOST_CHECK_EQUAL(deviceSum(v), kLarge * 4 + 8000);
  CHECK_TRAFFIC(.up = 8000 * sizeof(int));
}

BOOST_AUTO_TEST_CASE(manyOpenViewsClashExactlyWhereTheyOverlap) {
  constexpr std::size_t kCount = 3000;
  std::mt19937 random(1);
  Ints v(kCount, 1);
  std::vector<int> readers(kCount);  // -1 under a writing view
  std::vector<std::function<void()>> closers;
  for (int step = 0; step < 4000; ++step) {
    const std::size_t count = 1 + random() % (random() % 8 == 0 ? 200 : 6);
    const std::size_t first = random() % (kCount - count);
    const std::span mine(&readers[first], count);
    const int weight = random() % 3 == 0 ? -1 : 1;
    const auto open = [&](auto view) {
      for (int& x : mine) x += weight;
      closers.emplace_back([=, kept = std::make_shared<decltype(view)>(std::move(view))] {
        for (int& x : mine) x -= weight;
      });
    };
    const auto attempt = [&] {
      Slice<int> part = v.slice(first, count);
      weight < 0 ? open(part.hostReadWrite()) : open(part.hostRead());
    };
    if (std::ranges::any_of(mine, [=](int x) { return weight < 0 ? x != 0 : x < 0; })) {
      BOOST_REQUIRE_THROW(attempt(), AccessConflict);
    } else {
      attempt();
    }
    const std::size_t i = random() % kCount;
    readers[i] == 0 ? v.set(i, 1) : [&] { BOOST_REQUIRE_THROW(v.set(i, 1), AccessConflict); }();
    if (closers.size() < 150) continue;
    std::swap(closers[random() % closers.size()], closers.back());
    closers.back()();
    closers.pop_back();
  }
}

BOOST_AUTO_TEST_SUITE_END()

}  // namespace small_steps
