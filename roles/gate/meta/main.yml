---
galaxy_info:
  author: The perfgate maintainers
  description: Plan, run and judge the checks of a recipe
  license: Apache-2.0
  min_ansible_version: "2.18"
dependencies: []
