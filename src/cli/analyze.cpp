#include "cli/common_options.hpp"

namespace dispatchprobe::cli {

Command analyze_command() {
  const auto request = std::make_shared<jobs::AnalyzeRequest>();
  Command command{
      .name = "analyze",
      .summary = "Diagnose a recording from 'trace', PyTorch, JAX or Nsight Systems. Needs no GPU",
      .examples = R"(  dispatchprobe analyze run.dprobe                  a file saved by 'run -o' or 'trace'
  dispatchprobe analyze trace.json.gz --details     a PyTorch trace, with every figure
  dispatchprobe analyze report.sqlite --range step  count each NVTX range 'step' as a step
  dispatchprobe analyze trace.json.gz --try         and measure each fix on this GPU
  dispatchprobe analyze traces/                     the ranks of one job
  dispatchprobe analyze night.jsonl                 means, peaks and charts of what 'watch -o' kept
  dispatchprobe analyze run.dprobe --fail-on problem --format json)",
      .options = {path_argument("FILE",
                                "A recording, the files, folder or archive of one job's ranks, or - for standard input",
                                request->paths),
                  format_option(request->output), details_option(request->output), html_option(request->output),
                  fail_on_option(request->fail_on),
                  flag_option("--try",
                              "Measure each fix on a twin: a stand-in with the recorded timing. Needs a free GPU",
                              request->tries)},
      .run = running(jobs::analyze, request)};
  add_window_options(command, request->window);
  return command;
}

}  // namespace dispatchprobe::cli
