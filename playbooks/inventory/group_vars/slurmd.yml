---
# Relative sources are found beside the inventory. They go where slurm_config says.
slurmd_prolog_source: files/prolog.d
slurmd_epilog_source: files/epilog.d
slurmd_task_prolog_source: files/task_prolog
slurmd_task_epilog_source: files/task_epilog
