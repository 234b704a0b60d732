#include <barrier>
#include <mirrored/runtime/emulator.hpp>
#include <mirrored/skeletons/inputs/gathered.hpp>
#include <thread>

#include "buffers.hpp"

namespace {

constexpr std::size_t kElements = std::size_t{1} << 20;
constexpr std::size_t kThreads = 8;

/// What `work(thread)` gives on each thread.
template <class Work>
std::vector<std::size_t> inThreads(Work work) {
  std::vector<std::size_t> results(kThreads);
  std::vector<std::thread> threads;
  threads.reserve(kThreads);
  for (std::size_t t = 0; t < kThreads; ++t) {
    threads.emplace_back([&, t] { results[t] = static_cast<std::size_t>(work(t)); });
  }
  for (std::thread& thread : threads) thread.join();
  return results;
}

}  // namespace

BOOST_FIXTURE_TEST_SUITE(threads, Fresh)

BOOST_AUTO_TEST_CASE(readersDownloadEachByteOnce) {
  Ints v(kElements);
  deviceFill(v, 1);
  const Ints& shared = v;
  const auto sums = inThreads([&](std::size_t thread) {
    if (thread % 4 == 3) return std::accumulate(shared.begin(), shared.end(), 0);
    int sum = 0;
    for (std::size_t i = 0; i < kElements; ++i) sum += shared[i];
    return sum;
  });
  CHECK_SAME(sums, std::vector(kThreads, kElements));
  CHECK_TRAFFIC(.down = kElements * sizeof(int));
}

BOOST_AUTO_TEST_CASE(writersOfDistinctElementsLoseNothing) {
  Ints v(kShared);
  deviceFill(v, 1);
  inThreads([&](std::size_t thread) {
    for (std::size_t i = thread; i < kShared; i += kThreads) {
      if (thread % 2 == 0) {
        v[i] += 1;
      } else {
        v.set(i, 2);
      }
    }
    return 0;
  });
  BOOST_CHECK_EQUAL(deviceSum(v), 2 * kShared);
}

BOOST_AUTO_TEST_CASE(oneThreadWritesElementsWhileAnotherMapsTheRestOfTheirBlock) {
  constexpr int kRounds = 2000;
  constexpr std::size_t kBlock = kBlockBytes / sizeof(int);
  Ints v(4 * kBlock);
  const Slice<int> tail = v.slice(kBlock + 100, 2 * kBlock);
  {
    const std::jthread writer([&] {
      for (int round = 0; round < kRounds; ++round) v[kBlock] += 1, v[0] += 1;
    });
    for (int round = 0; round < kRounds; ++round) deviceAdd(tail, tail.get(0) == round ? 1 : 0);
  }
  BOOST_CHECK_EQUAL(deviceSum(v), (2 + 2 * kBlock) * kRounds);
}

