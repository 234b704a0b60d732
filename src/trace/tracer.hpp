#pragma once

#include <functional>

#include "device/stream.hpp"
#include "trace/activity.hpp"
#include "trace/cause.hpp"

namespace mirrored::detail {

/// A context's part in the trace of the process, which ends at exit. Thread-safe.
class Tracer {
 public:
  /// Null unless `MIRRORED_TRACE` or Nsight asks for a trace. Throws `std::invalid_argument` for a
  /// bad value of that variable.
  static std::unique_ptr<Tracer> ifAskedFor();
  Tracer(const Tracer&) = delete;
  Tracer& operator=(const Tracer&) = delete;
  /// The context's work must be done.
  ~Tracer();

  /// Calls `queue`, which puts the activity on `stream`. If that throws, nothing is recorded.
  void record(Activity activity, Stream& stream, const std::function<void()>& queue) const;
  void noteWaste(const Label& label, Waste waste, std::size_t bytes) const;

 private:
  explicit Tracer(std::uint64_t context) : context_(context) {}

  std::uint64_t context_;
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
