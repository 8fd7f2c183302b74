#pragma once

#include "formats/input_file.hpp"
#include "model/trace.hpp"

namespace dispatchprobe::formats {

// Reads an SQLite export of Nsight Systems, and refuses any other database by name.
Trace import_nsight_export(InputFile& file);

// Reads a .nsys-rep through the nsys on PATH. Where there is none, the refusal gives the command to run.
Trace import_nsight_report(InputFile& file);

}  // namespace dispatchprobe::formats
