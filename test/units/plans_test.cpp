// What the scheduler decides, asserted without running anything.

#include <random>
#include <set>

#include "mirrored/skeletons/stencil.hpp"
#include "runtime/jobs/inspector.hpp"
#include "runtime/jobs/scheduler.hpp"
#include "runtime/patterns/answers.hpp"
#include "support.hpp"

using namespace mirrored::detail;

namespace {

/// A job and its scheduler, which must have allocated and moved nothing when they go.
struct Planned {
  Planned(std::vector<Operand> given, std::optional<Memory> only = {})
      : operands(std::move(given)), scheduler(job, runtimeOf(job), only) {
    takeTraffic(context);
  }
  Planned(const Planned&) = delete;
  Planned& operator=(const Planned&) = delete;
  ~Planned() {
    BOOST_CHECK_EQUAL(takeTraffic(context), Traffic{});
    BOOST_CHECK_EQUAL(context.allocatedBytes(), allocated);
  }

  std::vector<Operand> operands;
  Job job{"planned", operands, true};
  Context context = leadOperand(job)->storage->context();
  std::size_t allocated = context.allocatedBytes();
  Scheduler scheduler;
};

/// A pattern that the library lacks: item i reads the elements from `ends[i - 1]` to `ends[i]`.
class UpToEnds final : public AccessPattern, public Inspector {
 public:
  explicit UpToEnds(const Ints& ends) : ends_(ends) {}

  [[nodiscard]] Touched touchedBy(const Operand& /*operand*/, Range items) const override {
    return {runs_.of(items), runs_.of(items)};
  }
  [[nodiscard]] Footprint footprint(const Operand& /*operand*/) const override { return {0, 3}; }
  [[nodiscard]] Inspector* inspector() const override { return self_; }

  void inspect(Range items, const Worker& /*worker*/) override {
    const auto endOf = [&](std::size_t count) { return count == 0 ? 0 : ends_.get(count - 1); };
    runs_.add(items, {std::size_t(endOf(items.begin)), std::size_t(endOf(items.end))});
  }

 private:
  const Ints& ends_;
  Findings runs_;
  Inspector* self_ = this;
};

}  // namespace

BOOST_AUTO_TEST_SUITE(plans)

BOOST_AUTO_TEST_CASE(aPartitionNamesThePartsAndTheirOwners) {
  const Partition even = Partition::even(10, 3);
  BOOST_CHECK(even.part(0) == (Range{0, 3}) && even.part(2) == (Range{6, 10}));
  BOOST_CHECK(even.part(3).empty());
  const Partition uneven = Partition::weighted(10, {{1.0, 0.0, 4.0}});
  BOOST_CHECK(uneven.part(1).empty());
  BOOST_CHECK_EQUAL(uneven.ownerOf(1), 0);
  BOOST_CHECK_EQUAL(uneven.ownerOf(2), 2);
}

BOOST_AUTO_TEST_CASE(whatFitsOnOneDeviceRunsAtOnceWithoutEvents) {
  const Ints v(1000, 1, Context("emulated:1"));
  Planned planned({operandOf(v, Mode::write), operandOf(v)});
  const LaunchPlan plan = planned.scheduler.plan(kIndependent);
  BOOST_CHECK(plan.strategy == Strategy::atOnce);
  BOOST_CHECK(plan.parts == (Parts{{0, {0, 1000}}}));
  BOOST_CHECK(!plan.exactFences);
  BOOST_CHECK(plan.nextRound() == plan.parts);
}

