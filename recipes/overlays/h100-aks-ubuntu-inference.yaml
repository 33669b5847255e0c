---
apiVersion: perfgate.gpu/v1
kind: RecipeMetadata
metadata:
  name: h100-aks-ubuntu-inference
spec:
  base: h100-aks-inference
  criteria: {service: aks, accelerator: h100, os: ubuntu, intent: inference}
  mixins: [os-ubuntu]
