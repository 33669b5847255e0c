#!/bin/bash
# launcher.sh MPIRUN ARGUMENT...: runs the all-reduce, and keeps the pod's log too small to rotate.
# The marks that it prints are read by plugins/module_utils/checks/launcher_log.py.
hostfile=/etc/perfgate/hosts/hostfile
raw=/tmp/all_reduce_perf.log

while read -r host _; do
  until (exec 3<>"/dev/tcp/$host/22") 2>/dev/null; do
    ((SECONDS < 120)) || { echo "Cannot connect to $host on port 22. Check DNS and network policies."; exit 1; }
    sleep 0.2
  done
done <"$hostfile"

# Passes every line but NCCL's chatter, of which it passes the first BUDGET bytes and the lines that prove the transport.
trim() {
  # Without this option mawk holds lines back, and a hung run would show nothing.
  local eager
  awk -W version 2>&1 | grep -q mawk && eager=(-W interactive)
  awk "${eager[@]}" -v budget="$1" '
    / NCCL INFO / && $0 !~ ENVIRON["TRANSPORT_LINES"] && (spent += length + 40) > budget { cut = 1; next }
    { print; fflush() }
    END { exit cut }'
}

echo "perfgate: mpirun starts"
"$1" --allow-run-as-root --hostfile "$hostfile" --bind-to none \
  --mca plm_rsh_agent ssh --mca plm_rsh_no_tree_spawn 1 --mca orte_keep_fqdn_hostnames true \
  --mca plm_rsh_args "-i /etc/perfgate/ssh/key -o StrictHostKeyChecking=no -o UserKnownHostsFile=/dev/null -o LogLevel=ERROR -o ConnectionAttempts=10" \
  --mca btl ^openib --mca btl_tcp_if_include eth0 --mca oob_tcp_if_include eth0 \
  "${@:2}" </dev/null 2>&1 | tee "$raw" | trim 2000000
status=("${PIPESTATUS[@]}")

if ((status[2])); then
  echo "perfgate: the whole log follows, compressed"
  gzip -c "$raw" | head -c 3000000 | base64
fi
# A second way out for the result, should the log be lost. The kubelet keeps 4,096 bytes.
trim 0 <"$raw" | gzip -9 | head -c 3000 | base64 -w 0 >/dev/termination-log
echo "perfgate: mpirun has ended"
exit "${status[0]}"
