---
ansible:
  env:
    SCENARIO_RECIPE: h100-eks-training
