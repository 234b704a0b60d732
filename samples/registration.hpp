#pragma once

#include <mirrored/algorithms.hpp>

#include "resample.hpp"

// Finds the rigid motion under which two volumes of unlike contrast say most about each other.

namespace samples {

/// Turns about the z, y and x axes in radians, then shifts along them as shares of the side.
using Pose = std::array<float, 6>;

/// Takes each voxel of a cube to a point.
class Motion {
 public:
  Motion(const Pose& pose, std::size_t side) {
    const float middle = static_cast<float>(side) / 2;
    for (std::size_t axis = 0; axis < 3; ++axis) {
      const float cos = std::cos(pose[axis]), sin = std::sin(pose[axis]);
      for (std::size_t k = 0; k < 3; ++k) {
        float& a = rows_[(axis + 1) % 3][k];
        float& b = rows_[(axis + 2) % 3][k];
        std::tie(a, b) = std::pair(cos * a - sin * b, sin * a + cos * b);
      }
    }
    for (std::size_t axis = 0; auto& row : rows_)
      row[3] = middle * (1 + 2 * pose[3 + axis++] - row[0] - row[1] - row[2]);
  }

  MIRRORED_FN Point operator()(const Point& p) const {
    const auto along = [&](const Row& r) { return r[0] * p.z + r[1] * p.y + r[2] * p.x + r[3]; };
    return {along(rows_[0]), along(rows_[1]), along(rows_[2])};
  }

 private:
  using Row = std::array<float, 4>;

  std::array<Row, 3> rows_{Row{1, 0, 0, 0}, Row{0, 1, 0, 0}, Row{0, 0, 1, 0}};
};

/// A scan of a body of smooth lumps. The second kind is bright where the first is grey.
struct Scan {
  float side;
  Motion motion;
  bool isSecondKind;

  MIRRORED_FN float operator()(const mirrored::Coordinates<3>& voxel) const {
    const Point at = motion(centreOf(voxel));
    const float z = at.z / side - 0.5F, y = at.y / side - 0.5F, x = at.x / side - 0.5F;
    const float inside = std::max(1 - 7 * z * z - 6 * y * y - 5 * x * x, 0.F);
    const float lumps = std::sin(13 * x + 4 * z) * std::cos(11 * y + 1) + std::sin(9 * z - 5 * y);
    const float density = std::min(3 * inside, 1.F) * (0.5F + lumps / 4);
    return isSecondKind ? 4 * density * (1 - density) : density;
  }
};

/// How the body lies in the first scan.
inline constexpr Pose kTruePose{0.15F, -0.1F, 0.12F, 0.04F, -0.05F, 0.03F};

inline Volume scan(std::size_t side, const Pose& pose, bool isSecondKind,
                   const mirrored::Context& context = mirrored::Context::global()) {
  Volume volume({side, side, side}, context);
  mirrored::map(volume, Scan{static_cast<float>(side), {pose, side}, isSecondKind},
                mirrored::indices(volume));
  return volume;
}

struct MeanOfEight {
  MIRRORED_FN float operator()(mirrored::Window<float> w) const {
    float sum = 0;
    for (int corner = 0; corner < 8; ++corner) sum += w(corner / 4, corner / 2 % 2, corner % 2);
    return sum / 8;
  }
};

inline Volume halve(const Volume& fine) {
  const std::size_t side = fine.extent(0) / 2;
  Volume coarse({side, side, side}, fine.context());
  mirrored::map(coarse, MeanOfEight{},
                mirrored::window(fine, 1, mirrored::Edge::clamp()).stride(2));
  return coarse;
}

inline constexpr std::uint32_t kGreys = 32;
inline constexpr std::size_t kCoarsestSide = 16;

/// The bin of a pair of values from 0 to 1.
MIRRORED_FN inline std::uint32_t jointBin(float a, float b) {
  const auto grey = [](float value) {
    return static_cast<std::uint32_t>(std::min(value, 0.999F) * kGreys);
  };
  return grey(a) * kGreys + grey(b);
}

/// In bits, from the counts of such bins.
inline double mutualInformation(std::span<const std::uint32_t> joint) {
  const auto spread = [](double count) { return count == 0 ? 0 : count * std::log2(count); };
  std::array<double, kGreys> rows{}, columns{};
  double total = 0, sum = 0;
  for (std::size_t bin = 0; bin < joint.size(); ++bin) {
    rows[bin / kGreys] += joint[bin], columns[bin % kGreys] += joint[bin];
    total += joint[bin], sum += spread(joint[bin]);
  }
  for (std::size_t k = 0; k < kGreys; ++k) sum -= spread(rows[k]) + spread(columns[k]);
  return (sum + spread(total)) / total;
}

/// Improves `pose` by steps that move a voxel of this side by a half, and then by a quarter.
template <std::invocable<const Pose&> Score>
Pose climb(Pose pose, std::size_t side, const Score& score) {
  double best = score(pose);
  for (const float voxels : {0.5F, 0.25F}) {
    for (std::size_t move = 0, failures = 0; failures < 12; move = (move + 1) % 12) {
      Pose trial = pose;
      const float step = voxels / static_cast<float>(side) * (move < 6 ? 3.F : 1.F);
      trial[move / 2] += move % 2 == 0 ? step : -step;
      const double value = score(trial);
      failures = value > best ? 0 : failures + 1;
      if (value > best) best = value, pose = trial;
    }
  }
  return pose;
}

/// What the moving volume has where a voxel of the fixed one is taken.
struct Moved {
  mirrored::Sampler<float> sample;
  Motion motion;

  MIRRORED_FN float operator()(const mirrored::Coordinates<3>& voxel) const {
    const Point at = motion(centreOf(voxel));
    return sample(at.z, at.y, at.x);
  }
};

struct JointBin {
  MIRRORED_FN std::uint32_t operator()(float a, float b) const { return jointBin(a, b); }
};

/// Two cubes of one size. A trial moves nothing but the bins.
class Comparison {
 public:
  Comparison(const Volume& fixed, const Volume& moving)
      : fixed_(fixed), texture_(moving), joint_(std::size_t{kGreys} * kGreys, fixed.context()) {}

  /// An input with the moving volume's value for each fixed voxel.
  [[nodiscard]] auto moved(const Pose& pose) const {
    const auto sample = texture_.sampler(mirrored::Filter::linear, mirrored::Address::border);
    return mirrored::mapped(Moved{sample, {pose, fixed_.extent(0)}}, mirrored::indices(fixed_));
  }

  double score(const Pose& pose) {
    mirrored::histogram(joint_, mirrored::mapped(JointBin{}, fixed_, moved(pose)));
    const auto counts = joint_.hostRead();
    return mutualInformation(counts);
  }

 private:
  const Volume& fixed_;
  mirrored::TextureArray<float> texture_;
  mirrored::MirroredVector<std::uint32_t> joint_;
};

/// The pose that takes each voxel of `fixed` to its like in `moving`. It starts from that of
/// volumes of half the side.
inline Pose align(const Volume& fixed, const Volume& moving) {
  const std::size_t side = fixed.extent(0);
  const Pose rough = side < 2 * kCoarsestSide ? Pose() : align(halve(fixed), halve(moving));
  Comparison comparison(fixed, moving);
  return climb(rough, side, [&](const Pose& pose) { return comparison.score(pose); });
}

}  // namespace samples
