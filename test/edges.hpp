#pragma once

#include <array>
#include <mirrored/skeletons/edge.hpp>
#include <optional>

enum class Rule : std::uint8_t { clamp, wrap, reflect, constant };

inline constexpr std::array kRules{Rule::clamp, Rule::wrap, Rule::reflect, Rule::constant};
inline constexpr unsigned kOutside = 77;

inline mirrored::Edge edgeOf(Rule rule) {
  using mirrored::Edge;
  return std::array{Edge::clamp(), Edge::wrap(), Edge::reflect(), Edge::constant(kOutside)}.at(
      static_cast<std::size_t>(rule));
}

/// Where a window reads, found one bounce at a time; nothing for the constant.
inline std::optional<std::size_t> serialIndex(Rule rule, std::ptrdiff_t i, std::size_t size) {
  const auto n = static_cast<std::ptrdiff_t>(size);
  while (i < 0 || i >= n) {
    if (rule == Rule::constant) return {};
    if (rule == Rule::clamp || n == 1) {
      i = i < 0 ? 0 : n - 1;
    } else if (rule == Rule::wrap) {
      i += i < 0 ? n : -n;
    } else {
      i = i < 0 ? -i : 2 * (n - 1) - i;
    }
  }
  return static_cast<std::size_t>(i);
}

/// Depends on every element of a window, and on their order.
struct HashWindow {
  template <class Window>
  MIRRORED_FN unsigned operator()(const Window& w) const {
    unsigned hash = 0;
    for (std::ptrdiff_t d = -w.radius(); d <= w.radius(); ++d) hash = hash * 31 + w[d];
    return hash;
  }
};

inline std::vector<unsigned> serialStencil(std::span<const unsigned> in, std::ptrdiff_t radius,
                                           Rule rule) {
  std::vector<unsigned> out(in.size());
  for (std::size_t i = 0; i < in.size(); ++i) {
    for (std::ptrdiff_t d = -radius; d <= radius; ++d) {
      const auto index = serialIndex(rule, static_cast<std::ptrdiff_t>(i) + d, in.size());
      out[i] = out[i] * 31 + (index ? in[*index] : kOutside);
    }
  }
  return out;
}
