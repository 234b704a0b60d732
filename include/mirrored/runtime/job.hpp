#pragma once

#include <concepts>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <span>

#include "mirrored/coherence/short_list.hpp"
#include "mirrored/device/kernel_call.hpp"
#include "mirrored/device/stream_ref.hpp"
#include "mirrored/runtime/awaited.hpp"
#include "mirrored/runtime/operand.hpp"

// A skeleton describes its operands as a `Job` and supplies kernels for one `Launch` each.
// Checking, splitting, transfers, streaming and the hand-over between devices are compiled once.

namespace mirrored::detail {

/// The largest accumulator of a reduction or scan.
inline constexpr std::size_t kMaxAccumulatorBytes = 1024;

/// A device of a context, by its number; or the host, as -1.
struct Worker {
  Runtime* runtime = nullptr;
  int memory = 0;
};

/// One call of a skeleton: work on a number of items, which its operands' patterns give.
struct Job {
  const char* name;
  std::span<const Operand> operands;
  bool hasGpuCode;
  Range only = kEverything;  ///< The items that are to be done.
  Worker worker{};           ///< If it has a runtime, it does all the work.
  bool mayRepeat = true;     ///< Whether several devices may do the same items.
  /// Queues more work, which a reduction on a device may have it do before it blocks.
  const std::function<void()>* meanwhile = nullptr;
  Awaited* awaited = nullptr;  ///< Set for an awaited map.
};

/// The job's operand of `Mode::combine`, or null.
inline const Operand* combinedOperand(const Job& job) {
  for (const Operand& operand : job.operands) {
    if (operand.mode == Mode::combine) return &operand;
  }
  return nullptr;
}

/// What a launch touches of one operand, in the memory where its kernel runs.
struct Placed {
  std::byte* data = nullptr;  ///< The first element of `items`.
  Range items;
  Range gap{};  ///< As in `Touched`.
  /// Where the present values are, if the operand `prefersNewMemory` and `data` is such memory.
  std::byte* old = nullptr;
};

/// What a kernel needs from its GPU, which is current.
class Gpu {
 public:
  /// The number of its CUDA context, which no other in the process has had.
  [[nodiscard]] virtual std::uint64_t contextId() const = 0;
  /// Queues a kernel.
  virtual void launch(const KernelCall& call) const = 0;
  /// Queues the clearing of device memory.
  virtual void zero(void* memory, std::size_t bytes) const = 0;
  /// The stream of those two, for work that another library queues. Asking flushes a launch batch.
  [[nodiscard]] virtual CUstream_st* stream() const = 0;
  /// Memory for the kernels queued before the next call.
  virtual std::byte* scratch(std::size_t bytes) = 0;
  /// `kZeroedBytes` of zeros, which the kernel must leave so.
  [[nodiscard]] virtual std::byte* zeroed() const = 0;

  static constexpr std::size_t kZeroedBytes = std::size_t{33} << 10;

 protected:
  ~Gpu() = default;
};

/// What one kernel is given: some of a job's `total` items, and the memory for them.
struct Launch {
  Range items{};
  std::size_t total = 0;
  const Placed* operands = nullptr;  ///< In the job's order.
  Gpu* gpu = nullptr;                ///< Null where the kernel runs on the host.
  std::byte* subtrees = nullptr;     ///< A value for each subtree; null if it has all the items.
  std::byte* stack = nullptr;        ///< The subtrees before `items` that wait to be combined.
  std::byte* result = nullptr;       ///< Where a reduction's result goes, if this kernel makes it.
  bool samples = false;              ///< Whether the user's function holds a sampler.
  bool leavesPrefixes = false;  ///< Whether combining replaces each subtree by what precedes it.
  bool forwardsOutput = false;  ///< Whether a `Receipt` is to have the output's values.
  std::size_t stackFrom = 0;    ///< The first item that `stack` covers.
};

/// What the runtime knows of the user's functions in a kernel.
struct UserCode {
  ShortList<std::span<const std::byte>, 16> objects;  ///< Their bytes, which hold the captures.
  bool usesStdComplex = false;  ///< Whether their GPU code may have lost its arithmetic.
};

/// Refers to a kernel: something that runs or queues the work of a `Launch`.
class KernelRef {
 public:
  template <std::invocable<const Launch&> Kernel>
    requires(!std::same_as<Kernel, KernelRef>)
  KernelRef(const Kernel& kernel)
      : kernel_(&kernel),
        call_([](const void* self, const Launch& launch) {
          (*static_cast<const Kernel*>(self))(launch);
        }),
        clone_([](const void* self) -> std::shared_ptr<const void> {
          return {new Kernel(*static_cast<const Kernel*>(self)),
                  [](const void* copy) { delete static_cast<const Kernel*>(copy); }};
        }),
        copyOnStack_(
            [](const void* self) { static_cast<void>(Kernel(*static_cast<const Kernel*>(self))); }),
        userCode_(userCodeIn<Kernel>) {}

