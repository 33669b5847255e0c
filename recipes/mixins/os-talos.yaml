---
apiVersion: perfgate.gpu/v1
kind: RecipeMixin
metadata:
  name: os-talos
spec:
  constraints:
    - {name: OS.release.ID, value: talos}