// The call that docs/architecture.md follows.
BOOST_AUTO_TEST_CASE(aStencilIsSplitByRowsAndEachPartTouchesItsHalo) {
  const Context context("emulated:2");
  const mirrored::MirroredGrid<float> in({1000, 1000}, 1.F, context);
  const mirrored::MirroredGrid<float> out(in.extents(), context);
  const auto windows = mirrored::window(in, 1, mirrored::Edge::wrap());
  Operands<3> list;
  list.add(operandOf(out, Mode::write));
  addInput(list, windows);
  takeRowsAsItems(list.from());
  const std::span<const Operand> operands = list.from();
  Planned planned({operands.begin(), operands.end()});
  const LaunchPlan plan = planned.scheduler.plan(kIndependent);
  BOOST_CHECK(plan.strategy == Strategy::atOnce);
  BOOST_CHECK(plan.parts == (Parts{{0, {0, 500}}, {1, {500, 1000}}}));
  BOOST_CHECK(plan.exactFences);
  BOOST_CHECK_EQUAL(plan.margin, 1);
  BOOST_CHECK(operands[1].touchedBy({500, 1000}).elements == (Range{499'000, 1'000'000}));
  BOOST_CHECK(operands[2].touchedBy({500, 1000}).elements == (Range{0, 1000}));
  context.setMemoryLimit(1'000'000);
  BOOST_CHECK_EQUAL(planned.scheduler.plan(kIndependent).chunkLength, 16);
}

BOOST_AUTO_TEST_CASE(thatStencilMovesTheRowsThatItsPlanTouches) {
  const Context context("emulated:2");
  mirrored::MirroredGrid<float> in({1000, 1000}, 1.F, context);
  mirrored::MirroredGrid<float> out(in.extents(), context);
  for (const Traffic expected : {Traffic{.up = 4'000'000, .across = 16'000}, {.across = 16'000}}) {
    mirrored::stencil(
        out, [](mirrored::Window<float> w) { return w(1, 0); }, in, 1, mirrored::Edge::wrap());
    BOOST_CHECK_EQUAL(takeTraffic(context), expected);
    in.swap(out);
  }
}

BOOST_AUTO_TEST_CASE(theOrderOfOperandsDoesNotDecideWhichLeads) {
  const Context context("emulated:3");
  const Ints table(10, 1, context);
  Ints v(600, context);
  v.distribute(Distribution::weighted({1, 0, 2}));
  const Operand whole = operandOf(table, Mode::read, kWholeOperand);
  const Operand slice = operandOf(v.slice(100, 400), Mode::write);
  for (const std::vector<Operand>& operands : {std::vector{whole, slice}, {slice, whole}})
    BOOST_CHECK(Planned(operands).scheduler.parts() == (Parts{{0, {0, 100}}, {2, {100, 400}}}));
}

BOOST_AUTO_TEST_CASE(onlyWorkThatMayRepeatIsReplicated) {
  Ints v(100, Context("emulated:2"));
  v.distribute(Distribution::replicated());
  Planned planned({operandOf(v, Mode::write)});
  BOOST_CHECK(planned.scheduler.plan(kReduced).parts == (Parts{{0, {0, 100}}}));
  const LaunchPlan plan = planned.scheduler.plan(kIndependent);
  BOOST_CHECK(plan.strategy == Strategy::replicated);
  BOOST_CHECK(plan.parts == (Parts{{0, {0, 100}}, {1, {0, 100}}}));
  BOOST_CHECK(planned.scheduler.fallBack(plan).strategy == Strategy::atOnce);
}

BOOST_AUTO_TEST_CASE(theHostOrOneDeviceCanBeGivenEverything) {
  const Ints v(kShared, Context("emulated:3"));
  BOOST_CHECK(Planned({operandOf(v)}, kHost).scheduler.plan(kReduced).strategy == Strategy::onHost);
  BOOST_CHECK(Planned({operandOf(v)}, 2).scheduler.parts() == (Parts{{2, {0, kShared}}}));
}

BOOST_AUTO_TEST_CASE(aLongUploadIsOverlappedUnlessThePartsAreOrdered) {
  const Ints v(std::size_t{8} << 20, 1, Context("emulated:1"));
  Planned planned({operandOf(v)});
  const LaunchPlan plan = planned.scheduler.plan(kReduced);
  BOOST_CHECK(plan.strategy == Strategy::overlapped);
  BOOST_CHECK_EQUAL(plan.chunkLength, v.size() / 4);
  BOOST_CHECK(planned.scheduler.plan(kScanned).strategy == Strategy::atOnce);
}

BOOST_AUTO_TEST_CASE(whatDoesNotFitIsStreamedInChunksOfAQuarterOfTheRoom) {
  const Context context("emulated:2");
  context.setMemoryLimit(20'000);
  const Ints table(904, 1, context);
  Ints v(10'000, 1, context);
  v.distribute(Distribution::weighted({1, 1}));
  Planned planned(
      {operandOf(v, Mode::write), operandOf(v), operandOf(table, Mode::read, kWholeOperand)});
  LaunchPlan plan = planned.scheduler.plan(kIndependent);
  BOOST_CHECK(plan.strategy == Strategy::streamed);
  BOOST_CHECK(plan.nextRound() == (Parts{{0, {0, 1024}}, {1, {5000, 5120}}}));
  plan.advance(plan.nextRound());
  BOOST_CHECK(plan.nextRound() == (Parts{{0, {1024, 2048}}, {1, {5120, 6144}}}));
  BOOST_CHECK(planned.scheduler.plan(kScanned).nextRound() == (Parts{{0, {0, 1024}}}));
}

BOOST_AUTO_TEST_CASE(withNoRoomAPlanFallsBackToEvictingAndThenToShorterChunks) {
  const Ints v(4, Context("emulated:1"));
  Planned planned({operandOf(v)});
  LaunchPlan plan = planned.scheduler.plan(kReduced);
  for (const auto& [length, empties] : {std::pair{4, false}, {4, true}, {2, true}, {1, true}}) {
    plan = planned.scheduler.fallBack(std::move(plan));
    BOOST_CHECK(plan.strategy == Strategy::streamed);
    BOOST_CHECK_EQUAL(plan.chunkLength, length);
    BOOST_CHECK_EQUAL(plan.emptiesDevices, empties);
  }
  BOOST_CHECK_THROW(static_cast<void>(planned.scheduler.fallBack(plan)), mirrored::OutOfMemory);
}

BOOST_AUTO_TEST_CASE(aNewPatternIsSplitAndStreamedLikeAnyOther) {
  const Context context("emulated:3");
  context.setMemoryLimit(2000);
  Ints ends(1000, context);
  for (int i = 0, end = 0; i < 1000; ++i) ends.set(std::size_t(i), end += i % 4);
  const Ints values(counting(1500), context);
  Ints sums(1000, context);
  sums.distribute(Distribution::weighted({1, 2, 3}));
  UpToEnds pattern(ends);
  const Operand operands[] = {operandOf(sums, Mode::write), operandOf(values, Mode::read, pattern)};
  runMap({"segments", operands, true}, [](const Launch& launch) {
    const int* value = reinterpret_cast<const int*>(launch.operands[1].data);
    for (std::size_t k = 0; k < launch.items.size(); ++k) {
      const int* const end = value + (launch.items.begin + k) % 4;
      reinterpret_cast<int*>(launch.operands[0].data)[k] =
          std::accumulate(std::exchange(value, end), end, 0);
    }
  });
  BOOST_CHECK_EQUAL(takeTraffic(context).up, values.size() * sizeof(int));
  BOOST_CHECK_EQUAL(sums.get(3), 3 + 4 + 5);
  BOOST_CHECK_EQUAL(deviceSum(sums), 1499 * 1500 / 2);
}

BOOST_AUTO_TEST_CASE(aSmallOutputFollowsAStridedWindowUnlessItHasBeenDistributed) {
  const Context context("emulated:2");
  const Ints fine(40'000, context);
  Ints coarse(10'000, context);
  for (const Parts& expected :
       {Parts{{0, {0, 5000}}, {1, {5000, 10'000}}}, Parts{{1, {0, 10'000}}}}) {
    Operands<3> list;
    list.add(operandOf(coarse, Mode::write));
    addInputs(list, 0, mirrored::window(fine, 1, mirrored::Edge::clamp()).stride(4));
    BOOST_CHECK(Planned({list.from().begin(), list.from().end()}).scheduler.parts() == expected);
    coarse.distribute(Distribution::single(1));
  }
}

BOOST_AUTO_TEST_CASE(aDivisorAgreesWithDivisionUpToItsLimit) {
  std::mt19937_64 random(1);
  for (int round = 0; round < 20'000; ++round) {
    const std::uint64_t value = (random() >> (2 + random() % 62)) + 1;
    const std::uint64_t any = random() >> (1 + random() % 63);
    for (const std::uint64_t number : {any, any / value * value, INT64_MAX / value * value - 1})
      BOOST_REQUIRE_EQUAL(Divisor(value).into(number), number / value);
  }
}

BOOST_AUTO_TEST_CASE(windowsReachTheIndicesThatTheyReadAndNoOthers) {
  for (std::size_t k = 0; k < std::size_t{16} * 7 * 9 * 30; ++k) {
    const WindowAxis axis{.extent = static_cast<std::ptrdiff_t>(1 + k / 16 % 7),
                          .radius = static_cast<std::ptrdiff_t>(k / 112 % 9),
                          .low = static_cast<EdgeRule>(k % 4),
                          .high = static_cast<EdgeRule>(k / 4 % 4)};
    const std::size_t position = k / 1008;
    std::set<std::ptrdiff_t> read;
    for (std::ptrdiff_t d = -axis.radius; d <= axis.radius; ++d) {
      const std::ptrdiff_t at = static_cast<std::ptrdiff_t>(position) + d;
      const EdgeRule rule = at < 0 ? axis.low : axis.high;
      const bool isInside = at >= 0 && at < axis.extent;
      if (isInside || rule != EdgeRule::constant)
        read.insert(isInside ? at : foldIndex(rule, at, axis.extent));
    }
    const auto [near, far] = axis.reachOf({position, position + 1});
    BOOST_REQUIRE_EQUAL(near.size() + far.size(), read.size());
    for (const std::ptrdiff_t index : read) {
      const Range one = Range{0, 1}.shifted(static_cast<std::size_t>(index));
      BOOST_REQUIRE(near.contains(one) || far.contains(one));
    }
  }
}

// Only a GPU's kernel reads on the rim.
BOOST_AUTO_TEST_CASE(aReadOnTheRimAgreesWithTheGeneralOne) {
  const std::vector<int> values = counting(12);
  for (unsigned faces = 0; faces < 256; ++faces) {
    const auto rule = [&](unsigned face) { return static_cast<EdgeRule>(faces >> 2 * face & 3U); };
    const Field<int> field{.axes = {{{.extent = 3, .low = rule(0), .high = rule(1)},
                                     {.extent = 4, .low = rule(2), .high = rule(3)}}},
                           .strides = {1, 3},
                           .constants = {-1, -2, -3, -4},
                           .near = values.data(),
                           .nearEnd = 2,
                           .far = &values[6],
                           .farBegin = 2};
    for (std::ptrdiff_t k = 0; k < 70; ++k) {
      const PerAxis position{k % 7 - 2, k / 7 - 3};
      BOOST_REQUIRE_EQUAL(field.readOnRim(2, position), field.read(2, position));
    }
  }
}

BOOST_AUTO_TEST_CASE(aBoxIsCutWhereItsGridIs) {
  const Region box{.base = 5, .grid = {2, {6, 10}}, .origin = {1, 2}, .shape = {2, {4, 3}}};
  BOOST_CHECK(box.hullOf({2, 7}) == (Range{19, 38}));
  BOOST_CHECK(box.runsOf({2, 7}) == (std::vector<Range>{{19, 20}, {27, 30}, {37, 38}}));
  BOOST_CHECK_EQUAL(box.positionAt(35), 6);
  BOOST_CHECK(
      box.avoids({.base = 25, .grid = {2, {4, 10}}, .origin = {0, 5}, .shape = {2, {4, 5}}}));
  BOOST_CHECK(
      !box.avoids({.base = 25, .grid = {2, {4, 10}}, .origin = {2, 4}, .shape = {2, {1, 1}}}));
}

BOOST_AUTO_TEST_SUITE_END()
