"""A GPU node without GPUs: a synthetic sysfs, and a device plugin and a kubelet that speak real gRPC."""
