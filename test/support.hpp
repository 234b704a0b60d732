#pragma once

#include <boost/test/unit_test.hpp>
#include <mirrored/containers/vector.hpp>
#include <numeric>
#include <string>
#include <vector>

using mirrored::AccessConflict;
using mirrored::Context;
using mirrored::Distribution;
using mirrored::MirroredVector;
using mirrored::Slice;

using Ints = MirroredVector<int>;

/// Large enough to be shared by up to seven devices, and no multiple of anything.
inline constexpr std::size_t kShared = 120'011;
/// Too large for a snapshot.
inline constexpr std::size_t kLarge = 300'007;
inline constexpr std::size_t kBlockBytes = 4096;

#ifdef __SANITIZE_ADDRESS__
inline constexpr bool kHasAddressSanitizer = true;
#else
inline constexpr bool kHasAddressSanitizer = false;
#endif

/// Starts a test with the global context's counters at zero, and ends it with no memory limit.
struct Fresh {
  Fresh() { context.resetStats(); }
  Fresh(const Fresh&) = delete;
  Fresh& operator=(const Fresh&) = delete;
  ~Fresh() { context.setMemoryLimit(SIZE_MAX); }

  /// Weights 1, 2, 3 and so on, which share even a small vector unevenly.
  [[nodiscard]] Distribution uneven() const;

  Context context = Context::global();
  int devices = context.deviceCount();
};

/// A spec for `count` devices of the kind under test; emulated ones stand in for `cpu`.
std::string specOf(int count);
/// A context made while a variable of the environment is set.
Context contextWith(const char* variable, const char* value, const std::string& spec);

/// A context made with `MIRRORED_CHECK=1`.
inline Context checkingContext(const std::string& spec) {
  return contextWith("MIRRORED_CHECK", "1", spec);
}
/// Whether the devices under test have memory of their own.
bool copies();
boost::test_tools::assertion_result withCopies(boost::unit_test::test_unit_id);

/// The bytes moved since the last call.
struct Traffic {
  std::size_t up = 0;
  std::size_t down = 0;
  std::size_t across = 0;

  friend bool operator==(const Traffic&, const Traffic&) = default;
  friend std::ostream& operator<<(std::ostream& out, const Traffic& traffic);
};
Traffic takeTraffic(const Context& context = Context::global());

/// Checks the bytes moved since the last check. On `cpu` there must be none.
#define CHECK_TRAFFIC(...) BOOST_CHECK_EQUAL(takeTraffic(), ifCopies({__VA_ARGS__}))
inline Traffic ifCopies(const Traffic& traffic) { return copies() ? traffic : Traffic{}; }

template <class A, class B>
boost::test_tools::assertion_result sameValues(const A& actual, const B& expected) {
  const auto [a, b] = std::mismatch(actual.begin(), actual.end(), expected.begin(), expected.end());
  boost::test_tools::assertion_result result(a == actual.end() && b == expected.end());
  if (!result) result.message() << "they differ from index " << a - actual.begin();
  return result;
}

#define CHECK_SAME(actual, expected) BOOST_CHECK(sameValues(actual, expected))
#define CHECK_VALUES(actual, ...) CHECK_SAME(actual, (std::vector<int>{__VA_ARGS__}))

/// Accepts an exception whose message holds `text`.
inline auto says(std::string text) {
  return [text = std::move(text)](const std::exception& error) {
    return std::string(error.what()).find(text) != std::string::npos;
  };
}

template <class T = int>
std::vector<T> counting(std::size_t count) {
  std::vector<T> values(count);
  std::iota(values.begin(), values.end(), T{});
  return values;
}

// Device work for tests that are not about skeletons, compiled once.
std::int64_t deviceSum(const Slice<const int>& values);
void deviceAdd(const Slice<int>& values, int amount);
void deviceFill(const Slice<int>& values, int value);
void deviceCopy(const Slice<int>& to, const Slice<const int>& from);
