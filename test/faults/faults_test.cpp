// Each step of each public operation is made to fail in turn.

#include "operations.hpp"

namespace faults {
namespace {

using mirrored::DeviceError;
using mirrored::Fault;

enum class Outcome : std::uint8_t { done, outOfMemory, deviceError };

/// What is either old or new after a `DeviceError`.
enum class Whole : std::uint8_t { everything, eachContainer, eachElement };

bool isOldOrNew(const std::vector<int>& now, const std::vector<int>& before,
                const std::vector<int>& after) {
  for (std::size_t i = 0; i < now.size() && now.size() == before.size(); ++i) {
    if (now[i] != before[i] && (i >= after.size() || now[i] != after[i])) return false;
  }
  return now.size() == before.size();
}

/// An operation from one start, and what it does when nothing fails.
class Trial {
 public:
  Trial(const Operation& operation, Whole whole, int devices, Start start)
      : operation_(operation),
        whole_(whole),
        spec_("emulated:" + std::to_string(devices)),
        start_(start) {
    before_ = Scene(Context(spec_), start).values();
    Scene scene(Context(spec_), start);
    operation.run(scene);
    after_ = scene.values();
  }

  /// Returns how many steps there were to fail.
  std::size_t failEachStep(Fault fault, bool lasts) const {
    for (std::size_t nth = 1;; ++nth) {
      BOOST_TEST_INFO_SCOPE(
          operation_.name << " on " << spec_ << ", start " << static_cast<int>(start_) << ", fault "
                          << static_cast<int>(fault) << (lasts ? " from " : " at ") << nth);
      const Context context(spec_);
      const bool struck = failStep(context, fault, nth, lasts);
      for (int device = 0; device < context.deviceCount(); ++device) {
        BOOST_REQUIRE_EQUAL(context.allocatedBytes(device), 0);
      }
      BOOST_REQUIRE_EQUAL(Emulator(context).liveAllocations(), 0);
      if (!struck) return nth - 1;
    }
  }

 private:
  bool failStep(const Context& context, Fault fault, std::size_t nth, bool lasts) const {
    const Emulator emulator(context);
    if (nth % 2 == 0) emulator.shuffle(nth);
    Scene scene(context, start_);
    if (fault == Fault::trap) scene.span.copyDeviceToHost();  // or its end would be reported
    lasts ? emulator.failFrom(fault, nth) : emulator.failOnce(fault, nth);
    const Outcome outcome = attempt(scene, fault);
    emulator.stopFailing();
    if (emulator.failures() == 0) {
      BOOST_REQUIRE(outcome == Outcome::done);
      return false;
    }
    // Only a lack of memory can be made up for, and only a trap shows later.
    BOOST_REQUIRE(outcome != Outcome::done || (fault != Fault::copy && fault != Fault::launch));
    fault == Fault::trap ? checkAfterTrap(scene, outcome) : checkRecovery(scene, outcome);
    return true;
  }

  Outcome attempt(Scene& scene, Fault fault) const {
    const bool lacksMemory = fault == Fault::allocation || fault == Fault::hostAllocation;
    try {
      operation_.run(scene);
      return Outcome::done;
    } catch (const OutOfMemory&) {
      BOOST_REQUIRE(lacksMemory);
      return Outcome::outOfMemory;
    } catch (const DeviceError& error) {
      BOOST_REQUIRE(says(lacksMemory ? "partly written" : "as was asked for")(error));
      return Outcome::deviceError;
    }
  }

  void checkValues(std::size_t k, const std::vector<int>& now, Outcome outcome) const {
    BOOST_TEST_INFO("thing " << k);
    if (outcome == Outcome::deviceError && whole_ == Whole::eachElement) {
      BOOST_REQUIRE(isOldOrNew(now, before_[k], after_[k]));
    } else if (outcome == Outcome::deviceError && whole_ == Whole::eachContainer) {
      BOOST_REQUIRE(now == before_[k] || now == after_[k]);
    } else {
      BOOST_REQUIRE(now == (outcome == Outcome::done ? after_ : before_)[k]);
    }
  }

  // Each device must have what the host has, and the operation must work the next time.
  void checkRecovery(Scene& scene, Outcome outcome) const {
    scene.context.setMemoryLimit(SIZE_MAX);
    Values onDevices;
    for (int device = 0; device < scene.devices; ++device) {
      for (const Slice<int>& mirror : scene.mirrors()) {
        const auto view = mirror.deviceRead(device);
        onDevices.emplace_back(view.begin(), view.end());
      }
    }
    const Values now = scene.values();
    for (std::size_t k = 0; k < now.size(); ++k) checkValues(k, now[k], outcome);
    for (std::size_t k = 0; k < onDevices.size(); ++k) BOOST_REQUIRE(onDevices[k] == now[k % 4]);
    if (outcome == Outcome::done) return;
    operation_.run(scene);
    if (now == before_) BOOST_REQUIRE(scene.values() == after_);
  }

  // However often it is tried, a read gives the right values or throws.
  void checkAfterTrap(Scene& scene, Outcome outcome) const {
    const auto readers = scene.readers();
    for (std::size_t k = 0; k < 2 * readers.size(); ++k) {
      try {
        checkValues(k / 2, readers[k / 2](), outcome);
      } catch (const DeviceError& error) {
        BOOST_REQUIRE(says("trapped")(error));
      }
    }
    BOOST_REQUIRE_THROW(scene.context.synchronize(), DeviceError);
  }

  const Operation& operation_;
  Whole whole_;
  std::string spec_;
  Start start_;
  Values before_;
  Values after_;
};

std::size_t failEverything(const Operation& operation, Whole whole) {
  constexpr std::pair<int, Start> kStarts[] = {{3, Start::onHost},
                                               {3, Start::onDevices},
                                               {1, Start::mixed},
                                               {4, Start::mixed},
                                               {1, Start::mixedUnderALimit},
                                               {3, Start::mixedUnderALimit},
                                               {3, Start::mixedWithoutLinks}};
  std::size_t injected = 0;
  for (const auto& [devices, start] : kStarts) {
    BOOST_TEST_CHECKPOINT(operation.name << " on " << devices << ", start "
                                         << static_cast<int>(start));
    const Trial trial(operation, whole, devices, start);
    for (const Fault fault : {Fault::allocation, Fault::hostAllocation}) {
      injected += trial.failEachStep(fault, false) + trial.failEachStep(fault, true);
    }
    for (const Fault fault : {Fault::copy, Fault::launch, Fault::trap}) {
      injected += trial.failEachStep(fault, false);
    }
  }
  return injected;
}

void failAll(std::span<const Operation> operations, Whole whole) {
  std::size_t injected = 0;
  for (const Operation& operation : operations) injected += failEverything(operation, whole);
  BOOST_CHECK_GT(injected, 10 * operations.size());
  BOOST_TEST_MESSAGE(injected << " faults in " << operations.size() << " operations");
}

}  // namespace

BOOST_AUTO_TEST_CASE(aFailedOperationChangesNothing) { failAll(kAllOrNothing, Whole::everything); }

BOOST_AUTO_TEST_CASE(aFailedWriteLeavesEachElementOldOrNew) {
  failAll(kPiecewise, Whole::eachElement);
}

BOOST_AUTO_TEST_CASE(aFailureWithTwoResultsLeavesEachOldOrNew) {
  failAll(kTwoResults, Whole::eachContainer);
}

}  // namespace faults
