#pragma once

#include <chrono>
#include <functional>
#include <mirrored/runtime/launch_batch.hpp>
#include <span>
#include <string>
#include <vector>

using mirrored::LaunchBatch;

/// What a context's launch batches have come to.
struct BatchState {
  std::size_t held;      ///< Commands that are held now.
  std::size_t inGraphs;  ///< Commands in the cached graphs, each of which has been replayed.
  std::size_t failures;  ///< Flushes that have failed.
};
BatchState batchStateOf(const mirrored::Context& context);

bool isEmulated(const mirrored::Context& context);
/// Whether a loop in a batch is sure to be held and replayed. On a GPU that depends on timing, and
/// `MIRRORED_VERIFY` keeps waiting for samples.
bool mustReplay(const mirrored::Context& context);
/// Moves the clock of emulated devices, and leaves others alone.
void passTime(const mirrored::Context& context, std::chrono::microseconds time);

/// The bits of all that a program has read.
struct Seen {
  template <class Number>
    requires std::is_arithmetic_v<Number>
  void add(Number number) {
    const auto bytes = std::as_bytes(std::span(&number, 1));
    bits.insert(bits.end(), bytes.begin(), bytes.end());
  }

  template <class Container>
  void addAll(const Container& container) {
    const auto view = container.hostRead();
    const auto bytes = std::as_bytes(view.span());
    bits.insert(bits.end(), bytes.begin(), bytes.end());
  }

  std::vector<std::byte> bits;
};

using Program = std::function<void(const mirrored::Context&, Seen&)>;

/// Checks that a program sees the same bits and makes the same transfers in a batch as without one.
/// Each run has a new context of `spec`. Returns that of the batch.
mirrored::Context checkSameInABatch(const std::string& spec, const Program& program);
/// The same, and that some of it is replayed where it must be.
void checkSameWhenReplayed(const std::string& spec, const Program& program);
