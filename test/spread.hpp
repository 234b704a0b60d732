#pragma once

#include <random>

#include "support.hpp"

/// Seeded choices for property tests, among them where values and work are.
struct Chance {
  explicit Chance(unsigned seed) : random(seed) {}

  std::size_t below(std::size_t bound) { return random() % bound; }
  bool coin() { return below(2) == 0; }

  template <class T = unsigned>
  std::vector<T> values(std::size_t count, std::size_t bound = 1000) {
    std::vector<T> all(count);
    for (T& value : all) value = static_cast<T>(below(bound));
    return all;
  }

  /// Offsets from `first` of segments that are mostly short, and now and then up to `longest`.
  template <class T = unsigned>
  std::vector<T> offsets(std::size_t segments, std::size_t longest, std::size_t first = 0) {
    std::vector<T> all{static_cast<T>(first)};
    while (all.size() <= segments)
      all.push_back(all.back() + static_cast<T>(below(below(8) == 0 ? longest + 1 : 4)));
    return all;
  }

  Distribution distribution(int devices) {
    if (below(4) == 0) return coin() ? Distribution::blocks() : Distribution::replicated();
    std::vector<double> weights = values<double>(static_cast<std::size_t>(devices), 4);
    weights[below(weights.size())] += 1;
    return Distribution::weighted(weights);
  }

  /// Distributes a vector or grid anyhow, and leaves its values on the host, the devices or both.
  template <class Container>
  void scatter(Container& container) {
    const int devices = container.context().deviceCount();
    Slice<typename Container::value_type> all = flatOf(container);
    for (std::size_t turns = below(4); turns != 0 && !all.empty(); --turns) {
      const std::size_t first = coin() ? 0 : below(all.size());
      auto part = all.slice(first, coin() ? all.size() - first : below(all.size() - first));
      const auto device = static_cast<int>(below(static_cast<std::size_t>(devices)));
      coin() ? part.deviceReadWrite(device).close() : part.copyHostToDevice(device);
    }
    container.distribute(distribution(devices));
  }

  std::mt19937 random;

 private:
  static auto flatOf(auto& container) {
    if constexpr (requires { container.flat(); }) {
      return container.flat();
    } else {
      return container.slice(0, container.size());
    }
  }
};

/// Returns its argument.
struct Same {
  template <class T>
  MIRRORED_FN T operator()(const T& value) const {
    return value;
  }
};

/// Depends on every value of a segment, and on their order.
struct HashSegment {
  template <class Segment>
  MIRRORED_FN unsigned operator()(const Segment& segment) const {
    unsigned hash = 1;
    for (std::size_t k = 0; k < segment.size(); ++k) hash = hash * 31 + segment[k];
    return hash;
  }
};

template <class Offsets>
std::vector<unsigned> serialHashes(std::span<const unsigned> values, const Offsets& offsets) {
  std::vector<unsigned> hashes;
  for (std::size_t i = 0; i + 1 < offsets.size(); ++i) {
    hashes.push_back(
        HashSegment{}(values.subspan(static_cast<std::size_t>(offsets[i]),
                                     static_cast<std::size_t>(offsets[i + 1] - offsets[i]))));
  }
  return hashes;
}

/// Depends on a window's own segment, and on all that is within three of it.
struct HashAround {
  template <class Window>
  MIRRORED_FN unsigned operator()(const Window& window) const {
    return HashSegment{}(window[0]) + 7 * HashSegment{}(window.between(-3, 3)) +
           static_cast<unsigned>(window.between(1, 0).size());
  }
};

inline std::vector<unsigned> serialWindowHashes(std::span<const unsigned> values,
                                                const std::vector<unsigned>& offsets,
                                                std::span<const unsigned> centres,
                                                unsigned radius) {
  const auto hashOf = [&](std::size_t first, std::size_t end) {
    end = std::min(end, offsets.size() - 1);
    return HashSegment{}(values.subspan(offsets[first], offsets[end] - offsets[first]));
  };
  radius = std::min(radius, 3U);
  std::vector<unsigned> hashes;
  for (const unsigned c : centres)
    hashes.push_back(hashOf(c, c + 1) + 7 * hashOf(c - std::min(c, radius), c + radius + 1));
  return hashes;
}

template <class Values, class Index>
auto serialGather(const Values& values, const Index& index) {
  std::vector<typename Values::value_type> named;
  named.reserve(index.size());
  for (const auto i : index) named.push_back(values[static_cast<std::size_t>(i)]);
  return named;
}
