#pragma once

#include <string_view>
#include <type_traits>

#include "mirrored/device/annotations.hpp"

#if defined(__NVCC__) && \
    !(defined(__CUDACC_EXTENDED_LAMBDA__) && defined(__CUDACC_RELAXED_CONSTEXPR__))
#error \
    "mirrored: pass --extended-lambda --expt-relaxed-constexpr to nvcc, or link mirrored::mirrored"
#endif

// Skeletons have one body under nvcc and another elsewhere. An inline namespace of this name keeps
// the linker from picking one for both.
#ifdef __CUDACC__
#define MIRRORED_DETAIL_COMPILER with_cuda
#else
#define MIRRORED_DETAIL_COMPILER host_only
#endif

namespace mirrored::detail {

inline namespace MIRRORED_DETAIL_COMPILER {

#ifdef __CUDACC__
inline constexpr bool kHasGpuCode = true;
#else
inline constexpr bool kHasGpuCode = false;
#endif

#ifdef __NVCC__
/// Whether nvcc's name for `F` is that of a lambda.
template <class F>
constexpr bool isLambda() {
  return std::string_view(__PRETTY_FUNCTION__).find("F = lambda [") != std::string_view::npos;
}
#endif

// Checks are classes, which compilers instantiate at once, so that theirs is the first error.

/// Refuses what cannot serve as a skeleton's function or operator.
template <class F>
struct CallableCheck {
#ifdef __NVCC__
  static_assert(!__nv_is_extended_device_lambda_closure_type(F),
                "mirrored: a __device__ lambda cannot run on the host; mark it MIRRORED_FN");
  static_assert(!isLambda<F>() || __nv_is_extended_device_lambda_closure_type(F) ||
                    __nv_is_extended_host_device_lambda_closure_type(F),
                "mirrored: to run on a GPU, a lambda must stand inside a function and be marked: "
                "[] MIRRORED_FN(float x) { ... }");
  static_assert(!std::is_pointer_v<F>,
                "mirrored: a GPU cannot call a host's function pointer; pass a lambda");
#endif
  static_assert(std::is_copy_constructible_v<F>, "mirrored: functions must be copyable");
};

}  // namespace MIRRORED_DETAIL_COMPILER
}  // namespace mirrored::detail
