---
namespace: perfgate
name: gpu
version: 0.1.0
readme: README.md
authors:
  - The perfgate maintainers
description: Performance gates for GPU Kubernetes clusters, on Dynamo, NIM and NCCL
license:
  - Apache-2.0
tags: [infrastructure, tools, kubernetes, gpu, benchmark]
# A placeholder until the project has a public home; Galaxy requires the field.
repository: https://example.org/perfgate/gpu
build_ignore:
  - .*
  - "*.tar.gz"
  - Makefile
  - ansible.cfg
  - benchmarks
  - collections
  - dist
  - molecule
  - pyproject.toml
  - reports
  - requirements-dev.txt
  - sandbox
  - tests
  - validate.yml
