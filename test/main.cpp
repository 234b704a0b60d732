#define BOOST_TEST_MODULE mirrored
#define BOOST_TEST_ALTERNATIVE_INIT_API
#define BOOST_TEST_NO_MAIN
#include <boost/test/included/unit_test.hpp>

#include "skip.hpp"

int main(int argc, char** argv) try {
  return lacksGpu() ? kSkipped : boost::unit_test::unit_test_main(init_unit_test, argc, argv);
} catch (const std::exception& error) {
  std::puts(error.what());
  return 1;
}
