#include <algorithm>

#include "platform/interrupt.hpp"
#include "platform/stop_request.hpp"
#include "platform/win32.hpp"

// No screen is drawn here, so there is nothing to do before ending.
namespace dispatchprobe::platform {

void note_stop_requests() { handle_interrupts(); }
bool stop_requested() { return false; }
void doze(Nanos longest, bool /*wants_input*/) { ::Sleep(whole_milliseconds(std::clamp<Nanos>(longest, 0, second))); }
void obey_stop_request() {}

}  // namespace dispatchprobe::platform
