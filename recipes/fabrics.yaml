---
# What an all-reduce needs on each fabric. docs/nccl.md describes the keys; `gate_fabrics` adds to or overrides these.
efa:
  serves:
    - {check: nccl-all-reduce-bw, service: [eks], accelerator: [h100, h200]}
    - {check: nccl-all-reduce-bw-net, service: [eks], accelerator: [h100, h200]}
  image: &image public.ecr.aws/hpc-cloud/nccl-tests:cuda12.8.1-efa1.43.2-ofiv1.16.3-ncclv2.27.7-1-testsv2.16.9
  mpirun: &mpirun /opt/amazon/openmpi/bin/mpirun
  program: &program /opt/nccl-tests/build/all_reduce_perf
  resources:
    vpc.amazonaws.com/efa: all
  env:
    FI_PROVIDER: efa
    FI_EFA_USE_DEVICE_RDMA: "1"
    FI_EFA_FORK_SAFE: "1"
    NCCL_SOCKET_IFNAME: eth0
    NCCL_IGNORE_DISABLED_P2P: "1"
    LD_LIBRARY_PATH: /opt/amazon/ofi-nccl/lib/x86_64-linux-gnu:/opt/amazon/efa/lib:/opt/amazon/openmpi/lib:/opt/nccl/build/lib:/usr/local/nvidia/lib

efa-gb200:
  serves:
    - {check: nccl-all-reduce-bw-net, service: [eks], accelerator: [gb200]}
  image: *image
  mpirun: *mpirun
  program: *program
  resources:
    vpc.amazonaws.com/efa: all
  env:
    FI_PROVIDER: efa
    FI_EFA_USE_DEVICE_RDMA: "1"
    FI_EFA_FORK_SAFE: "1"
    NCCL_SOCKET_IFNAME: eth0
    NCCL_IGNORE_DISABLED_P2P: "1"
    # With no IMEX channel, multi-node NVLink would abort the run.
    NCCL_NVLS_ENABLE: "0"
    NCCL_MNNVL_ENABLE: "0"
    LD_LIBRARY_PATH: /opt/amazon/ofi-nccl/lib/aarch64-linux-gnu:/opt/amazon/efa/lib:/opt/amazon/openmpi/lib:/opt/nccl/build/lib:/usr/local/nvidia/lib
  preflights:
    - file: /proc/driver/nvidia/params
      line: "GrdmaPciTopoCheckOverride: 1"
      advice: Load the NVIDIA driver with NVreg_GrdmaPciTopoCheckOverride=1, or NCCL falls back to sockets.

nvls:
  serves:
    - {check: nccl-all-reduce-bw-nvls, service: [eks, oke], accelerator: [gb200]}
  image: *image
  mpirun: *mpirun
  program: *program
  compute_domain: true
  env:
    NCCL_NVLS_ENABLE: "1"
    NCCL_NET_PLUGIN: none
    NCCL_SOCKET_IFNAME: eth0
    NCCL_IGNORE_DISABLED_P2P: "1"

infiniband:
  serves:
    - {check: nccl-all-reduce-bw, service: [aks], accelerator: [h100]}
    - {check: nccl-all-reduce-bw-net, service: [aks], accelerator: [h100]}
  image: *image
  mpirun: *mpirun
  program: *program
  resources:
    # One unit grants every adapter of the node.
    rdma/hca_shared_devices_a: 1
  env:
    NCCL_NET_PLUGIN: none
    NCCL_IB_DISABLE: "0"
    NCCL_SOCKET_IFNAME: eth0
    NCCL_IGNORE_DISABLED_P2P: "1"
    LD_LIBRARY_PATH: /opt/amazon/openmpi/lib:/opt/nccl/build/lib:/usr/local/nvidia/lib

tcpxo:
  serves:
    - {check: nccl-all-reduce-bw, service: [gke], accelerator: [h100]}
    - {check: nccl-all-reduce-bw-net, service: [gke], accelerator: [h100]}
  # The image that TCPXO's published figures come from. It lacks sshd, which the workers then install.
  image: nvcr.io/nvidia/pytorch:25.06-py3
  mpirun: /usr/local/mpi/bin/mpirun
  program: /usr/local/bin/all_reduce_perf_mpi
  gke_networks: {name_contains: gpu-nic, count: 8}
  profile: /usr/local/nvidia/lib64/nccl-env-profile.sh
  env:
    UCX_NET_DEVICES: eth0
    NCCL_FASTRAK_LLCM_DEVICE_DIRECTORY: /dev/aperture_devices
    NCCL_DYNAMIC_CHUNK_SIZE: "524288"
    NCCL_DEBUG_SUBSYS: INIT,NET,ENV,GRAPH
    CUDA_DEVICE_MAX_CONNECTIONS: "1"
    LD_LIBRARY_PATH: /usr/lib/x86_64-linux-gnu:/usr/local/nvidia/lib64
  preflights:
    - file: /home/kubernetes/bin/nvidia/lib64/nccl-env-profile.sh
      advice: Install the nccl-tcpxo-installer DaemonSet.
  annotations:
    devices.gke.io/container.tcpxo-daemon: |
      - path: /dev/nvidia0
      - path: /dev/nvidia1
      - path: /dev/nvidia2
      - path: /dev/nvidia3
      - path: /dev/nvidia4
      - path: /dev/nvidia5
      - path: /dev/nvidia6
      - path: /dev/nvidia7
      - path: /dev/nvidiactl
      - path: /dev/nvidia-uvm
      - path: /dev/dmabuf_import_helper
  volumes:
    - {name: nvidia, hostPath: {path: /home/kubernetes/bin/nvidia}}
    - {name: sys, hostPath: {path: /sys}}
    - {name: proc-sys, hostPath: {path: /proc/sys}}
    - {name: apertures, hostPath: {path: /dev/aperture_devices}}
  mounts:
    - {name: nvidia, mountPath: /usr/local/nvidia, readOnly: true}
    - {name: apertures, mountPath: /dev/aperture_devices}
  sidecars:
    tcpxo-daemon:
      image: us-docker.pkg.dev/gce-ai-infra/gpudirect-tcpxo/tcpgpudmarxd-dev:v1.0.20
      command:
        - /bin/sh
        - -c
        - chmod 755 /fts/entrypoint_rxdm_container.sh && exec /fts/entrypoint_rxdm_container.sh --num_hops=2 --num_nics 8
      env:
        - {name: LD_LIBRARY_PATH, value: /usr/local/nvidia/lib64}
      securityContext:
        capabilities:
          add: [NET_ADMIN, NET_BIND_SERVICE]
      volumeMounts:
        - {name: nvidia, mountPath: /usr/local/nvidia, readOnly: true}
        - {name: sys, mountPath: /hostsysfs}
        - {name: proc-sys, mountPath: /hostprocsysfs}

# Chosen only by the setting nccl-fabric. Give it nccl_perf_rdma_resources and nccl_perf_env.
generic:
  image: *image
  mpirun: *mpirun
  program: *program
  env:
    NCCL_NET_PLUGIN: none
    NCCL_SOCKET_IFNAME: eth0
    NCCL_MNNVL_ENABLE: "0"
