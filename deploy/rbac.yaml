---
# The least that a run needs, for the default gate_namespace. An administrator applies this once.
apiVersion: v1
kind: Namespace
metadata:
  name: perfgate
  labels:
    # NCCL workers add IPC_LOCK and read host files. For inference alone, `baseline` is enough.
    pod-security.kubernetes.io/enforce: privileged
---
apiVersion: v1
kind: ServiceAccount
metadata:
  name: perfgate
  namespace: perfgate
automountServiceAccountToken: false
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: perfgate
  namespace: perfgate
rules:
  - apiGroups: [batch]
    resources: [jobs]
    verbs: [create, get, list, patch, delete]
  - apiGroups: [""]
    resources: [pods]
    # The patch tells the waiting load pod to begin.
    verbs: [get, list, watch, patch]
  - apiGroups: [""]
    resources: [pods/log]
    verbs: [get]
  - apiGroups: [""]
    resources: [events]
    verbs: [list, watch]
  - apiGroups: [""]
    resources: [secrets, configmaps, services]
    verbs: [create, get, delete]
  - apiGroups: [""]
    resources: [persistentvolumeclaims]
    verbs: [create, get, list, patch, delete]
  - apiGroups: [networking.k8s.io]
    resources: [networkpolicies]
    verbs: [create, get, delete]
  - apiGroups: [resource.k8s.io]
    resources: [resourceclaimtemplates]
    verbs: [create, get, delete]
  - apiGroups: [apps.nvidia.com]
    resources: [nimservices]
    verbs: [create, get, list, watch, delete]
  - apiGroups: [nvidia.com]
    resources: [dynamographdeployments]
    verbs: [create, get, list, watch, delete]
  - apiGroups: [resource.nvidia.com]
    resources: [computedomains]
    verbs: [create, get, list, watch, delete]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: perfgate
  namespace: perfgate
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: perfgate}
subjects:
  - {kind: ServiceAccount, name: perfgate, namespace: perfgate}
---
# Outside its namespace the account can only read.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: perfgate
rules:
  - apiGroups: [""]
    # Pods show which GPUs are free.
    resources: [nodes, pods]
    verbs: [list]
  - apiGroups: [""]
    # For gate_service alone.
    resources: [services]
    verbs: [get]
  - apiGroups: [resource.k8s.io]
    resources: [resourceslices, resourceclaims]
    verbs: [list]
  - apiGroups: [storage.k8s.io]
    resources: [storageclasses]
    verbs: [list]
  - apiGroups: [networking.gke.io]
    resources: [networks]
    verbs: [list]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: perfgate
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: perfgate}
subjects:
  - {kind: ServiceAccount, name: perfgate, namespace: perfgate}
