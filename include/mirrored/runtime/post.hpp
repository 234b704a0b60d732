#pragma once

#include <concepts>
#include <cstdint>
#include <cstring>

#include "mirrored/device/annotations.hpp"

namespace mirrored::detail {

/// A word of a value and a mark that it is there, written together so that no fence is needed. It
/// starts as zero.
using Post = std::uint64_t;
inline constexpr Post kPosted = Post{1} << 32;

/// The posts that some bytes take.
MIRRORED_FN constexpr std::size_t postsFor(std::size_t bytes) { return (bytes + 3) / 4; }

/// Fills the posts of `value`, which copies as bytes.
template <std::destructible T>
MIRRORED_FN void writePosts(volatile Post* to, const T& value) {
  std::uint32_t words[postsFor(sizeof(T))] = {};
  memcpy(words, static_cast<const void*>(&value), sizeof(T));
  for (std::size_t k = 0; k < postsFor(sizeof(T)); ++k) to[k] = kPosted | words[k];
}

}  // namespace mirrored::detail
