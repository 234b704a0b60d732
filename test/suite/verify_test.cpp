// MIRRORED_VERIFY. The rest of the suite also runs under it, to show that it raises no false alarm.

#include <mirrored/mirrored.hpp>

#include "buffers.hpp"
#include "child.hpp"
#include "miscompiled.hpp"

namespace {

using mirrored::WrongResult;

struct Verified {
  Context context = contextWith("MIRRORED_VERIFY", "1", specOf(3));
  Ints ones{kShared, 1, context};
  Ints out{kShared, context};

  /// Whether `call`, or the wait after it, reports a wrong result with `text`.
  void checkReports(const std::function<void()>& call, const std::string& text) const {
    BOOST_CHECK_EXCEPTION((call(), context.synchronize()), WrongResult, says(text));
    BOOST_CHECK_NO_THROW(context.synchronize());
  }
};

struct WrongAtOneIndex {
  std::size_t index;
  MIRRORED_FN int operator()(std::size_t i) const { return i == index ? Miscompiled{}(1) : 1; }
};

struct Velocity {
  float x, y, z;
};

struct WrongInOneMember {
  MIRRORED_FN std::tuple<int, Velocity> operator()(int x) const {
    return {x, {1e6F, 0.1F, 0.1F * static_cast<float>(Miscompiled{}(x))}};
  }
};

struct ReadsThroughAPointer {
  const int* factor;
  MIRRORED_FN int operator()(int x) const { return x * *factor; }
};

/// It would never end if it were rounded up.
struct Exponential {
  MIRRORED_FN double operator()(int x) const {
    double sum = 1;
    double term = 1;
    for (int k = 1; sum + term != sum; ++k) sum += term *= static_cast<double>(x) / k;
    return sum;
  }
};

}  // namespace

BOOST_FIXTURE_TEST_SUITE(verifying, Verified)

