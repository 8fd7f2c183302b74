#pragma once

#include "base/units.hpp"

// In place of handle_interrupts(), for a command that runs until it is stopped and has a terminal to give back.
namespace dispatchprobe::platform {

// From here on, Ctrl-C, a hang-up or a request to terminate is only noted. The same signal again ends the process.
// On Windows the first does.
void note_stop_requests();

bool stop_requested();

// Sleeps no longer than this, and often less: a signal ends it, and so does input on the terminal if that is wanted.
void doze(Nanos longest, bool wants_input);

// Ends the process as the request would have, if there was one.
void obey_stop_request();

}  // namespace dispatchprobe::platform
