// The code that the manual's page on algorithms shows, and what it says of it.

#include <mirrored/algorithms.hpp>

#include "batched.hpp"
#include "support.hpp"

BOOST_FIXTURE_TEST_SUITE(algorithmsManual, Fresh)

BOOST_AUTO_TEST_CASE(sortsAreStableAndInPlace) {
  // [sort]
  MirroredVector<float> depths{2, NAN, -1, 0.5F};
  mirrored::sort(depths);  // {-1, 0.5, 2, NaN}

  MirroredVector<int> cells{7, 3, 7, 1};
  MirroredVector<int> particles{0, 1, 2, 3};
  mirrored::sortByKey(cells, particles);  // {1, 3, 7, 7} and {3, 1, 0, 2}

  MirroredVector<int> scores{20, 30, 10};
  mirrored::sort(scores, std::greater<>{});  // {30, 20, 10}
  // [sort]
  CHECK_SAME(depths.slice(0, 3), (std::vector{-1.F, 0.5F, 2.F}));
  BOOST_CHECK(std::isnan(depths.get(3)));
  CHECK_VALUES(cells, 1, 3, 7, 7);
  CHECK_VALUES(particles, 3, 1, 0, 2);
  CHECK_VALUES(scores, 30, 20, 10);
}

BOOST_AUTO_TEST_CASE(theUsersMemoryIsSummedAndSortedInPlace) {
  mirrored::DeviceBuffer<float> memory(std::vector{1.F, 2.F, 4.F});
  float* const pointer = memory.data();
  MirroredVector<int> cells{2, 0, 2};
  MirroredVector<float> totals(3);
  const std::size_t count = 3;
  {
    // [tour]
    auto masses =
        mirrored::MirroredSpan<float>::fromDevice(pointer, count);  // your memory; no copy
    mirrored::reduceByIndex(totals, 0.F, mirrored::Plus{}, cells,
                            masses);     // the same bits every run
    mirrored::sortByKey(cells, masses);  // in place
    // [tour]
  }
  CHECK_SAME(totals, (std::vector{2.F, 0.F, 5.F}));
  std::vector<float> sorted(count);
  memory.copyToHost(sorted);
  CHECK_SAME(sorted, (std::vector{2.F, 1.F, 4.F}));
}

BOOST_AUTO_TEST_CASE(valuesAreSummedAndCountedByIndex) {
  // [byIndex]
  const MirroredVector<int> cells{2, 0, 2, 2};
  const MirroredVector<float> masses{1, 5, 0.5F, 2};

  MirroredVector<float> totals(3);
  mirrored::reduceByIndex(totals, 0.F, mirrored::Plus{}, cells, masses);  // {5, 0, 3.5}
  MirroredVector<int> counts(3);
  mirrored::histogram(counts, cells);  // {1, 0, 3}
  // [byIndex]
  CHECK_SAME(totals, (std::vector{5.F, 0.F, 3.5F}));
  CHECK_VALUES(counts, 1, 0, 3);
}

BOOST_AUTO_TEST_CASE(aScatterReplacesOrFolds) {
  // [scatter]
  const MirroredVector<int> index{3, 0, 3};
  const MirroredVector<int> values{10, 20, 30};

  MirroredVector<int> last(4, 1);
  mirrored::scatter(last, index, values);  // {20, 1, 1, 30}
  MirroredVector<int> sums(4, 1);
  mirrored::scatter(sums, index, values, mirrored::Plus{});  // {21, 1, 1, 41}
  // [scatter]
  CHECK_VALUES(last, 20, 1, 1, 30);
  CHECK_VALUES(sums, 21, 1, 1, 41);
}

