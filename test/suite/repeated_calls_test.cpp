// Algorithms that go by what an earlier call found, on one device. A wrong guess, or a write in
// between, must change no result.

#include <mirrored/runtime/emulator.hpp>

#include "keyed.hpp"

namespace keyed::repeated_calls_test {

/// Enough keys for a sort to guess their digits.
constexpr std::size_t kGuessed = 140'009;

struct OneDevice {
  Context context{specOf(1)};
  Chance chance{1};
};

/// Keys with two columns: their old positions, and those plus 7.
struct Table {
  Table(const Context& context, std::size_t count)
      : keys(count, context), first(count, context), second(count, context) {}

  void fill(const std::vector<int>& given) {
    named = given;
    std::ranges::copy(named, keys.hostWrite().begin());
    std::ranges::copy(counting(named.size()), first.hostWrite().begin());
    deviceCopy(second, first), deviceAdd(second, 7), deviceAdd(keys, 0);
  }
  void sort() { mirrored::sortByKey(keys, first, second); }
  void checkSorted() {
    const std::vector<int> order = stableOrder(named);
    CHECK_SAME(keys.hostRead(), serialGather(named, order));
    CHECK_SAME(first.hostRead(), order);
    deviceAdd(second, -7);
    CHECK_SAME(second.hostRead(), order);
  }

  Ints keys, first, second;
  std::vector<int> named;
};

/// The size of a window, of which the far ends are empty.
struct CountAround {
  MIRRORED_FN int operator()(mirrored::SegmentWindow<int> window) const {
    return static_cast<int>(window.between(PTRDIFF_MIN, PTRDIFF_MAX).size() +
                            window[PTRDIFF_MIN].size() + window[PTRDIFF_MAX].size());
  }
};

/// Sorted keys, and where each of them begins.
struct CellLists : OneDevice {
  static constexpr std::size_t kCells = 5000;

  CellLists() {
    for (int round = 0; round < 2; ++round) {
      table.fill(chance.values<int>(kGuessed, kCells - 100));
      table.sort();
    }
  }

  void findStarts() { mirrored::lowerBound(starts, table.keys, mirrored::indices(starts.size())); }
  void countNeighbours() {
    mirrored::map(counts, CountAround{},
                  mirrored::segments(table.first, starts).around(table.keys, 1));
  }
  void checkNeighbours() {
    const auto sorted = table.keys.hostRead();
    const std::vector<int> sizes = serialHistogram(kCells, {sorted.begin(), sorted.end()});
    std::vector<int> expected;
    for (const int key : sorted) {
      const auto own = sizes.begin() + key;
      expected.push_back(std::accumulate(own - std::min(key, 1), own + 2, 0));
    }
    CHECK_SAME(counts.hostRead(), expected);
  }

  Table table{context, kGuessed};
  Ints starts = Ints(kCells + 1, context);
  Ints counts = Ints(kGuessed, context);
};

/// Histograms into the same counts.
struct Trials : OneDevice {
  static constexpr std::size_t kBins = 3000;

