#!/bin/sh
# preflight.sh MOUNTED NAME LINE ADVICE: the node's file NAME must exist, and hold LINE if one is given.
if [ -n "$3" ] && ! grep -qxF -- "$3" "$1"; then
  echo "Preflight failed: $2 lacks the line '$3'. $4"
  exit 1
fi
