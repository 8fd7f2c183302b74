# Reads CTest's JUnit file, then each GoogleTest program's. Names the tests that were skipped or failed, and counts.
# A program that failed with no failing case (a crash, a leak) counts as one failure.

function attribute(name,    text) {
  if (!match($0, " " name "=\"[^\"]*\"")) return ""
  text = substr($0, RSTART + length(name) + 3, RLENGTH - length(name) - 4)
  sub(/^[^ ]*:[0-9]+&#x0A;/, "", text)
  gsub(/&#x0A;/, " ", text)
  gsub(/&apos;/, "'", text)
  gsub(/&quot;/, "\"", text)
  return text
}

function skip(test, reason) {
  skipped++
  if (!(reason in skipped_for)) reasons[++reason_count] = reason
  skipped_for[reason] = skipped_for[reason] "\n  " test
}

function fail(test) {
  failed++
  failures = failures "\n  " test
}

FNR == NR {
  if (/<testcase /) status_of[attribute("name")] = attribute("status")
  next
}

FNR == 1 {
  program = FILENAME
  gsub(/^.*\/|\.xml$/, "", program)
  has_cases[program] = 1
}

/<testcase / {
  test = program ": " attribute("classname") "." attribute("name")
  undecided = 1
  passed++
  if (attribute("status") == "notrun") { passed--; skip(test, "disabled") }
}
/<failure / && undecided { undecided = 0; passed--; fail(test); has_failure[program] = 1 }
/<skipped / && undecided { undecided = 0; passed--; skip(test, attribute("message")) }

END {
  for (program in status_of) {
    if (status_of[program] == "fail") { if (!(program in has_failure)) fail(program) }
    else if (program in has_cases) continue
    else if (status_of[program] == "run") passed++
    else skip(program, "it did not run")
  }
  for (at = 1; at <= reason_count; at++) print "Skipped: " reasons[at] skipped_for[reasons[at]]
  if (failed) print "Failed:" failures
  printf "%d passed, %d failed, %d skipped\n", passed, failed, skipped
  exit failed > 0 || passed == 0
}
