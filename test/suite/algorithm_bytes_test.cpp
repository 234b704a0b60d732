// What algorithms move, alone and in whole programs, partial results included.

#include <set>

#include "keyed.hpp"

namespace keyed::bytes_test {

/// The bin of a pair of pixels, in a trial that brightens the second image.
struct JointBin {
  int brighter;

  MIRRORED_FN int operator()(int a, int b) const { return a / 4 * 64 + (b + brighter) % 256 / 4; }
};

struct IsUnseen {
  MIRRORED_FN bool operator()(int level) const { return level < 0; }
};

/// A breadth-first search of a square mesh, from its centre.
struct Search {
  static constexpr int kSide = 707;
  static constexpr int kCentre = kSide * kSide / 2;

  explicit Search(const Context& context)
      : starts(context), edges(context), levels(context), frontier({kCentre}, context) {
    std::vector<int> firsts{0};
    std::vector<int> targets;
    for (int vertex = 0; vertex < kSide * kSide; ++vertex) {
      if (vertex >= kSide) targets.push_back(vertex - kSide);
      if (vertex % kSide != 0) targets.push_back(vertex - 1);
      if (vertex % kSide != kSide - 1) targets.push_back(vertex + 1);
      if (vertex < kSide * (kSide - 1)) targets.push_back(vertex + kSide);
      firsts.push_back(static_cast<int>(targets.size()));
    }
    std::vector<int> unseen(firsts.size() - 1, -1);
    unseen[kCentre] = 0;
    starts = onDevices(firsts, context);
    edges = onDevices(targets, context);
    levels = onDevices(unseen, context);
  }

  /// Returns how many edges it followed.
  std::size_t advanceTo(int level) {
    const std::size_t followed = mirrored::expand(frontier, edges, starts, frontier);
    mirrored::copyIf(frontier, IsUnseen{}, frontier, mirrored::gathered(levels, frontier));
    mirrored::sort(frontier);
    mirrored::unique(frontier);
    mirrored::scatter(levels, frontier, constant(level).computed(frontier.size()));
    return followed;
  }

