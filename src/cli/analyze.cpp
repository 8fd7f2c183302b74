#include <memory>

#include "cli/common_options.hpp"
#include "jobs/page_file.hpp"

namespace dispatchprobe::cli {

Command analyze_command() {
  struct Request {
    std::vector<std::filesystem::path> paths;
    analysis::Options window;
    jobs::Output output;
    jobs::FailOn fail_on;
    jobs::Trying trying = jobs::Trying::no;
  };
  const auto request = std::make_shared<Request>();
  Command command{.name = "analyze",
                  .summary = "Diagnose a recording: ours, PyTorch's or Nsight Systems'. Needs no GPU",
                  .examples = R"(  dispatchprobe analyze run.dprobe                  a file saved by 'run -o' or 'trace'
  dispatchprobe analyze trace.json.gz --details     a PyTorch trace, with every figure
  dispatchprobe analyze report.sqlite --range step  each NVTX range 'step' is an iteration
  dispatchprobe analyze trace.json.gz --try         measure the fixes on a twin, on this GPU
  dispatchprobe analyze traces/                     the ranks of one job
  dispatchprobe analyze run.dprobe --fail-on problem --format json)",
                  .options = {{.names = "FILE",
                               .value_name = "PATH",
                               .help = "A recording, or the files or folder of one job's ranks",
                               .take = [request](const std::string& path) { request->paths.emplace_back(path); },
                               .required = true,
                               .many = true},
                              format_option(request->output),
                              details_option(request->output),
                              html_option(request->output),
                              fail_on_option(request->fail_on),
                              {"--try", "", "Measure the fixes on a twin of the recorded program. Needs a free GPU",
                               [request](const std::string&) { request->trying = jobs::Trying::on_a_twin; }}},
                  .run = [request] {
                    jobs::PageFile page(request->output.html, request->paths);
                    request->window.picture = page.wanted();
                    const Report report = jobs::analyze_files(request->paths, request->window, request->trying);
                    jobs::print_report(report, request->output);
                    page.write(report);
                    jobs::enforce_fail_on(request->fail_on, report);
                    return 0;
                  }};
  add_window_options(command, request->window);
  return command;
}

}  // namespace dispatchprobe::cli
