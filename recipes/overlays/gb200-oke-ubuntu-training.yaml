---
apiVersion: perfgate.gpu/v1
kind: RecipeMetadata
metadata:
  name: gb200-oke-ubuntu-training
spec:
  base: gb200-oke-training
  criteria: {service: oke, accelerator: gb200, os: ubuntu, intent: training}
  mixins: [os-ubuntu]