  Ints starts, edges, levels, frontier;
};

struct FourDevicesOfTheirOwn {
  Context context{specOf(4)};
};

BOOST_FIXTURE_TEST_SUITE(algorithmBytes, FourDevicesOfTheirOwn)

BOOST_AUTO_TEST_CASE(aPairGoesStraightToItsOwner) {
  constexpr std::size_t kPairs = 1U << 17U;
  constexpr int kQuarter = 1 << 18;
  Pattern inLastQuarter = hashedBelow(kQuarter);
  inLastQuarter.plus = 3 * kQuarter;
  const std::vector<int> named = inLastQuarter.stored(kPairs);
  const Ints index = onDevices(named, context);
  const Ints values = onDevices(counting(kPairs), context);
  Ints out = onDevices(std::vector<int>(std::size_t{4} * kQuarter), context);
  context.resetStats();
  mirrored::scatter(out, index, values);
  BOOST_CHECK_EQUAL(takeTraffic(context), (Traffic{.across = kPairs / 4 * 3 * 2 * sizeof(int)}));
  CHECK_SAME(out.hostRead(),
             serialScatter(std::vector<int>(out.size()), named, counting(kPairs), TakeLast{}));
}

BOOST_AUTO_TEST_CASE(aScatterDoesNotUploadWhatItReplaces) {
  const Context one(specOf(1));
  Ints out(kShared, 5, one);
  const Ints index = onDevices(counting(kShared), one);
  one.resetStats();
  mirrored::scatter(out, index, index);
  BOOST_CHECK_EQUAL(takeTraffic(one), Traffic{});
  CHECK_SAME(out.hostRead(), counting(kShared));
}

BOOST_AUTO_TEST_CASE(aSparseScatterEvictsNothing) {
  constexpr int kCount = 1 << 18;
  const Context one(specOf(1));
  one.setMemoryLimit(kCount * sizeof(int) * 3 / 2);
  const Ints busy = onDevices(counting(kCount), one);
  Ints out(kCount, 5, one);
  one.resetStats();
  mirrored::scatter(out, Ints({0, kCount - 1}, one), Ints({1, 2}, one), Plus{});
  BOOST_CHECK_LT(takeAllBytes(one), kKiB);
  CHECK_SAME(out.hostRead(),
             serialScatter(std::vector(kCount, 5), {0, kCount - 1}, {1, 2}, Plus{}));
}

BOOST_AUTO_TEST_CASE(littleCrossesIfTheBinsAreFew) {
  const Ints index = onDevices(hashedBelow(16).stored(kLarge), context);
  const Floats values(kLarge, 1.F, context);
  Floats sums(16, context);
  for (const bool isPlus : {true, false}) {
    for (int round = 0; round < 2; ++round) {
      context.resetStats();
      isPlus ? mirrored::reduceByIndex(sums, 0.F, Plus{}, index, values)
             : mirrored::reduceByIndex(sums, 0.F, OwnSum{}, index, values);
    }
    if (isPlus) BOOST_CHECK(context.stats() == mirrored::Stats());
    const std::size_t bytes = takeAllBytes(context);
    BOOST_TEST_MESSAGE("16 bins of " << (isPlus ? "Plus" : "another operator") << ": " << bytes);
    BOOST_CHECK_LT(bytes, isPlus ? 4 * kKiB : kLarge * sizeof(float) / 16);
    BOOST_CHECK_EQUAL(mirrored::reduce(sums), kLarge);
  }
}

BOOST_AUTO_TEST_CASE(aSparseScatterLeavesTheRestWhereItIs) {
  enum Start : std::uint8_t { zeros, host, both, onlyDevices };
  constexpr std::size_t kCount = 1'000'003;
  constexpr std::size_t kTouched = 20 * kBlockBytes;
  Chance chance(1);
  const std::vector<int> named = keysOf(chance, Shape::uniform, 20, kCount);
  for (const Start start : {zeros, host, both, onlyDevices}) {
    BOOST_TEST_INFO_SCOPE("start " << static_cast<int>(start));
    const int old = start == zeros ? 0 : 5;
    Ints out(kCount, old, context);
    if (start == both) BOOST_CHECK_EQUAL(deviceSum(out), 5 * kCount);
    if (start == onlyDevices) deviceFill(out, old);
    context.resetStats();
    mirrored::scatter(out, Ints(named, context), Ints(20, 1, context), Plus{});
    BOOST_CHECK_LE(takeAllBytes(context), (start == host ? kTouched : 0) + 8 * kKiB);
    if (start >= both) {
      BOOST_CHECK_EQUAL(deviceSum(out), 5 * kCount + 20);
      BOOST_CHECK_EQUAL(takeTraffic(context), Traffic{});
    }
    CHECK_SAME(out.hostRead(),
               serialScatter(std::vector<int>(kCount, old), named, std::vector(20, 1), Plus{}));
    if (start != onlyDevices) BOOST_CHECK_LE(takeTraffic(context).down, kTouched);
  }
}

BOOST_AUTO_TEST_CASE(aJointHistogramMovesOnlyBins) {
  constexpr std::size_t kPixels = 1024 * kKiB;
  const Pattern first = hashedBelow(256);
  const Pattern second{.shift = 3, .mask = 255};
  const Ints a = onDevices(first.stored(kPixels), context);
  const Ints b = onDevices(second.stored(kPixels), context);
  MirroredGrid<int> counts({64, 64}, context);
  for (const int trial : {0, 9}) {
    context.resetStats();
    mirrored::histogram(counts, mirrored::mapped(JointBin{trial}, a, b));
    BOOST_CHECK(context.stats() == mirrored::Stats());
    const std::size_t bytes = takeAllBytes(context);
    BOOST_TEST_MESSAGE("a joint histogram of 16 KiB moves " << bytes << " bytes");
    BOOST_CHECK_LE(bytes, 3 * counts.size() * sizeof(int) + kKiB);

    std::vector<int> expected(counts.size());
    for (std::size_t i = 0; i < kPixels; ++i)
      ++expected[static_cast<std::size_t>(JointBin{trial}(first(i), second(i)))];
    CHECK_SAME(counts.hostRead(), expected);
  }
}

BOOST_AUTO_TEST_CASE(addingRowsIntoATableMovesThoseRows) {
  constexpr std::size_t kRows = 1'000'000;
  constexpr std::size_t kWidth = 16;
  constexpr std::size_t kAdded = 4096;
  MirroredGrid<float> table({kRows, kWidth}, 1.F, context);
  BOOST_CHECK_EQUAL(mirrored::reduce(table), kRows * kWidth);  // now the devices have it too
  Chance chance(1);
  std::multiset<std::size_t> added;
  std::set<std::size_t> blocks;
  for (int step = 0; step < 2; ++step) {
    const std::vector<int> named = keysOf(chance, Shape::uniform, kAdded, kRows);
    context.resetStats();
    mirrored::scatter(table, Ints(named, context),
                      MirroredGrid<float>({kAdded, kWidth}, 2.F, context), Plus{});
    const std::size_t bytes = takeAllBytes(context);
    BOOST_TEST_MESSAGE("adding 256 KiB of rows moves " << bytes << " bytes");
    BOOST_CHECK_LT(bytes, 1024 * kKiB);
    added.insert(named.begin(), named.end());
  }
  for (const std::size_t row : added) blocks.insert(row * kWidth * sizeof(float) / kBlockBytes);

  const auto rows = table.hostRead();
  const Traffic moved = takeTraffic(context);
  BOOST_TEST_MESSAGE("with " << blocks.size() << " blocks touched, a download moves " << moved);
  BOOST_CHECK_LE(moved.down, blocks.size() * kBlockBytes);
  BOOST_CHECK(std::ranges::all_of(added, [&](std::size_t row) {
    return rows[row * kWidth + row % kWidth] == static_cast<float>(1 + 2 * added.count(row));
  }));
  BOOST_CHECK_EQUAL(mirrored::reduce(table), (kRows + 4 * kAdded) * kWidth);
}

BOOST_AUTO_TEST_CASE(aLevelOfASearchMovesWhatItsFrontierNames) {
  constexpr int kLevels = 60;
  Search search(context);
  for (int level = 1; level <= kLevels; ++level) {
    context.resetStats();
    const std::size_t followed = search.advanceTo(level);
    const std::size_t bytes = takeAllBytes(context);
    if (level == 1 || level % 20 == 0)
      BOOST_TEST_MESSAGE("a level of " << followed << " edges moves " << bytes << " bytes");
    BOOST_CHECK_LT(bytes, kKiB + 64 * followed);
    BOOST_CHECK_EQUAL(search.frontier.size(), 4 * level);
  }
  const std::size_t graph = search.starts.size() + search.edges.size() + search.levels.size();
  for (int device = 0; device < 4; ++device)
    BOOST_CHECK_LT(context.allocatedBytes(device), graph * sizeof(int) / 4 + 64 * kKiB);

  std::vector<int> expected(search.levels.size());
  for (int vertex = 0; vertex < std::ssize(expected); ++vertex) {
    const int distance = std::abs(vertex / Search::kSide - Search::kSide / 2) +
                         std::abs(vertex % Search::kSide - Search::kSide / 2);
    expected[static_cast<std::size_t>(vertex)] = distance <= kLevels ? distance : -1;
  }
  CHECK_SAME(search.levels.hostRead(), expected);
}

BOOST_AUTO_TEST_CASE(theUsersDeviceMemoryStaysOffTheHost) {
  const Context two(specOf(2));
  mirrored::DeviceBuffer<int> memory(kShared, two);
  auto span = mirrored::MirroredSpan<int>::fromDevice(memory.data(), kShared, two);
  std::ranges::fill(span.hostWrite(), -1);
  const Ints keys = onDevices(counting(kShared), two);
  two.resetStats();
  mirrored::lowerBound(span, keys, mirrored::indices(kShared));
  BOOST_CHECK_EQUAL(takeTraffic(two).up, 0);
  two.setMemoryLimit(kShared * sizeof(int) * 3 / 2);
  mirrored::sort(span, std::greater<>{});
  BOOST_CHECK(!span.slice(kShared / 2, 1).hostValid());
  BOOST_CHECK_EQUAL(span.get(1), kShared - 2);
}

BOOST_AUTO_TEST_SUITE_END()

}  // namespace keyed::bytes_test
