// The order and the form that a list gives to held commands.

#include "device/batch/command_list.hpp"

#include "device/batch/batcher.hpp"
#include "support.hpp"

namespace command_list_test {

using namespace mirrored::detail;

#define CHECK_COMMANDS(actual, ...) CHECK_SAME(actual, (std::vector<std::size_t>{__VA_ARGS__}))

struct ThreeLanes {
  /// Adds a command, and returns the ticket of a fence after it.
  std::uint64_t add(int device, int argument = 0, unsigned blocks = 1) {
    const auto lane = static_cast<std::size_t>(device);
    list.add(*devices[lane],
             {{.blocks = blocks, .arguments = std::as_bytes(std::span(&argument, 1))}},
             tickets.at(lane));
    return ++tickets.at(lane);
  }

  Backends devices = openEmulatedDevices(3);
  OwnedMutex mutex;
  Batcher numbersTheDevices{devices, mutex, nullptr};
  CommandList list{3};
  std::array<std::uint64_t, 3> tickets{};
};

BOOST_FIXTURE_TEST_SUITE(commandLists, ThreeLanes)

BOOST_AUTO_TEST_CASE(aCommandFollowsOnlyItsOwnLane) {
  add(0), add(1), add(0), add(1);
  BOOST_CHECK(list.before(0).empty() && list.before(1).empty() && list.tailOf(2).empty());
  CHECK_COMMANDS(list.before(2), 0);
  CHECK_COMMANDS(list.before(3), 1);
  CHECK_COMMANDS(list.tailOf(0), 2);
}

BOOST_AUTO_TEST_CASE(aWaitIsForTheCommandsBeforeItsFenceAndNoLaterOne) {
  add(0);
  const std::uint64_t fence = add(0);
  add(0), add(1);
  list.addWait(1, 0, fence);
  add(1), add(1);
  CHECK_COMMANDS(list.before(4), 1, 3);
  CHECK_COMMANDS(list.before(5), 4);
}

BOOST_AUTO_TEST_CASE(ofTwoWaitsForOneLaneTheLaterFenceCounts) {
  const std::uint64_t early = add(0);
  const std::uint64_t late = add(0);
  list.addWait(1, 0, late), list.addWait(1, 0, early);
  list.addWait(2, 0, early), list.addWait(2, 0, late);
  CHECK_COMMANDS(list.tailOf(1), 1);
  CHECK_COMMANDS(list.tailOf(2), 1);
}

BOOST_AUTO_TEST_CASE(aWaitPassesThroughALaneWithNoCommand) {
  list.addWait(1, 0, add(0));
  list.addWait(2, 1, ++tickets[1]);
  add(2);
  CHECK_COMMANDS(list.before(1), 0);
}

BOOST_AUTO_TEST_CASE(theFormHasShapesAndEdgesButNoArguments) {
  const auto formOf = [&](int argument, unsigned blocks, bool waits) {
    list.clear();
    const std::uint64_t fence = add(0, argument, blocks);
    if (waits) list.addWait(1, 0, fence);
    add(1);
    return std::pair(list.form(), list.hash());
  };
  const auto [form, hash] = formOf(1, 1, true);
  BOOST_CHECK(formOf(2, 1, true) == std::pair(form, hash));
  for (const auto& other : {formOf(1, 2, true), formOf(1, 1, false)})
    BOOST_CHECK(other.first != form && other.second != hash);
}

BOOST_AUTO_TEST_CASE(argumentsAreCopied) {
  for (int k = 0; k < 100; ++k) add(k % 3, k);
  const int argument = 42;
  CHECK_SAME(list.callOf(42).arguments, std::as_bytes(std::span(&argument, 1)));
}

BOOST_AUTO_TEST_SUITE_END()

#undef CHECK_COMMANDS

}  // namespace command_list_test
