// Loops with and without a launch batch: where one gains, and where it must at least do no harm.

#include <chrono>

#include "gpu.cuh"
#include "heat.hpp"
#include "multigrid.hpp"
#include "rows.hpp"

namespace bench {
namespace {

constexpr int kLoopCalls = 1000;

struct AddConstant {
  float constant;

  MIRRORED_FN float operator()(float x) const { return x + constant; }
};

/// Times `run` on one state in a batch, and on another without. They must end up `alike`.
template <class State, std::invocable<State&> Run, std::predicate<const State&, const State&> Alike>
void compareBatched(const Work& work, const Target& target, const mirrored::Context& context,
                    const State& start, const Run& run, const Alike& alike) {
  State batched = start;
  State plain = start;
  compare(work, {{"mirrored", inBatch(context, [&] { run(batched), context.synchronize(); })},
                 {"without a batch", [&] { run(plain), context.synchronize(); }, target}});
  require(alike(batched, plain), "a launch batch");
}

/// A vector that some calls have worked on.
struct Worked {
  Floats values;
  std::size_t calls = 0;
  float sum = 0;  // of what the host has read

  friend bool operator==(const Worked&, const Worked&) = default;
};

void workOnHost(std::chrono::microseconds duration) {
  const auto end = std::chrono::steady_clock::now() + duration;
  while (std::chrono::steady_clock::now() < end) {
  }
}

void newCaptures() {
  const auto run = [](Worked& worked) {
    for (int k = 0; k < kLoopCalls; ++k)
      mirrored::map(worked.values, AddConstant{RandomFloat{1}(++worked.calls)}, worked.values);
  };
  compareBatched({"21. maps of 1,024 with a new captured value in each", 31, kLoopCalls}, atMost(1),
                 gpu(), Worked{randomFloats(1024, 3)}, run, std::equal_to());
}

// Each call has one of two functions, and one of 16 sizes.
void noRepeats() {
  constexpr std::size_t kStep = 256;
  const auto run = [](Worked& worked) {
    for (int k = 0; k < kLoopCalls; ++k) {
      const std::uint32_t bits = RandomBits{2}(++worked.calls);
      const auto part = worked.values.slice(0, kStep * (1 + bits / 2 % 16));
      bits % 2 == 0 ? mirrored::map(part, AddOne{}, part)
                    : mirrored::map(part, AddConstant{2}, part);
    }
  };
  compareBatched({"maps in an order that never repeats", 31, kLoopCalls}, atMost(1.1), gpu(),
                 Worked{randomFloats(16 * kStep, 3)}, run, std::equal_to());
}

// Were the kernels held while the host works, the two would take turns.
void hostWorkBetween(const char* name, int callsTogether) {
  constexpr int kCallsPerRead = 12;
  const auto run = [=](Worked& worked) {
    for (int k = 1; k <= 10 * kCallsPerRead; ++k) {
      mirrored::map(worked.values, AddOne{}, worked.values);
      if (k % callsTogether == 0) workOnHost(callsTogether * std::chrono::microseconds(30));
      if (k % kCallsPerRead == 0) worked.sum += worked.values.get(0);
    }
  };
  compareBatched({name, 15, 10 * kCallsPerRead}, atMost(1.1), gpu(),
                 Worked{randomFloats(std::size_t{1} << 24, 3)}, run, std::equal_to());
}

void cycles(const char* name, const mirrored::Context& context, const Target& target) {
  constexpr int kCycles = 10;
  const auto run = [](samples::Multigrid& solver) {
    for (int k = 0; k < kCycles; ++k) solver.cycle();
  };
  const auto alike = [](const samples::Multigrid& a, const samples::Multigrid& b) {
    return std::ranges::equal(a.solution().hostRead(), b.solution().hostRead());
  };
  compareBatched({name, 15, kCycles}, target, context, samples::Multigrid(1023, context), run,
                 alike);
}

void halos(const mirrored::Context& context) {
  constexpr std::size_t kSide = 1024;
  constexpr int kSteps = 200;
  using Plates = std::array<mirrored::MirroredGrid<float>, 2>;
  mirrored::MirroredGrid<float> plate({kSide, kSide}, context);
  mirrored::map(plate, RandomFloat{5}, mirrored::indices(plate.size()));
  const auto run = [](Plates& plates) {
    for (int k = 0; k < kSteps; ++k) {
      mirrored::stencil(plates[1], samples::Diffuse{}, plates[0], 1, mirrored::Edge::clamp());
      plates[0].swap(plates[1]);
    }
  };
  const auto alike = [](const Plates& a, const Plates& b) {
    return std::ranges::equal(a[0].hostRead(), b[0].hostRead());
  };
  compareBatched({"a stencil of 1,024 × 1,024 on 4 devices of one card", 15, kSteps}, {}, context,
                 Plates{plate, plate}, run, alike);
}

}  // namespace

void batchedLoops() {
  newCaptures();
  noRepeats();
  hostWorkBetween("maps of 2²⁴, with 30 µs of host work after each", 1);
  hostWorkBetween("the same, with 360 µs after every 12", 12);
  cycles("a cycle of `multigrid`, 1,023 × 1,023", gpu(), fasterBy(2));
  const mirrored::Context four("cuda:0,0,0,0");
  cycles("the same on 4 devices of one card", four, {});
  halos(four);
}

}  // namespace bench
