#pragma once

#include <functional>

#include "device/batch/batch_listener.hpp"
#include "device/stream.hpp"
#include "trace/cause.hpp"
#include "trace/report.hpp"

namespace mirrored::detail {

/// A context's part in the trace of the process, which ends at exit. Thread-safe.
class Tracer final : public BatchListener {
 public:
  /// Null unless `MIRRORED_TRACE` or Nsight asks for a trace. Throws `std::invalid_argument` for a
  /// bad value of that variable.
  static std::unique_ptr<Tracer> ifAskedFor();
  Tracer(const Tracer&) = delete;
  Tracer& operator=(const Tracer&) = delete;
  /// The context's work must be done.
  ~Tracer();

  /// Calls `queue`, which puts the activity on `stream`. If that throws, nothing is recorded. What
  /// a launch batch holds is recorded when it is issued.
  void record(Activity activity, Stream& stream, const std::function<void()>& queue) const;
  void noteWaste(const Label& label, Waste waste, std::size_t bytes) const;

  void noteCommand(bool isHeld) override;
  void recordIssue(const CommandList& held, const GraphCache::Ready& ready, Stream& stream,
                   const std::function<void()>& issue) override;
  void noteBreak(const char* cause) override;
  void noteWait() override { shortKernels_ = 0; }

 private:
  explicit Tracer(std::uint64_t context) : context_(context) {}

  /// Counts an activity, and tells whether a launch batch would have held it.
  bool suitsBatch(const Activity& activity) const;

  std::uint64_t context_;
  mutable std::atomic<std::size_t> shortKernels_ = 0;  // since the last wait
  // These two need the context's lock.
  std::vector<std::pair<Activity, Timing>> held_;
  std::uint64_t issues_ = 0;
};

/// A label with no name yet.
Label newLabel(const Tracer* tracer, const char* kind);

/// Calls `queue`; and if there is a tracer, records it as what `describe` gives.
template <std::invocable Describe, std::invocable Queue>
void traced(const Tracer* tracer, Stream& stream, const Describe& describe, const Queue& queue) {
  if (tracer == nullptr) [[likely]]
    return queue();
  tracer->record(describe(), stream, std::cref(queue));
}

}  // namespace mirrored::detail