  std::vector<int> count() {
    const std::vector<int> named = chance.values<int>(20'000, kBins);
    const Ints index = onDevices(named, context);
    context.resetStats();
    mirrored::histogram(counts, index);
    return serialHistogram(kBins, named);
  }

  Ints counts = Ints(kBins, context);
};

BOOST_FIXTURE_TEST_SUITE(repeatedCalls, OneDevice, *boost::unit_test::precondition(withCopies))

BOOST_AUTO_TEST_CASE(keysNeedNotBeLikeTheLastOnes) {
  struct Kind {
    std::size_t bound;
    int factor;
    int least;
  };
  constexpr Kind kKinds[] = {{200, 1, 0},  {256, 1, 0}, {257, 1, 0},     {1, 1, 9},
                             {90, 1, -40}, {90, 1, 0},  {100, 65536, 0}, {100, 3, 0}};
  Table table(context, kGuessed);
  for (const auto [bound, factor, least] : kKinds) {
    BOOST_TEST_INFO_SCOPE(bound << " multiples of " << factor << " from " << least);
    std::vector<int> keys = chance.values<int>(kGuessed, bound);
    for (int& key : keys) key = key * factor + least;
    table.fill(keys), table.sort(), table.checkSorted();
  }
  std::vector<int> keys(kGuessed, 5);
  for (const int last : {5, 5, 4}) {
    keys.back() = last;
    table.fill(keys), table.sort(), table.checkSorted();
  }
}

BOOST_AUTO_TEST_CASE(aFailureWhileKeysAreLookedAtLosesNone) {
  const Context one("emulated:1");
  const mirrored::Emulator emulator(one);
  const std::vector<int> narrow = chance.values<int>(kGuessed, 100);
  std::vector<int> wide = narrow;
  wide.front() = 1000;
  std::vector<int> sorted = wide;
  std::ranges::sort(sorted);
  for (std::size_t nth = 1; nth <= 3; ++nth) {  // the look, and both sorts
    Ints keys = onDevices(narrow, one);
    mirrored::sort(keys);
    std::ranges::copy(wide, keys.hostWrite().begin());
    emulator.failOnce(mirrored::Fault::launch, nth);
    BOOST_CHECK_THROW(mirrored::sort(keys), mirrored::DeviceError);
    mirrored::sort(keys);
    CHECK_SAME(keys.hostRead(), sorted);
  }
}

BOOST_AUTO_TEST_CASE(valuesMoveToNewMemoryOnlyIfNobodyCanTell) {
  Table table(context, 5000);
  table.fill(chance.values<int>(5000, 100));
  const auto addressOf = [](const Ints& v) {
    const auto view = v.deviceRead();
    return view.data();
  };
  const int* const kept = addressOf(table.first);
  const std::size_t bytes = context.allocatedBytes(0);
  takeTraffic(context);
  table.sort();
  BOOST_CHECK_EQUAL(takeTraffic(context), Traffic{});
  BOOST_CHECK_EQUAL(context.allocatedBytes(0), bytes);
  BOOST_CHECK_NO_THROW(table.first.markDeviceChanged());
  BOOST_CHECK_EQUAL(addressOf(table.first), kept);
  table.checkSorted();
}

BOOST_AUTO_TEST_CASE(whatASortLeavesOutKeepsItsValues) {
  Ints keys = onDevices({3, 2, 1, 0}, context);
  Ints first = keys, second = keys;
  mirrored::sortByKey(keys.slice(0, 3), first.slice(0, 3), second.slice(1, 3));
  CHECK_VALUES(first, 1, 2, 3, 0);
  CHECK_VALUES(second, 3, 0, 1, 2);
  for (Ints* const each : {&keys, &first, &second}) each->resize(2);
  mirrored::sortByKey(second, keys, first);
  first.resize(4);
  BOOST_CHECK_EQUAL(deviceSum(first), 3);
  CHECK_VALUES(first, 2, 1, 0, 0);
}

BOOST_FIXTURE_TEST_CASE(cellListsFromASortNeedNoLook, CellLists) {
  context.resetStats();
  findStarts(), countNeighbours();
  BOOST_CHECK_EQUAL(takeAllBytes(context), 0);
  checkNeighbours();

  context.setMemoryLimit(100'000);
  countNeighbours(), checkNeighbours();
}

BOOST_FIXTURE_TEST_CASE(aCellThatDoesNotFitIsKnownBeforeAnythingIsWritten, CellLists) {
  std::vector<int> keys = table.named;
  std::fill(keys.begin() + 9000, keys.end(), 4000);
  table.fill(keys), table.sort(), findStarts();
  context.setMemoryLimit(300'000);
  BOOST_CHECK_THROW(countNeighbours(), mirrored::OutOfMemory);
  Ints sums(kCells, context);
  mirrored::reduceSegments(sums, 0, mirrored::Plus{}, table.keys, starts);
  BOOST_CHECK_EQUAL(sums.get(4000), 4000 * std::ranges::count(keys, 4000));
}

BOOST_FIXTURE_TEST_CASE(cellListsThatHaveChangedAreLookedAt, CellLists) {
  findStarts();
  starts.set(9, 0);
  BOOST_CHECK_EXCEPTION(countNeighbours(), std::out_of_range, says("decrease"));

  starts.resize(101), findStarts();
  BOOST_CHECK_EXCEPTION(countNeighbours(), std::out_of_range, says("4899 is out of range"));

  starts.resize(kCells + 1), findStarts();
  table.keys.set(7, -1);
  BOOST_CHECK_EXCEPTION(countNeighbours(), std::out_of_range, says("-1 is out of range"));

  table.sort(), findStarts();
  BOOST_CHECK_EXCEPTION(countNeighbours(), std::out_of_range, says("-1 is out of range"));
}

BOOST_FIXTURE_TEST_CASE(countsThatAreAlwaysReadAreCountedAsOneDownload, Trials) {
  for (int trial = 0; trial < 4; ++trial) {
    const std::vector<int> expected = count();
    BOOST_CHECK_EQUAL(context.stats().toHost.bytes, 0);
    if (trial % 2 == 1) BOOST_CHECK_EQUAL(counts.get(kBins - 1), expected.back());
    CHECK_SAME(counts.hostRead(), expected);
    BOOST_CHECK_EQUAL(takeAllBytes(context), sizeof(std::uint64_t) + kBins * sizeof(int));
  }
  count(), count();
  // The first was sent in vain, unless a profiler has the process traced.
  const bool isTraced = std::getenv("NVTX_INJECTION64_PATH") != nullptr;
  BOOST_CHECK_EQUAL(takeAllBytes(context) > kBins * sizeof(int), !isTraced);
  count();
  BOOST_CHECK_EQUAL(takeAllBytes(context), sizeof(std::uint64_t));
}

BOOST_FIXTURE_TEST_CASE(countsThatWereSentAlongAreNotReadAfterAWrite, Trials) {
  const std::vector<int> first = count();
  CHECK_SAME(counts.hostRead(), first);
  std::vector<int> expected = count();
  deviceAdd(counts.slice(10, 1), 5), expected[10] += 5;
  CHECK_SAME(counts.hostRead(), expected);

  count();
  static_cast<void>(counts.get(0));
  expected = count();
  BOOST_CHECK_EXCEPTION(mirrored::histogram(counts, Ints({1, 3000, 2}, context)), std::out_of_range,
                        says("3000"));
  CHECK_SAME(counts.hostRead(), expected);
  BOOST_CHECK_THROW(mirrored::histogram(counts, Ints({-1}, context)), std::out_of_range);
  CHECK_SAME(counts.hostRead(), expected);
  expected = count();
  CHECK_SAME(counts.hostRead(), expected);
}

BOOST_AUTO_TEST_SUITE_END()

}  // namespace keyed::repeated_calls_test
