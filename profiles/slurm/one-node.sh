#!/usr/bin/env bash
# Runs a command with a private one-node Slurm, to try the profile without a cluster:
#   sudo apt-get install slurm-wlm
#   sudo env PATH="$PATH" profiles/slurm/one-node.sh snakemake --profile profiles/slurm
# It lives in a network namespace that has only loopback, so nothing else can reach it, and it
# reaches nothing. It ends with the command.
set -euo pipefail

if [ $# = 0 ] || [ "$(id -u)" != 0 ]; then
  echo "usage, as root: $0 COMMAND..." >&2
  exit 2
fi
if [ -z "${IN_OWN_NAMESPACE:-}" ]; then
  IN_OWN_NAMESPACE=1 exec unshare --net "$0" "$@"
fi
ip link set lo up
# Without any other address, glibc will not resolve even 127.0.0.1 for Slurm.
ip address add 127.0.0.2/8 dev lo

state=$(mktemp -d)
trap 'kill $(jobs -p) 2>/dev/null; wait; rm -rf "$state"' EXIT
chmod 755 "$state"
mkdir "$state/controller" "$state/node"
export SLURM_CONF=$state/slurm.conf
cat >"$SLURM_CONF" <<END
ClusterName=one
SlurmctldHost=$(hostname -s)(127.0.0.1)
SlurmUser=root
AuthInfo=socket=$state/munge.socket
StateSaveLocation=$state/controller
SlurmdSpoolDir=$state/node
SlurmctldPidFile=$state/slurmctld.pid
SlurmdPidFile=$state/slurmd.pid
ProctrackType=proctrack/linuxproc
SelectType=select/cons_tres
SelectTypeParameters=CR_CPU_Memory
SchedulerParameters=batch_sched_delay=0
SlurmdParameters=config_overrides
MailProg=/bin/true
NodeName=node NodeAddr=127.0.0.1 CPUs=$(nproc) RealMemory=$(awk '/MemTotal/ {print int($2 / 1100)}' /proc/meminfo)
PartitionName=main Nodes=node Default=YES MaxTime=INFINITE State=UP
END

mungekey --create --keyfile "$state/munge.key"
munged --foreground --force --key-file "$state/munge.key" --socket "$state/munge.socket" \
  --pid-file "$state/munged.pid" --seed-file "$state/munge.seed" 2>"$state/munged.log" &
sleep 1
slurmctld -D >"$state/slurmctld.log" 2>&1 &
slurmd -D -N node >"$state/slurmd.log" 2>&1 &

for _ in $(seq 30); do
  if [ "$(sinfo --noheader --format %t 2>/dev/null)" = idle ]; then
    "$@"
    exit
  fi
  sleep 1
done
tail "$state"/*.log >&2
echo "Slurm did not start." >&2
exit 1
