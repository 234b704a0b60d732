// Each step of a launch batch that has begun to replay is made to fail in turn.

#include <mirrored/mirrored.hpp>
#include <mirrored/runtime/emulator.hpp>

#include "batched.hpp"
#include "buffers.hpp"
#include "support.hpp"

namespace batch_faults {

using mirrored::DeviceError;
using mirrored::Emulator;
using mirrored::Fault;

constexpr std::size_t kCount = 120;

int blend(int left, int right, int call) { return (left + 2 * right + call) % 1009; }

/// The values of a loop's containers.
struct State {
  std::vector<int> now = counting(kCount);
  std::vector<int> next = counting(kCount);
  std::vector<int> total{0};
};

/// Stencils, reductions, copies and temporaries, and their serial model.
class Loop {
 public:
  static constexpr int kCallsInATurn = 4;

  explicit Loop(const Context& context)
      : now(counting(kCount), context), next(now), total(1, context), bystander(kCount, context) {
    for (Ints* const each : {&now, &next, &bystander}) each->distribute(evenly());
    deviceFill(bystander, 7);
  }

  void run(int turns) {
    for (int call = 0; call < turns * kCallsInATurn; ++call) {
      before = after;
      makeCall(call);
    }
    before = after;
  }

  /// Gives all three new values, some on the host and some on the devices.
  void rewrite() {
    deviceFill(now, 5);
    std::ranges::fill(next.hostWrite(), 6);
    total.set(0, 8);
    before = after = {std::vector(kCount, 5), std::vector(kCount, 6), {8}};
  }

  Ints now, next, total, bystander;
  State before;  ///< Without the last call, if that threw.
  State after;

 private:
  [[nodiscard]] Distribution evenly() const {
    return Distribution::weighted(
        std::vector<double>(static_cast<std::size_t>(now.context().deviceCount()), 1));
  }

  void makeCall(int call) {
    if (call % kCallsInATurn == 0) {
      for (std::size_t i = 0; i < kCount; ++i)
        after.next[i] =
            blend(after.now[(i + kCount - 1) % kCount], after.now[(i + 1) % kCount], call);
      const auto step = [call](mirrored::Window<int> w) { return blend(w[-1], w[1], call); };
      mirrored::stencil(next, step, now, 1, mirrored::Edge::wrap());
      now.swap(next), after.now.swap(after.next);
    } else if (call % kCallsInATurn == 1) {
      after.total[0] = std::accumulate(after.now.begin(), after.now.end(), 0);
      mirrored::reduceInto(total, now, 0);
    } else if (call % kCallsInATurn == 2) {
      after.next = after.now;
      const Ints temporary = now;
      deviceCopy(next, temporary);
    } else {
      for (int& x : after.now) ++x;
      deviceAdd(now, 1);
    }
  }
};

/// Reads each element on the host and on the devices. Returns how many of the reads threw.
std::size_t readAll(const Loop& loop) {
  constexpr std::size_t kStride = 13;
  std::size_t refusals = 0;
  const auto read = [&](const Ints& values, std::vector<int> State::* model) {
    for (std::size_t i = 0; i < values.size(); i += kStride) {
      for (const bool onHost : {false, true, true}) {
        try {
          const Slice<const int> one = values.slice(i, 1);
          const std::int64_t value = onHost ? one.hostRead()[0] : deviceSum(one);
          BOOST_REQUIRE(value == (loop.before.*model)[i] || value == (loop.after.*model)[i]);
        } catch (const DeviceError& error) {
          BOOST_REQUIRE(says("write them again")(error) || says("trapped")(error));
          ++refusals;
        }
      }
    }
  };
  read(loop.now, &State::now), read(loop.next, &State::next), read(loop.total, &State::total);
  return refusals;
}

template <std::invocable Call>
bool throws(const Call& call) {
  try {
    call();
    return false;
  } catch (const DeviceError&) {
    return true;
  } catch (const mirrored::OutOfMemory&) {
    return true;
  }
}

/// One failure, or all from it on.
struct Trial {
  static constexpr int kWarmTurns = 6;
  static constexpr int kTurns = 6;

  Fault fault;
  std::size_t nth;
  bool lasts;

  /// Returns whether there was such a step.
  [[nodiscard]] bool run(const Context& context) const {
    const Emulator emulator(context);
    if (nth % 2 == 0) emulator.shuffle(nth);
    Loop loop(context);
    std::size_t errors = 0;
    {
      LaunchBatch batch(context);
      for (int round = 0; round < 2; ++round) loop.run(kWarmTurns), batch.flush();
      BOOST_REQUIRE_GT(batchStateOf(context).inGraphs, 0);
      // The loop's temporary must be allocated again.
      static_cast<void>(emulator.liveAllocations());
      lasts ? emulator.failFrom(fault, nth) : emulator.failOnce(fault, nth);
      errors += throws([&] { loop.run(kTurns); });
      if (nth % 3 == 0) errors += throws([&] { batch.flush(); });
    }
    emulator.stopFailing();
    errors += throws([&] { context.synchronize(); });
    if (fault == Fault::trap && emulator.failures() != 0) {
      readAll(loop);
      BOOST_REQUIRE_THROW(context.synchronize(), DeviceError);
    } else {
      checkErrors(context, errors);
      checkRecovery(context, loop);
    }
    return emulator.failures() != 0;
  }

