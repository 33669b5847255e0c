---
galaxy_info:
  author: The perfgate maintainers
  description: Measure NVIDIA NIM
  license: Apache-2.0
  min_ansible_version: "2.18"
dependencies: []
