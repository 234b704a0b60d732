#pragma once

#ifdef __CUDACC__
/// Marks a lambda or function for both host and device.
#define MIRRORED_FN __host__ __device__
#else
/// Marks a lambda or function for both host and device.
#define MIRRORED_FN
#endif

// MIRRORED_DETAIL_ANY_SPACE precedes a template that runs wherever its callable arguments do.
#ifdef __NVCC__
#define MIRRORED_DETAIL_ANY_SPACE _Pragma("nv_exec_check_disable")
#else
#define MIRRORED_DETAIL_ANY_SPACE
#endif

#ifdef __CUDA_ARCH__
#define MIRRORED_DETAIL_UNROLL _Pragma("unroll")
#define MIRRORED_DETAIL_INLINE __forceinline__
#else
#define MIRRORED_DETAIL_UNROLL
#define MIRRORED_DETAIL_INLINE [[gnu::always_inline]] inline
#endif
