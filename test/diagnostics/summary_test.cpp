#include <mirrored/skeletons/reduce.hpp>

#include "child.hpp"
#include "support.hpp"

struct Summarised {
  Summarised() { v.setName("samples"); }

  static ChildRun summaryOf(const std::string& child) {
    ChildRun run = runChild(child, "MIRRORED_TRACE=summary");
    requirePassed(run);
    return run;
  }

  /// Four sums of 4 MiB, with `between` before each but the first.
  void sumFourTimes(const std::function<void()>& between) const {
    for (int round = 0; round < 4; ++round) {
      if (round != 0) between();
      BOOST_CHECK_GT(deviceSum(v), 0);
    }
  }

  Ints v = Ints(std::size_t{1} << 20, 1, Context(specOf(1)));
};

BOOST_FIXTURE_TEST_SUITE(summary, Summarised)

CHILD_CASE(readThroughBegin) {
  sumFourTimes([&] { BOOST_CHECK_EQUAL(*v.begin(), 1); });
}

BOOST_AUTO_TEST_CASE(aNeedlessUploadIsNamedWithItsRemedy) {
  const ChildRun run = summaryOf("readThroughBegin");
  checkSays(run, "16.0 MiB to devices, 0 B to the host, 0 B between devices, 4 kernels");
  checkSays(run,
            "samples              upload     reduce                                4    16.0 MiB");
  checkSays(run, "samples: 12.0 MiB uploaded unchanged, after a non-const begin()");
  checkSays(run, "cbegin()");
  checkSays(run, "ref(i)");
}

CHILD_CASE(insertAndErase) {
  std::ranges::copy(counting(v.size()), v.hostWrite().begin());
  v.reserve(v.size() + 1);
  sumFourTimes([&] { v.erase(v.insert(v.cbegin() + 500'000, 1) + 9); });
}

CHILD_CASE(rewriteAndErase) {
  sumFourTimes([&] {
    for (int& x : v) ++x;
    v.erase(v.cbegin());
  });
}

CHILD_CASE(insertAtAndEraseAt) {
  sumFourTimes([&] { v.insertAt(500'000, 1), v.eraseAt(9), ++v.ref(7); });
}

BOOST_AUTO_TEST_CASE(aShiftOnTheHostIsNamedWhereItAloneCausedTheUpload) {
  const ChildRun run = summaryOf("insertAndErase");
  checkSays(run, "samples: 12.0 MiB uploaded unchanged or only moved, after insert() or erase()");
  checkSays(run, "insertAt(index, values) or eraseAt(index, count)");
  BOOST_CHECK(!summaryOf("rewriteAndErase").says("samples:"));
  BOOST_CHECK(!summaryOf("insertAtAndEraseAt").says("samples:"));
}

struct AddFirst {
  MIRRORED_FN int operator()(int x, mirrored::Span<const int> all) const { return x + all[0]; }
};

CHILD_CASE(readWholeOnFourDevices) {
  const Context context("emulated:4");  // nvcc does not compile this file
  Ints changing(std::size_t{1} << 18, context);
  Ints table(changing.size(), 1, context);
  Ints scalar(1, context);
  changing.setName("changing"), table.setName("table"), scalar.setName("scalar");
  for (int round = 0; round < 4; ++round) {
    deviceAdd(changing, 1), deviceAdd(scalar, 1);
    for (const Ints* const all : {&changing, &table, &scalar})
      BOOST_CHECK_GT(
          mirrored::mapReduce(0, mirrored::Plus{}, AddFirst{}, changing, mirrored::whole(*all)), 0);
  }
}

BOOST_AUTO_TEST_CASE(aWholeInputThatIsSentAgainAndAgainIsNamedWithWhatToUse) {
  const ChildRun run = summaryOf("readWholeOnFourDevices");
  checkSays(run, "changing: 9.0 MiB sent again and again to several devices, as a whole() input");
  checkSays(run, "use window() for neighbours, gathered(v, index)");
  BOOST_CHECK(!run.says("table:") && !run.says("scalar:"));
}

BOOST_AUTO_TEST_CASE(withoutTheVariableNothingIsSaid) {
  const ChildRun run = runChild("readThroughBegin");
  BOOST_CHECK(run.passed && !run.says("samples"));
}

CHILD_CASE(changeHalfInAView) {
  sumFourTimes([&] {
    const auto view = v.hostReadWrite();
    for (int& x : view.span().first(v.size() / 2)) ++x;
  });
}

BOOST_AUTO_TEST_CASE(onlyWhatDidNotChangeIsWaste) {
  checkSays(summaryOf("changeHalfInAView"),
            "samples: 6.0 MiB uploaded unchanged, after hostReadWrite()");
}

CHILD_CASE(needEveryTransfer) {
  sumFourTimes([&] {
    for (int& x : v) ++x;
  });
  sumFourTimes([&] { v[5] = *v.cbegin() + 1; });
}

CHILD_CASE(rewriteWhatWasEvicted) {
  sumFourTimes([&] {
    v.context().setMemoryLimit(0);
    v.context().setMemoryLimit(SIZE_MAX);
    std::ranges::fill(v.hostWrite(), 2);
  });
}

CHILD_CASE(readManyVectorsOnce) {
  for (int k = 0; k < 1200; ++k) {
    Ints one(1, v.context());
    deviceFill(one, k);
    BOOST_CHECK_EQUAL(one.get(0), k);
  }
}

BOOST_AUTO_TEST_CASE(aThriftyProgramIsNotBlamed) {
  checkSays(summaryOf("rewriteWhatWasEvicted"), "No waste was found");
  checkSays(summaryOf("readManyVectorsOnce"), "No waste was found");
  checkSays(summaryOf("needEveryTransfer"), "No waste was found");
}

CHILD_CASE(evictEachOther) {
  const Ints other(v.size(), 1, v.context());
  v.context().setMemoryLimit(v.size() * sizeof(int));
  sumFourTimes([&] { deviceSum(other); });
}

BOOST_AUTO_TEST_CASE(evictionThatCostsUploadsIsPointedOut) {
  checkSays(summaryOf("evictEachOther"), "samples: 12.0 MiB uploaded again after eviction");
}

CHILD_CASE(readOneByOne) {
  deviceAdd(v, 1);
  for (std::size_t block = 0; block < 512; block += 2) BOOST_CHECK_EQUAL(v.get(block * 1024), 2);
}

BOOST_AUTO_TEST_CASE(manyLoneReadsArePointedOut) {
  checkSays(summaryOf("readOneByOne"), "samples: 1.0 MiB downloaded by single elements");
}

CHILD_CASE(reduceInThisFile) { BOOST_CHECK_EQUAL(mirrored::reduce(v), v.size()); }

BOOST_AUTO_TEST_CASE(aSkeletonThatMissesTheGpuIsPointedOut) {
  checkSays(summaryOf("reduceInThisFile"),
            v.context().isCuda() ? "samples: 4.0 MiB processed on the host" : "No waste");
}

CHILD_CASE(sumAnUnnamedVectorOnTheCpu) {
  BOOST_CHECK_EQUAL(deviceSum(Ints(10, 1, Context("cpu"))), 10);
}

BOOST_AUTO_TEST_CASE(aSummarySaysHowToLearnMore) {
  const ChildRun run = summaryOf("sumAnUnnamedVectorOnTheCpu");
  checkSays(run, "Nothing moved");
  checkSays(run, "setName()");
}

BOOST_AUTO_TEST_SUITE_END()
