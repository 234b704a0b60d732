#pragma once

#include <boost/test/unit_test.hpp>
#include <cstdio>
#include <filesystem>
#include <string>

/// A test case that runs only through `runChild`.
#define CHILD_CASE(name) BOOST_AUTO_TEST_CASE(name, *boost::unit_test::disabled())

struct ChildRun {
  bool passed;
  std::string output;  ///< With stderr.

  [[nodiscard]] bool says(const std::string& text) const {
    return output.find(text) != std::string::npos;
  }
};

/// Runs a case of the current suite in a process of its own, with `variables` such as "A=1 B=2".
inline ChildRun runChild(const std::string& name, const std::string& variables = "") {
  namespace framework = boost::unit_test::framework;
  const auto& suite =
      framework::get<boost::unit_test::test_suite>(framework::current_test_case().p_parent_id);
  std::ostringstream command;
  command << variables << ' ' << std::filesystem::read_symlink("/proc/self/exe")
          << " --run_test=" << suite.p_name.get() << '/' << name << " 2>&1";
  FILE* const pipe = popen(command.str().c_str(), "r");  // NOLINT(bugprone-command-processor)
  BOOST_REQUIRE(pipe != nullptr);
  std::string output;
  for (int next = 0; (next = std::fgetc(pipe)) != EOF;) output += static_cast<char>(next);
  return {pclose(pipe) == 0, output};
}

inline void checkSays(const ChildRun& run, const std::string& text) {
  BOOST_CHECK_MESSAGE(run.says(text), "no \"" << text << "\" in:\n" << run.output);
}

inline void requirePassed(const ChildRun& run) { BOOST_REQUIRE_MESSAGE(run.passed, run.output); }
