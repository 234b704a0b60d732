// What a batcher holds, replays and keeps, for commands that only note their turn.

#include <random>

#include "device/batch/batcher.hpp"
#include "device/device_block.hpp"
#include "device/emulated/emulated_backend.hpp"
#include "support.hpp"

namespace batcher_test {

using namespace mirrored::detail;
using namespace std::chrono_literals;

struct Counts final : BatchListener {
  void noteCommand(bool isHeld) override { held += isHeld ? 1 : 0; }
  void recordIssue(const CommandList& list, const GraphCache::Ready& ready, Stream& /*stream*/,
                   const std::function<void()>& issue) override {
    issue();
    if (ready.graph == nullptr) return;
    replayed += list.size();
    graphs += ready.isNew ? 1 : 0;
    madeCommands += ready.isNew ? list.size() : 0;
    updates += ready.updates;
  }
  void noteBreak(const char* /*cause*/) override {}
  void noteWait() override {}

  std::size_t held = 0;
  std::size_t replayed = 0;
  std::size_t graphs = 0;
  std::size_t madeCommands = 0;
  std::size_t updates = 0;
};

/// An open batch on one emulated device. At its end, each command must have run once, in order and
/// with its own argument.
struct OpenBatch {
  OpenBatch() { batcher.open(std::this_thread::get_id()); }
  OpenBatch(const OpenBatch&) = delete;
  OpenBatch& operator=(const OpenBatch&) = delete;
  ~OpenBatch() {
    if (batcher.isOpen()) batcher.close(std::this_thread::get_id());
    device.machine().queues.runAll();
    CHECK_SAME(ran, given);
  }

  void submit(std::size_t shape, std::size_t argument = 0) {
    given.push_back(argument);
    const auto note = [this](std::span<const std::byte> bytes) {
      std::ranges::copy(bytes, reinterpret_cast<std::byte*>(&ran.emplace_back()));
    };
    device.submit({{.blocks = static_cast<unsigned>(shape),
                    .arguments = std::as_bytes(std::span(&argument, 1))},
                   note});
    mostHeld = std::max(mostHeld, batcher.heldCount());
  }

  void pass(Clock::duration time) { device.machine().clock = device.now() + time; }

  std::size_t liveBlocks() {
    device.machine().queues.runAll();
    return device.machine().heap.blockCount();
  }

