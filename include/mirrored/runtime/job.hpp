#pragma once

#include <concepts>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>

#include "mirrored/device/stream_ref.hpp"
#include "mirrored/runtime/operand.hpp"
#include "mirrored/runtime/shares.hpp"

// A skeleton describes its operands as a `Job` and supplies kernels for one `Launch`. Checking,
// splitting, transfers, streaming and the hand-over between devices are compiled once.

namespace mirrored::detail {

/// The largest accumulator of a reduction or scan.
inline constexpr std::size_t kMaxAccumulatorBytes = 1024;

/// One call of a skeleton. Work follows the first container among `operands`.
struct Job {
  const char* name;
  std::span<const Operand> operands;
  bool hasGpuCode;
  std::size_t radius = 0;
  std::size_t results = 0;  ///< The elements that a `Reach::result` operand must have.
  Frame frame{};
};

/// Some items of an operand, in the memory where a part runs.
struct Placed {
  std::byte* data = nullptr;
  Range items;
};

/// What a kernel needs from its GPU, which is current.
class Gpu {
 public:
  [[nodiscard]] virtual CUstream_st* stream() const = 0;
  /// Memory for the kernels queued before the next call.
  virtual std::byte* scratch(std::size_t bytes) = 0;
  /// A counter that is zero, and that the kernel must leave so.
  [[nodiscard]] virtual unsigned* counter() const = 0;

 protected:
  ~Gpu() = default;
};

/// The share of a job that one kernel does. `items` and `total` count within the frame, if the job
/// has one; the items of `operands` do not.
struct Launch {
  Range items{};
  std::size_t total = 0;
  const Placed* operands = nullptr;
  Gpu* gpu = nullptr;             ///< Null where the kernel runs on the host.
  std::byte* subtrees = nullptr;  ///< A value for each subtree; null if the part is everything.
  std::byte* stack = nullptr;     ///< The subtrees before `items` that wait to be combined.
  std::byte* result = nullptr;    ///< Where a reduction's result goes, if this kernel makes it.
  bool samples = false;           ///< Whether the user's function holds a sampler.
  bool leavesPrefixes = false;    ///< Whether combining replaces each subtree by what precedes it.
  std::size_t stackFrom = 0;      ///< The first item that `stack` covers.
  Frame frame{};
};

/// What the runtime knows of the user's function and operator in a kernel.
struct UserCode {
  std::array<std::span<const std::byte>, 2> objects{};  ///< Their bytes, which hold the captures.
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
  /// Fills `subtrees`; or `result`, if the part is everything.
  KernelRef reduce;
  /// Pushes `subtrees` on `stack`, and fills `result` if there is one.
  KernelRef combine;
  std::size_t valueBytes;
  bool combinesAlikeOnHost;  ///< Whether `combine` is known to give the same bits there.
  const NumberFormat* numbers = nullptr;  ///< Set if the accumulator is made of numbers.
};

/// Runs a job whose parts do not depend on each other.
void runMap(const Job& job, const KernelRef& kernel);

/// Runs a reduction into the job's `Reach::result` operand.
void runReductionInto(const Job& job, const TreeKernels& kernels);

/// Runs a reduction and waits for it. With no items, `result` is left as it is.
void runReduction(const Job& job, const TreeKernels& kernels, void* result);

/// Runs a scan. `scan` starts each subtree from its value in `subtrees`.
void runScan(const Job& job, const TreeKernels& kernels, const KernelRef& scan);

/// Throws `std::invalid_argument` for a number given as the edge of elements that are no numbers.
[[noreturn]] void throwBadEdgeConstant();

}  // namespace mirrored::detail
