apiVersion: v2
name: bke-crds
description: The CRDs of KubeletConfig and ContainerdConfig, for clusters where BKE does not own them.
version: 0.1.0
