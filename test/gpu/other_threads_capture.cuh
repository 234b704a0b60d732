#pragma once

#include <future>

#include "user_stream.cuh"

/// Another thread captures a graph for the length of a scope.
class OtherThreadsCapture {
 public:
  explicit OtherThreadsCapture(cudaStreamCaptureMode mode)
      : result_(std::async(std::launch::async, [this, mode] {
          cudaStreamBeginCapture(stream_.handle, mode);
          begun_.set_value();
          ending_.get_future().wait();
          cudaGraph_t graph = nullptr;
          const cudaError_t code = cudaStreamEndCapture(stream_.handle, &graph);
          if (graph != nullptr) cudaGraphDestroy(graph);
          return code;
        })) {
    begun_.get_future().wait();
  }
  OtherThreadsCapture(const OtherThreadsCapture&) = delete;
  OtherThreadsCapture& operator=(const OtherThreadsCapture&) = delete;
  ~OtherThreadsCapture() {
    ending_.set_value();
    BOOST_CHECK_EQUAL(result_.get(), cudaSuccess);
  }

 private:
  UserStream stream_;
  std::promise<void> begun_;
  std::promise<void> ending_;
  std::future<cudaError_t> result_;
};
