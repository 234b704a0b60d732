#include "trace/tracer.hpp"

#include <unistd.h>

#include <cstdlib>
#include <mutex>
#include <utility>

#include "device/backend.hpp"
#include "device/environment.hpp"
#include "device/profiler.hpp"
#include "device/quietly.hpp"
#include "mirrored/device/message.hpp"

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

std::shared_ptr<Stamp> stampOf(Stream& stream) {
  std::shared_ptr<Stamp> stamp;
  if (Trace::ofProcess().needsStamps) quietly([&] { stamp = stream.stamp(); });
  return stamp;
}

void addToReport(Activity activity, Timing timing) {
  Trace::ofProcess().withReport(
      [&](Report& report) { report.add(std::move(activity), std::move(timing)); });
}

/// The activity that this thread is queueing, for the length of a scope.
struct Recording {
  Recording(Activity& activity, Stream& stream) : activity(activity), stream(stream) {}
  Recording(const Recording&) = delete;
  Recording& operator=(const Recording&) = delete;
  ~Recording() { current = outer; }

  static inline thread_local Recording* current = nullptr;

  Activity& activity;
  Stream& stream;
  Timing timing{Clock::now(), stampOf(stream), nullptr};
  bool isInBatch = false;
  bool isHeld = false;
  Recording* outer = std::exchange(current, this);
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
  activity.context = context_;
  activity.cause = Cause::current();
  Recording recording(activity, stream);
  {
    const ProfilerRange range(activity.sentence());
    queue();
  }
  if (recording.isHeld) return;
  recording.timing.end = stampOf(stream);
  activity.suitsBatch = !recording.isInBatch && suitsBatch(activity);
  addToReport(std::move(activity), std::move(recording.timing));
}

// A GPU is done with this many bytes before the host has launched its next kernel.
bool Tracer::suitsBatch(const Activity& activity) const {
  constexpr std::size_t kMostBytes = std::size_t{16} << 20;
  constexpr std::size_t kLeastBefore = 2;
  return activity.kind == Activity::Kind::kernel && isDevice(activity.to) &&
         activity.bytes() <= kMostBytes && shortKernels_++ >= kLeastBefore;
}

void Tracer::noteCommand(bool isHeld) {
  Recording* const recording = Recording::current;
  if (recording == nullptr) return;
  recording->isInBatch = true;
  if (isHeld && !std::exchange(recording->isHeld, true))
    held_.emplace_back(recording->activity, recording->timing);
}

// No time is known within a graph, so its activities are all put at its start.
void Tracer::recordIssue(const CommandList& held, const GraphCache::Ready& ready, Stream& stream,
                         const std::function<void()>& issue) {
  const bool replays = ready.graph != nullptr;
  const Memory lead = held.deviceOf(0).index();
  Activity whole{.kind = replays ? Activity::Kind::replay : Activity::Kind::flush,
                 .from = lead,
                 .to = lead,
                 .track = Track::work,
                 .ranges = {},
                 .runs = held.size(),
                 .issue = ++issues_,
                 .isReplayed = replays,
                 .makesGraph = ready.isNew,
                 .updates = ready.updates};
  auto parts = std::exchange(held_, {});
  record(std::move(whole), stream, [&] {
    issue();
    const std::shared_ptr<Stamp> start = Recording::current->timing.begin;
    for (auto& [activity, timing] : parts) {
      activity.issue = issues_;
      activity.isReplayed = replays;
      addToReport(std::move(activity), {timing.queued, start, start});
    }
  });
  if (Recording* const next = Recording::current) next->timing.begin = stampOf(next->stream);
}

void Tracer::noteBreak(const char* cause) {
  Trace::ofProcess().withReport([&](Report& report) {
    report.addBreak(context_, cause == nullptr ? Cause::current() : cause);
  });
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
