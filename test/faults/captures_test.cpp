#include <mirrored/skeletons/map.hpp>

#include "child.hpp"
#include "support.hpp"

BOOST_AUTO_TEST_SUITE(captures)

CHILD_CASE(readACapturedReference) {
  const Context context("emulated:2");
  Ints table(1, context);
  Ints out(4, context);
  deviceFill(table, 3);
  mirrored::map(out, [&] { return table.get(0); });
  context.synchronize();
}

BOOST_AUTO_TEST_CASE(anEmulatedKernelThatUsesAContainerEndsTheProgram) {
  const ChildRun run = runChild("readACapturedReference");
  BOOST_CHECK(!run.passed);
  checkSays(run, "pass whole(v)");
}

BOOST_AUTO_TEST_SUITE_END()
