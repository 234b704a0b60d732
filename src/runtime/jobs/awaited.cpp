#include "runtime/jobs/awaited.hpp"

#include <array>
#include <atomic>
#include <bit>

#include "device/error_codes.hpp"
#include "runtime/jobs/round.hpp"
#include "runtime/mailbox.hpp"

namespace mirrored::detail {
namespace {

// So many polls take a millisecond or more. By then, the microseconds that polling saves over a
// wait for the stream no longer matter.
constexpr std::size_t kMostPolls = std::size_t{1} << 21;

bool needsNoUpload(const Operand& output, Memory device) {
  Mirror& mirror = output.storage->mirror();
  mirror.collectHostWrites(output.range);
  return mirror.validity().allLacking(output.range, device,
                                      [](Range, Holders holders) { return holders.has(kZeros); });
}

/// Reads the posts of the kernel that was queued last, as they arrive. On a GPU that is some
/// microseconds before its stream is known to be idle.
class PostReader {
 public:
  /// Throws if a launch batch could not issue the kernel.
  PostReader(Executor& executor, Device& device)
      : lock_(executor.lock()), done_(device.work.mark()) {
    executor.runtime().batcher().flushAndReport();
    if (executor.runtime().kind != DeviceKind::cuda) waitUnlocked(lock_, {&done_, 1});
  }

  /// Blocks, with the lock released, for a post for each of `words`.
  void read(const Post* posts, std::span<std::uint32_t> words) {
    const Unlocked unlocked(lock_);
    while (!tryRead(posts, words)) {
      if (polls_ < kMostPolls) {
        polls_ += words.size();
      } else if (std::exchange(hasWaited_, true)) {
        throwLostWork("waiting for queued work");
      } else {
        done_.wait();
      }
    }
  }

 private:
  // The fence has the posts read anew, and unlike `volatile` lets that be done with SIMD.
  static bool tryRead(const Post* posts, std::span<std::uint32_t> words) {
    std::atomic_signal_fence(std::memory_order_seq_cst);
    Post all = kPosted;
    for (std::size_t k = 0; k < words.size(); ++k) {
      const Post post = posts[k];
      words[k] = static_cast<std::uint32_t>(post);
      all &= post;
    }
    return all != 0;
  }

  Lock& lock_;
  Fence done_;
  std::size_t polls_ = 0;
  bool hasWaited_ = false;
};

// The host is expected to read this output if it read that of the last awaited map into the array,
// or if there was none, into any array. A trace shows downloads as they are queued, so it has none
// forwarded.
bool isWorthForwarding(Mirror& mirror, std::size_t bytes) {
  const Forwarded& last = mirror.memo().forwarded;
  const Runtime& runtime = mirror.runtime();
  return (last.range.empty() ? runtime.hasReadAwaited : last.wasRead) &&
         bytes <= Receipt::kMostValueBytes && mirror.elementSize() % sizeof(std::uint32_t) == 0 &&
         runtime.tracer() == nullptr;
}

bool tryLaunch(Executor& executor, const KernelRef& kernel, const Launch& launch) {
  try {
    LaunchPlan plan = executor.plan(kReduced);
    return plan.strategy == Strategy::atOnce && executor.tryIssue(plan, [&](Round& round) {
      round.launchWriting(round.parts().front(), kernel, launch);
    });
  } catch (const OutOfMemory&) {
    return false;
  }
}

}  // namespace

void issueAwaited(Executor& executor, const KernelRef& kernel) {
  Awaited& awaited = *executor.job().awaited;
  const Operand& output = executor.job().operands.back();
  const Parts& parts = executor.scheduler().parts();
  if (parts.size() != 1 || parts.front().device != awaited.device ||
      !needsNoUpload(output, awaited.device))
    return;
  Runtime& runtime = executor.runtime();
  Device& device = runtime.device(awaited.device);
  const Mailbox mailbox(device);
  if (mailbox.get() == nullptr) return;

  Mirror& mirror = output.storage->mirror();
  const std::size_t bytes = mirror.bytesOf(output.range).size();
  const bool forwards = isWorthForwarding(mirror, bytes);
  Receipt& receipt = *new (mailbox.get()) Receipt;
  std::ranges::fill(receipt.complaint, 0);
  if (forwards) std::fill_n(receipt.values, postsFor(bytes), 0);
  awaited.hasRun =
      tryLaunch(executor, kernel, {.result = mailbox.get(), .forwardsOutput = forwards});
  if (!awaited.hasRun) return;

  runtime.hasReadAwaited = false;
  Forwarded next{mirror.writeCount(output.range), output.range,
                 std::vector<std::uint32_t>(forwards ? postsFor(bytes) : 0)};
  PostReader reader(executor, device);
  std::array<std::uint32_t, 2> complaint{};
  reader.read(receipt.complaint, complaint);
  awaited.complaint = std::bit_cast<std::uint64_t>(complaint);
  if (awaited.complaint != 0) next.values.clear();
  reader.read(receipt.values, next.values);
  const Forwarded last = std::exchange(mirror.memo().forwarded, std::move(next));
  countTransfer(runtime.partialResultStats, device.index, kHost,
                sizeof(awaited.complaint) + (last.wasRead ? 0 : last.bytes().size()));
}

}  // namespace mirrored::detail
