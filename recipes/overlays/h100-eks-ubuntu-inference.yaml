---
apiVersion: perfgate.gpu/v1
kind: RecipeMetadata
metadata:
  name: h100-eks-ubuntu-inference
spec:
  base: h100-eks-inference
  criteria: {service: eks, accelerator: h100, os: ubuntu, intent: inference}
  mixins: [os-ubuntu]
