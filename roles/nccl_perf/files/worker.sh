#!/bin/bash
# worker.sh [PROFILE]: serves ssh to the launcher. PROFILE is a script of the node's that sets NCCL's variables.
set -e
if [ ! -x /usr/sbin/sshd ]; then
  echo "The image has no sshd; installing it."
  apt-get update -qq && apt-get install -y -qq --no-install-recommends openssh-server
fi
mkdir -p /run/sshd /root/.ssh
if [ -n "$1" ]; then
  # shellcheck disable=SC1090
  NCCL_LIB_DIR=${1%/*} source "$1"
  # Ranks start under sshd, which passes on none of its own environment.
  env | grep -E '^(NCCL|CUDA)_' >/root/.ssh/environment
fi
exec /usr/sbin/sshd -De -f /dev/null -h /etc/perfgate/ssh/key \
  -o AuthorizedKeysFile=/etc/perfgate/ssh/authorized_keys -o StrictModes=no -o PermitUserEnvironment=yes \
  -o PermitRootLogin=prohibit-password -o PasswordAuthentication=no -o KbdInteractiveAuthentication=no \
  -o AllowTcpForwarding=no -o LogLevel=ERROR
