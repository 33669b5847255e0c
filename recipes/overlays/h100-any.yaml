---
# Any service, self-managed clusters included.
apiVersion: perfgate.gpu/v1
kind: RecipeMetadata
metadata:
  name: h100-any
spec:
  criteria: {service: any, accelerator: h100}
