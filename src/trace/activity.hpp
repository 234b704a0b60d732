#pragma once

#include <string>
#include <vector>

#include "coherence/holders.hpp"
#include "mirrored/coherence/range.hpp"

namespace mirrored::detail {

/// What a container, buffer or texture is called in a trace.
struct Label {
  const char* kind;
  std::uint64_t number;  ///< Tells the unnamed ones apart.
  std::string name;

  [[nodiscard]] std::string text() const {
    return name.empty() ? kind + (" #" + std::to_string(number)) : name;
  }
};

/// Some of what a `Label` names: elements of a container, or bytes of anything else.
struct LabelledRange {
  Label label;
  Range range;
  std::size_t bytes = 0;  ///< Less than the range has, if a copy leaves gaps.
  Access access = Access::read;
};

/// Where a device does work. The first three are its lanes.
enum class Track : std::uint8_t { work, upload, download, caller };

/// A batch of copies, a kernel, or the issue of the commands that a launch batch held.
struct Activity {
  enum class Kind : std::uint8_t {
    upload,
    download,
    peerCopy,
    localCopy,
    fill,
    kernel,
    replay,
    flush
  };

  Kind kind;
  Memory from;
  Memory to;  ///< For a kernel, both are where it runs.
  Track track;
  std::vector<LabelledRange> ranges;  ///< A copy has one; a kernel one for each container.
  std::size_t runs = 1;               ///< Or the commands of a replay or flush.
  std::uint64_t context = 0;
  std::string cause{};
  std::uint64_t issue = 0;  ///< If a launch batch held it, the number of the replay or flush.
  bool isReplayed = false;  ///< Whether that was as a graph.
  bool makesGraph = false;  ///< Whether a replay is the first of its graph.
  std::size_t updates = 0;  ///< The commands of a replay whose arguments had changed.
  bool suitsBatch = false;  ///< Whether it is a short kernel among others, outside a launch batch.

  /// The kind of a copy.
  static Kind kindOf(Memory from, Memory to);
  [[nodiscard]] const char* kindName() const;
  [[nodiscard]] bool isIssue() const { return kind == Kind::replay || kind == Kind::flush; }
  /// The device that does it, or the host.
  [[nodiscard]] Memory worker() const { return isDevice(to) || from == kZeros ? to : from; }
  [[nodiscard]] std::size_t bytes() const;
  /// A few words.
  [[nodiscard]] std::string title() const;
  /// All of it, in one line.
  [[nodiscard]] std::string sentence() const;
};

/// Why bytes moved that need not have.
enum class Waste : std::uint8_t {
  grantedWritable,
  viewedWritable,
  evicted,
  loneReads,
  ranOnHost,
  stdComplex,
  sentWhole,
  shiftedOnHost
};

/// What happened to the bytes, and what to do instead.
const char* explanationOf(Waste waste);
const char* remedyFor(Waste waste);

}  // namespace mirrored::detail
