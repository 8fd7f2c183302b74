#include <gtest/gtest.h>

#include "analysis/attribution/sites.hpp"
#include "formats/builder/python_files.hpp"
#include "record/python/memory.hpp"
#include "record/python/source_files.hpp"

namespace dispatchprobe::test {
namespace {

TEST(PythonFiles, PackagesTheStandardLibraryAndGeneratedCodeAreNotTheUsers) {
  for (const char* file : {"/work/train.py", "train.py", "/home/a/lib/model.py", "/tmp/ipykernel_7/123.py"})
    EXPECT_TRUE(is_own_python_file(file)) << file;
  for (const char* file : {"/v/lib/python3.12/site-packages/torch/_tensor.py", "/usr/lib/python3/dist-packages/a.py",
                           "/usr/lib64/python3.11/queue.py", "<frozen runpy>", "<eval_with_key>.3", "/v/bin/torchrun",
                           "/cache/xy/cxy2abcdefghijklmnopqrstuvwxyz234567abcdefghijklmnop.py", "__init__"})
    EXPECT_FALSE(is_own_python_file(file)) << file;
}

TEST(PythonFiles, AnInstalledProgramShowsItsOwnPackage) {
  const std::vector<PythonFrame> stack{{"Linear.forward", "/v/site-packages/torch/nn/linear.py"},
                                       {"Module._call_impl", "/v/site-packages/torch/nn/module.py"},
                                       {"step", "/v/site-packages/server/engine.py"},
                                       {"run", "/usr/lib/python3.12/asyncio/runners.py"},
                                       {"main", "/v/site-packages/server/cli.py"},
                                       {"<module>", "/v/bin/server"}};
  EXPECT_EQ(python_frames_to_show(stack), (std::vector<std::size_t>{2, 4}));
  EXPECT_EQ(python_callee(stack, 2), "torch.Linear.forward");
  EXPECT_EQ(python_callee(stack, 4), "asyncio.run");
}

TEST(PythonSource, NamesTheFunctionThatAnExpressionCalls) {
  const auto called = [](std::string_view line, int column, bool spans_lines = false) {
    return record::python::name_called_at(line, {1, column, static_cast<int>(line.size()), spans_lines});
  };
  EXPECT_EQ(called("    gc.collect()", 4), "gc.collect");
  EXPECT_EQ(called("x = (a + f(b)).item()", 4), "item");
  EXPECT_EQ(called("np.load(path,", 0, true), "np.load");
  EXPECT_EQ(called("a + f(b)", 0), "");
  EXPECT_EQ(called("f(b)[0]", 0), "");
  EXPECT_EQ(called("f()", 9), "");
}

TEST(PythonSource, LongLinesAreCutBetweenLetters) {
  EXPECT_EQ(record::python::source_to_store("\t" + std::string(159, 'x') + "äö"), std::string(159, 'x') + "…");
}

TEST(PythonLineTable, ReadsBothFormsAndEndsWithoutALine) {
  using record::python::position_in;
  EXPECT_EQ(position_in("\x04\x01\x02\xFE", 10, 7, 1).line, 8);
  EXPECT_EQ(position_in("\x04\x01\x02\xFE", 10, 7, 2).line, 6);
  EXPECT_EQ(position_in("\x04\x01\x02\xFE", 10, 7, 3).line, 0);
  const auto position = position_in("\xD9\x04\x09\xF0\x42\x01\x01\x05\x03", 12, 7, 2);
  EXPECT_EQ(std::tie(position.line, position.column, position.spans_lines), std::tuple(41, 4, true));
  EXPECT_EQ(position_in("\xF0\x7F\x7F\x7F\x7F\x7F\x7F", 12, 7, 5).line, 0);
}

TEST(PythonMemory, AnAddressThatIsNotMappedFailsWithoutAFault) {
  const std::uint64_t value = 42;
  record::python::CheckedMemory memory;
  EXPECT_EQ(memory.read<std::uint64_t>(reinterpret_cast<std::uintptr_t>(&value)), 42);
  EXPECT_FALSE(memory.failed());
  EXPECT_EQ(memory.read<std::uint64_t>(4096), 0);
  EXPECT_TRUE(memory.failed());
}

TEST(PythonSites, ComeBeforeNativeOnesAndAWorkersGapIsItsDrivers) {
  const Trace trace{.names = {"", "main", "train.py", "at::native::copy_kernel_cuda", "x.cpu()", "gc.collect()"},
                    .threads = {{0, 1}, {0, 2}, {0, 3}},
                    .stacks = {{{3}, {1, 2, 7, true, 4}}, {{1, 2, 9, true, 5}}},
                    .calls = {{.start = 0, .end = 10, .thread = 0, .stack = 0}},
                    .host_samples = {{20, 0, 1, true}, {21, 2, 0}, {22, 2, 0}}};
  const std::vector<Site> sites = analysis::sites_of(trace, {{{0, 10}, 0, 0}});
  ASSERT_EQ(sites.size(), 2);
  EXPECT_EQ(std::tie(sites[0].line, sites[0].source, sites[0].share), std::tuple(7U, "x.cpu()", 1.0));
  EXPECT_EQ(sites[1].function, "at::native::copy_kernel_cuda");
  EXPECT_EQ(analysis::site_of_call(trace, trace.calls[0]), "main (train.py:7)");
  EXPECT_EQ(analysis::python_line_during(trace, 1, {10, 30}), "main (train.py:9)");
  EXPECT_EQ(analysis::python_line_during(trace, 2, {10, 30}), "main (train.py:7)");
}

}  // namespace
}  // namespace dispatchprobe::test
