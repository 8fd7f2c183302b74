#include "jobs/tracing/calibration.hpp"
namespace dispatchprobe::jobs {
int run_calibration_worker() { return 3; }
}  // namespace dispatchprobe::jobs
