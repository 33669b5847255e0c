---
galaxy_info:
  author: The perfgate maintainers
  description: Measure a running server
  license: Apache-2.0
  min_ansible_version: "2.18"
dependencies: []
