---
apiVersion: perfgate.gpu/v1
kind: RecipeMetadata
metadata:
  name: gb200-oke-ubuntu-inference
spec:
  base: gb200-oke-inference
  criteria: {service: oke, accelerator: gb200, os: ubuntu, intent: inference}
  mixins: [os-ubuntu]
