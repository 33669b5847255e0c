---
apiVersion: perfgate.gpu/v1
kind: RecipeMetadata
metadata:
  name: h100-bcm-ubuntu-training
spec:
  base: h100-bcm-training
  criteria: {service: bcm, accelerator: h100, os: ubuntu, intent: training}
  mixins: [os-ubuntu]
