---
apiVersion: perfgate.gpu/v1
kind: RecipeMetadata
metadata:
  name: aks-inference
spec:
  base: aks
  criteria: {service: aks, intent: inference}
