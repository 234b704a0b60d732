#pragma once

#include <bitset>

#include "device/batch/hash_set.hpp"

namespace mirrored::detail {

/// Learns how the shapes of a program's commands repeat, and so says which to hold and when to
/// issue them. It only advises: no result depends on it.
///
/// A *run* is the commands between two waits or pauses. It is cut into *stretches*, each of which
/// may become a graph. The first few are short, to give an idle device work. The others end where
/// the loop comes round, so that the same ones recur. A command is held only while its stretch goes
/// on as an earlier one did.
class Rhythm {
 public:
  /// Whether the stretch should be cut before a command of this shape.
  [[nodiscard]] bool endsBefore(Hash shape) const;
  /// Whether a command of this shape should be held.
  [[nodiscard]] bool expects(Hash shape) const;
  /// Adds a command that was held or issued.
  void add(Hash shape, int device);
  /// Whether the stretch should be cut after the last command.
  [[nodiscard]] bool endsHere() const;
  /// Whether a pause has followed this much of a run before.
  [[nodiscard]] bool expectsPause() const { return facts_.has(hashWith(run_, pauseFollows)); }

  // These three return whether the stretch so far was issued whole before, and so is worth a graph.

  /// Begins the next stretch.
  bool cut();
  /// Holds no more of this stretch, because a pause is expected.
  bool suspend();
  /// Begins the next run.
  bool endRun();

  /// Learns whether the program has paused since the last command.
  void notePause(bool pauses);

  /// No stretch of one device is longer.
  static constexpr std::size_t kLongest = 48;

 private:
  enum Fact : std::uint8_t { wasCut = 1, wasBroken, beganStretch, pauseFollows };

  [[nodiscard]] bool isSteady() const;
  bool noteEnd(Fact how) { return facts_.add(hashWith(stretch_.hash, how)) && stretch_.isHeld; }

  struct Stretch {
    std::size_t stage = 0;  // how many precede it in its run, up to the first steady one
    Hash hash = hashWith(0, stage);
    std::size_t length = 0;
    Hash first = 0;
    std::size_t firsts = 0;  // the commands in it that have the shape of the first
    bool isKnown = true;     // whether an earlier one began with all of it
    bool isHeld = true;      // whether all of it is
  };

  HashSet facts_;  // the beginnings of stretches, and hashes with a `Fact`
  Stretch stretch_;
  Hash run_ = 0;
  std::bitset<64>
      devices_;            // those that the run has used, each of which makes its stretches longer
  std::size_t scale_ = 0;  // their number
  bool awaitsPause_ = false;
};

}  // namespace mirrored::detail
