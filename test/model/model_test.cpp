// Seeded random programs over the public interface, against a serial model and a budget of bytes.
// MODEL_OPERATIONS sets how many steps run, apart from those of loops.

#include "algorithm_steps.hpp"
#include "batch_steps.hpp"
#include "device_steps.hpp"
#include "host_steps.hpp"
#include "input_steps.hpp"

namespace model {
namespace {

constexpr std::array kSteps{touchElements,
                            touchElements,
                            loopOverElements,
                            setDensely,
                            changeRange,
                            readRange,
                            writeThroughAKeptPointer,
                            resizeVector,
                            resizeOften,
                            insertOrErase,
                            shiftElements,
                            shiftElements,
                            copyOrSwap,
                            useTheGrid,
                            handTheSpanBack,
                            handTheSpanBack,
                            mapOthers,
                            mapOthers,
                            mapTwoOutputs,
                            mapAFreshUpload,
                            reduceOnce,
                            reduceOnce,
                            scanPart,
                            selectIntoAVector,
                            sampleTheTexture,
                            applyStencil,
                            reduceLines,
                            mapBetweenBoxes,
                            packBetweenUploads,
                            mapScaledWindows,
                            gatherElements,
                            workOnSegments,
                            workAroundSegments,
                            sortParts,
                            combineByIndex,
                            keepUnique,
                            workOnRuns,
                            searchParts,
                            expandSegments,
                            runOwnKernel,
                            writeThroughAKeptDevicePointer,
                            exchangeWithTheBuffer,
                            workBesideAView,
                            redistribute,
                            redistribute,
                            moveExplicitly,
                            changeTheLimit,
                            openOrCloseABatch};

/// Steps that may leave all their work queued.
constexpr std::array kQueueingSteps{mapOthers,    mapOthers,        mapTwoOutputs, applyStencil,
                                    applyStencil, scanPart,         reduceLines,   mapBetweenBoxes,
                                    copyOrSwap,   mapScaledWindows, reduceOnce,    setAnElement};

Context contextFor(unsigned seed) {
  if (!isEmulated(Context::global())) return Context::global();
  const std::string spec = specOf(Context::global().deviceCount());
  return seed % 5 == 4 ? checkingContext(spec) : Context(spec);
}

// Queues that run only when awaited are the worst order for a missing wait before a read.
void disturb(World& w, unsigned seed) {
  const mirrored::Emulator emulator(w.context);
  if (seed % 4 != 0) emulator.shuffle(seed);
  w.budget.lacksLinks = seed % 3 == 1;
  for (int k = 0; w.budget.lacksLinks && k < 6; ++k) emulator.cutLink(w.anyDevice(), w.anyDevice());
}

void takeStep(World& w, void (*step)(World&)) {
  std::ranges::shuffle(w.order, w.random);
  try {
    step(w);
  } catch (const OutOfMemory&) {
    // An open view may hold all that the limit allows. Nothing has changed then.
    if (!w.budget.evicts || (step != workBesideAView && step != runOwnKernel)) throw;
  }
  w.budget.settle();
}

void takeAnyStep(World& w) { takeStep(w, kSteps.at(w.below(kSteps.size()))); }

// Each turn draws the same numbers, so it makes the same calls, on whatever was swapped into place.
void loopInABatch(World& w) {
  std::vector<void (*)(World&)> cycle(1 + w.below(3));
  for (auto& step : cycle) {
    step = w.below(8) == 0 ? kSteps.at(w.below(kSteps.size()))
                           : kQueueingSteps.at(w.below(kQueueingSteps.size()));
  }
  const bool swaps = w.below(4) != 0;
  const std::size_t period = 4 + w.below(w.coin() ? 8 : 40);
  const std::size_t turns = period * (period < 12 ? 5 : 2) + w.below(period);
  const std::mt19937 start(w.anyValue());
  const LaunchBatch batch(w.context);
  for (std::size_t turn = 1; turn <= turns; ++turn, ++w.turn) {
    const std::mt19937 outside = std::exchange(w.random, start);
    std::ranges::sort(w.order);
    for (const auto step : cycle) takeStep(w, step);
    w.random = outside;
    if (swaps) swapTwins(w.anyVector(), w.anyVector());
    if (turn % period == 0) w.coin() ? takeAnyStep(w) : takeStep(w, flushOrPause);
  }
  takeAnyStep(w);
}

struct Tally {
  std::size_t steps = 0;
  std::size_t programsWithGraphs = 0;
};

void runProgram(unsigned seed, Tally& tally) {
  const bool isHuge = seed % 256 == 50;
  const bool isLarge = seed % 32 == 31;
  const std::size_t steps = isHuge ? 18 : isLarge ? 40 : 150;
  const Context context = contextFor(seed);
  context.setMemoryLimit(SIZE_MAX);
  {
    World w(seed, context, isHuge ? World::kOverlapped : isLarge ? 270'000 : 5000);
    if (isEmulated(context)) disturb(w, seed);
    for (std::size_t step = 0; step < steps; ++step) {
      isHuge&& step % 3 == 0 ? takeStep(w, mapAFreshUpload) : takeAnyStep(w);
      if (!isHuge && !isLarge && w.below(steps) == 0) loopInABatch(w);
    }
    for (Twin& twin : w.twins) BOOST_REQUIRE(sameValues(twin.all(), twin.model));
    BOOST_REQUIRE(contentsOf(w.buffer) == w.bufferModel);
  }
  if (isEmulated(context)) BOOST_REQUIRE_EQUAL(mirrored::Emulator(context).liveAllocations(), 0);
  tally.steps += steps;
  tally.programsWithGraphs += batchStateOf(context).inGraphs != 0 ? 1 : 0;
}

}  // namespace
}  // namespace model

BOOST_FIXTURE_TEST_CASE(randomProgramsAgreeWithASerialModel, Fresh) {
  const char* const asked = std::getenv("MODEL_OPERATIONS");
  const std::size_t wanted = asked == nullptr ? 12'000 : std::stoul(asked);
  model::Tally tally;
  for (unsigned seed = 0; tally.steps < wanted; ++seed) {
    BOOST_TEST_CHECKPOINT("seed " << seed);
    BOOST_TEST_INFO_SCOPE("seed " << seed);
    model::runProgram(seed, tally);
  }
  BOOST_TEST_MESSAGE(tally.steps << " operations; " << tally.programsWithGraphs
                                 << " programs made graphs");
  if (isEmulated(context)) BOOST_CHECK_GE(tally.programsWithGraphs, tally.steps / 1000);
}
