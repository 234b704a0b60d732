#include <thread>

#include "support.hpp"

namespace {

constexpr std::size_t kCount = std::size_t{1} << 20;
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
  Ints v(kCount);
  deviceFill(v, 1);
  const Ints& shared = v;
  const auto sums = inThreads([&](std::size_t thread) {
    if (thread % 4 == 3) return std::accumulate(shared.begin(), shared.end(), 0);
    int sum = 0;
    for (std::size_t i = 0; i < kCount; ++i) sum += shared[i];
    return sum;
  });
  CHECK_SAME(sums, std::vector(kThreads, kCount));
  CHECK_TRAFFIC(.down = kCount * sizeof(int));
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

BOOST_AUTO_TEST_SUITE_END()
