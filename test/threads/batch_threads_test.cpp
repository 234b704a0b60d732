// What other threads may do while one has a launch batch open.

#include <mirrored/runtime/emulator.hpp>
#include <semaphore>
#include <thread>

#include "batched.hpp"
#include "support.hpp"

namespace batch_threads {

constexpr std::size_t kCount = 3000;
constexpr int kCalls = 100;

struct SharedVector : Fresh {
  SharedVector() {
    if (isEmulated(own)) mirrored::Emulator(own).shuffle(1);
    v.distribute(uneven());
  }

  /// Adds to the first half in a batch, for as long as another thread calls `other` with each
  /// round.
  void batchBeside(const std::function<bool(int)>& other) {
    constexpr int kRounds = 40;
    std::atomic<bool> isDone = false;
    std::counting_semaphore<> turns(0);
    int wrong = 0;
    int added = 0;
    {
      const std::jthread thread([&] {
        for (int round = 1; round <= kRounds; ++round) {
          turns.acquire();
          wrong += other(round) ? 0 : 1;
        }
        isDone = true;
      });
      const LaunchBatch batch(own);
      while (!isDone) {
        deviceAdd(first, 1);
        if (++added % 20 == 0) turns.release(), std::this_thread::yield();
      }
    }
    BOOST_CHECK_EQUAL(wrong, 0);
    CHECK_SAME(first.hostRead(), std::vector(kCount, added));
  }

  Context own{copies() ? specOf(devices) : "cpu"};
  Ints v{Ints(2 * kCount, own)};
  Slice<int> first = v.slice(0, kCount);
  Slice<int> second = v.slice(kCount, kCount);
};

BOOST_FIXTURE_TEST_SUITE(batchThreads, SharedVector)

BOOST_AUTO_TEST_CASE(anotherThreadSeesWhatIsHeld) {
  const std::function<std::int64_t()> readers[] = {[&] { return v.get(kCount); },
                                                   [&] { return v.hostRead()[7]; },
                                                   [&] { return deviceSum(v) / std::ssize(v); },
                                                   [&] {
                                                     const LaunchBatch batch(own);
                                                     return Ints(v).get(0);
                                                   }};
  const LaunchBatch batch(own);
  int added = 0;
  for (const auto& read : readers) {
    for (int k = 0; k < kCalls || (mustReplay(own) && batchStateOf(own).held == 0); ++k)
      deviceAdd(v, 1), ++added;
    std::int64_t seen = 0;
    std::thread([&] { seen = read(); }).join();
    BOOST_CHECK_EQUAL(seen, added);
  }
}

BOOST_AUTO_TEST_CASE(aThreadWithNoBatchHasNothingHeld) {
  const LaunchBatch batch(own);
  std::thread([&] {
    for (int k = 0; k < kCalls; ++k) deviceAdd(v, 1);
  }).join();
  BOOST_CHECK_EQUAL(batchStateOf(own).held + batchStateOf(own).inGraphs, 0);
  BOOST_CHECK_EQUAL(v.get(0), kCalls);
}

BOOST_AUTO_TEST_CASE(anotherThreadMapsAndReadsTheSameVector) {
  batchBeside([&](int round) {
    deviceAdd(second, 1);
    return second.get(9) == round && deviceSum(second) == round * std::ssize(second);
  });
}

BOOST_AUTO_TEST_CASE(anotherThreadWaitsEvictsAndFrees) {
  batchBeside([&](int round) {
    Ints temporary(kCount, own);
    deviceFill(temporary, round);
    own.synchronize();
    own.setMemoryLimit(round % 4 == 0 ? kCount * sizeof(int) : SIZE_MAX);
    return temporary.get(0) == round;
  });
}

BOOST_AUTO_TEST_CASE(anotherThreadHasBatchesOfItsOwn) {
  batchBeside([&](int round) {
    LaunchBatch batch(own);
    for (int k = 0; k < 20; ++k) deviceAdd(second, 1);
    if (round % 3 == 0) batch.flush();
    return round % 2 == 0 || second.get(9) == 20 * round;
  });
}

BOOST_AUTO_TEST_SUITE_END()

}  // namespace batch_threads
