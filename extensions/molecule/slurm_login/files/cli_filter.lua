function slurm_cli_setup_defaults() return slurm.SUCCESS end

function slurm_cli_pre_submit(options)
    options["job-name"] = "filtered"
    return slurm.SUCCESS
end

function slurm_cli_post_submit() return slurm.SUCCESS end
