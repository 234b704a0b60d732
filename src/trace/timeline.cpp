#include <algorithm>
#include <cstdio>
#include <cstring>
#include <deque>
#include <fstream>
#include <iomanip>
#include <map>
#include <utility>

#include "device/memory_name.hpp"
#include "mirrored/device/message.hpp"
#include "trace/report.hpp"
#include "trace/text.hpp"

// The JSON trace event format. A context is a process, and each track of each device a thread.
namespace mirrored::detail {
namespace {

// Beyond this many unfinished activities on a track, the oldest is written with no duration.
constexpr std::size_t kMaxUnfinished = 8192;
// Activities that overlap, on the streams of several callers, go on rows of their own.
constexpr std::size_t kMaxRows = 64;
constexpr double kJitterMicroseconds = 2;

std::string jsonText(std::string_view text) { return '"' + escaped(text) + '"'; }

void writeLabelled(std::ostream& out, const LabelledRange& labelled) {
  out << R"("container":)" << jsonText(labelled.label.text()) << R"(,"range":[)"
      << labelled.range.begin << ',' << labelled.range.end << ']';
}

void writeOperands(std::ostream& out, const std::vector<LabelledRange>& ranges) {
  out << R"(,"operands":[)";
  for (const LabelledRange& labelled : ranges) {
    out << (&labelled == ranges.data() ? "{" : ",{");
    writeLabelled(out, labelled);
    out << R"(,"bytes":)" << labelled.bytes << R"(,"access":)"
        << (writes(labelled.access) ? R"("write"})" : R"("read"})");
  }
  out << ']';
}

void writeArguments(std::ostream& out, const Activity& activity) {
  out << R"("cause":)" << jsonText(activity.cause);
  if (activity.issue != 0)
    out << (activity.isReplayed ? R"(,"replay":)" : R"(,"flush":)") << activity.issue;
  if (activity.isIssue()) {
    out << R"(,"commands":)" << activity.runs << R"(,"updated":)" << activity.updates
        << R"(,"new":)" << (activity.makesGraph ? "true" : "false");
    return;
  }
  out << R"(,"bytes":)" << activity.bytes();
  if (!activity.ranges.empty()) writeLabelled(out << ',', activity.ranges.front());
  if (activity.kind == Activity::Kind::kernel) {
    writeOperands(out << R"(,"device":)" << jsonText(nameOf(activity.to)), activity.ranges);
    return;
  }
  if (activity.from != kZeros) out << R"(,"from":)" << jsonText(nameOf(activity.from));
  out << R"(,"to":)" << jsonText(nameOf(activity.to)) << R"(,"copies":)" << activity.runs;
}

class Timeline final : public Report {
 public:
  explicit Timeline(const std::string& path) : path_(path), file_(path) {
    if (!file_) refuse("MIRRORED_TRACE", "cannot write ", path, ": ", std::strerror(errno));
    file_.imbue(std::locale::classic());
    file_ << std::fixed << std::setprecision(3) << R"({"traceEvents":[)";
  }
  Timeline(const Timeline&) = delete;
  Timeline& operator=(const Timeline&) = delete;

  ~Timeline() override {
    while (!contexts_.empty()) endContext(contexts_.begin()->first);
    file_ << "\n]}\n";
    file_.close();
    if (!file_)
      std::fprintf(stderr, "mirrored: MIRRORED_TRACE: could not write all of %s\n", path_.c_str());
  }

  [[nodiscard]] bool needsStamps() const override { return true; }

  void add(Activity activity, Timing timing) override {
    Queue& queue = queuesOf(activity.context)[{activity.worker(), activity.track}];
    queue.unfinished.emplace_back(std::move(activity), std::move(timing));
    writeFinished(queue, kMaxUnfinished);
  }

  void addWaste(std::uint64_t context, const Label& label, Waste waste,
                std::size_t bytes) override {
    beginEvent("waste: " + label.text(), 'i', context, 0)
        << R"(,"cat":"waste","s":"p","ts":)" << microsecondsTo(Clock::now())
        << R"(,"args":{"container":)" << jsonText(label.text()) << R"(,"wasted":)" << bytes
        << R"(,"why":)" << jsonText(explanationOf(waste)) << R"(,"instead":)"
        << jsonText(remedyFor(waste)) << "}}";
  }

