# Pulls Docker Hub's images through a private mirror, with its password in a Secret.
apiVersion: nodesmith.dev/v1alpha1
kind: NodeProfile
metadata:
  name: mirrors
spec:
  containerdConfigRef: {name: mirrors}
  drift: Repair
  healthChecks:
    - command: [ctr, version]
---
apiVersion: bke.bocloud.com/v1beta1
kind: ContainerdConfig
metadata:
  name: mirrors
spec:
  main:
    sandboxImage: mirror.example.com/pause:3.10
  registry:
    configs:
      docker.io:
        host: https://mirror.example.com
        auth:
          secretRef: {name: mirror-login}
---
apiVersion: v1
kind: Secret
metadata:
  name: mirror-login
stringData:
  username: puller
  password: replace-me
