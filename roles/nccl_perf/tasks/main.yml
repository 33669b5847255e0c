---
- name: Run an all-reduce across nodes
  perfgate.gpu.perf_check:
    check: "{{ nccl_perf_check }}"
    workload:
      runtime: nccl
      role: nccl_perf
      template: "{{ lookup('ansible.builtin.file', role_path ~ '/templates/all_reduce.yml.j2') }}"
      values:
        worker_script: "{{ lookup('ansible.builtin.file', 'worker.sh') }}"
        launcher_script: "{{ lookup('ansible.builtin.file', 'launcher.sh') }}"
        preflight_script: "{{ lookup('ansible.builtin.file', 'preflight.sh') }}"
        preflight_image: "{{ nccl_perf_preflight_image }}"
        launcher_resources: "{{ nccl_perf_launcher_resources }}"
      fabric: "{{ nccl_perf_fabric }}"
      nodes: "{{ nccl_perf_nodes }}"
      image: "{{ nccl_perf_image }}"
      env: "{{ nccl_perf_env }}"
      rdma_resources: "{{ nccl_perf_rdma_resources }}"
      resources: "{{ nccl_perf_resources }}"
      max_size: "{{ nccl_perf_max_size }}"
  register: nccl_perf_result
