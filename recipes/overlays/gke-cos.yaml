---
apiVersion: perfgate.gpu/v1
kind: RecipeMetadata
metadata:
  name: gke-cos
spec:
  criteria: {service: gke, os: cos}
  constraints:
    - {name: K8s.server.version, value: ">= 1.28"}
