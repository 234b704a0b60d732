// Heat spreads over a plate on the devices, from a hot spot that the host moves at every step.

#include "heat.hpp"

#include <fstream>

namespace {

struct Pixel {
  std::uint8_t red, green, blue;
};

struct Glow {
  MIRRORED_FN Pixel operator()(float temperature) const {
    const float glow = 3 * std::sqrt(std::sqrt(temperature / samples::kHot));
    return {channel(glow), channel(glow - 1), channel(glow - 2)};
  }

  MIRRORED_FN static std::uint8_t channel(float level) {
    return static_cast<std::uint8_t>(level > 1 ? 255 : level > 0 ? 255 * level : 0);
  }
};

void writePicture(const std::string& path, const mirrored::MirroredGrid<float>& plate) {
  mirrored::MirroredGrid<Pixel> picture(plate.extents());
  mirrored::map(picture, Glow{}, plate);
  const auto pixels = picture.hostRead();
  std::ofstream file(path, std::ios::binary);
  file << "P6\n" << plate.extent(1) << ' ' << plate.extent(0) << "\n255\n";
  file.write(reinterpret_cast<const char*>(pixels.data()),
             static_cast<std::streamsize>(pixels.span().size_bytes()));
  if (!file.flush()) throw std::runtime_error("cannot write " + path);
}

void heat(const samples::Arguments& arguments) {
  const std::size_t size = samples::numberAt(arguments, 0, 512);
  const std::size_t steps = samples::numberAt(arguments, 1, 4000);
  const std::string path = arguments.size() > 2 ? arguments[2] : "heat.ppm";

  const mirrored::MirroredGrid<float> plate = samples::simulateHeat(size, steps);
  std::printf("total heat %.9g after %zu steps\n", mirrored::reduce(plate, 0.0), steps);
  samples::printTraffic();
  writePicture(path, plate);
  std::printf("wrote %s\n", path.c_str());
}

}  // namespace

int main(int argc, char** argv) {
  return samples::run(argc, argv, "heat [SIZE=512 [STEPS=4000 [PICTURE=heat.ppm]]]", 3, heat);
}
