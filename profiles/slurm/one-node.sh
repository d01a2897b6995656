#!/usr/bin/env bash
# Builds targets through a private one-node Slurm, to try the profile without a cluster:
#   sudo env PATH="$PATH" profiles/slurm/one-node.sh reports/demo_rarity_sqrt.html
# It needs Debian's slurm-wlm and iproute2. In its own namespaces it sees only loopback and its own
# /etc/slurm, so the machine's network and settings are untouched. It ends with the run.
set -euo pipefail

if [ $# = 0 ] || [ "$(id -u)" != 0 ]; then
  echo "usage, as root: $0 TARGET..." >&2
  exit 2
fi
if [ -z "${IN_OWN_NAMESPACE:-}" ]; then
  IN_OWN_NAMESPACE=1 exec unshare --net --mount "$0" "$@"
fi
ip link set lo up
# Without any other address, glibc will not resolve even 127.0.0.1 for Slurm.
ip address add 127.0.0.2/8 dev lo

state=$(mktemp -d)
trap 'kill $(jobs -p) 2>/dev/null; wait; rm -rf "$state"' EXIT
chmod 755 "$state"
mkdir "$state/controller" "$state/node"
# Snakemake clears SLURM_CONF in its jobs, so the file must be in its usual place.
mount --bind "$state" /etc/slurm
cat >"$state/slurm.conf" <<END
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
    # This Slurm keeps no accounts, and has few CPUs.
    gradatim run --profile "$(dirname "$0")" "$@" --max-threads 1 --slurm-no-account \
      --slurm-status-command squeue --slurm-init-seconds-before-status-checks 1
    exit
  fi
  sleep 1
done
tail "$state"/*.log >&2
echo "Slurm did not start." >&2
exit 1
