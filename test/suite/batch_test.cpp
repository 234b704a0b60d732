// A launch batch changes no value, bit or transfer, whatever happens inside it.

#include <cmath>
#include <mirrored/mirrored.hpp>

#include "batched.hpp"
#include "buffers.hpp"
#include "conjugate_gradient.hpp"
#include "multigrid.hpp"

namespace batch_test {

using mirrored::Edge;
using mirrored::Window;
using Plate = mirrored::MirroredGrid<float>;

constexpr std::size_t kCount = 1500;
/// Enough calls for the steady stretches of four devices to come round twice.
constexpr int kTurns = 90;
/// What happens this often cuts a loop into runs that are long enough to be replayed.
constexpr int kPeriod = 15;

struct Diffuse {
  MIRRORED_FN float operator()(Window<float> w) const {
    return 0.25F * (w(-1, 0) + w(1, 0) + w(0, -1) + w(0, 1));
  }
};

/// Depends on every earlier step, and on their order.
struct Stir {
  int turn;

  MIRRORED_FN int operator()(int x) const { return (3 * x + turn) % 10'007; }
};

struct AddTexel {
  mirrored::Sampler<float> sampler;

  MIRRORED_FN int operator()(int x) const { return x + static_cast<int>(sampler(0.5F)); }
};

struct CopyInto {
  int* copy;

  MIRRORED_FN int operator()(int x, std::size_t i) const { return copy[i] = x + 1; }
};

Distribution evenly(const Context& context) {
  return Distribution::weighted(
      std::vector<double>(static_cast<std::size_t>(context.deviceCount()), 1));
}

/// Numbers from 0 up, of which each device has a share.
Ints sharedNumbers(const Context& context, std::size_t count = kCount) {
  Ints numbers(counting(count), context);
  numbers.distribute(evenly(context));
  return numbers;
}

/// Two vectors that a loop swaps, and their serial model.
struct Stirring {
  explicit Stirring(const Context& context)
      : now(sharedNumbers(context)), next(sharedNumbers(context)) {}

  void step(int turn) {
    mirrored::map(next, Stir{turn}, now);
    now.swap(next);
    std::ranges::transform(model, model.begin(), Stir{turn});
  }

  void check(Seen& seen) const {
    CHECK_SAME(now.hostRead(), model);
    seen.addAll(now);
  }

  Ints now;
  Ints next;
  std::vector<int> model = counting(kCount);
};

/// Takes memory from another context, and spoils it as soon as it is given back.
class Spoiler final : public mirrored::Allocator {
 public:
  void* allocate(std::size_t bytes, CUstream_st* /*stream*/) override {
    ++live;
    return pieces_.emplace_back(bytes, from_).data();
  }

  void deallocate(void* memory, std::size_t bytes, CUstream_st* /*stream*/) noexcept override {
    --live;
    for (DeviceMemory& piece : pieces_) {
      if (piece.data() != memory) continue;
      piece.memset(0xFF, bytes, 0);
      piece.copyToHost(&lastByte_, 1);
    }
  }

  int live = 0;

 private:
  Context from_ = Context::global();
  std::vector<DeviceMemory> pieces_;
  char lastByte_ = 0;
};

struct Batches : Fresh {
  /// Stirs in a loop, and calls `between` after every `period` turns.
  void checkStirring(const std::function<void(Stirring&, int)>& between,
                     int period = kPeriod) const {
    checkSameWhenReplayed(spec, [&](const Context& own, Seen& seen) {
      Stirring loop(own);
      for (int turn = 1; turn <= kTurns; ++turn) {
        loop.step(turn);
        if (turn % period == 0) between(loop, turn);
      }
      loop.check(seen);
    });
  }

