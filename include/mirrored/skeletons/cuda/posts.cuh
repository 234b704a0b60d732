#pragma once

#include "mirrored/runtime/post.hpp"
#include "mirrored/skeletons/cuda/basics.cuh"

// How one block hands a value to another of the same kernel, which started after it.

namespace mirrored::detail::cuda {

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