BOOST_AUTO_TEST_CASE(rowsAreAddedIntoATable) {
  // [rows]
  mirrored::MirroredGrid<float> table({100'000, 16}, 1.F);
  const MirroredVector<int> words{7, 99'000, 7};
  const mirrored::MirroredGrid<float> steps({words.size(), 16}, 0.25F);
  mirrored::scatter(table, words, steps, mirrored::Plus{});  // row 7 is 1.5, and row 99'000 is 1.25
  // [rows]
  CHECK_SAME(table.rows(7, 1), std::vector(16, 1.5F));
  CHECK_SAME(table.rows(8, 1), std::vector(16, 1.F));
  CHECK_SAME(table.rows(99'000, 1), std::vector(16, 1.25F));
}

BOOST_AUTO_TEST_CASE(runsAreScannedReducedAndShortened) {
  // [byKey]
  MirroredVector<int> keys{4, 4, 9, 4, 4};
  const MirroredVector<float> values{1, 2, 3, 4, 5};

  MirroredVector<float> running(5);
  mirrored::inclusiveScanByKey(running, keys, values);  // {1, 3, 3, 4, 9}
  MirroredVector<int> runs;
  MirroredVector<float> sums;
  mirrored::reduceByKey(runs, sums, keys, values);  // {4, 9, 4} and {3, 3, 9}
  mirrored::unique(keys);                           // {4, 9, 4}
  // [byKey]
  CHECK_SAME(running, (std::vector<float>{1, 3, 3, 4, 9}));
  CHECK_VALUES(runs, 4, 9, 4);
  CHECK_SAME(sums, (std::vector<float>{3, 3, 9}));
  CHECK_VALUES(keys, 4, 9, 4);
}

BOOST_AUTO_TEST_CASE(boundsAndExtremesAreFound) {
  // [search]
  const MirroredVector<float> sorted{1, 2, 2, 8};
  const MirroredVector<float> needles{2, 9, 0};

  MirroredVector<int> places(3);
  mirrored::lowerBound(places, sorted, needles);          // {1, 4, 0}
  const auto [value, index] = mirrored::argMax(needles);  // 9 and 1
  // [search]
  CHECK_VALUES(places, 1, 4, 0);
  BOOST_CHECK_EQUAL(value, 9);
  BOOST_CHECK_EQUAL(index, 1);
}

BOOST_AUTO_TEST_CASE(aFrontierIsExpanded) {
  // [expand]
  const MirroredVector<int> edges{1, 2, 2, 0, 3};  // 0 -> {1, 2}, 1 -> {2}, 2 -> {0, 3}, 3 -> {}
  const MirroredVector<int> starts{0, 2, 3, 5, 5};
  const MirroredVector<int> frontier{2, 3, 0};

  MirroredVector<int> reached;
  const std::size_t count = mirrored::expand(reached, edges, starts, frontier);  // 4: {0, 3, 1, 2}
  // [expand]
  BOOST_CHECK_EQUAL(count, 4);
  CHECK_VALUES(reached, 0, 3, 1, 2);
}

BOOST_AUTO_TEST_CASE(sortsMayBeBatched) {
  checkSameInABatch(specOf(devices), [&](const Context& own, Seen& seen) {
    const MirroredVector<float> unsorted({2, 7, -1, 0.5F}, own);
    MirroredVector<float> depths(own);
    Ints cells({7, 3, 7, 1}, own);
    Ints particles({0, 1, 2, 3}, own);
    depths.distribute(uneven()), cells.distribute(uneven());
    for (int turn = 0; turn < 12; ++turn) {
      depths = unsorted;
      mirrored::sort(depths);
      mirrored::sortByKey(particles, cells);
      mirrored::sortByKey(cells, particles);
      deviceAdd(cells, 1);
    }
    CHECK_SAME(depths, (std::vector{-1.F, 0.5F, 2.F, 7.F}));
    CHECK_VALUES(cells, 13, 15, 19, 19);
    CHECK_VALUES(particles, 3, 1, 0, 2);
    seen.addAll(depths);
  });
}

BOOST_AUTO_TEST_CASE(callsByIndexMayBeBatched) {
  checkSameInABatch(specOf(devices), [&](const Context& own, Seen& seen) {
    Ints cells({2, 0, 2, 2}, own);
    const MirroredVector<float> masses({1, 5, 0.5F, 2}, own);
    Ints values({0, 1, 2, 3}, own);
    MirroredVector<float> totals(3, own);
    Ints counts(3, own);
    Ints last(3, own);
    Ints sums(3, own);
    cells.distribute(uneven());
    for (int turn = 0; turn < 12; ++turn) {
      deviceAdd(values, 1);
      mirrored::reduceByIndex(totals, 0.F, mirrored::Plus{}, cells, masses);
      mirrored::histogram(counts, cells);
      mirrored::scatter(last, cells, values);
      mirrored::scatter(sums, cells, values, mirrored::Plus{});
    }
    CHECK_SAME(totals, (std::vector{5.F, 0.F, 3.5F}));
    CHECK_VALUES(counts, 1, 0, 3);
    CHECK_VALUES(last, 13, 0, 15);
    CHECK_VALUES(sums, 90, 0, 294);
    seen.addAll(totals);
  });
}

BOOST_AUTO_TEST_CASE(scansByKeyAndSearchesMayBeBatched) {
  checkSameWhenReplayed(specOf(devices), [&](const Context& own, Seen& seen) {
    Ints keys({4, 4, 4, 4}, own);
    const MirroredVector<float> values({1, 2, 3, 4}, own);
    const MirroredVector<float> needles({2, 11, 6}, own);
    MirroredVector<float> running(4, own);
    Ints places(3, own);
    running.distribute(uneven());
    for (int turn = 0; turn < 40; ++turn) {
      deviceAdd(keys, 1);
      mirrored::inclusiveScanByKey(running, keys, values);
      mirrored::lowerBound(places, running, needles);
    }
    CHECK_SAME(running, (std::vector<float>{1, 3, 6, 10}));
    CHECK_VALUES(places, 1, 4, 2);
    seen.addAll(running);
  });
}

BOOST_AUTO_TEST_SUITE_END()
