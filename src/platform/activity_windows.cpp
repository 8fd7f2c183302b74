#include <utility>

#include "platform/activity.hpp"

namespace dispatchprobe::platform {

// NOLINTBEGIN(readability-convert-member-functions-to-static)
ThreadActivity::File::File(std::string file_path) : path(std::move(file_path)) {}
ThreadActivity::File::~File() = default;
ThreadActivity::ThreadActivity(std::int64_t /*process*/, std::int64_t /*thread*/) : stat_(""), schedstat_("") {}
std::optional<bool> ThreadActivity::is_asleep() const { return std::nullopt; }
std::optional<ThreadTimes> ThreadActivity::times() const { return std::nullopt; }
Nanos ThreadActivity::cpu_time() const { return 0; }
Nanos ThreadActivity::cpu_time_of_ended_children() const { return 0; }
// NOLINTEND(readability-convert-member-functions-to-static)

void update_parents(std::map<std::int64_t, std::int64_t>& /*parents*/) {}
std::map<std::int64_t, std::string> thread_names(std::int64_t /*process*/) { return {}; }
std::optional<Nanos> process_cpu_time(std::int64_t /*process*/) { return std::nullopt; }
Nanos own_thread_cpu_time() { return 0; }

}  // namespace dispatchprobe::platform
