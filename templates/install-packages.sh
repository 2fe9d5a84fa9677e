#!/bin/sh
# Installs packages without a prompt. Usage: install-packages.sh MANAGER PACKAGE...
manager=$1
shift
[ "$manager" = apt-get ] || exec "$manager" install -y "$@"

# needrestart would otherwise restart containerd and the kubelet behind the change's back.
export LC_ALL=C NEEDRESTART_MODE=l APT_LISTCHANGES_FRONTEND=none UCF_FORCE_CONFFOLD=1

# apt waits only for some of its locks, and only from version 2. The job's timeout bounds this.
patiently() {
  while :; do
    { "$@" 2>&1; echo $? >status; } | tee output
    [ "$(cat status)" != 0 ] || return 0
    grep -q 'Could not get lock' output || return "$(cat status)"
    sleep 5
  done
}

# One repository that is out of reach need not be the one with our packages.
patiently apt-get update --quiet
patiently apt-get install --quiet --yes --no-remove \
  -o Dpkg::Use-Pty=0 -o Dpkg::Options::=--force-confdef -o Dpkg::Options::=--force-confold "$@"
