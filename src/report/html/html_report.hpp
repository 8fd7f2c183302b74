#pragma once

#include "report/check/check_report.hpp"
#include "report/check/fleet_report.hpp"
#include "report/diff_report.hpp"
#include "report/sweep_report.hpp"
#include "report/text_report.hpp"

// Each gives one self-contained page. A report has a timeline only if it has a picture.
namespace dispatchprobe::report {

inline constexpr Style page_style{.details = true, .medium = Medium::html};

template <typename Result>
std::string render_html(const Result& result) {
  return render_text(result, page_style);
}

inline std::string render_html(const Sweep& sweep) { return render_sweep_text(sweep, page_style); }

inline std::string render_html(const Comparison& comparison, const Report& before, const Report& after) {
  return render_text(comparison, page_style, {&before, &after});
}

}  // namespace dispatchprobe::report
