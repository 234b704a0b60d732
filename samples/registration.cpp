// Two volumes are aligned by mutual information, coarse to fine. The pictures lay the middle slice
// of one, in green, over that of the other.

#include "registration.hpp"

#include "command_line.hpp"
#include "picture.hpp"

namespace {

struct Overlay {
  MIRRORED_FN samples::Pixel operator()(float fixed, float moved) const {
    return samples::pixelOf(fixed, moved, fixed);
  }
};

void show(const std::string& path, const samples::Volume& fixed, const samples::Volume& moving,
          const samples::Pose& pose) {
  const std::size_t side = fixed.extent(0);
  samples::Comparison comparison(fixed, moving);
  mirrored::MirroredGrid<samples::Pixel, 3> overlay(fixed.extents());
  mirrored::map(overlay, Overlay{}, fixed, comparison.moved(pose));
  samples::writePixels(path, {overlay.rows(side / 2, 1).flat(), {side, side}});
  std::printf("wrote %s: mutual information %.4f bits\n", path.c_str(), comparison.score(pose));
}

void print(const char* label, const samples::Pose& p) {
  std::printf("%s turns %.3f %.3f %.3f, shifts %.3f %.3f %.3f\n", label, p[0], p[1], p[2], p[3],
              p[4], p[5]);
}

void alignTwoScans(const samples::Arguments& arguments) {
  const std::size_t side = samples::numberAt(arguments, 0, 64);
  const std::string prefix = arguments.size() > 1 ? arguments[1] : "registration";
  if (side < samples::kCoarsestSide) throw std::invalid_argument("the side must be at least 16");

  const samples::Volume fixed = samples::scan(side, samples::kTruePose, false);
  const samples::Volume moving = samples::scan(side, {}, true);
  const samples::Pose found = samples::align(fixed, moving);
  print("true: ", samples::kTruePose);
  print("found:", found);
  show(prefix + "_before.ppm", fixed, moving, {});
  show(prefix + "_after.ppm", fixed, moving, found);
  samples::printTraffic();
}

}  // namespace

int main(int argc, char** argv) {
  return samples::run(argc, argv, "registration [SIDE=64 [PICTURES=registration]]", 2,
                      alignTwoScans);
}
