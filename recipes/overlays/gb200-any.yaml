---
# Any service, self-managed clusters included.
apiVersion: perfgate.gpu/v1
kind: RecipeMetadata
metadata:
  name: gb200-any
spec:
  criteria: {service: any, accelerator: gb200}