BOOST_AUTO_TEST_CASE(everySkeletonIsNamedWithTheIndex) {
  const mirrored::GridSlice<int> grid(ones.slice(0, 120'000), {400, 300});
  const Miscompiled wrong;
  checkReports([&] { mirrored::map(out, wrong, ones); },
               "map: MIRRORED_VERIFY: at index 0 the device gave 2 where the host computes 1");
  checkReports([&] { mirrored::stencil(out, wrong, ones, 1, mirrored::Edge::wrap()); },
               "stencil: MIRRORED_VERIFY: at index 0");
  checkReports([&] { static_cast<void>(mirrored::reduce(ones, 0, wrong)); },
               "reduce: MIRRORED_VERIFY");
  checkReports([&] { mirrored::reduceInto(out.slice(9, 1), ones, 0, wrong); },
               "reduceInto: MIRRORED_VERIFY: at index 0");
  checkReports([&] { mirrored::reduceRows(out.slice(0, 400), grid, 0, wrong); },
               "reduceRows: MIRRORED_VERIFY");
  checkReports([&] { mirrored::reduceColumns(out.slice(0, 300), grid, 0, wrong); },
               "reduceColumns: MIRRORED_VERIFY");
  checkReports([&] { mirrored::inclusiveScan(ones, ones, wrong); },
               "inclusiveScan: MIRRORED_VERIFY: at index 1 ");
}

BOOST_AUTO_TEST_CASE(theSampleHasBothEndsAndAllOfAShortResult) {
  for (const auto& [size, index] :
       std::vector<std::pair<std::size_t, std::size_t>>{{kShared - 5, kShared - 6}, {1000, 617}}) {
    const auto call = [this, size = size, index = index] {
      mirrored::map(out.slice(5, size), WrongAtOneIndex{index}, mirrored::indices(size));
    };
    checkReports(call, std::string("at index ").append(std::to_string(index)) + ' ');
  }
}

BOOST_AUTO_TEST_CASE(eachMemberOfAStructIsComparedOnItsOwnScale) {
  MirroredVector<Velocity> velocities(kShared, context);
  checkReports([&] { mirrored::map(mirrored::tie(out, velocities), WrongInOneMember{}, ones); },
               "gave 0.2");
}

BOOST_AUTO_TEST_CASE(aResultInChunksIsComparedToo) {
  context.setMemoryLimit(20'000);
  checkReports([&] { mirrored::map(out, Miscompiled{}, ones); }, "at index 0");
}

BOOST_AUTO_TEST_CASE(aCapturedValueThatChangesAfterTheCallIsReported) {
  Ints v(100, 1, contextWith("MIRRORED_VERIFY", "on", "emulated:2"));
  int factor = 2;
  mirrored::map(v, ReadsThroughAPointer{&factor}, v);
  factor = 3;
  BOOST_CHECK_EXCEPTION(static_cast<void>(v.get(0)), WrongResult,
                        says("gave 3 where the host computes 2"));
  BOOST_CHECK_EQUAL(v.get(0), 3);
}

BOOST_AUTO_TEST_CASE(aFunctionThatAgreesRunsOnlyInTheUsualRounding) {
  MirroredVector<double> reals(kShared, context);
  mirrored::map(reals, Exponential{}, ones);
  BOOST_CHECK_CLOSE(reals.get(0), 2.718281828, 1e-6);
}

BOOST_AUTO_TEST_CASE(aCallThatReportsAnEarlierOneHasRunItself) {
  const Context emulated = contextWith("MIRRORED_VERIFY", "1", "emulated:1");
  Ints v(3, 1, emulated);
  mirrored::map(v, Miscompiled{}, v);
  BOOST_CHECK_THROW(deviceAdd(v, 10), WrongResult);
  CHECK_VALUES(v, 12, 12, 12);
}

BOOST_AUTO_TEST_CASE(aFunctionThatHoldsADevicePointerIsLeftOut) {
  const DeviceBuffer<int> factor(std::vector{5}, context);
  out.distribute(Distribution::single(0));
  mirrored::map(out, ReadsThroughAPointer{factor.data()}, ones);
  BOOST_CHECK_EQUAL(deviceSum(out), 5 * kShared);
}

BOOST_AUTO_TEST_CASE(itMovesNothingThatIsCounted) {
  deviceCopy(out, ones);
  BOOST_CHECK_EQUAL(deviceSum(out), kShared);
  BOOST_CHECK_EQUAL(takeTraffic(context), Traffic{.up = kShared * sizeof(int)});
  BOOST_CHECK(!out.hostValid());
}

CHILD_CASE(leaveWrongResultsUnread) {
  const Context emulated = contextWith("MIRRORED_VERIFY", "1", "emulated:1");
  std::vector<int> values{7};
  {
    mirrored::MirroredSpan span(values, emulated);
    mirrored::map(span, Miscompiled{}, span);
  }
  CHECK_VALUES(values, 8);
  Ints unread({20}, emulated);
  mirrored::map(unread, Miscompiled{}, unread);
}

BOOST_AUTO_TEST_CASE(destructorsPrintWhatIsLeft) {
  const ChildRun run = runChild("leaveWrongResultsUnread");
  requirePassed(run);
  checkSays(run, "gave 8 where the host computes 7");
  checkSays(run, "gave 21 where the host computes 20");
}

BOOST_AUTO_TEST_CASE(aSwitchIsOnOrOffOrRefused) {
  const auto verifies = [](const char* value) {
    Ints v({1}, contextWith("MIRRORED_VERIFY", value, "emulated:1"));
    mirrored::map(v, Miscompiled{}, v);
    try {
      return v.get(0) != 2;
    } catch (const WrongResult&) {
      return true;
    }
  };
  for (const char* const on : {"1", "on", "TRUE", "Yes", " 1\r"}) BOOST_CHECK(verifies(on));
  for (const char* const off : {"", "0", "OFF", "false", "no "}) BOOST_CHECK(!verifies(off));
  for (const char* const variable : {"MIRRORED_VERIFY", "MIRRORED_CHECK"}) {
    BOOST_CHECK_EXCEPTION(contextWith(variable, "maybe", "cpu"), std::invalid_argument,
                          says(variable));
  }
}

BOOST_AUTO_TEST_SUITE_END()
