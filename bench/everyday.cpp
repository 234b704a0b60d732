// Uses of a vector whose cost should not depend on its size, each at two sizes. They run on an
// emulated device, since the host's work is all that counts.

#include <atomic>
#include <cstdlib>
#include <thread>

#include "rows.hpp"

namespace bench {
namespace {

using Ints = mirrored::MirroredVector<int>;
using PlainInts = std::vector<int>;

template <class Array>
concept Stack = requires(Array& array) { array.pop_back(); };

std::string sized(const std::string& name, std::size_t count) {
  return name + ", " + withCommas(count);
}

template <Stack Array>
[[gnu::noinline]] long long drain(Array& array) {
  long long sum = 0;
  for (; !array.empty(); array.pop_back()) sum += array.back();
  return sum;
}

// The barrier keeps each pair from being optimised away.
template <Stack Array>
[[gnu::noinline]] long long pushAndPop(Array& array, std::size_t turns) {
  for (std::size_t k = 0; k < turns; ++k) {
    array.push_back(static_cast<int>(k));
    asm volatile("" ::: "memory");
    array.pop_back();
  }
  return static_cast<long long>(array.size());
}

template <Stack Array>
[[gnu::noinline]] long long growByOnes(Array& array) {
  const std::size_t count = array.size();
  array.clear();
  for (std::size_t i = 0; i < count; ++i) array.resize(i + 1);
  return array.back();
}

void sizeChanges(std::size_t count) {
  Ints ours(emulated());
  PlainInts plain;
  const auto refill = [&] {
    ours.assign(count, 1);
    ours.deviceRead().close();
  };
  const auto compareOn = [&](const char* name, double factor, auto run) {
    long long results[2] = {};
    compare({sized(name, count), 7}, {{"mirrored", [&] { results[0] = run(ours); }, {}, refill},
                                      {"`std::vector`", [&] { results[1] = run(plain); },
                                       atMost(factor), [&] { plain.assign(count, 1); }}});
    require(results[0] == results[1], name);
  };
  compareOn("`back()` and `pop_back()`", 5, [](auto& v) { return drain(v); });
  compareOn("a push and a pop in turn", 5, [&](auto& v) { return pushAndPop(v, count); });
  compareOn("`resize(i + 1)`", 10, [](auto& v) { return growByOnes(v); });
}

// The first turns, which copy or compare everything once, are not timed.
void checkedSizeChanges() {
  constexpr int kTurns = 10'000;
  constexpr std::size_t kFewer = 300'000;
  struct Point {
    int x;
  };
  setenv("MIRRORED_CHECK", "1", 1);
  const mirrored::Context checking("emulated:1");
  unsetenv("MIRRORED_CHECK");
  const auto compareSizes = [&]<class T>(const std::string& name, T value, auto turn) {
    mirrored::MirroredVector<T> vectors[] = {mirrored::MirroredVector<T>(checking),
                                             mirrored::MirroredVector<T>(checking)};
    const auto contender = [&](int k, std::size_t count, Target target) {
      auto& v = vectors[k];
      return Contender{withCommas(count) + " elements",
                       [&] {
                         for (int t = 0; t < kTurns; ++t) turn(v);
                       },
                       std::move(target),
                       [&, count] {
                         v.assign(count, value);
                         v.deviceRead().close();
                         turn(v), turn(v);
                       }};
    };
    compare({sized(name + " under `MIRRORED_CHECK`", 10 * kFewer), 7},
            {contender(0, 10 * kFewer, {}), contender(1, kFewer, atMost(1.5))});
  };
  compareSizes("10,000 times a push and a pop", 1, [](Ints& v) { pushAndPop(v, 1); });
  compareSizes("10,000 times a struct's `back()` and a pop", Point{1}, [](auto& v) {
    require(v.back().x == 1, "the last struct");
    v.pop_back();
  });
}

void denseSets(std::size_t count) {
  Ints v(count, emulated());
  const auto leaveOnDevice = [&] {
    const auto view = v.deviceWrite();
    std::ranges::fill(view.span(), 1);
  };
  const auto setAll = [&] {
    for (std::size_t i = 0; i < count; i += 2) v.set(i, 2);
  };
  compare(
      {sized("`set` on every second element that only a device has", count), 7},
      {{"mirrored", setAll, {}, leaveOnDevice},
       {"downloading first", [&] { v.copyDeviceToHost(), setAll(); }, atMost(3), leaveOnDevice}});
  leaveOnDevice(), setAll();
  require(static_cast<std::size_t>(std::ranges::count(v.hostRead(), 2)) * 2 == count, "dense sets");
}

void manyViews(std::size_t count) {
  constexpr std::size_t kEach = 16;
  Ints v(count * kEach, 1, emulated());
  std::vector<mirrored::HostView<int>> open;
  open.reserve(count);
  const auto openEach = [&](bool keeps) {
    for (std::size_t k = 0; k < count; ++k) {
      ++open.emplace_back(v.slice(k * kEach, kEach).hostReadWrite())[0];
      if (!keeps) open.clear();
    }
    open.clear();
  };
  compare({sized("views open at once", count), 7},
          {{"mirrored", [&] { openEach(true); }},
           {"one at a time", [&] { openEach(false); }, atMost(3)}});
  require(v.get(0) > 1 && v.get(0) == v.get(v.size() - kEach), "the views' writes");
}

void viewBesideACopy(std::size_t count) {
  const Ints large(count, 1, emulated());
  Ints small(16, 1, emulated());
  std::vector<double> longestWaits;
  std::vector<double> copies;
  for (int round = 0; round < 5; ++round) {
    Ints copy(emulated());
    std::atomic<bool> isDone = false;
    double longest = 0;
    const std::jthread copier([&] {
      copies.push_back(microsecondsOf([&] { copy = large; }));
      isDone = true;
    });
    while (!isDone) longest = std::max(longest, microsecondsOf([&] { small.hostRead().close(); }));
    require(copy.back() == 1, "the copy");
    longestWaits.push_back(longest);
  }
  report({sized("the slowest small view while another thread copies", count), median(longestWaits),
          "that copy", median(copies), fasterBy(10)});
}

}  // namespace

void everydayUses() {
  for (const std::size_t scale : {1U, 10U}) {
    sizeChanges(1'000'000 * scale);
    denseSets(1'000'000 * scale);
    manyViews(5000 * scale);
    viewBesideACopy(10'000'000 * scale);
  }
  checkedSizeChanges();
}

}  // namespace bench
