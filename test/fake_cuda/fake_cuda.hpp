#pragma once

#include <cuda_runtime_api.h>

#include <functional>
#include <map>
#include <string>
#include <vector>

// A stand-in for CUDA's runtime and driver, with two cards. A program that is linked with it runs
// the library's real CUDA back end with no GPU. Its queues run only when they are awaited. Where
// CUDA would return an error, so does it; where CUDA would crash or corrupt memory, it aborts.
// The driver is one for CUDA 12.0, unless the environment says `FAKE_CUDA_DRIVER=12030` or the
// like.

struct CUctx_st;

namespace fake {

inline constexpr int kCards = 2;
/// The architecture that each card's kernels were compiled for.
inline constexpr int kPtxVersions[kCards] = {90, 80};

/// What the kernels and graphs of the driver have done.
struct Counts {
  std::size_t peerReadsByKernels = 0;
  std::size_t singleLaunches = 0;
  std::size_t earlyLaunches = 0;  ///< Those that may start before earlier work has ended.
  std::size_t earlyEdges = 0;     ///< The edges of graphs that allow the same.
  std::size_t graphLaunches = 0;
  std::size_t replayedKernels = 0;
  std::size_t nodeUpdates = 0;
};

/// What a test may change about the machine, and what it can see of it.
struct Machine {
  bool hasPools = true;
  bool hasPeerAccess[kCards] = {true, true};  ///< From that card to the other.
  bool dropsPeerCopiesIntoPools = false;      ///< They succeed, and write nothing.
  bool dropsPeerCopiesIntoPlainMemory = false;
  std::map<std::string, cudaError_t> failsOnce;  ///< By the name of the call.

  std::size_t peerCopiesWithoutAccess = 0;  ///< CUDA would take them through the host.
  bool reachesPlainMemory[kCards] = {};     ///< Whether that card has enabled its peer access.
  Counts counts;
};
Machine& machine();

/// Whether the card's primary context has been started.
bool hasContext(int ordinal);

/// The card whose context is current on this thread, or -1.
int currentCard();

/// The card that holds `address`, or -1.
int cardOf(const void* address);

/// The device memory that has been allocated on a card, and whose free has not had its turn.
std::size_t bytesInUse(int ordinal);

bool isRegistered(const void* address);

/// The graphs, executable or not, that have been made and have not ended.
std::size_t graphsAlive();

/// Queues host code as a kernel that uses the allocations at `memory`.
cudaError_t launch(cudaStream_t stream, const std::vector<const void*>& memory,
                   std::function<void()> kernel);

/// Another thread's capture of a graph, for the length of a scope.
class Capture {
 public:
  explicit Capture(cudaStreamCaptureMode mode);
  Capture(const Capture&) = delete;
  Capture& operator=(const Capture&) = delete;
  ~Capture();

  /// Whether no call has broken it.
  [[nodiscard]] static bool isIntact();
};

/// A context that is not a primary one, and is current for the length of a scope.
class OtherContext {
 public:
  explicit OtherContext(int ordinal);
  OtherContext(const OtherContext&) = delete;
  OtherContext& operator=(const OtherContext&) = delete;
  ~OtherContext();

  [[nodiscard]] bool isCurrent() const;

 private:
  CUctx_st* own_;
  CUctx_st* outer_;
};

}  // namespace fake