  void addBreak(std::uint64_t context, const std::string& cause) override {
    beginEvent("batch broken by " + cause, 'i', context, 0)
        << R"(,"cat":"break","s":"p","ts":)" << microsecondsTo(Clock::now())
        << R"(,"args":{"cause":)" << jsonText(cause) << "}}";
  }

  void endContext(std::uint64_t context) override {
    for (auto& [key, queue] : queuesOf(context)) writeFinished(queue, 0);
    contexts_.erase(context);
  }

 private:
  struct Queue {
    std::deque<std::pair<Activity, Timing>> unfinished;
    std::vector<double> rowEnds;
  };
  using Queues = std::map<std::pair<Memory, Track>, Queue>;

  Queues& queuesOf(std::uint64_t context) {
    const auto [place, isNew] = contexts_.try_emplace(context);
    if (isNew) writeName("process_name", context, 0, "mirrored context " + std::to_string(context));
    return place->second;
  }

  [[nodiscard]] double microsecondsTo(Clock::time_point time) const {
    return std::max(0.0, std::chrono::duration<double, std::micro>(time - start_).count());
  }

  std::ostream& beginEvent(std::string_view name, char phase, std::uint64_t process,
                           std::size_t thread) {
    return file_ << std::exchange(separator_, ",\n") << R"({"name":)" << jsonText(name)
                 << R"(,"ph":")" << phase << R"(","pid":)" << process << R"(,"tid":)" << thread;
  }

  void writeName(const char* of, std::uint64_t process, std::size_t thread, std::string_view name) {
    beginEvent(of, 'M', process, thread) << R"(,"args":{"name":)" << jsonText(name) << "}}";
  }

  void writeFinished(Queue& queue, std::size_t kept) {
    for (; !queue.unfinished.empty(); queue.unfinished.pop_front()) {
      const auto& [activity, timing] = queue.unfinished.front();
      const auto end = timing.end ? timing.end->time() : std::nullopt;
      const auto begin = end && timing.begin ? timing.begin->time() : std::nullopt;
      if (begin && end) {
        writeSpan(queue, activity, timing, {microsecondsTo(*begin), microsecondsTo(*end)}, true);
      } else if (queue.unfinished.size() > kept) {
        const double queued = microsecondsTo(timing.queued);
        writeSpan(queue, activity, timing, {queued, queued}, false);
      } else {
        return;
      }
    }
  }

  struct Span {
    double begin;
    double end;
  };

  // Puts the span on the first row that is free by then, and returns that row's thread.
  std::size_t place(Queue& queue, const Activity& activity, Span& span) {
    std::vector<double>& ends = queue.rowEnds;
    const auto isFree = [&](double end) { return end <= span.begin + kJitterMicroseconds; };
    const auto row = std::min(
        static_cast<std::size_t>(std::ranges::find_if(ends, isFree) - ends.begin()), kMaxRows - 1);
    const auto track = static_cast<std::size_t>(activity.track);
    const std::size_t thread =
        (static_cast<std::size_t>(activity.worker() - kZeros) * 4 + track) * kMaxRows + row;
    if (row == ends.size()) {
      constexpr const char* kNames[] = {": kernels", ": uploads", ": downloads", ": callers"};
      writeName("thread_name", activity.context, thread, nameOf(activity.worker()) + kNames[track]);
      ends.push_back(0);
    }
    span.begin = std::max(span.begin, ends[row]);
    span.end = std::max(span.begin, span.end);
    ends[row] = span.end + 0.002;  // apart, however the two are rounded
    return thread;
  }

  void writeSpan(Queue& queue, const Activity& activity, const Timing& timing, Span span,
                 bool timed) {
    const std::size_t thread = place(queue, activity, span);
    beginEvent(activity.title(), 'X', activity.context, thread)
        << R"(,"cat":)" << jsonText(activity.kindName()) << R"(,"ts":)" << span.begin
        << R"(,"dur":)" << span.end - span.begin << R"(,"args":{"queued":)"
        << microsecondsTo(timing.queued) << (timed ? "," : R"(,"untimed":true,)");
    writeArguments(file_, activity);
    file_ << "}}";
  }

  std::string path_;
  std::ofstream file_;
  const char* separator_ = "\n";
  Clock::time_point start_ = Clock::now();
  std::map<std::uint64_t, Queues> contexts_;
};

}  // namespace

std::unique_ptr<Report> openTimeline(const std::string& path) {
  return std::make_unique<Timeline>(path);
}

}  // namespace mirrored::detail
