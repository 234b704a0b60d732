#pragma once

#include <mirrored/device/allocator.hpp>

#include "fake_cuda.hpp"

/// Gives a test the default machine, with its counters at zero.
struct FakeMachine {
  FakeMachine() {
    if (fake::currentCard() > 0) cudaSetDevice(0);
    machine = {};
  }
  FakeMachine(const FakeMachine&) = delete;
  FakeMachine& operator=(const FakeMachine&) = delete;
  ~FakeMachine() { machine = {}; }

  fake::Machine& machine = fake::machine();
  fake::Counts& counts = machine.counts;
};

/// A user's allocator, whose memory is in no pool.
struct PlainMemory final : mirrored::Allocator {
  void* allocate(std::size_t bytes, cudaStream_t /*stream*/) override {
    void* memory = nullptr;
    return cudaMalloc(&memory, bytes) == cudaSuccess ? memory : nullptr;
  }
  void deallocate(void* memory, std::size_t /*bytes*/, cudaStream_t /*stream*/) noexcept override {
    cudaFree(memory);
  }
};
