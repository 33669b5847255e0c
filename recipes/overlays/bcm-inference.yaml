---
apiVersion: perfgate.gpu/v1
kind: RecipeMetadata
metadata:
  name: bcm-inference
spec:
  base: bcm
  criteria: {service: bcm, intent: inference}
