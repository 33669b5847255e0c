---
apiVersion: perfgate.gpu/v1
kind: RecipeMetadata
metadata:
  name: bcm-training
spec:
  base: bcm
  criteria: {service: bcm, intent: training}
