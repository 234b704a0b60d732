#pragma once

#include "mirrored/skeletons/cuda/basics.cuh"

// How one block hands a value to another of the same kernel, which started after it.

namespace mirrored::detail::cuda {

/// A word of a value and a mark that it is there, written together so that no fence is needed. It
/// starts as zero.
using Post = unsigned long long;
inline constexpr Post kPosted = Post{1} << 32;

/// Fills one post for each word of `value`.
template <Trivial T>
__device__ void writePosts(volatile Post* to, const T& value) {
  const Words<T> words = Words<T>::of(value);
  for (unsigned k = 0; k < Words<T>::kCount; ++k) to[k] = kPosted | words.items[k];
}

/// Waits until all the posts of a value are filled.
template <Trivial T>
__device__ T readPosts(const volatile Post* from) {
  Words<T> words;
  for (Post all = 0; all < kPosted;) {
    all = kPosted;
    for (unsigned k = 0; k < Words<T>::kCount; ++k) {
      const Post post = from[k];
      words.items[k] = static_cast<unsigned>(post);
      all &= post;
    }
  }
  return bitCast<T>(words);
}

}  // namespace mirrored::detail::cuda
