// Seeded random programs over the public interface, against a serial model and a budget of bytes.
// MODEL_OPERATIONS sets how many steps run.

#include "algorithm_steps.hpp"
#include "device_steps.hpp"
#include "host_steps.hpp"
#include "input_steps.hpp"

namespace model {
namespace {

constexpr std::array kSteps{touchElements,
                            touchElements,
                            changeRange,
                            readRange,
                            writeThroughAKeptPointer,
                            resizeVector,
                            insertOrErase,
                            copyOrSwap,
                            useTheGrid,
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
                            changeTheLimit};

bool isEmulated() { return copies() && !Context::global().isCuda(); }

Context contextFor(unsigned seed) {
  if (!isEmulated()) return Context::global();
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

/// Returns the number of steps.
std::size_t runProgram(unsigned seed) {
  const bool isHuge = seed % 256 == 50;
  const bool isLarge = seed % 32 == 31;
  const std::size_t steps = isHuge ? 18 : isLarge ? 40 : 150;
  const Context context = contextFor(seed);
  context.setMemoryLimit(SIZE_MAX);
  {
    World w(seed, context, isHuge ? World::kOverlapped : isLarge ? 270'000 : 5000);
    if (isEmulated()) disturb(w, seed);
    for (std::size_t step = 0; step < steps; ++step)
      takeStep(w, isHuge && step % 3 == 0 ? mapAFreshUpload : kSteps.at(w.below(kSteps.size())));
    for (Twin& twin : w.twins) BOOST_REQUIRE(sameValues(twin.all(), twin.model));
    BOOST_REQUIRE(contentsOf(w.buffer) == w.bufferModel);
  }
  if (isEmulated()) BOOST_REQUIRE_EQUAL(mirrored::Emulator(context).liveAllocations(), 0);
  return steps;
}

}  // namespace
}  // namespace model

BOOST_FIXTURE_TEST_CASE(randomProgramsAgreeWithASerialModel, Fresh) {
  const char* const asked = std::getenv("MODEL_OPERATIONS");
  const std::size_t wanted = asked == nullptr ? 12'000 : std::stoul(asked);
  std::size_t done = 0;
  for (unsigned seed = 0; done < wanted; ++seed) {
    BOOST_TEST_CHECKPOINT("seed " << seed);
    BOOST_TEST_INFO_SCOPE("seed " << seed);
    done += model::runProgram(seed);
  }
  BOOST_TEST_MESSAGE(done << " operations");
}
