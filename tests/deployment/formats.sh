#!/usr/bin/env bash
# Usage: tests/deployment/formats.sh BUILD_FOLDER
# Holds check's metrics, its JUnit and the examples to other people's validators. It needs promtool (Debian's
# prometheus package), xmllint (libxml2-utils) and npm, with which it fetches the Kubernetes schemas.
# shellcheck source=tests/deployment/common.sh
source "$(dirname "${BASH_SOURCE[0]}")/common.sh"

for fault in none no-device; do
  export STAND_IN_FAULT=$fault
  dispatchprobe check --format prometheus -o "$fault.prom" >>commands.log 2>&1 || true
  dispatchprobe check --format junit -o "$fault.xml" --node '<&">' >>commands.log 2>&1 || true
  expect "metrics, with fault $fault" promtool check metrics <"$fault.prom"
  expect "JUnit, with fault $fault" xmllint --noout "$fault.xml"
done
unset STAND_IN_FAULT

npm install --silent --prefix . --ignore-scripts kubernetes-models@4.3.1 yaml@2
cp "$examples/../../tests/deployment/validate_manifest.cjs" .
for manifest in "$examples"/kubernetes/*.yaml; do
  expect "${manifest##*/} fits the schema" exits_with 0 node validate_manifest.cjs "$manifest"
done
sed s/initContainers/initContainer/ "$examples/kubernetes/init-container.yaml" >misspelt.yaml
expect "a misspelt key does not" exits_with 1 node validate_manifest.cjs misspelt.yaml

script_of() { sed -n '/- |$/,/env:$/p' "$examples/kubernetes/$1.yaml" | sed '1d;$d'; }
export NODE_NAME=node-7 VERDICT_FILE=verdict METRICS_FILE=daemon.prom
expect "the init container fails on a faulty GPU" exits_with 1 sh -c "$(script_of init-container)"
expect "its verdict is logged" grep -q '^FAIL on node-7: async-launch' verdict
expect "the DaemonSet's loop goes on after a failure" exits_with 124 timeout 5 sh -c "$(script_of daemonset)"
expect "it writes metrics" grep -qx 'dispatchprobe_check_status{status="fail"} 1' daemon.prom

expect "a baseline is saved" exits_with 0 dispatchprobe check --limits limits.toml --save baseline.json
expect "deploy.sh stops at a faulty GPU" exits_with 1 "$examples/deploy.sh" baseline.json touch deployed
expect "and starts nothing" test ! -e deployed
expect "deploy.sh wants a command" exits_with 2 "$examples/deploy.sh" baseline.json
rm -r "$work"
