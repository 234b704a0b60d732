#pragma once

#include <fstream>

#include <mirrored/mirrored.hpp>

namespace samples {

struct Pixel {
  std::uint8_t red, green, blue;
};

MIRRORED_FN inline std::uint8_t byteOf(float level) {
  return static_cast<std::uint8_t>(level > 1 ? 255 : level > 0 ? 255 * level : 0);
}

/// Each level runs from 0 to 1.
MIRRORED_FN inline Pixel pixelOf(float red, float green, float blue) {
  return {byteOf(red), byteOf(green), byteOf(blue)};
}

/// Writes a PPM file.
inline void writePixels(const std::string& path, const mirrored::GridSlice<const Pixel>& picture) {
  const auto pixels = picture.hostRead();
  std::ofstream file(path, std::ios::binary);
  file << "P6\n" << picture.extent(1) << ' ' << picture.extent(0) << "\n255\n";
  file.write(reinterpret_cast<const char*>(pixels.data()),
             static_cast<std::streamsize>(pixels.span().size_bytes()));
  if (!file.flush()) throw std::runtime_error("cannot write " + path);
}

/// Colours the values on the devices, and writes them as a PPM file.
template <std::invocable<float> Colour>
void writePicture(const std::string& path, Colour colour,
                  const mirrored::GridSlice<const float>& values) {
  mirrored::MirroredGrid<Pixel> picture(values.extents());
  mirrored::map(picture, colour, values);
  writePixels(path, picture);
}

}  // namespace samples
