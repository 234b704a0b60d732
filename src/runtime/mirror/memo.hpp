#pragma once

#include <array>
#include <cstring>
#include <map>
#include <memory>

#include "mirrored/runtime/storage.hpp"
#include "runtime/mirror/forwarded.hpp"

namespace mirrored::detail {

/// Tells apart the contents that arrays have had: each array at each time between two writes.
struct Version {
  std::uint64_t array = 0;
  std::uint64_t writes = 0;

  friend bool operator==(const Version&, const Version&) = default;
};

/// The version of an array, which will have changed if anything writes `range` from now on. It
/// takes the context's lock.
Version versionOf(Storage& storage, Range range);

/// Whether a pointer may write an array without changing its version, as on `cpu`, where the leave
/// to use one never ends. There it takes the context's lock.
bool mayChangeUnseen(Storage& storage);

/// What has been worked out from the contents of an array, and is kept with it for later calls.
/// The static members take the context's lock, and let go of values only after releasing it, since
/// a value may own arrays.
class Memo {
 public:
  /// Whose value it is, which also fixes the value's type.
  enum class Topic : std::uint8_t {
    indexBounds,
    sortedBounds,  ///< The same, for integers that are known not to decrease.
    ghosts,
    offsets,
    goodOffsets,  ///< The `Range` from the first to the last of offsets that do not decrease.
    box,
    borrowed,
    keyHints,
  };
  /// The topic, and the numbers that the value depends on besides the contents.
  using Key = std::pair<Topic, std::array<std::size_t, 12>>;

  /// The value for `key`, which comes from `make()` unless `range` is as it was when it last did.
  template <class Value, std::invocable Make>
  static std::shared_ptr<Value> of(Storage& storage, Range range, const Key& key,
                                   const Make& make) {
    Entry now = find(storage, range, key);
    if (now.value) return std::static_pointer_cast<Value>(std::move(now.value));
    auto value = std::make_shared<Value>(make());
    keep(storage, key, {now.writes, value});
    return value;
  }
  /// The key of a value that depends on the contents of `range` alone.
  static Key keyFor(Topic topic, Range range) { return {topic, {range.begin, range.end}}; }
  /// Keeps such a value, which is known without a look at the contents.
  template <std::copyable Value>
  static void note(Storage& storage, Range range, Topic topic, const Value& value) {
    of<Value>(storage, range, keyFor(topic, range), [&] { return value; });
  }
  /// Such a value, if one is kept and still holds; else null.
  template <std::copyable Value>
  static std::shared_ptr<Value> known(Storage& storage, Range range, Topic topic) {
    return std::static_pointer_cast<Value>(find(storage, range, keyFor(topic, range)).value);
  }
  /// Keeps a value for as long as the array, or until another has its key.
  static void attach(Storage& storage, const Key& key, std::shared_ptr<void> value) {
    keep(storage, key, {kLasting, std::move(value)});
  }
  /// What `attach` has kept, or null.
  static std::shared_ptr<void> attached(Storage& storage, const Key& key) {
    return find(storage, {}, key).value;
  }
  /// Drops all that is kept with an array.
  static void clear(Storage& storage);

  Memo();
  /// Differs between all the memos of a process.
  [[nodiscard]] std::uint64_t number() const { return number_; }

  Forwarded forwarded;  ///< The context's lock guards it.

 private:
  static constexpr std::uint64_t kLasting = UINT64_MAX;

  struct Entry {
    std::uint64_t writes;  ///< Of the version that it was made from.
    std::shared_ptr<void> value;
  };
  /// Any order will do, and this one compares many words at a time.
  struct ByBytes {
    bool operator()(const Key& a, const Key& b) const {
      if (a.first != b.first) return a.first < b.first;
      return std::memcmp(a.second.data(), b.second.data(), sizeof(a.second)) < 0;
    }
  };
  using Entries = std::multimap<Key, Entry, ByBytes>;

  /// The array's present version, with the value for `key` if that was made from it.
  static Entry find(Storage& storage, Range range, const Key& key);
  static void keep(Storage& storage, const Key& key, Entry entry);

  std::uint64_t number_;
  Entries entries_;
};

}  // namespace mirrored::detail
