#include <unistd.h>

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

CHILD_CASE(readItOnAWorkerThread) {
  const Context context("emulated:1");
  Ints table(1, context);
  Ints out(10'000, context);
  deviceFill(table, 3);
  mirrored::map(
      out, [&](std::size_t i) { return i < 9000 ? 0 : table.get(0); },
      mirrored::indices(out.size()));
  alarm(60);
  static_cast<void>(out.get(9999));
}

BOOST_AUTO_TEST_CASE(anEmulatedKernelThatUsesAContainerEndsTheProgram) {
  for (const char* const name : {"readACapturedReference", "readItOnAWorkerThread"}) {
    const ChildRun run = runChild(name, "OMP_NUM_THREADS=4");
    BOOST_CHECK(!run.passed);
    checkSays(run, "pass whole(v)");
  }
}

BOOST_AUTO_TEST_SUITE_END()
