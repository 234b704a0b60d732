// What the summary and the timeline say of launch batches.

#include <mirrored/skeletons/stencil.hpp>

#include "batched.hpp"
#include "traced.hpp"

namespace batch_trace {

struct Loops {
  Loops() { v.setName("field"); }

  static ChildRun summaryOf(const std::string& child) {
    ChildRun run = runChild(child, "MIRRORED_TRACE=summary");
    requirePassed(run);
    return run;
  }

  void add(int times) {
    for (int k = 0; k < times; ++k) deviceAdd(v, 1);
  }

  Context context{"emulated:1"};  // whose batches do not depend on timing
  Ints v = Ints(100, 1, context);
};

constexpr const char* kSuggestion = "mirrored::LaunchBatch batch;";

BOOST_FIXTURE_TEST_SUITE(batchTraces, Loops)

// Each run has stretches of 1, 4 and 8 kernels. The first run is only learnt.
CHILD_CASE(readBetweenRuns) {
  deviceFill(v, 0);
  LaunchBatch batch(context);
  for (int run = 1; run <= 5; ++run) {
    add(13);
    run == 5 ? batch.flush() : v.hostRead().close();
  }
  BOOST_CHECK_EQUAL(v.get(0), 65);
}

BOOST_AUTO_TEST_CASE(theSummaryCountsReplaysAndWhatBrokeThem) {
  const ChildRun run = summaryOf("readBetweenRuns");
  checkSays(run, "Launch batches: 48 commands in 8 replays of 2 graphs; 0 had new arguments.");
  checkSays(run, "Broken by: hostRead (4), flush (1).");
  checkSays(run, "66 kernels");
  checkSays(run, "field                kernel     map, replayed                        48");
  checkSays(run, "field                kernel     map                                  18");
}

BOOST_AUTO_TEST_CASE(theTimelineHasEachReplayItsKernelsAndEachBreak) {
  const TracedRun run("readBetweenRuns");
  CHECK_LINES(run.lines("replay", {"commands", "new", "updated"}), "4|false|0", "4|false|0",
              "4|false|0", "4|true|0", "8|false|0", "8|false|0", "8|false|0", "8|true|0");
  CHECK_LINES(run.lines("break", {"cause"}), "flush", "hostRead", "hostRead", "hostRead",
              "hostRead");
  const std::vector<Json> kernels = run.events("kernel");
  BOOST_CHECK_EQUAL(kernels.size(), 66);
  for (const Json& replay : run.events("replay")) {
    const auto isInIt = [&](const Json& kernel) {
      return kernel.get("args.replay", 0) == replay.get<int>("args.replay");
    };
    BOOST_CHECK_EQUAL(std::ranges::count_if(kernels, isInIt), replay.get<int>("args.commands"));
  }
}

CHILD_CASE(pauseAndShareWithAThread) {
  const LaunchBatch batch(context);
  add(100);
  passTime(context, std::chrono::milliseconds(1));
  add(100);
  std::thread([&] { add(1); }).join();
  add(100);
  context.synchronize();
}

BOOST_AUTO_TEST_CASE(pausesAndThreadsAreNamed) {
  checkSays(summaryOf("pauseAndShareWithAThread"),
            "Broken by: another thread (1), synchronize (1), time between calls (1).");
}

CHILD_CASE(exchangeHalos) {
  const Context three("emulated:3");
  Ints now(300, 1, three);
  now.distribute(Distribution::weighted({1, 1, 1}));
  Ints next = now;
  now.setName("field"), next.setName("field");
  const LaunchBatch batch(three);
  for (int step = 0; step < 200; ++step) {
    const auto mean = [](mirrored::Window<int> w) { return (w[-1] + w[1]) / 2; };
    mirrored::stencil(next, mean, now, 1, mirrored::Edge::wrap());
    now.swap(next);
  }
}

BOOST_AUTO_TEST_CASE(halosAreAmongWhatIsReplayed) {
  const ChildRun run = summaryOf("exchangeHalos");
  checkSays(run, "peer copy  stencil, replayed");
  checkSays(run, "; 0 had new arguments.");
  BOOST_CHECK(!run.says("Broken by") && !run.says(kSuggestion));

  const std::vector<Json> copies = TracedRun("exchangeHalos").events("peer copy");
  const auto isReplayed = [](const Json& copy) { return copy.get("args.replay", 0) != 0; };
  BOOST_CHECK_GT(std::ranges::count_if(copies, isReplayed), 6 * 180);
}

CHILD_CASE(loopWithoutABatch) { add(300); }

BOOST_AUTO_TEST_CASE(aBatchIsSuggestedForManyShortKernels) {
  const ChildRun run = summaryOf("loopWithoutABatch");
  checkSays(run, "Short kernels repeated outside a launch batch: map (298).");
  checkSays(run, kSuggestion);
  BOOST_CHECK(!run.says("Launch batches:"));
}

CHILD_CASE(loopBriefly) { add(50); }

CHILD_CASE(reduceInALoop) {
  for (int k = 0; k < 300; ++k) BOOST_CHECK_EQUAL(deviceSum(v), 100);
}

CHILD_CASE(loopOnTheCpu) {
  Ints onHost(100, Context("cpu"));
  for (int k = 0; k < 300; ++k) deviceAdd(onHost, 1);
}

BOOST_AUTO_TEST_CASE(noBatchIsSuggestedWhereItWouldNotHelp) {
  for (const char* const child :
       {"pauseAndShareWithAThread", "loopBriefly", "reduceInALoop", "loopOnTheCpu"}) {
    const ChildRun run = summaryOf(child);
    BOOST_CHECK_MESSAGE(!run.says(kSuggestion), child << " gives:\n" << run.output);
  }
}

BOOST_AUTO_TEST_SUITE_END()

}  // namespace batch_trace
