#pragma once

#include "algorithms/records.hpp"
#include "mirrored/algorithms/sorting.hpp"

namespace mirrored::detail {

/// Sorts records on the devices of one process. They are cut into slabs, each of which one device
/// has room for. Each slab is sorted into a run. Then each slab of the result is merged from its
/// pieces of the runs, on its own device.
class Sorter {
 public:
  /// If what is `known` of the keys is given, they are not looked into.
  Sorter(AlgorithmCall& call, const SortSteps& steps, std::optional<KeyHints> known = {})
      : call_(call), steps_(steps), known_(known) {}

  /// Writes `from` to `to` in order. The two may be the same. Work follows the keys of `from`, and
  /// only final values are written to `to`.
  void sort(const Records& from, const Records& to);
  /// The same for records that are in sorted runs already. Work follows the keys of `to`.
  void merge(const Runs& from, const Records& to);

  /// The keys at sorted `positions`, packed where they are.
  [[nodiscard]] Records takeSamples(const Records& from, std::span<const std::size_t> positions,
                                    Memory reader) const;
  /// What a `SampleOrder` gives for such keys. `worker` compares them, if it has room.
  [[nodiscard]] std::vector<std::uint32_t> placesOf(const Records& samples,
                                                    std::span<const std::size_t> ends,
                                                    Memory worker) const;

 private:
  [[nodiscard]] std::size_t spareBytesEach(const Records& records) const;
  /// `copies` is how many of the records a device must hold to do all of them as one slab.
  std::vector<Part> slabsOf(const Records& records, std::size_t copies);
  void sortSlabs(const Records& from, const Records& to, std::span<const Part> slabs);
  void mergeSlabs(const Runs& from, const Records& to, std::span<const Part> slabs);
  void sortSlab(const Records& from, const Records& to, Memory worker);
  /// Queues one kernel, which merges runs, or sorts if there are none.
  void order(const Runs& from, const Records& to, Memory worker, const KeyHints& hints = {});

  AlgorithmCall& call_;
  const SortSteps& steps_;
  std::optional<KeyHints> known_;
  bool streams_ = false;  // whether a device has more slabs than room
};

}  // namespace mirrored::detail
