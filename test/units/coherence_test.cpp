#include <boost/test/unit_test.hpp>
#include <random>

#include "coherence/directory.hpp"

using namespace mirrored::detail;

namespace {

constexpr std::size_t kSize = 48;
constexpr int kDevices = 3;

Range randomRange(std::mt19937& random) {
  const std::size_t a = random() % (kSize + 1);
  const std::size_t b = random() % (kSize + 1);
  return {std::min(a, b), std::max(a, b)};
}

/// Every memory's version of every element. Version 0 is zeros.
class Model {
 public:
  Model() {
    for (auto& memory : versions_) memory.fill(-1);
    in(kZeros).fill(0);
  }

  [[nodiscard]] bool current(Memory memory, std::size_t i) { return in(memory)[i] == latest_[i]; }

  void write(Range range, Memory memory) {
    ++clock_;
    for (std::size_t i = range.begin; i < range.end; ++i) in(memory)[i] = latest_[i] = clock_;
  }

  void drop(Range range, Memory memory) {
    for (std::size_t i = range.begin; i < range.end; ++i) in(memory)[i] = -1;
  }

  /// Returns the elements that really travelled.
  std::size_t run(const Exchange& plan, Directory& directory) {
    std::size_t moved = 0;
    for (const Transfer& transfer : plan) {
      for (const Range range : transfer.ranges) {
        for (std::size_t i = range.begin; i < range.end; ++i)
          in(transfer.to)[i] = in(transfer.from)[i];
        if (transfer.from != kZeros) moved += range.size();
      }
      directory.recordTransfer(transfer);
    }
    return moved;
  }

  std::size_t leastToFetch(Range range, Memory to, Holders peers) {
    std::size_t hops = 0;
    for (std::size_t i = range.begin; i < range.end; ++i) {
      if (current(to, i) || latest_[i] == 0) continue;
      const bool direct = to == kHost || !holders(i).among(peers.with(kHost)).empty();
      hops += direct ? 1 : 2;
    }
    return hops;
  }

  std::size_t leastToSave(Range range, Memory device) {
    std::size_t count = 0;
    for (std::size_t i = range.begin; i < range.end; ++i)
      count += holders(i) == Holders::only(device) ? 1 : 0;
    return count;
  }

  Holders holders(std::size_t i) {
    Holders all;
    for (Memory memory = kZeros; memory < kDevices; ++memory) {
      if (current(memory, i)) all = all.with(memory);
    }
    return all;
  }

 private:
  using Versions = std::array<int, kSize>;

  Versions& in(Memory memory) { return versions_.at(static_cast<std::size_t>(memory - kZeros)); }

  std::array<Versions, kDevices + 2> versions_{};
  Versions latest_{};
  int clock_ = 0;
};

void takeRandomStep(std::mt19937& random, Model& model, Directory& directory) {
  const Range range = randomRange(random);
  const Memory memory = static_cast<int>(random() % (kDevices + 1)) + kHost;
  const auto choice = random() % 4;
  if (choice == 0) {
    model.write(range, memory);
    directory.recordWrite(range, memory);
  } else if (choice == 1 && isDevice(memory)) {
    const std::size_t least = model.leastToSave(range, memory);
    BOOST_REQUIRE_EQUAL(model.run(planSave(directory.validity(), range, memory), directory), least);
    model.drop(range, memory);
    directory.recordDrop(range, memory);
  } else {
    Holders peers;
    for (Memory peer = 0; peer < kDevices; ++peer)
      peers = random() % 2 == 0 ? peers.with(peer) : peers;
    const std::size_t least = model.leastToFetch(range, memory, peers);
    BOOST_REQUIRE_EQUAL(model.run(planFetch(directory.validity(), range, memory, peers), directory),
                        least);
    BOOST_REQUIRE(isCurrent(directory.validity(), range, memory));
  }
}

}  // namespace

BOOST_AUTO_TEST_SUITE(coherence)

