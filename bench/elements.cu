// Each skeleton on 1 GiB of elements of several sizes, aligned and not, beside what memory gives.
// Values are small random integers, so that sums are exact in any order and checks can be too.

#include <cub/device/device_reduce.cuh>
#include <cub/device/device_scan.cuh>

#include "gpu.cuh"
#include "rows.hpp"

namespace bench {
namespace {

constexpr int kElementRounds = 11;
constexpr std::size_t kBytes = kLarge * sizeof(float);

struct Triple {
  float x, y, z;

  MIRRORED_FN friend Triple operator+(Triple a, Triple b) {
    return {a.x + b.x, a.y + b.y, a.z + b.z};
  }
  MIRRORED_FN friend bool operator==(Triple a, Triple b) {
    return a.x == b.x && a.y == b.y && a.z == b.z;
  }
};

template <std::regular T>
struct RandomElement {
  MIRRORED_FN T operator()(std::size_t i) const {
    const auto number = [=](std::uint64_t seed) {
      return static_cast<int>(RandomBits{seed}(i) % 127) - 63;
    };
    if constexpr (std::same_as<T, Triple>) {
      return {static_cast<float>(number(1)), static_cast<float>(number(2)),
              static_cast<float>(number(3))};
    } else {
      return static_cast<T>(number(1));
    }
  }
};

/// An integer that is linear in an element.
template <std::regular T>
MIRRORED_FN long long weightOf(T value) {
  if constexpr (std::same_as<T, Triple>) {
    return weightOf(value.x) + 3 * weightOf(value.y) + 7 * weightOf(value.z);
  } else {
    return static_cast<long long>(value);
  }
}

struct Twice {
  template <std::regular T>
  MIRRORED_FN T operator()(T a) const {
    return static_cast<T>(a + a);
  }
};

struct Cross {
  template <std::regular T>
  MIRRORED_FN T operator()(mirrored::Window<T> w) const {
    return static_cast<T>(w(0, 0) + w(-1, 0) + w(1, 0) + w(0, -1) + w(0, 1));
  }
};

enum class Skeleton : std::uint8_t { map, reduce, scan, stencil };

/// An element's weight for a reduction; otherwise whether its result is wrong.
template <std::regular T>
struct Check {
  Skeleton skeleton;
  const T* in;
  const T* out;
  std::size_t count;
  std::size_t width;

  MIRRORED_FN long long operator()(std::size_t i) const {
    return skeleton == Skeleton::reduce ? weightOf(in[i]) : !(out[i] == expected(i));
  }

  [[nodiscard]] MIRRORED_FN T expected(std::size_t i) const {
    if (skeleton == Skeleton::map) return Twice{}(in[i]);
    if (skeleton == Skeleton::scan) return i == 0 ? in[0] : static_cast<T>(out[i - 1] + in[i]);
    return static_cast<T>(in[i] + in[i < width ? i : i - width] +
                          in[i + width < count ? i + width : i] + in[i % width == 0 ? i : i - 1] +
                          in[(i + 1) % width == 0 ? i : i + 1]);
  }
};

/// Operands of about 1 GiB. Misaligned ones start 3 and 1 elements in, and have odd rows.
template <std::regular T>
class Operands {
 public:
  explicit Operands(bool aligned)
      : name_(std::to_string(sizeof(T)) + "-byte" + (aligned ? "" : ", misaligned")),
        width_(aligned ? 16384 : 16383),
        count_(kBytes / sizeof(T) / width_ * width_),
        in_(mirrored::MirroredVector<T>(count_ + 3, gpu()).slice(aligned ? 0 : 3, count_)),
        out_(mirrored::MirroredVector<T>(count_ + 1, gpu()).slice(aligned ? 0 : 1, count_)) {
    mirrored::map(in_, RandomElement<T>{}, mirrored::indices(count_));
  }

  void map() {
    compareWriting(Skeleton::map, "map", [&] { mirrored::map(out_, Twice{}, in_); });
  }

  void reduce() {
    long long weight = 0;
    const Pinned result(1);
    const auto sumFloats = [&] {
      finish(cub::DeviceReduce::Sum(cub_.memory.begin(), cub_.bytes, from_.begin(), result.data(),
                                    int{kLarge}));
    };
    compare({"reduce, " + name_, kElementRounds},
            {{"mirrored", [&] { weight = weightOf(mirrored::reduce(in_)); }},
             {"CUB's sum of floats", sumFloats, atMost(1.25)}});
    require(weight == checked(Skeleton::reduce), "reduce");
  }

  void scan() {
    const auto runCub = [&] {
      const auto in = in_.deviceRead();
      finish(cub::DeviceScan::InclusiveScan(cub_.memory.begin(), cub_.bytes, in.data(),
                                            reinterpret_cast<T*>(to_.begin()), mirrored::Plus{},
                                            static_cast<int>(count_)));
    };
    compareWriting(Skeleton::scan, "scan", [&] { mirrored::inclusiveScan(out_, in_); },
                   {{"CUB", runCub}});
  }

  void stencil() {
    const mirrored::GridSlice<T> in(in_, {count_ / width_, width_});
    const mirrored::GridSlice<T> out(out_, {count_ / width_, width_});
    compareWriting(Skeleton::stencil, "stencil",
                   [&] { mirrored::stencil(out, Cross{}, in, 1, mirrored::Edge::clamp()); });
  }

 private:
  void compareWriting(Skeleton skeleton, const std::string& work,
                      const std::function<void()>& queue, std::vector<Contender> others = {}) {
    const auto copy = [&] {
      finish(cudaMemcpyAsync(to_.begin(), from_.begin(), kBytes, cudaMemcpyDeviceToDevice));
    };
    others.insert(others.begin(), {{"mirrored", [&] { queue(), gpu().synchronize(); }},
                                   {"a device copy", copy, atMost(1.25)}});
    compare({work + ", " + name_, kElementRounds}, others);
    require(checked(skeleton) == 0, work.c_str());
  }

  [[nodiscard]] long long checked(Skeleton skeleton) const {
    const auto in = in_.deviceRead();
    const auto out = out_.deviceRead();
    return sumOver(count_, Check<T>{skeleton, in.data(), out.data(), count_, width_});
  }

  std::string name_;
  std::size_t width_;
  std::size_t count_;
  mirrored::Slice<T> in_;
  mirrored::Slice<T> out_;
  Raw<float> from_{randomFloats(kLarge, 1)};
  Raw<float> to_{kLarge};
  Scratch cub_;
};

template <std::regular T>
void compareSkeletons() {
  for (const bool aligned : {true, false}) {
    Operands<T> operands(aligned);
    operands.map();
    operands.reduce();
    operands.scan();
    operands.stencil();
  }
}

}  // namespace

void elementSizes() {
  compareSkeletons<std::uint8_t>();
  compareSkeletons<float>();
  compareSkeletons<double>();
  compareSkeletons<Triple>();
}

}  // namespace bench
