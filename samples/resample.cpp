// A volume is rotated through a texture's sampler, and only a picture of one slice is downloaded.

#include "resample.hpp"

#include "command_line.hpp"
#include "picture.hpp"

namespace {

struct Bone {
  MIRRORED_FN samples::Pixel operator()(float density) const {
    return samples::pixelOf(density * density, density, std::sqrt(density));
  }
};

void resample(const samples::Arguments& arguments) {
  const std::size_t size = samples::numberAt(arguments, 0, 256);
  const double degrees = samples::realAt(arguments, 1, 30);
  const std::string path = arguments.size() > 2 ? arguments[2] : "resample.ppm";

  const samples::Volume volume = samples::makeVolume(size);
  const samples::Volume turned = samples::rotate(volume, degrees);
  std::printf("mass %.6g before and %.6g after turning by %g degrees\n",
              mirrored::reduce(volume, 0.0), mirrored::reduce(turned, 0.0), degrees);
  samples::writePicture(path, Bone{}, {turned.rows(size / 2, 1).flat(), {size, size}});
  samples::printTraffic();
  std::printf("wrote %s\n", path.c_str());
}

}  // namespace

int main(int argc, char** argv) {
  return samples::run(argc, argv, "resample [SIZE=256 [DEGREES=30 [PICTURE=resample.ppm]]]", 3,
                      resample);
}