BOOST_AUTO_TEST_CASE(rangeMapAgreesWithAnArrayAndKeepsTheFewestRuns) {
  std::mt19937 random(1);
  RangeMap<unsigned, 4> map(0);
  std::array<unsigned, kSize + 1> model{};
  for (int step = 0; step < 20000; ++step) {
    // A new map keeps its first two runs in another way.
    if (step > 10000 && step % 4 == 0) map = {}, model = {};
    Range range = randomRange(random);
    if (random() % 4 == 0) range.begin = 0;
    const auto change = [operand = random() % 3, assigns = random() % 2 == 0](unsigned value) {
      return static_cast<unsigned>((assigns ? operand : value + operand) % 3);
    };
    map.update(range, change);
    for (std::size_t i = range.begin; i < range.end; ++i) model[i] = change(model[i]);

    std::array<unsigned, kSize + 1> seen{};
    map.forEach({0, kSize + 1}, [&](Range run, unsigned value) {
      std::fill_n(&seen[run.begin], run.size(), value);
    });
    BOOST_REQUIRE(seen == model);
    BOOST_REQUIRE_EQUAL(map.runCount(), std::unique(seen.begin(), seen.end()) - seen.begin());
  }
}

BOOST_AUTO_TEST_CASE(plansGiveCurrentValuesAndMoveTheLeast) {
  for (unsigned seed = 0; seed < 200; ++seed) {
    BOOST_TEST_INFO_SCOPE("seed " << seed);
    std::mt19937 random(seed);
    Model model;
    Directory directory;
    for (int step = 0; step < 100; ++step) {
      takeRandomStep(random, model, directory);
      bool agrees = true;
      for (std::size_t i = 0; i < kSize; ++i) {
        agrees = agrees && directory.validity().runAt(i).second == model.holders(i) &&
                 !model.holders(i).empty();
      }
      BOOST_REQUIRE(agrees);
    }
  }
}

BOOST_AUTO_TEST_CASE(whatAMemoryLacksIsFoundAmongManyRuns) {
  constexpr std::size_t kCount = 400;
  std::mt19937 random(2);
  Directory directory;
  directory.recordWrite(kEverything, 0);
  for (int step = 0; step < 5000; ++step) {
    const std::size_t i = random() % kCount;
    const auto choice = random() % 40;
    if (choice == 0) directory.recordWrite({i, i + 1}, kHost);
    if (choice == 1) directory.recordReplica({0, kCount}, 0);
    if (choice == 2 || choice == 3) directory.recordWrite({i, i + 3}, 0);
    if (choice > 35) directory.recordReplica({i, i + 1}, kHost);

    const Range range{i / 2, kCount};
    const Exchange plan = planFetch(directory.validity(), range, 0, {});
    const auto lacking =
        rangesWhere(directory.validity(), range, [](Holders holders) { return !holders.has(0); });
    BOOST_REQUIRE(lacking == (plan.empty() ? std::vector<Range>() : plan.front().ranges));
  }
}

BOOST_AUTO_TEST_CASE(aCopyIsNotWidenedOverNewerData) {
  Directory directory;
  directory.recordWrite(kEverything, kHost);
  directory.recordWrite({4, 5}, 0);
  const Exchange expected{{kHost, 0, {{0, 4}, {5, 10}}}};
  BOOST_CHECK(planFetch(directory.validity(), {0, 10}, 0, {}) == expected);
}

BOOST_AUTO_TEST_CASE(aDeviceStaysSettledOnlyWhileOthersWorkElsewhere) {
  Directory directory;
  const auto settleBoth = [&] {
    for (const auto& [range, device] : {std::pair{Range{0, 5}, 0}, {{5, 10}, 1}}) {
      directory.recordWrite(range, device);
      directory.settle(range, Access::write, device);
    }
  };
  const auto areSettled = [&](bool first, bool second) {
    return directory.isSettled({0, 5}, Access::write, 0) == first &&
           directory.isSettled({5, 10}, Access::write, 1) == second;
  };
  settleBoth();
  BOOST_CHECK(areSettled(true, true));
  directory.recordReplica({4, 5}, 1);
  BOOST_CHECK(areSettled(false, true));
  settleBoth();
  directory.recordWrite({20, 30}, kHost);
  BOOST_CHECK(areSettled(false, false));
  settleBoth();
  directory.recordHostAccess(Access::read);
  BOOST_CHECK(areSettled(false, false));
}

BOOST_AUTO_TEST_SUITE_END()
