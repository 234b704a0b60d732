#pragma once

#include <map>

#include "runtime/jobs/executor.hpp"

namespace mirrored::detail {

/// For `MIRRORED_VERIFY`: runs a job's kernel on the host before the devices run it, and compares
/// afterwards. It works on copies, so it changes neither the containers' state nor `stats()`.
class Recomputation {
 public:
  /// Runs a launch on the host. Its `result` or `subtrees` are set if the job has either.
  using HostRun = std::function<void(const Launch&)>;

  /// Values that a job leaves in the host's memory, and not in a container.
  struct Returned {
    const NumberFormat* numbers;
    std::size_t bytes;
    std::byte* Launch::* where;
  };

  /// Null unless results are verified and the host can run `kernel`, the one that holds the
  /// user's functions, as a device would.
  static std::unique_ptr<Recomputation> ifAskedFor(Executor& executor, const KernelRef& kernel) {
    return executor.runtime().verifier() == nullptr ? nullptr : ifPossible(executor, kernel);
  }

  explicit Recomputation(Executor& executor);

  /// For a job whose items do not depend on each other. Like the next, it releases the lock.
  void runOnSomeItems(const KernelRef& kernel);

  /// For a reduction or scan.
  void runOnAllItems(HostRun run, const Returned& returned = {});

  /// Follows the job's launches. Throws `WrongResult`; or leaves that to a later call, if kernels
  /// are deferred and nothing is `returned`: waiting would hide a captured value that changes.
  void compare(const std::byte* returned = nullptr);

 private:
  /// Some elements of an operand, or of what is returned, in the host's memory.
  struct Values {
    Range elements;
    std::shared_ptr<HostMemory> memory;

    [[nodiscard]] std::byte* data() const { return memory ? memory->data() : nullptr; }
  };

  /// Items that the host computes together.
  struct Run {
    Range items;
    std::vector<Touched> touched;  ///< For each operand, as it was when the values were taken.
    std::vector<Values> values;    ///< For each operand, and last for what is returned.
  };

  /// Sampled elements of a result.
  struct Piece {
    std::size_t result;  ///< Its place in `Run::values`.
    Range elements;
    std::size_t skipped;  ///< The values before them in their sample.
    const std::byte* computed;
    std::byte* actual;
  };

  static std::unique_ptr<Recomputation> ifPossible(Executor& executor, const KernelRef& kernel);

  void addRun(Range items);
  Values fetch(std::size_t operand, const Touched& touched);
  /// Returns whether anything had to be rounded.
  bool compute(const Run& run, int rounding);
  void sample(std::size_t result, const NumberFormat& format, std::size_t firstIndex, bool isExact);
  void measureRounding();

  Executor& executor_;
  const Job& job_;
  Verifier& verifier_;
  const std::size_t turn_;
  HostRun hostRun_;
  Returned returned_{};
  std::vector<Run> runs_;
  std::map<std::size_t, std::unique_ptr<Sample>> samples_;  // by `Piece::result`
  std::vector<Piece> pieces_;
};

}  // namespace mirrored::detail
