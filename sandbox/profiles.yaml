---
# What a node of each kind shows to Kubernetes and to a pod.
#   network: the RDMA fabric that the stand-in NCCL finds.  clique: nodes in one NVLink domain.
#   host_files: written on the node (a path that ends in / is a folder).  broken_host_files: the same after a fault (null removes).
h100-eks:
  os: &ubuntu Ubuntu 24.04.3 LTS
  product: &h100 NVIDIA-H100-80GB-HBM3
  gpus: 8
  network: efa
  labels:
    node.kubernetes.io/instance-type: p5.48xlarge
    topology.kubernetes.io/zone: us-east-1a
  resources:
    vpc.amazonaws.com/efa: 32

h100-gke:
  os: Container-Optimized OS from Google
  product: *h100
  gpus: 8
  network: tcpxo
  labels:
    node.kubernetes.io/instance-type: a3-megagpu-8g
    topology.kubernetes.io/zone: us-central1-a
    cloud.google.com/gke-accelerator: nvidia-h100-mega-80gb
    cloud.google.com/gke-os-distribution: cos
  host_files:
    /dev/aperture_devices/: ""
    /home/kubernetes/bin/nvidia/lib64/nccl-env-profile.sh: |
      export NCCL_FASTRAK_CTRL_DEV=eth0
      export NCCL_FASTRAK_IFNAME=eth1,eth2,eth3,eth4,eth5,eth6,eth7,eth8
      export NCCL_FASTRAK_NUM_FLOWS=2
      export NCCL_SOCKET_IFNAME=eth0
      export NCCL_TUNER_CONFIG_PATH="${NCCL_LIB_DIR}/a3plus_tuner_config.textproto"
      export CUDA_VISIBLE_DEVICES=0,1,2,3,4,5,6,7
  broken_host_files:
    /dev/aperture_devices/: null
    /home/kubernetes/bin/nvidia/lib64/nccl-env-profile.sh: null

h100-aks:
  os: *ubuntu
  product: *h100
  gpus: 8
  network: infiniband
  labels:
    node.kubernetes.io/instance-type: Standard_ND96isr_H100_v5
    topology.kubernetes.io/zone: eastus-1
  resources:
    rdma/hca_shared_devices_a: 1000

gb200-eks:
  os: *ubuntu
  product: NVIDIA-GB200
  gpus: 4
  network: efa
  clique: 18
  labels:
    node.kubernetes.io/instance-type: p6e-gb200.36xlarge
    topology.kubernetes.io/zone: us-east-1a
  resources:
    vpc.amazonaws.com/efa: 4
  host_files:
    /proc/driver/nvidia/params: |
      ResmanDebugLevel: 4294967295
      GrdmaPciTopoCheckOverride: 1
  broken_host_files:
    /proc/driver/nvidia/params: |
      ResmanDebugLevel: 4294967295
      GrdmaPciTopoCheckOverride: 0

gb200-oke:
  os: *ubuntu
  product: NVIDIA-GB200
  gpus: 4
  network: infiniband
  clique: 18
  labels:
    node.kubernetes.io/instance-type: BM.GPU.GB200.4
    topology.kubernetes.io/zone: US-ASHBURN-AD-1
  resources:
    nvidia.com/mlnxnics: 4
