---
apiVersion: perfgate.gpu/v1
kind: RecipeMetadata
metadata:
  name: gke-cos-inference
spec:
  base: gke-cos
  criteria: {service: gke, os: cos, intent: inference}
  constraints:
    - {name: K8s.server.version, value: ">= 1.30"}
