#include <mirrored/algorithms.hpp>

#include "spread.hpp"

namespace gather_test {

using mirrored::gathered;

/// Indices below `size`: dense around some places, and scattered among the rest.
std::vector<int> anyIndex(Chance& chance, std::size_t count, std::size_t size) {
  const std::size_t scattered = chance.below(4) * chance.below(30);
  const std::size_t spread = 1 + chance.below(3000);
  const std::size_t places[] = {chance.below(size), chance.below(size)};
  const bool follows = chance.coin();
  std::vector<int> index(count);
  for (std::size_t i = 0; i < count; ++i) {
    const std::size_t near = (follows ? i : places[chance.below(2)]) + chance.below(spread);
    index[i] = static_cast<int>(chance.below(100) < scattered ? chance.below(size) : near % size);
  }
  return index;
}

struct IsOdd {
  MIRRORED_FN bool operator()(int x) const { return x % 2 != 0; }
};

struct Backwards {
  std::size_t last;

  MIRRORED_FN std::size_t operator()(std::size_t i) const { return last - i; }
};

std::uint64_t listBytes(const Context& context) {
  const mirrored::Stats lists = context.partialResultStats();
  return lists.toDevice.bytes + lists.toHost.bytes + lists.betweenDevices.bytes;
}

BOOST_FIXTURE_TEST_SUITE(gathers, Fresh)

BOOST_AUTO_TEST_CASE(anyIndexAgreesWithASerialLoopWhereverTheValuesAre) {
  for (unsigned seed = 0; seed < 80; ++seed) {
    BOOST_TEST_INFO_SCOPE("seed " << seed);
    Chance chance(seed);
    std::vector<int> values = counting(1 + chance.below(seed % 4 == 0 ? 100 : 150'000));
    std::vector<int> named =
        anyIndex(chance, chance.below(chance.coin() ? 50 : 9000), values.size());
    Ints v(values);
    Ints index(named);
    Ints out(named.size());
    chance.scatter(v), chance.scatter(index), chance.scatter(out);
    context.setMemoryLimit(seed % 3 == 0 ? 20'000 : SIZE_MAX);
    for (int round = 0; round < 3 && !named.empty(); ++round) {
      mirrored::map(out, Same{}, gathered(v, index));
      CHECK_SAME(std::as_const(out), serialGather(values, named));
      const std::size_t i = chance.below(named.size());
      if (round == 0)
        v.set(static_cast<std::size_t>(named[i]), values[static_cast<std::size_t>(named[i])] = -5);
      if (round == 1) index[i] = named[i] = static_cast<int>(chance.below(values.size()));
    }
    const std::vector<int> expected = serialGather(values, named);
    BOOST_CHECK_EQUAL(mirrored::reduce(gathered(v, index)),
                      std::accumulate(expected.begin(), expected.end(), std::int64_t{0}));
    context.setMemoryLimit(SIZE_MAX);
  }
}

BOOST_AUTO_TEST_CASE(anIndexOfAGridTakesWholeRows) {
  for (unsigned seed = 0; seed < 30; ++seed) {
    BOOST_TEST_INFO_SCOPE("seed " << seed);
    Chance chance(seed);
    const std::size_t width = chance.below(seed % 5 == 0 ? 1500 : 20);
    mirrored::MirroredGrid<int> table({1 + chance.below(200'000 / (width + 10)), width});
    std::iota(table.begin(), table.end(), 0);
    const std::vector<int> rows = anyIndex(chance, chance.below(300), table.extent(0));
    mirrored::MirroredGrid<int> out({rows.size(), width});
    chance.scatter(table), chance.scatter(out);
    context.setMemoryLimit(seed % 3 == 0 ? 30'000 : SIZE_MAX);
    mirrored::map(out, Same{}, gathered(table, Ints(rows)));
    std::vector<int> expected;
    expected.reserve(out.size());
    for (std::size_t i = 0; i < out.size(); ++i)
      expected.push_back(rows[i / width] * static_cast<int>(width) + static_cast<int>(i % width));
    CHECK_SAME(std::as_const(out), expected);
    context.setMemoryLimit(SIZE_MAX);
  }
}

BOOST_AUTO_TEST_CASE(anyInputOfIntegersIsAnIndex) {
  const Ints tens{0, 10, 21, 30};
  const MirroredVector<std::uint8_t> small{3, 0, 2};
  Ints out(3);
  const auto backwards = mirrored::mapped(Backwards{2}, mirrored::indices(3));
  mirrored::map(out, Same{}, gathered(tens, gathered(small, backwards)));
  CHECK_VALUES(out, 21, 0, 30);
  mirrored::inclusiveScan(out, gathered(tens.slice(1, 3), backwards));
  CHECK_VALUES(out, 30, 51, 61);
  mirrored::copyIf(out, IsOdd{}, mirrored::indices(3), gathered(tens, small));
  CHECK_VALUES(out, 2);
}

BOOST_AUTO_TEST_CASE(aSelectionGathersOnSeveralDevicesAndInSlabs) {
  Chance chance(4);
  const std::vector<int> named = anyIndex(chance, kShared, kLarge);
  std::vector<int> expected;
  std::ranges::copy_if(named, std::back_inserter(expected), IsOdd{});
  for (const std::size_t limit : {SIZE_MAX, std::size_t{200'000}}) {
    context.setMemoryLimit(limit);
    Ints kept;
    mirrored::copyIf(kept, IsOdd{}, gathered(Ints(counting(kLarge)), Ints(named)));
    CHECK_SAME(std::as_const(kept), expected);
  }
}

BOOST_AUTO_TEST_CASE(theOutputMayBeTheIndexButNotTheArray) {
  Ints next{1, 2, 3, 3};
  Ints at{0, 1, 2, 3};
  for (int round = 0; round < 2; ++round) mirrored::map(at, Same{}, gathered(next, at));
  CHECK_VALUES(at, 2, 3, 3, 3);
  BOOST_CHECK_EXCEPTION(mirrored::map(next, Same{}, gathered(next, at)), std::invalid_argument,
                        says("overlaps"));
}

BOOST_AUTO_TEST_CASE(aBadIndexIsNamedAndNothingIsWritten) {
  const Ints v(kShared, 1);
  Ints out(kShared, 5);
  for (const int bad : {-1, static_cast<int>(kShared), INT_MIN}) {
    Ints index(kShared);
    mirrored::map(out, Same{}, gathered(Ints{5}, index));
    index[kShared - 2] = bad;
    for (int attempt = 0; attempt < 2; ++attempt) {
      BOOST_CHECK_EXCEPTION(mirrored::map(out, Same{}, gathered(v, index)), std::out_of_range,
                            says("index " + std::to_string(bad) + " is out of range for 120011"));
    }
  }
  BOOST_CHECK_EQUAL(deviceSum(out), 5 * kShared);
  BOOST_CHECK_THROW(std::ignore = mirrored::reduce(gathered(Ints(), Ints{0})), std::out_of_range);
  BOOST_CHECK_EQUAL(mirrored::reduce(gathered(Ints(), Ints())), 0);
}

BOOST_AUTO_TEST_CASE(anIndexIsLookedAtAgainAfterAnyWriteAndOnlyThen) {
  const Ints v(counting(kLarge));
  Ints index{1, 2, 3};
  Ints out(3);
  const std::function<void(int)> writes[] = {
      [&](int i) { index[2] = i; },
      [&](int i) { index[2] = i; },
      [&](int i) { index.data()[2] = i; },
      [&](int i) { index.data()[2] = i; },
      [&](int i) { index.hostReadWrite()[2] = i; },
      [&](int i) { deviceFill(index, i); },
      [&](int i) { deviceFill(index, i); },
      [&](int i) { index = static_cast<const Ints&>(Ints(3, i)); },
      [&](int i) { index.pop_back(), index.push_back(i); }};
  int named = 0;
  for (const auto& write : writes) {
    write(named += 20'000);
    mirrored::map(out, Same{}, gathered(v, index));
    BOOST_CHECK_EQUAL(out.get(2), named);
    context.resetStats();
    mirrored::map(out, Same{}, gathered(v, index));
    BOOST_CHECK_EQUAL(listBytes(context), 0);
    CHECK_TRAFFIC();
  }
}

BOOST_AUTO_TEST_CASE(onTheCpuAKeptPointerMayWriteTheIndex) {
  const Context cpu("cpu");
  const Ints v(counting(100), cpu);
  Ints index({1, 2}, cpu);
  int* const kept = index.data();
  for (const int named : {3, 90}) {
    kept[1] = named;
    BOOST_CHECK_EQUAL(mirrored::reduce(gathered(v, index)), 1 + named);
  }
}

BOOST_AUTO_TEST_CASE(scatteredElementsArePackedAndTheArrayStaysWhereItIs,
                     *boost::unit_test::precondition(withCopies)) {
  constexpr std::size_t kCount = 500;
  Ints v(std::size_t{4} << 20, 1);
  Ints out(kCount);
  Chance chance(5);
  for (const bool isOnDevices : {false, true, true}) {
    if (isOnDevices) deviceAdd(v, 1);
    const Ints index(chance.values<int>(kCount, v.size()));
    index.copyHostToDevice();
    const std::size_t allocated = context.allocatedBytes();
    context.resetStats();
    mirrored::map(out, Same{}, gathered(v, index));
    BOOST_CHECK_LE(listBytes(context), 25 * kCount);
    BOOST_CHECK_LE(context.stats().toDevice.copies + context.stats().betweenDevices.copies,
                   devices);
    const Traffic traffic = takeTraffic();
    BOOST_CHECK_LE(traffic.up + traffic.across + traffic.down, kCount * sizeof(int));
    BOOST_CHECK_LE(context.allocatedBytes(), allocated + 25 * kCount);
    BOOST_CHECK_EQUAL(deviceSum(out), kCount * static_cast<std::size_t>(v.get(0)));
  }
}

BOOST_AUTO_TEST_CASE(elementsThatAreNamedOftenDoNotBringTheirBlocks) {
  std::vector<int> named(100'000);
  for (std::size_t i = 0; i < named.size(); ++i) named[i] = static_cast<int>(i % 100 * 2050);
  Ints index(named);
  index.distribute(Distribution::single(0));
  const std::int64_t sum = deviceSum(index);
  context.resetStats();
  BOOST_CHECK_EQUAL(mirrored::reduce(gathered(Ints(counting(kLarge)), index)), sum);
  BOOST_CHECK_LE(listBytes(context), 4000);
  BOOST_CHECK_LE(takeTraffic().up, 100 * 128);
}

BOOST_AUTO_TEST_CASE(aTableThatFitsIsSentOnceToAStreamedGather) {
  const Ints table(counting(50'000));
  const std::vector<int> named = Chance(6).values<int>(kLarge, table.size());
  Ints out(kLarge);
  out.distribute(Distribution::single(0));
  context.setMemoryLimit(500'000);
  mirrored::map(out, Same{}, gathered(table, Ints(named)));
  BOOST_CHECK_LE(takeTraffic().up, (2 * kLarge + 2 * table.size()) * sizeof(int));
  CHECK_SAME(std::as_const(out), named);
}

BOOST_AUTO_TEST_SUITE_END()

}  // namespace gather_test