  std::string spec = copies() ? specOf(devices) : "cpu";
};

BOOST_FIXTURE_TEST_SUITE(batches, Batches)

BOOST_AUTO_TEST_CASE(theManualsExample) {
  // [batch]
  mirrored::MirroredGrid<float> now({64, 64});
  mirrored::MirroredGrid<float> next(now.extents());
  now(32, 32) = 1000;
  {
    const mirrored::LaunchBatch batch;
    for (int step = 0; step < 200; ++step) {
      mirrored::stencil(next, Diffuse{}, now, 1, mirrored::Edge::wrap());
      now.swap(next);
    }
  }
  // [batch]
  const auto heat = now.hostRead();
  BOOST_CHECK_LT(std::abs(std::accumulate(heat.begin(), heat.end(), 0.0) - 1000), 0.1);
  // A random walk in a plane is back at its start after n steps with a chance of about 2 / (pi n).
  BOOST_CHECK_LT(std::abs(heat[32 * 64 + 32] - 2000 / (3.14159 * 200)), 0.015);
}

BOOST_AUTO_TEST_CASE(swapsAndNewCapturedValuesAreFollowed) {
  checkStirring([](Stirring& /*loop*/, int /*turn*/) {});
}

BOOST_AUTO_TEST_CASE(threeVectorsMayTakeTurns) {
  checkSameWhenReplayed(spec, [](const Context& own, Seen& seen) {
    Stirring loop(own);
    Ints third = sharedNumbers(own);
    for (int turn = 0; turn < kTurns; ++turn) {
      loop.step(turn);
      loop.next.swap(third);
    }
    loop.check(seen);
  });
}

BOOST_AUTO_TEST_CASE(vectorsMayBeResized) {
  checkStirring(
      [](Stirring& loop, int turn) {
        const std::size_t size = turn % 2 == 0 ? kCount : kCount + 700;
        loop.now.resize(size), loop.next.resize(size), loop.model.resize(size);
        loop.now.shrink_to_fit();
      },
      3);
}

BOOST_AUTO_TEST_CASE(theHostMayReadAndWriteElements) {
  checkStirring([](Stirring& loop, int turn) {
    BOOST_CHECK_EQUAL(loop.now.get(1400), loop.model[1400]);
    loop.now[3] += turn, loop.model[3] += turn;
  });
}

BOOST_AUTO_TEST_CASE(anElementMayBeSetBeforeEachCall) {
  checkStirring([](Stirring& loop, int turn) { loop.now.set(700, loop.model[700] = turn); }, 1);
}

BOOST_AUTO_TEST_CASE(hostViewsSeeAndChangeTheLatestValues) {
  checkStirring([](Stirring& loop, int /*turn*/) {
    CHECK_SAME(loop.now.hostRead(), loop.model);
    std::ranges::reverse(loop.now.hostReadWrite()), std::ranges::reverse(loop.model);
    std::ranges::fill(loop.next.hostWrite(), -1);
  });
}

BOOST_AUTO_TEST_CASE(deviceViewsSeeAndChangeTheLatestValues) {
  checkStirring([](Stirring& loop, int /*turn*/) {
    DeviceBuffer<int> buffer(kCount, loop.now.context());
    {
      const auto view = loop.now.deviceRead();
      buffer.copyFromDevice(view.data(), kCount);
    }
    CHECK_SAME(contentsOf(buffer), loop.model);
    const std::vector<int> before = loop.model;
    for (int turn = 0; turn < 4; ++turn) loop.step(turn);
    const auto view = loop.now.deviceWrite();
    buffer.copyToDevice(view.data(), kCount);
    loop.model = before;
  });
}

BOOST_AUTO_TEST_CASE(temporariesMayBeMadeInTheLoop) {
  checkStirring(
      [](Stirring& loop, int turn) {
        Ints temporary(kCount, loop.now.context());
        temporary.distribute(evenly(loop.now.context()));
        mirrored::map(temporary, Stir{turn}, loop.now);
        loop.now = std::move(temporary);
        std::ranges::transform(loop.model, loop.model.begin(), Stir{turn});
      },
      1);
}

BOOST_AUTO_TEST_CASE(vectorsMayBeCopiedInTheLoop) {
  checkStirring(
      [](Stirring& loop, int turn) {
        turn % 2 == 0 ? loop.next = loop.now : loop.next = Ints(loop.now);
        loop.now.swap(loop.next);
      },
      1);
}

BOOST_AUTO_TEST_CASE(vectorsMayBeEvicted) {
  checkStirring([](Stirring& loop, int turn) {
    const Context own = loop.now.context();
    own.setMemoryLimit(own.allocatedBytes());
    Ints other = sharedNumbers(own);
    deviceFill(other, turn);
    BOOST_CHECK_EQUAL(other.get(0), turn);
  });
}

BOOST_AUTO_TEST_CASE(vectorsThatDoNotFitAreStreamed) {
  checkSameInABatch(spec, [](const Context& own, Seen& seen) {
    own.setMemoryLimit(kCount * sizeof(int) / static_cast<std::size_t>(own.deviceCount()));
    Stirring loop(own);
    for (int turn = 0; turn < 8; ++turn) loop.step(turn);
    loop.check(seen);
  });
}

BOOST_AUTO_TEST_CASE(aRefusedCallLeavesTheOthersAlone) {
  checkStirring([](Stirring& loop, int turn) {
    BOOST_CHECK_THROW(mirrored::map(loop.next, Stir{turn}, loop.now.slice(0, 9)),
                      std::invalid_argument);
  });
}

BOOST_AUTO_TEST_CASE(anExceptionThroughABatchLosesNoWork) {
  const Context own(spec);
  Stirring loop(own);
  const auto stirAndThrow = [&] {
    const LaunchBatch batch(own);
    for (int turn = 0; turn < kTurns; ++turn) loop.step(turn);
    BOOST_CHECK(batchStateOf(own).held != 0 || !mustReplay(own));
    throw std::range_error("diverged");
  };
  BOOST_CHECK_THROW(stirAndThrow(), std::range_error);
  BOOST_CHECK_EQUAL(batchStateOf(own).held, 0);
  CHECK_SAME(loop.now.hostRead(), loop.model);
}

BOOST_AUTO_TEST_CASE(batchesNest) {
  checkStirring([](Stirring& loop, int turn) {
    LaunchBatch inner(loop.now.context());
    for (int k = 0; k < 3; ++k) loop.step(k);
    if (turn % 2 == 0) inner.flush();
  });
}

BOOST_AUTO_TEST_CASE(aFlushIssuesAllThatIsHeld) {
  const Context own(spec);
  Stirring loop(own);
  LaunchBatch batch(own);
  for (int turn = 0; turn < kTurns; ++turn) loop.step(turn);
  BOOST_CHECK(batchStateOf(own).held != 0 || !mustReplay(own));
  batch.flush();
  BOOST_CHECK_EQUAL(batchStateOf(own).held, 0);
  CHECK_SAME(loop.now.hostRead(), loop.model);
}

BOOST_AUTO_TEST_CASE(eachContextHasItsOwnBatches) {
  const Context first(spec);
  const Context second(spec);
  const Context unbatched(spec);
  Stirring loops[] = {Stirring(first), Stirring(second), Stirring(unbatched)};
  const LaunchBatch one(first);
  const LaunchBatch other(second);
  for (int turn = 0; turn < kTurns; ++turn) {
    for (Stirring& loop : loops) loop.step(turn);
  }
  BOOST_CHECK(batchStateOf(first).inGraphs * batchStateOf(second).inGraphs != 0 ||
              !mustReplay(first));
  BOOST_CHECK_EQUAL(batchStateOf(unbatched).held + batchStateOf(unbatched).inGraphs, 0);
  CHECK_SAME(Ints(loops[0].now, second), loops[0].model);
  for (const Stirring& loop : loops) CHECK_SAME(loop.now.hostRead(), loop.model);
}

BOOST_AUTO_TEST_CASE(aBufferShowsWhatWasWrittenThroughACapturedPointer) {
  checkSameWhenReplayed(spec, [](const Context& own, Seen& seen) {
    constexpr std::size_t kFew = 100;
    DeviceBuffer<int> copy(kFew, own);
    Ints out(kFew, own);
    out.distribute(Distribution::single(0));
    for (int turn = 1; turn <= kTurns; ++turn) {
      mirrored::map(out, CopyInto{copy.data()}, out, mirrored::indices(kFew));
      if (turn % kPeriod != 0) continue;
      if (turn % 2 == 0) copy.zeroMemory();
      CHECK_SAME(contentsOf(copy), std::vector(kFew, turn % 2 == 0 ? 0 : turn));
    }
    CHECK_SAME(out.hostRead(), std::vector(kFew, kTurns));
    seen.addAll(out);
  });
}

BOOST_AUTO_TEST_CASE(anAllocatorGetsNoMemoryBackThatHeldWorkUses) {
  checkSameWhenReplayed(spec, [](const Context& own, Seen& seen) {
    const auto allocator = std::make_shared<Spoiler>();
    own.memoryManager().setAllocator(allocator);
    {
      Stirring loop(own);
      for (int turn = 1; turn <= kTurns; ++turn) {
        loop.step(turn);
        if (turn % kPeriod == 0) loop.next = sharedNumbers(own);
      }
      loop.check(seen);
    }
    BOOST_CHECK_EQUAL(allocator->live, 0);
  });
}

BOOST_AUTO_TEST_CASE(aTextureMayChangeOrEndAfterItWasSampled) {
  checkSameWhenReplayed(spec, [](const Context& own, Seen& seen) {
    Ints sums(kCount, own);
    for (int round = 0; round < 3; ++round) {
      mirrored::TextureArray<float> texture({.width = 4}, own);
      for (const float texel : {1.F, 100.F}) {
        texture.assign(std::vector(4, texel));
        for (int turn = 0; turn < kPeriod; ++turn)
          mirrored::map(sums, AddTexel{texture.sampler()}, sums);
      }
    }
    CHECK_SAME(sums.hostRead(), std::vector(kCount, 3 * kPeriod * 101));
    seen.addAll(sums);
  });
}

BOOST_AUTO_TEST_CASE(halosAreReplayedWithTheirStencils) {
  const auto diffuse = [](const Context& own, Seen& seen) {
    Plate now({24, 20}, own);
    std::iota(now.begin(), now.end(), 0.F);
    Plate next(now.extents(), own);
    now.distribute(evenly(own)), next.distribute(evenly(own));
    for (int turn = 0; turn < 40; ++turn) {
      mirrored::stencil(next, Diffuse{}, now, 1, Edge::wrap());
      now.swap(next);
    }
    seen.addAll(now);
  };
  checkSameWhenReplayed(specOf(3), diffuse);

  const Context three("emulated:3");
  Plate now({24, 20}, 1.F, three);
  now.distribute(evenly(three));
  Plate next = now;
  const LaunchBatch batch(three);
  std::size_t mostOfOneStep = 0;
  for (int turn = 0; turn < 40; ++turn) {
    const std::size_t before = batchStateOf(three).held;
    mirrored::stencil(next, Diffuse{}, now, 1, Edge::wrap());
    now.swap(next);
    mostOfOneStep = std::max(mostOfOneStep, std::max(batchStateOf(three).held, before) - before);
  }
  if (mustReplay(three)) BOOST_CHECK_EQUAL(mostOfOneStep, 3 + 6);  // kernels and rows
}

BOOST_AUTO_TEST_CASE(reductionsAndScansStayOnSeveralDevices) {
  checkSameWhenReplayed(specOf(3), [](const Context& own, Seen& seen) {
    constexpr int kRounds = 24;
    Stirring loop(own);
    Ints sums = sharedNumbers(own);
    Ints totals(kRounds, own);
    std::vector<int> expected;
    for (int turn = 0; turn < kRounds; ++turn) {
      loop.step(turn);
      mirrored::inclusiveScan(sums, loop.now);
      mirrored::reduceInto(totals.slice(expected.size(), 1), loop.now, turn);
      expected.push_back(std::accumulate(loop.model.begin(), loop.model.end(), turn));
    }
    CHECK_SAME(totals.hostRead(), expected);
    std::partial_sum(loop.model.begin(), loop.model.end(), loop.model.begin());
    CHECK_SAME(sums.hostRead(), loop.model);
    seen.addAll(sums);
  });
}

BOOST_AUTO_TEST_CASE(gathersFollowAnIndexThatChanges) {
  checkSameWhenReplayed(spec, [](const Context& own, Seen& seen) {
    Stirring loop(own);
    Ints index({1400, 2, 700, 3}, own);
    const Ints offsets({0, 1, 4}, own);
    Ints sums(2, own);
    std::size_t first = 1400;
    for (int turn = 1; turn <= 60; ++turn) {
      if (turn % 25 == 0) index.set(0, static_cast<int>(first -= 500));
      loop.step(turn);
      mirrored::reduceSegments(sums, 0, mirrored::Plus{}, mirrored::gathered(loop.now, index),
                               offsets);
    }
    CHECK_VALUES(sums.hostRead(), loop.model[first],
                 loop.model[2] + loop.model[700] + loop.model[3]);
    seen.addAll(sums);
  });
}

BOOST_AUTO_TEST_CASE(theConjugateGradientSampleKeepsItsBits) {
  const samples::CsrMatrix matrix = samples::makeLaplacian(40);
  const auto solve = [&](Seen& seen) {
    samples::ConjugateGradient solver(matrix, samples::Vector(matrix.rows(), 1.0));
    for (int k = 0; k < 40; ++k) solver.iterate();
    seen.addAll(solver.solution());
  };
  Seen expected;
  solve(expected);
  context.resetStats();
  solve(expected);
  const mirrored::Stats stats = context.stats();
  context.resetStats();

  const std::size_t inGraphs = batchStateOf(context).inGraphs;
  Seen seen;
  const LaunchBatch batch;
  solve(seen);
  BOOST_CHECK(context.stats() == stats);
  solve(seen);
  CHECK_SAME(seen.bits, expected.bits);
  BOOST_CHECK(batchStateOf(context).inGraphs > inGraphs || !mustReplay(context));
}

BOOST_AUTO_TEST_CASE(theMultigridSampleKeepsItsBits) {
  checkSameWhenReplayed(spec, [](const Context& own, Seen& seen) {
    samples::Multigrid solver(31, own);
    const double start = solver.residual();
    for (int k = 0; k < 24; ++k) solver.cycle();
    BOOST_CHECK_LT(solver.residual(), 1e-6 * start);
    seen.addAll(solver.solution());
  });
}

BOOST_AUTO_TEST_SUITE_END()

}  // namespace batch_test
