#!/bin/sh
# Installs packages without a prompt. Usage: install-packages.sh MANAGER PACKAGE...
manager=$1
shift
[ "$manager" = apt-get ] || exec "$manager" install -y "$@"

export LC_ALL=C APT_LISTCHANGES_FRONTEND=none UCF_FORCE_CONFFOLD=1

# apt waits only for some of its locks, and only from version 2. The job's timeout bounds this.
patiently() {
  while :; do
    { "$@" 2>&1; echo $? >status; } | tee output
    [ "$(cat status)" != 0 ] || return 0
    grep -Eq 'Could not get lock|locked by another process' output || return "$(cat status)"
    sleep 5
  done
}

# apt refuses to work after an installation that was cut off, as by a power failure.
patiently dpkg --force-confdef --force-confold --configure --pending
# One repository that is out of reach need not be the one with our packages.
patiently apt-get update --quiet
patiently apt-get install --quiet --yes --no-remove -o APT::Cmd::Pattern-Only=true \
  -o Dpkg::Use-Pty=0 -o Dpkg::Options::=--force-confdef -o Dpkg::Options::=--force-confold "$@"
