---
apiVersion: perfgate.gpu/v1
kind: RecipeMixin
metadata:
  name: os-ubuntu
spec:
  constraints:
    - {name: OS.release.ID, value: ubuntu}
    - {name: OS.release.VERSION_ID, value: "24.04"}
    - {name: OS.sysctl./proc/sys/kernel/osrelease, value: ">= 6.8"}
