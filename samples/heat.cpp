// Heat spreads over a plate on the devices, from a hot spot that the host moves at every step.

#include "heat.hpp"

#include "picture.hpp"

namespace {

struct Glow {
  MIRRORED_FN samples::Pixel operator()(float temperature) const {
    const float glow = 3 * std::sqrt(std::sqrt(temperature / samples::kHot));
    return samples::pixelOf(glow, glow - 1, glow - 2);
  }
};

void heat(const samples::Arguments& arguments) {
  const std::size_t size = samples::numberAt(arguments, 0, 512);
  const std::size_t steps = samples::numberAt(arguments, 1, 4000);
  const std::string path = arguments.size() > 2 ? arguments[2] : "heat.ppm";

  const mirrored::MirroredGrid<float> plate = samples::simulateHeat(size, steps);
  std::printf("total heat %.9g after %zu steps\n", mirrored::reduce(plate, 0.0), steps);
  samples::printTraffic();
  samples::writePicture(path, Glow{}, plate);
  std::printf("wrote %s\n", path.c_str());
}

}  // namespace

int main(int argc, char** argv) {
  return samples::run(argc, argv, "heat [SIZE=512 [STEPS=4000 [PICTURE=heat.ppm]]]", 3, heat);
}
