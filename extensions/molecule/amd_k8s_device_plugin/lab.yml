---
hosts:
  gpu1:
    groups: [amd_gpu]
    installed: [python3-apt, python3-grpcio]
    available: [libdrm-amdgpu1, libhwloc15]
