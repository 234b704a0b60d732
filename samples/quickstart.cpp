// Shows what each step transfers, beside a design with one "changed" flag for each array.

#include <cstdlib>

#include <mirrored/mirrored.hpp>

#include "command_line.hpp"

namespace {

constexpr std::size_t kCount = 4'000'000;
constexpr std::size_t kArrayBytes = kCount * sizeof(float);

struct Double {
  MIRRORED_FN float operator()(float a) const { return 2 * a; }
};

// The cpu context moves nothing, so it would have nothing to show.
mirrored::Context chooseContext() {
  const mirrored::Context& global = mirrored::Context::global();
  if (global.isCuda() || std::getenv("MIRRORED_DEVICES") != nullptr) return global;
  std::puts("No GPU is in use, so this runs on two emulated devices.");
  return mirrored::Context("emulated:2");
}

void report(const mirrored::Context& context, const char* step, double result, std::size_t arrays) {
  const mirrored::Stats stats = context.stats();
  const std::size_t moved = stats.toDevice.bytes + stats.toHost.bytes + stats.betweenDevices.bytes;
  const std::size_t flagged = std::max(arrays * kArrayBytes, moved);
  std::printf("%-34s %10.0f %12zu %12zu\n", step, result, moved, flagged - moved);
  context.resetStats();
}

void tour(const samples::Arguments& /*arguments*/) {
  const mirrored::Context context = chooseContext();
  std::printf(
      "x holds %zu ones; \"saved\" is against copying a whole array when any of it is stale.\n\n",
      kCount);
  std::printf("%-34s %10s %12s %12s\n", "step", "result", "bytes moved", "bytes saved");

  mirrored::MirroredVector<float> x(kCount, 1.F, context);
  mirrored::MirroredVector<float> y(kCount, context);

  mirrored::map(y, Double{}, x);
  report(context, "y = 2x, then sum y", mirrored::reduce(y), 1);
  report(context, "sum y again", mirrored::reduce(y), 0);

  x[7] = 3;
  mirrored::map(y, Double{}, x);
  report(context, "x[7] = 3, y = 2x, then sum y", mirrored::reduce(y), 1);
  report(context, "read y[7]", y[7], 1);

  y.set(kCount - 1, 0);
  report(context, "set the last of y to 0, then sum y", mirrored::reduce(y), 1);
}

}  // namespace

int main(int argc, char** argv) { return samples::run(argc, argv, "quickstart", 0, tour); }