BOOST_AUTO_TEST_CASE(gathersShareAnIndexWhileOtherElementsOfTheirArrayAreWritten) {
  Ints v(counting(kLarge));
  const Ints index{0, 100'000, 200'000};
  const Slice<const int> read = v.slice(0, 250'000);
  const auto wrongSums = inThreads([&](std::size_t thread) {
    int wrong = 0;
    for (int round = 0; round < 50; ++round) {
      deviceFill(v.slice(260'000 + thread, 1), round);
      wrong += mirrored::reduce(mirrored::gathered(read, index)) != 300'000;
    }
    return wrong;
  });
  CHECK_SAME(wrongSums, std::vector<std::size_t>(kThreads));
}

BOOST_AUTO_TEST_CASE(skeletonsShareInputsAndAMemoryLimit) {
  const Ints input(kShared, 1);
  context.setMemoryLimit(2 * kShared * sizeof(int));
  const auto sums = inThreads([&](std::size_t /*thread*/) {
    Ints own = input;
    for (int round = 0; round < 10; ++round) deviceAdd(own, deviceSum(input) == kShared ? 1 : 0);
    return std::accumulate(own.cbegin(), own.cend(), 0);
  });
  CHECK_SAME(sums, std::vector(kThreads, 11 * kShared));
}

BOOST_AUTO_TEST_CASE(readersOfEveryKindMeetSkeletonsAndEviction) {
  if (copies() && !context.isCuda()) mirrored::Emulator(context).shuffle(1);
  Ints v(kShared);
  const Ints& shared = v;
  int value = 0;
  const auto change = [&]() noexcept {
    context.setMemoryLimit(value % 2 == 0 ? SIZE_MAX : kShared * sizeof(int));
    deviceFill(v, ++value);
  };
  std::barrier round(kThreads, change);
  const auto errors = inThreads([&](std::size_t thread) {
    int wrong = 0;
    for (std::size_t k = 0; k < 24; ++k) {
      round.arrive_and_wait();
      const auto part = shared.slice(thread * 9000 + k, 20'000);
      const std::function<std::int64_t()> sums[] = {
          [&] { return deviceSum(part); },
          [&] { return deviceSum(Ints(shared).slice(0, part.size())); },
          [&] { return std::accumulate(part.begin(), part.end(), 0); },
          [&] { return part.hostRead()[777] * 20'000; },
          [&] { return (part[0] + part.get(19'999)) * 10'000; }};
      wrong += sums[(thread + k) % std::size(sums)]() == value * 20'000L ? 0 : 1;
      static_cast<void>(context.stats());
    }
    return wrong;
  });
  CHECK_SAME(errors, std::vector<std::size_t>(kThreads));
}

BOOST_AUTO_TEST_CASE(aCopyIsRightThoughItsSourceMovesMeanwhile) {
  constexpr std::size_t kHalf = 50'000;
  Ints source(2 * kHalf);
  source.distribute(Distribution::single(0));
  int value = 0;
  const auto change = [&]() noexcept {
    std::ranges::fill(source.hostWrite(), ++value);
    deviceFill(source.slice(0, kHalf), value);
  };
  std::barrier round(kThreads, change);
  const auto errors = inThreads([&](std::size_t thread) {
    int wrong = 0;
    Ints copy(source.size());
    for (int k = 0; k < 30; ++k) {
      std::ranges::fill(copy.hostWrite(), -1);
      copy.copyHostToDevice();  // an upload for the assignment to wait for
      round.arrive_and_wait();
      if (thread % 4 == 0) {
        source.releaseDevice();
        continue;
      }
      copy = source;
      wrong += copy.get(0) == value && copy.get(kHalf) == value ? 0 : 1;
    }
    return wrong;
  });
  CHECK_SAME(errors, std::vector<std::size_t>(kThreads));
}

BOOST_AUTO_TEST_CASE(hostMovesAreRightThoughOtherThreadsEvictMeanwhile) {
  constexpr std::size_t kHalf = 40'000;
  context.setMemoryLimit(kThreads * kHalf * sizeof(int) / 2);
  const auto errors = inThreads([&](std::size_t thread) {
    int wrong = 0;
    for (int k = 0; k < 10; ++k) {
      std::vector<int> model = counting(2 * kHalf);
      Ints v(model);
      v.distribute(Distribution::single(0));
      deviceAdd(v.slice(thread % 2 * kHalf, kHalf), 0);
      v.reserve(3 * kHalf);
      v.eraseAt(5, 900), model.erase(model.begin() + 5, model.begin() + 905);
      v.insertAt(7, 2000, k), model.insert(model.begin() + 7, 2000, k);
      wrong += std::ranges::equal(Ints(v).hostRead(), model) ? 0 : 1;
    }
    return wrong;
  });
  CHECK_SAME(errors, std::vector<std::size_t>(kThreads));
}

BOOST_AUTO_TEST_CASE(eachThreadWorksOnItsOwnSliceOnBothSides) {
  constexpr std::size_t kLength = 3001;  // neighbours share blocks
  constexpr int kRounds = 40;
  Ints v(kThreads * kLength);
  v.distribute(uneven());
  inThreads([&](std::size_t thread) {
    Slice<int> own = v.slice(thread * kLength, kLength);
    for (int round = 0; round < kRounds; ++round) {
      deviceAdd(own, 1);
      if (thread % 2 == 0) {
        for (std::size_t i = 0; i < kLength; ++i) own[i] += 1;
      } else {
        for (int& x : own.hostReadWrite()) ++x;
      }
    }
    return 0;
  });
  CHECK_SAME(v, std::vector<int>(v.size(), 2 * kRounds));
}

BOOST_AUTO_TEST_CASE(containersAndBuffersComeAndGoUnderALimit) {
  context.setMemoryLimit(100'000);
  const auto errors = inThreads([&](std::size_t thread) {
    int wrong = 0;
    for (int round = 1; round <= 30; ++round) {
      Ints own(5000, round);
      own.distribute(uneven());
      deviceAdd(own, 1);
      const DeviceBuffer<int> buffer(counting(100), context, static_cast<int>(thread) % devices);
      own.resize(6000);
      wrong += deviceSum(own) == 5000L * (round + 1) && contentsOf(buffer) == counting(100) ? 0 : 1;
    }
    return wrong;
  });
  CHECK_SAME(errors, std::vector<std::size_t>(kThreads));
}

BOOST_AUTO_TEST_SUITE_END()
