// Host access beside std::vector. Both sides run the same loop, compiled as a function of its own.

#include "harness.hpp"
#include "rows.hpp"

namespace bench {
namespace {

using Plain = std::vector<float>;

template <class Array>
concept Indexed = requires(Array& array) { array[array.size()]; };

template <Indexed Array>
[[gnu::noinline]] float sum(Array& array) {
  float total = 0;
  for (std::size_t i = 0; i < array.size(); ++i) total += array[i];
  return total;
}

template <Indexed Array>
[[gnu::noinline]] void write(Array& array, float first) {
  for (std::size_t i = 0; i < array.size(); ++i) {
    array[i] = first + static_cast<float>(static_cast<int>(i));
  }
}

template <Indexed Array>
[[gnu::noinline]] void rewrite(Array& array, float a, float b) {
  for (std::size_t i = 0; i < array.size(); ++i) array[i] = array[i] * a + b;
}

template <Indexed Array>
[[gnu::noinline]] void append(Array& array, const Plain& values) {
  for (const float value : values) array.push_back(value);
}

template <Indexed Array>
[[gnu::noinline]] void scale(Array& array) {
  for (float& value : array) value = 0.5F * value + 1;
}

Plain randomValues(std::size_t count) {
  Plain values(count);
  for (std::size_t i = 0; i < count; ++i) values[i] = RandomFloat{1}(i)-0.5F;
  return values;
}

/// The same values in both kinds of vector.
struct Pair {
  explicit Pair(std::size_t count) : plain(randomValues(count)), ours(plain) {}

  template <std::invocable<Plain&> Run, std::invocable<Plain&> Prepare>
  void compareOn(const Work& work, double factor, Run run, Prepare prepare) {
    compare(work,
            {{"mirrored", [&] { run(ours); }, {}, [&] { prepare(ours); }},
             {"`std::vector`", [&] { run(plain); }, atMost(factor), [&] { prepare(plain); }}});
    require(std::ranges::equal(ours.hostRead(), plain), work.name.c_str());
  }

  void compareSums(const Work& work) {
    float sums[2] = {};
    compare(work, {{"mirrored", [&] { sums[0] = sum(ours); }},
                   {"`std::vector`", [&] { sums[1] = sum(plain); }, atMost(1.3)}});
    require(sums[0] == sums[1], work.name.c_str());
  }

  Plain plain;
  Floats ours;
};

void loops() {
  Pair(std::size_t{1} << 16).compareSums({"12. `sum += v[i]`, 256 KiB", 301});
  Pair pair(kLarge);
  pair.compareSums({"12. `sum += v[i]`, 1 GiB", 3});
  const auto scaleView = [&] {
    auto view = pair.ours.hostReadWrite();
    scale(view);
  };
  compare({"12. a loop over a view, 1 GiB", 5},
          {{"mirrored", scaleView}, {"`std::vector`", [&] { scale(pair.plain); }, atMost(1.05)}});
  require(std::ranges::equal(pair.ours.hostRead(), pair.plain), "a loop over a view");
  pair.compareOn({"12. `v[i] = …`, 1 GiB", 3}, 3, [](auto& v) { write(v, 0.5F); }, [](auto&) {});
  const auto rewriteAll = [](auto& v) { rewrite(v, 0.5F, 1); };
  pair.compareOn({"12. `v[i] = v[i] * a + b`, 1 GiB", 5}, 3, rewriteAll, [](auto&) {});
  pair.compareOn({"12. the same after a device has read it", 5}, 3, rewriteAll, [&](auto&) {
    pair.ours.copyHostToDevice();
    pair.ours.copyDeviceToHost();
  });
}

void appending() {
  const Plain values = randomValues(std::size_t{1} << 24);
  const auto fill = [&](auto& v) { append(v, values); };
  Pair pair(0);
  pair.compareOn({"12. `push_back`, 64 MiB", 5}, 1.5, fill,
                 [](auto& v) { v.clear(), v.shrink_to_fit(); });
  pair.compareOn({"12. `push_back` into spare room, 64 MiB", 5}, 1.5, fill,
                 [](auto& v) { v.clear(); });
}

void sorting() {
  const Plain values = randomValues(std::size_t{1} << 20);
  Pair(0).compareOn(
      {"12. `std::sort`, 4 MiB", 7}, 1.05, [](auto& v) { std::sort(v.begin(), v.end()); },
      [&](auto& v) { v.assign(values.begin(), values.end()); });
}

}  // namespace

float sumByIndex(Floats& values) { return sum(values); }
float sumByIndex(std::span<const float> values) { return sum(values); }

void hostAccess() {
  loops();
  appending();
  sorting();
}

}  // namespace bench