  void operator()(const Launch& launch) const { call_(kernel_, launch); }

  [[nodiscard]] UserCode userCode() const { return userCode_(kernel_); }

  /// The same for all kernels of one type.
  [[nodiscard]] const void* code() const { return reinterpret_cast<const void*>(call_); }

  /// Copies the kernel and drops the copy.
  void copyOnStack() const { copyOnStack_(kernel_); }

  /// A reference that owns a copy of the kernel, and so may outlive the skeleton's call.
  [[nodiscard]] KernelRef kept() const {
    KernelRef copy = *this;
    copy.owner_ = clone_(kernel_);
    copy.kernel_ = copy.owner_.get();
    return copy;
  }

 private:
  template <std::invocable<const Launch&> Kernel>
  static UserCode userCodeIn([[maybe_unused]] const void* self) {
    if constexpr (requires(const Kernel& kernel) { kernel.userCode(); }) {
      return static_cast<const Kernel*>(self)->userCode();
    } else {
      return {};
    }
  }

  const void* kernel_;
  void (*call_)(const void*, const Launch&);
  std::shared_ptr<const void> (*clone_)(const void*);
  void (*copyOnStack_)(const void*);
  UserCode (*userCode_)(const void*);
  std::shared_ptr<const void> owner_;
};

/// The kernels of a reduction or scan whose tree nodes take `valueBytes`.
struct TreeKernels {
  /// Fills `subtrees`; or `result`, if the launch has all the items.
  KernelRef reduce;
  /// Pushes `subtrees` on `stack`, and fills `result` if there is one.
  KernelRef combine;
  std::size_t valueBytes;
  bool combinesAlikeOnHost;  ///< Whether `combine` is known to give the same bits there.
  const NumberFormat* numbers = nullptr;  ///< Set if the accumulator is made of numbers.
};

/// The kernels of a job. A map has only `write`, a reduction only `tree`, and a scan both.
struct Kernels {
  /// Writes the outputs of its items. In a scan, it starts each subtree from its value in
  /// `Launch::subtrees`.
  const KernelRef* write = nullptr;
  const TreeKernels* tree = nullptr;
  /// Where a reduction with no operand to combine into leaves its value, in the host's memory. With
  /// no items, that stays as it is.
  void* result = nullptr;

  /// The kernel that holds all the user's functions.
  [[nodiscard]] const KernelRef& withUserCode() const {
    return tree != nullptr ? tree->reduce : *write;
  }
};

/// Checks a job and queues its work. It blocks if there is a `result`, or the host does the work.
void runJob(const Job& job, const Kernels& kernels);

inline void runMap(const Job& job, const KernelRef& kernel) { runJob(job, {.write = &kernel}); }

inline void runReduction(const Job& job, const TreeKernels& tree, void* result = nullptr) {
  runJob(job, {.tree = &tree, .result = result});
}

inline void runScan(const Job& job, const TreeKernels& tree, const KernelRef& scan) {
  runJob(job, {.write = &scan, .tree = &tree});
}

/// Throws `std::invalid_argument` for a number given as the edge of elements that are no numbers.
[[noreturn]] void throwBadEdgeConstant();

}  // namespace mirrored::detail
