---
plugin: batchyard.hpc.oar_job
file: resources.txt
