---
# For ansible-builder 3. The collection's own meta/execution-environment.yml adds its Python packages.
version: 3
images:
  base_image:
    name: quay.io/centos/centos:stream9
dependencies:
  python_interpreter:
    package_system: python3.12
    python_path: /usr/bin/python3.12
  ansible_core:
    package_pip: ansible-core>=2.18
  ansible_runner:
    package_pip: ansible-runner
  galaxy:
    collections:
      - name: collection/perfgate-gpu-0.1.0.tar.gz
        type: file
additional_build_files:
  - src: ../dist/perfgate-gpu-0.1.0.tar.gz
    dest: collection
