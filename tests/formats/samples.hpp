#pragma once

#include <string>
#include <string_view>

#include "model/trace.hpp"

// Small made-up files, as bytes.
namespace dispatchprobe::test {

// Two streams: a pageable upload, a kernel, an event between them, and a second kernel.
std::string sample_kineto_events();
std::string sample_kineto();

// An export that holds the same kinds of work, after `changes` (SQL) have been run on it.
std::string sample_nsight(std::string_view changes = {});

std::string sqlite_file(std::string_view sql);
std::string gzipped(std::string_view bytes);
std::string replaced(std::string text, std::string_view from, std::string_view to);  // throws if `from` is absent

Trace import_bytes(std::string_view bytes, std::string_view file_name = "trace");

// The message of the BadInput that importing throws; empty if it throws none.
std::string refusal_of(std::string_view bytes, std::string_view file_name = "trace");

}  // namespace dispatchprobe::test
