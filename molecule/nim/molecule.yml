---
ansible:
  env:
    SCENARIO_RECIPE: h100-eks-ubuntu-inference-nim
