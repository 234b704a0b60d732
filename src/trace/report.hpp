#pragma once

#include <memory>

#include "device/stamp.hpp"
#include "trace/activity.hpp"

namespace mirrored::detail {

/// When an activity was queued, and when its stream began and ended it. The stamps may be null.
struct Timing {
  Clock::time_point queued;
  std::shared_ptr<Stamp> begin;
  std::shared_ptr<Stamp> end;
};

/// What a trace becomes. Its memory does not grow with the run, and its destructor completes it.
class Report {
 public:
  virtual ~Report() = default;

  [[nodiscard]] virtual bool needsStamps() const { return false; }
  virtual void add(Activity activity, Timing timing) = 0;
  virtual void addWaste(std::uint64_t context, const Label& label, Waste waste,
                        std::size_t bytes) = 0;
  /// Notes that `cause` has ended a run of a launch batch's commands.
  virtual void addBreak(std::uint64_t context, const std::string& cause) = 0;
  /// Announces that a context has finished all its work, and is gone.
  virtual void endContext(std::uint64_t /*context*/) {}
};

/// Events for Perfetto. Throws `std::invalid_argument` if the file cannot be written.
std::unique_ptr<Report> openTimeline(const std::string& path);

/// A table on stderr.
std::unique_ptr<Report> openSummary();

}  // namespace mirrored::detail
