#include "edge_list.hpp"

#include <sstream>

#include "support.hpp"

namespace {

std::string edgesIn(const std::string& text) {
  std::istringstream file(text);
  const samples::EdgeList edges = samples::readEdgeList(file);
  std::string all;
  for (std::size_t k = 0; k < edges.from.size(); ++k)
    all += std::to_string(edges.from[k]) + '>' + std::to_string(edges.to[k]) + ' ';
  return all;
}

}  // namespace

BOOST_AUTO_TEST_SUITE(edgeLists)

BOOST_AUTO_TEST_CASE(everyFormGivesTheSameEdges) {
  for (const char* const text : {
           "1 2\n30 4\n",
           "  1   2  \n\n \t\n30\t4",
           "1,2\r\n30, 4\r\n",
           "1;2\r30 ; 4\r",
           "\357\273\2771 2\n30 4\n",
           "\xEF\xBB\xBFsource,target\r\n1,2\r\n,,\r\n30,4\r\n",
           "# Nodes: 4\n% more\n1 2 # why not\n  # 5 6\n30,4#last\n",
           "Node 1\tNode 2\tweight\n1\t2\t0.5\n30\t4\t-1e3\n",
           "a;b;w\n1;2;0,5\n30;4;1,5\n",
           "1 2 {'weight': 3, 'kind': 'x;y'}\n30 4 0,5\n",
           "\"from\",\"to\",\"note\"\n\"1\",\"2\",\"two\n5,6\n\"\"lines\"\"\"\n30,4,5\" disk\n",
           "sep=;\nLinks of May;;\n\nfrom;to\n1;2\n30;4\n",
           ",Source,Target\n0,1.0,2.0\n1,30.0,4.0\n",
           "1.000000e+00 2.000000e+00\n3.000000e+01 4E+00\n",
           "Source Node\tTarget Node\tWeight\n1\t2\t77\n30\t4\t7\n",
           "id\tname\tsource\ttarget\n7\tRoute 66\t1\t2\n8\t\t30\t4\n",
           "1\t\t2\n30\t\t4\n",
           "1 2\n30,4\n",
           "1,2,2020 01\n30,4,x\n",
           "\"from\" \"to\"\n\"7\" 1 2\n\"8\" 3e+01 4\n",
           "source_port,sourceId,target_port,targetId\n80,1,81,2\n80,30,81,4\n",
           "time,name,src,dst\nnoon,ann,1,2\n2020-01-01 10:00,bob,30,4\n",
           "# weight,source,target\n5,1,2\n6,30,4\n",
           "# links go to and from\n1 2\n#TODO! more\n30 4\n",
           "target_id source_id\n2 1\n4 30\n",
           "%%MatrixMarket matrix coordinate pattern general\n% c\n30 30 2\n1 2\n30 4\n",
       }) {
    BOOST_TEST_INFO(text);
    BOOST_CHECK_EQUAL(edgesIn(text), "1>2 30>4 ");
  }
  BOOST_CHECK_EQUAL(edgesIn("18446744073709551615 0"), "18446744073709551615>0 ");
  BOOST_CHECK_EQUAL(edgesIn("%%MatrixMarket matrix coordinate real symmetric\n2 2 2\n2 1 5\n2 2 1"),
                    "2>1 1>2 2>2 ");
}

BOOST_AUTO_TEST_CASE(aBadLineIsNamed) {
  using namespace std::string_literals;
  const std::pair<std::string, const char*> cases[] = {
      {"1 2\n\n# c\n3\n", "line 4: expected two"},
      {"1 2\r\n3 x\r\n", "line 2: a node id"},
      {"1 2\r\r3 -4\r", "line 3: a node id"},
      {"1 x\n3 4\n", "line 1: a node id"},
      {"-1 -2\n3 4\n", "line 1: a node id"},
      {"1 2\n18446744073709551616 1\n", "line 2: a node id"},
      {"1 2.5\n", "line 1: a node id"},
      {"1.000;2.000\n", "line 1: a node id"},
      {"1,234;5,678\n", "line 1: a node id"},
      {"1\t2\n4,000,000\t1\n", "line 2: a node id"},
      {"1,2\n1.23457E+15,1\n", "line 2: a node id"},
      {"1,2\n#N/A,1\n", "line 2: a node id"},
      {"1\t2\t9\n4\t\t5\n", "line 2: a node id"},
      {"1;2\n#SPILL!;3\n", "line 2: a node id"},
      {"%%MatrixMarket matrix coordinate pattern General\n5 5 3\n1 2\n", "line 3: the entries end"},
      {"1,2\n3,,4\n", "line 2: a node id"},
      {"1,2\n,3,4\n", "line 2: a node id"},
      {"1,2\nfrom,to\n", "line 2: a node id"},
      {"from,to\nfoo,bar\n1,2\n", "line 2: expected two"},
      {"ann bob\nbob cat\n", "line 2: expected two"},
      {",a,b\n0,1,2\n", "line 1: the first column"},
      {"1,2,\"open\n3,4\n", "line 1: a quotation mark"},
      {"\377\3761\0 \0002\0"s, "line 1: this is no UTF-8"},
      {"from to\n# none\n", "no edges"},
      {"", "no edges"},
  };
  for (const auto& [text, message] : cases) {
    BOOST_TEST_INFO(text);
    BOOST_CHECK_EXCEPTION(edgesIn(text), std::runtime_error, says(message));
  }
}

BOOST_AUTO_TEST_SUITE_END()
