---
# Selects no runtime. Private overlays written for aicr list this mixin.
apiVersion: perfgate.gpu/v1
kind: RecipeMixin
metadata:
  name: platform-kubeflow
spec:
  componentRefs:
    - name: kubeflow-trainer
