#include "trace/tracer.hpp"

#include <unistd.h>

#include <cstdlib>
#include <mutex>

#include "device/environment.hpp"
#include "device/profiler.hpp"
#include "device/quietly.hpp"
#include "mirrored/device/message.hpp"
#include "trace/report.hpp"

namespace mirrored::detail {
namespace {

/// The trace of the process. Never destroyed, because global containers may be at any time.
class Trace {
 public:
  static Trace& ofProcess() {
    static Trace& trace = *new Trace;
    return trace;
  }

  bool isOn = true;
  bool needsStamps = false;
  std::atomic<std::uint64_t> contexts = 0;
  std::atomic<std::uint64_t> labels = 0;

  /// A trace must not make the work fail that it describes.
  template <std::invocable<Report&> Use>
  void withReport(Use use) {
    if (!isOwnProcess()) return;
    const std::scoped_lock lock(mutex_);
    if (report_) quietly([&] { use(*report_); });
  }

 private:
  Trace() {
    const std::string_view wanted = environment("MIRRORED_TRACE", "0");
    if (wanted == "summary") {
      report_ = openSummary();
    } else if (wanted.ends_with(".json")) {
      std::string path(wanted);
      if (const std::size_t at = path.find("%p"); at != std::string::npos)
        path.replace(at, 2, std::to_string(process_));
      report_ = openTimeline(path);
    } else if (switchOf(wanted) == false) {
      isOn = !environment("NVTX_INJECTION64_PATH", "").empty();  // which Nsight sets
    } else {
      refuse("MIRRORED_TRACE", "expected summary or a file name that ends in .json, not \"", wanted,
             '"');
    }
    if (!report_) return;
    needsStamps = report_->needsStamps();
    std::atexit(complete);
  }

  // A forked child must leave its parent's report alone.
  [[nodiscard]] bool isOwnProcess() const { return getpid() == process_; }

  static void complete() {
    if (!ofProcess().isOwnProcess()) return;
    const std::scoped_lock lock(ofProcess().mutex_);
    ofProcess().report_.reset();
  }

  pid_t process_ = getpid();
  std::mutex mutex_;
  std::unique_ptr<Report> report_;
};

}  // namespace

std::unique_ptr<Tracer> Tracer::ifAskedFor() {
  Trace& trace = Trace::ofProcess();
  return std::unique_ptr<Tracer>(trace.isOn ? new Tracer(++trace.contexts) : nullptr);
}

Tracer::~Tracer() {
  quietly(
      [&] { Trace::ofProcess().withReport([&](Report& report) { report.endContext(context_); }); });
}

void Tracer::record(Activity activity, Stream& stream, const std::function<void()>& queue) const {
  Trace& trace = Trace::ofProcess();
  const auto stamp = [&] {
    std::shared_ptr<Stamp> made;
    if (trace.needsStamps) quietly([&] { made = stream.stamp(); });
    return made;
  };
  activity.context = context_;
  activity.cause = Cause::current();
  Timing timing{Clock::now(), stamp(), nullptr};
  {
    const ProfilerRange range(activity.sentence());
    queue();
  }
  timing.end = stamp();
  trace.withReport([&](Report& report) { report.add(std::move(activity), std::move(timing)); });
}

void Tracer::noteWaste(const Label& label, Waste waste, std::size_t bytes) const {
  if (bytes == 0) return;
  Trace::ofProcess().withReport(
      [&](Report& report) { report.addWaste(context_, label, waste, bytes); });
}

Label newLabel(const Tracer* tracer, const char* kind) {
  return {kind, tracer == nullptr ? 0 : ++Trace::ofProcess().labels, {}};
}

}  // namespace mirrored::detail
