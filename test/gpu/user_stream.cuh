#pragma once

#include <cuda_runtime.h>

#include <chrono>
#include <thread>

#include "support.hpp"

#define REQUIRE_CUDA(call) BOOST_REQUIRE_EQUAL(call, cudaSuccess)

struct UserStream {
  UserStream() {
    BOOST_REQUIRE_EQUAL(cudaStreamCreateWithFlags(&handle, cudaStreamNonBlocking), cudaSuccess);
  }
  UserStream(const UserStream&) = delete;
  UserStream& operator=(const UserStream&) = delete;
  ~UserStream() { cudaStreamDestroy(handle); }

  cudaStream_t handle = nullptr;
};

/// Holds a stream up, so that what is not ordered after it overtakes it.
inline void delay(cudaStream_t stream) {
  const auto sleep = [](void*) { std::this_thread::sleep_for(std::chrono::milliseconds(30)); };
  REQUIRE_CUDA(cudaLaunchHostFunc(stream, sleep, nullptr));
}