  // Only a lack of memory can be made up for.
  void checkErrors(const Context& context, std::size_t errors) const {
    const std::size_t failures = Emulator(context).failures();
    BOOST_REQUIRE_LE(errors, failures);
    if (fault != Fault::allocation) BOOST_REQUIRE_EQUAL(errors != 0, failures != 0);
    BOOST_REQUIRE_NO_THROW(context.synchronize());
  }

  static void checkRecovery(const Context& context, Loop& loop) {
    const std::size_t refusals = readAll(loop);
    if (batchStateOf(context).failures == 0) BOOST_REQUIRE_EQUAL(refusals, 0);
    BOOST_REQUIRE_EQUAL(deviceSum(loop.bystander), 7 * kCount);
    loop.rewrite();
    const LaunchBatch batch(context);
    loop.run(2);
    BOOST_REQUIRE_EQUAL(readAll(loop), 0);
  }
};

/// Returns how many flushes failed in all.
std::size_t failEachStep(Fault fault) {
  std::size_t failedFlushes = 0;
  for (const char* const spec : {"emulated:1", "emulated:3"}) {
    for (const bool lasts : {false, true}) {
      bool struck = true;
      for (std::size_t nth = 1; struck; ++nth) {
        BOOST_TEST_CHECKPOINT(spec << (lasts ? " from " : " at ") << nth);
        BOOST_TEST_INFO_SCOPE(spec << (lasts ? " from " : " at ") << nth);
        const Context context(spec);
        struck = Trial{fault, nth, lasts}.run(context);
        failedFlushes += batchStateOf(context).failures;
        BOOST_REQUIRE_EQUAL(Emulator(context).liveAllocations(), 0);
        BOOST_REQUIRE(struck || nth > 1);
      }
    }
  }
  return failedFlushes;
}

/// A batch that holds some increments of `written`.
struct Holding {
  Holding() {
    deviceFill(other, 7);
    for (; added < 100; ++added) deviceAdd(written, 1);
    BOOST_REQUIRE_GT(batchStateOf(context).held, 0);
  }

  void loseWhatIsHeld() {
    emulator.failOnce(Fault::launch);
    BOOST_CHECK_EXCEPTION(batch->flush(), DeviceError, says("held work could not be issued"));
  }

