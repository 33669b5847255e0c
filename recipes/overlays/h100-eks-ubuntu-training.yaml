---
apiVersion: perfgate.gpu/v1
kind: RecipeMetadata
metadata:
  name: h100-eks-ubuntu-training
spec:
  base: h100-eks-training
  criteria: {service: eks, accelerator: h100, os: ubuntu, intent: training}
  mixins: [os-ubuntu]
