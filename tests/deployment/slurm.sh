#!/usr/bin/env bash
# Usage: tests/deployment/slurm.sh BUILD_FOLDER
# Runs the Slurm examples on a real one-node Slurm. It needs root, and Debian's slurmctld, slurmd, slurm-client, munge
# and iproute2. The cluster has a network of its own with only loopback in it, and ends with the script.
if [[ $$ != 1 ]]; then exec unshare --net --uts --pid --kill-child --mount-proc bash "$0" "$@"; fi
# shellcheck source=tests/deployment/common.sh
source "$(dirname "${BASH_SOURCE[0]}")/common.sh"
ip link set lo up
ip address add 127.0.0.2/8 dev lo # getaddrinfo gives no IPv4 address while 127.0.0.1 is the only one
hostname localhost

export SLURM_CONF=$work/slurm.conf
cat >slurm.conf <<END
ClusterName=test
SlurmctldHost=localhost(127.0.0.1)
SlurmUser=root
AuthInfo=socket=$work/munge.socket
CommunicationParameters=NoCtldInAddrAny,NoInAddrAny
ProctrackType=proctrack/linuxproc
TaskPlugin=task/none
MpiDefault=none
SelectType=select/cons_tres
GresTypes=gpu
Prolog=$work/prolog
StateSaveLocation=$work/state
SlurmdSpoolDir=$work/spool
SlurmctldPidFile=$work/slurmctld.pid
SlurmdPidFile=$work/slurmd.pid
NodeName=node1 NodeHostname=localhost NodeAddr=127.0.0.1 CPUs=1 Gres=gpu:1
PartitionName=all Nodes=node1 Default=YES
END
echo 'Name=gpu File=/dev/zero' >gres.conf
cat >prolog <<END
#!/bin/bash
export DISPATCHPROBE="$build/dispatchprobe" SETTINGS="$work" RESULTS="$work/results" LD_LIBRARY_PATH="$LD_LIBRARY_PATH"
exec "$examples/slurm/prolog.sh"
END
chmod +x prolog
mkdir state spool

eventually() {
  for _ in {1..120}; do
    if "$@" 2>/dev/null; then return; fi
    sleep 0.5
  done
  return 1
}
node_is() { [[ $(sinfo --noheader --format=%T) == "$1"* ]]; }

mungekey --keyfile munge.key
munged --foreground --force --key-file="$work/munge.key" --socket="$work/munge.socket" --pid-file="$work/munge.pid" \
  --seed-file="$work/munge.seed" >munge.log 2>&1 &
expect "munge starts" eventually test -S munge.socket
slurmctld -D >slurmctld.log 2>&1 &
slurmd -D -N node1 >slurmd.log 2>&1 &
expect "the node comes up" eventually node_is idle

job=(timeout 120 sbatch --wait "$examples/slurm/job.sbatch")
CHECK_OPTIONS="--limits limits.toml" expect "a job on a sound node succeeds" exits_with 0 "${job[@]}" touch first
expect "its command ran" test -e first
expect "the prolog left a result for fleet" exits_with 0 dispatchprobe fleet results --expect check-1/nodes.txt
expect "a job whose check fails stops" exits_with 1 "${job[@]}" touch second
expect "before its command" test ! -e second
expect "and names the probe" grep -q 'failed  *node1  *async-launch' slurm-2.out
mkdir check-3
sed s/node1/node0/ check-2/node1.json >check-3/node0.json
SLURM_RESTART_COUNT=1 CHECK_OPTIONS="--limits limits.toml" \
  expect "a requeued job forgets the node that failed it" exits_with 0 "${job[@]}" true

rm limits.toml
sbatch "$examples/slurm/job.sbatch" touch third >>commands.log
expect "a failing prolog drains the node" eventually node_is drain
expect "and the job does not run" test ! -e third
rm -r "$work"