  Context context{"emulated:1"};
  Emulator emulator{context};
  Ints written{Ints(kCount, context)};
  Ints other{Ints(kCount, context)};
  std::unique_ptr<LaunchBatch> batch = std::make_unique<LaunchBatch>(context);
  int added = 0;
};

BOOST_AUTO_TEST_SUITE(batchFaults)

BOOST_AUTO_TEST_CASE(aFailedAllocationLosesNoWork) {
  BOOST_CHECK_EQUAL(failEachStep(Fault::allocation), 0);
}

BOOST_AUTO_TEST_CASE(aFailedCopyGivesNoWrongValue) {
  BOOST_CHECK_GT(failEachStep(Fault::copy), 50);
}

BOOST_AUTO_TEST_CASE(aFailedLaunchGivesNoWrongValue) {
  BOOST_CHECK_GT(failEachStep(Fault::launch), 50);
}

BOOST_AUTO_TEST_CASE(aTrapGivesNoWrongValue) { failEachStep(Fault::trap); }

BOOST_FIXTURE_TEST_CASE(aGraphThatCannotBeMadeIsIssuedSingly, Holding) {
  const std::size_t inGraphs = batchStateOf(context).inGraphs;
  deviceAdd(other, 1);
  emulator.failFrom(Fault::allocation);
  for (int k = 0; k < 100; ++k) deviceAdd(written, 1), deviceFill(other, k);
  batch->flush();
  BOOST_CHECK_GT(emulator.failures(), 0);
  BOOST_CHECK_EQUAL(batchStateOf(context).inGraphs, inGraphs);
  CHECK_SAME(written.hostRead(), std::vector(kCount, added + 100));
}

BOOST_FIXTURE_TEST_CASE(aFailedFlushThrowsOnce, Holding) {
  loseWhatIsHeld();
  BOOST_CHECK_NO_THROW(batch->flush());
  batch.reset();
  BOOST_CHECK_NO_THROW(context.synchronize());
}

BOOST_FIXTURE_TEST_CASE(aFailureAtTheEndOfABatchIsThrownByTheNextWait, Holding) {
  emulator.failOnce(Fault::launch);
  batch.reset();
  deviceAdd(other, 1);
  BOOST_CHECK_EXCEPTION(static_cast<void>(other.get(0)), DeviceError, says("as was asked for"));
  BOOST_CHECK_EQUAL(other.get(0), 8);
}

BOOST_FIXTURE_TEST_CASE(aBuffersDownloadIsSuchAWait, Holding) {
  mirrored::DeviceBuffer<int> buffer(1, context);
  for (int k = 0; k < 100; ++k) deviceAdd(written, 1);
  emulator.failOnce(Fault::launch);
  batch.reset();
  BOOST_CHECK_EXCEPTION(contentsOf(buffer), DeviceError, says("held work could not be issued"));
  BOOST_CHECK_NO_THROW(contentsOf(buffer));
}

BOOST_FIXTURE_TEST_CASE(aFailureInAnotherThreadReachesTheBatchsOwnToo, Holding) {
  emulator.failOnce(Fault::launch);
  bool threwThere = false;
  std::thread([&] { threwThere = throws([&] { deviceAdd(other, 1); }); }).join();
  BOOST_CHECK(threwThere);
  BOOST_CHECK_EXCEPTION(batch->flush(), DeviceError, says("held work could not be issued"));
  BOOST_CHECK_NO_THROW(batch->flush());
}

BOOST_FIXTURE_TEST_CASE(aReadThatFlushesInVainThrows, Holding) {
  emulator.failOnce(Fault::launch);
  BOOST_CHECK_THROW(static_cast<void>(written.get(0)), DeviceError);
  BOOST_CHECK_EXCEPTION(static_cast<void>(written.get(0)), DeviceError, says("write them again"));
}

BOOST_FIXTURE_TEST_CASE(lostElementsCannotBeReadUntilTheyAreWritten, Holding) {
  loseWhatIsHeld();
  BOOST_CHECK_THROW(deviceSum(written), DeviceError);
  BOOST_CHECK_THROW(deviceAdd(written, 1), DeviceError);
  BOOST_CHECK_THROW(static_cast<void>(written.deviceRead()), DeviceError);
  BOOST_CHECK_THROW(deviceSum(Ints(written)), DeviceError);

  deviceFill(written.slice(0, 50), 2);
  BOOST_CHECK_EQUAL(deviceSum(written.slice(0, 50)), 100);
  BOOST_CHECK_THROW(static_cast<void>(written.hostRead()), DeviceError);
  std::ranges::fill(written.slice(50, kCount - 50).hostWrite(), 2);
  BOOST_CHECK_EQUAL(deviceSum(written), 2 * kCount);
}

BOOST_FIXTURE_TEST_CASE(lostElementsMayBeReplacedByAssignment, Holding) {
  emulator.failOnce(Fault::launch);
  Ints& state = written;
  const Ints& checkpoint = other;
  // [recovery]
  try {
    batch->flush();
  } catch (const mirrored::DeviceError&) {
    state = checkpoint;  // what the batch was to write has no value until it is written again
  }
  // [recovery]
  BOOST_CHECK_EQUAL(deviceSum(written), 7 * kCount);
}

BOOST_FIXTURE_TEST_CASE(lostElementsMayBeReplacedByZeros, Holding) {
  loseWhatIsHeld();
  written.assign(kCount, 0);
  BOOST_CHECK_EQUAL(deviceSum(written), 0);
}

BOOST_FIXTURE_TEST_CASE(lostElementsDoNotStopOthersFromBeingEvicted, Holding) {
  loseWhatIsHeld();
  BOOST_CHECK_EQUAL(deviceSum(other), 7 * kCount);
  context.setMemoryLimit(context.allocatedBytes());
  const Ints third(kCount, 3, context);
  BOOST_CHECK_EQUAL(deviceSum(third), 3 * kCount);
  BOOST_CHECK_EQUAL(deviceSum(other), 7 * kCount);
  BOOST_CHECK_THROW(static_cast<void>(written.get(0)), DeviceError);
}

BOOST_FIXTURE_TEST_CASE(anInputOfLostWorkKeepsItsValue, Holding) {
  Ints gain(1, context);
  Ints copy(1, context);
  for (int k = 0; k < 100 || batchStateOf(context).held < 4; ++k)
    gain.set(0, k), deviceCopy(copy, gain);
  loseWhatIsHeld();
  BOOST_CHECK_GE(gain.get(0), 99);
  BOOST_CHECK_EQUAL(deviceSum(gain), gain.get(0));
}

BOOST_AUTO_TEST_CASE(lostHalosAreCopiedAgain) {
  const Context context("emulated:3");
  Loop loop(context);
  const auto step = [&] {
    const auto sum = [](mirrored::Window<int> w) { return w[-1] + w[1]; };
    mirrored::stencil(loop.next, sum, loop.now, 1, mirrored::Edge::wrap());
  };
  LaunchBatch batch(context);
  for (int round = 0; round < 4; ++round) {
    deviceFill(loop.now, round);
    batch.flush();
    if (round == 3) Emulator(context).failOnce(Fault::copy, 5);
    BOOST_CHECK_EQUAL(throws([&] { step(), batch.flush(); }), round == 3);
  }
  BOOST_REQUIRE_EQUAL(batchStateOf(context).failures, 1);
  step();
  CHECK_SAME(loop.next.hostRead(), std::vector(kCount, 6));
}

BOOST_AUTO_TEST_SUITE_END()

}  // namespace batch_faults