  std::vector<std::size_t> given;
  std::vector<std::size_t> ran;
  std::size_t mostHeld = 0;
  Backends devices = openEmulatedDevices(1);
  EmulatedBackend& device = static_cast<EmulatedBackend&>(*devices.front());
  OwnedMutex mutex;
  Counts counts;
  Batcher batcher{devices, mutex, &counts};
};

BOOST_FIXTURE_TEST_SUITE(batcher, OpenBatch)

BOOST_AUTO_TEST_CASE(loopsSettleIntoFewGraphs) {
  constexpr std::size_t kCommands = 7000;
  for (const std::size_t period : {1, 5, 7, 70, 500}) {
    BOOST_TEST_INFO_SCOPE("period " << period);
    OpenBatch loop;
    const auto run = [&] {
      for (std::size_t k = 0; k < kCommands; ++k) loop.submit(k % period, k / period % 2);
    };
    run();
    const Counts settled = std::exchange(loop.counts, {});
    BOOST_TEST_MESSAGE("period " << period << ": " << settled.replayed << " replayed by "
                                 << settled.graphs << " graphs, with " << settled.updates
                                 << " updates");
    BOOST_CHECK_LE(settled.graphs, 2 + period / 16);
    BOOST_CHECK_GE(settled.replayed, kCommands - 100 - 3 * period);
    run();
    BOOST_CHECK_EQUAL(loop.counts.held, kCommands);
    BOOST_CHECK_GE(loop.counts.replayed, kCommands - Rhythm::kLongest);
    BOOST_CHECK_EQUAL(loop.counts.graphs, 0);
    if (period < 10) BOOST_CHECK_EQUAL(settled.updates + loop.counts.updates, 0);
  }
}

BOOST_AUTO_TEST_CASE(onlyArgumentsThatChangedAreUpdated) {
  for (std::size_t k = 0; k < 2000; ++k) submit(k % 4, k % 4 == 0 ? k : 0);
  BOOST_CHECK_EQUAL(counts.updates, (counts.replayed - counts.madeCommands) / 4);
  BOOST_CHECK_GT(counts.updates, 450);
}

BOOST_AUTO_TEST_CASE(runsBetweenWaitsAreReplayedFromTheSecondOn) {
  for (std::size_t run = 0; run < 10; ++run) {
    for (std::size_t k = 0; k < 10; ++k) submit(k, run);
    batcher.flush();
    BOOST_CHECK_EQUAL(batcher.heldCount(), 0);
  }
  BOOST_CHECK_EQUAL(counts.graphs, 2);  // of 4 and 5, after one command that starts the device
  BOOST_CHECK_EQUAL(counts.replayed, 9 * 9);
}

BOOST_AUTO_TEST_CASE(newShapesAreNeverHeld) {
  for (std::size_t k = 0; k < 3 * HashSet::kCapacity; ++k) submit(k, k);
  BOOST_CHECK_EQUAL(counts.held + counts.graphs, 0);
}

BOOST_AUTO_TEST_CASE(fewShapesInNoOrderMakeFewGraphs) {
  constexpr std::size_t kCommands = 30'000;
  for (const std::size_t shapes : {2, 5, 50}) {
    BOOST_TEST_INFO_SCOPE(shapes << " shapes");
    OpenBatch noise;
    std::mt19937 random(1);
    for (std::size_t k = 0; k < kCommands; ++k) noise.submit(random() % shapes, k);
    BOOST_TEST_MESSAGE(shapes << " shapes: " << noise.counts.held << " held, "
                              << noise.counts.madeCommands << " made into graphs");
    BOOST_CHECK_LT(noise.counts.held, kCommands * (shapes == 2 ? 6 : 3) / 10);
    BOOST_CHECK_LT(noise.counts.madeCommands, kCommands / 25);
  }
}

BOOST_AUTO_TEST_CASE(aLongVariedProgramKeepsABoundedAmount) {
  std::size_t mostKept = 0;
  for (std::size_t phase = 0; phase < 250; ++phase) {
    const std::size_t period = 1 + phase % 23;
    for (std::size_t k = 0; k < 300; ++k) submit(100 * phase + k % period, k);
    mostKept = std::max(mostKept, batcher.graphs().commandCount());
  }
  BOOST_TEST_MESSAGE(counts.replayed << " of " << given.size() << " were replayed");
  BOOST_CHECK_LE(mostHeld, Rhythm::kLongest);
  BOOST_CHECK_GT(counts.madeCommands, GraphCache::kMostCommands);
  BOOST_CHECK_LE(mostKept, GraphCache::kMostCommands);
}

BOOST_AUTO_TEST_CASE(aLoopIsReplayedWhateverCameBeforeIt) {
  std::mt19937 random(2);
  for (std::size_t k = 0; k < 20'000; ++k) submit(random() % 5);
  counts = {};
  for (std::size_t k = 0; k < 7000; ++k) submit(k % 5);
  BOOST_TEST_MESSAGE(counts.replayed << " were replayed");
  BOOST_CHECK_GT(counts.replayed, 5000);
}

BOOST_AUTO_TEST_CASE(slowCallsAreNotLeftHeld) {
  for (std::size_t k = 0; k < 200; ++k) submit(0);
  for (std::size_t k = 0; k < 100; ++k) {
    pass(1ms);
    submit(0, k);
    if (k > 1) BOOST_REQUIRE_EQUAL(batcher.heldCount(), 0);
  }
}

BOOST_AUTO_TEST_CASE(whatAPauseWillFollowIsNotLeftHeld) {
  for (const std::size_t burst : {2, 7, 30, 100}) {
    BOOST_TEST_INFO_SCOPE("bursts of " << burst);
    OpenBatch loop;
    for (std::size_t round = 0; round < 20; ++round) {
      if (round == 10) loop.counts = {};
      for (std::size_t k = 0; k < burst; ++k) loop.submit(k % 3, round);
      if (round > 1) BOOST_REQUIRE_EQUAL(loop.batcher.heldCount(), 0);
      loop.pass(1ms);
    }
    BOOST_CHECK_GE(loop.counts.replayed, 10 * (burst - 2));
  }
}

BOOST_AUTO_TEST_CASE(callsThatBecomeQuickAreReplayedAgain) {
  for (std::size_t k = 0; k < 50; ++k) pass(1ms), submit(0);
  BOOST_CHECK_EQUAL(counts.replayed, 0);
  for (std::size_t k = 0; k < 1000; ++k) pass(2us), submit(0);
  BOOST_CHECK_GT(counts.replayed, 900);
}

BOOST_AUTO_TEST_CASE(anotherThreadsCommandGoesAfterWhatIsHeld) {
  for (std::size_t k = 0; k < 100; ++k) submit(0, k);
  BOOST_REQUIRE_GT(batcher.heldCount(), 0);
  std::thread([&] { submit(0, 100); }).join();
  BOOST_CHECK_EQUAL(batcher.heldCount(), 0);
}

BOOST_AUTO_TEST_CASE(freedMemoryIsUsedAgainByTheWorkLane) {
  const std::byte* const first = DeviceBlock::tryMake(device, 100, Lane::work)->data();
  BOOST_CHECK(DeviceBlock::tryMake(device, 100, Lane::work)->data() == first);
  BOOST_CHECK(DeviceBlock::tryMake(device, 200, Lane::work)->data() != first);
  BOOST_CHECK(DeviceBlock::tryMake(device, 100, Lane::upload)->data() != first);
}

BOOST_AUTO_TEST_CASE(spareMemoryIsBoundedAndEndsWithTheLastBatch) {
  std::size_t most = 0;
  for (std::size_t bytes = 1; bytes < 1000; ++bytes) {
    BOOST_REQUIRE(DeviceBlock::tryMake(device, bytes, Lane::work) != nullptr);
    most = std::max(most, liveBlocks());
  }
  BOOST_CHECK_EQUAL(most, 128);
  BOOST_REQUIRE(DeviceBlock::tryMake(device, std::size_t{65} << 20, Lane::work) != nullptr);
  BOOST_CHECK_EQUAL(liveBlocks(), 0);

  batcher.open(std::this_thread::get_id());
  BOOST_REQUIRE(DeviceBlock::tryMake(device, 1, Lane::work) != nullptr);
  for (const std::size_t left : {1, 0}) {
    batcher.close(std::this_thread::get_id());
    BOOST_CHECK_EQUAL(liveBlocks(), left);
  }
}

BOOST_AUTO_TEST_SUITE_END()

}  // namespace batcher_test
