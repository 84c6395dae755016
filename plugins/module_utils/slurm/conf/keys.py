# Copyright (c) The batchyard.hpc maintainers
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)
"""The keys of Slurm's configuration files, 20.11 to 26.05. Slurm ignores their case, so all are held in lower case."""

from typing import Dict, Tuple

Version = Tuple[int, int]
Spellings = Dict[str, str]


def _names(text: str) -> Spellings:
    return {name.lower(): name for name in text.split()}


NEWEST: Version = (26, 5)
#: From this version on, a reconfigure starts each daemon afresh, so nearly every change needs no more.
FULL_RECONFIGURE: Version = (23, 11)
#: From this version on, each of several Prolog or Epilog lines runs. Before, only the last does.
SEVERAL_SCRIPTS: Version = (24, 5)
#: From this version on, a bare Prolog or Epilog name is a file that the controller hands out.
PUSHED_SCRIPTS: Version = (23, 11)
#: From this version on, the controller hands out each included file that has a bare name.
SERVED_INCLUDES: Version = (22, 5)
#: From this version on, --conf-server takes more than one controller.
SEVERAL_SERVERS: Version = (21, 8)
#: From this version on, slurmctld starts with no partition.
NO_PARTITION: Version = (23, 2)
#: From this version on, slurmctld starts under cons_tres with a node whose CPUs are its sockets.
SOCKETS_AS_CPUS: Version = (23, 2)
#: From this version on, the default SelectType is cons_tres. Before, it is linear.
CONS_TRES_DEFAULT: Version = (23, 11)
#: From this version on, a list of nodes may hold a function such as ``feature{gpu}``.
NODE_FUNCTIONS: Version = (24, 11)
#: From this version on, slurmd outlives an AutoDetect that it has no plugin for.
DETECTION_MAY_FAIL: Version = (22, 5)
#: From this version on, Slurm rejects a node for the Cores of its gres.conf, or for a Type in another case.
STRICT_GRES: Version = (24, 11)

SLURM = _names("""
    AccountingStorageBackupHost AccountingStorageEnforce AccountingStorageExternalHost AccountingStorageHost
    AccountingStorageLoc AccountingStorageParameters AccountingStoragePass AccountingStoragePort AccountingStorageTRES
    AccountingStorageType AccountingStorageUser AccountingStoreFlags AccountingStoreJobComment AcctGatherEnergyType
    AcctGatherFilesystemType AcctGatherInfinibandType AcctGatherInterconnectType AcctGatherNodeFreq
    AcctGatherProfileType AllowSpecResourcesUsage AuthAltParameters AuthAltTypes AuthInfo AuthType BackupAddr
    BackupController BatchStartTimeout BcastExclude BcastParameters BurstBufferParameters BurstBufferType
    CertgenParameters CertgenType CertmgrParameters CertmgrType CliFilterParameters CliFilterPlugins ClusterName
    CommunicationParameters CompleteWait ControlAddr ControlMachine CoreSpecPlugin CpuFreqDef CpuFreqGovernors
    CredType CryptoType DataParserParameters DebugFlags DefCPUPerGPU DefMemPerCPU DefMemPerGPU DefMemPerNode
    DependencyParameters DisableRootJobs DownNodes EioTimeout EnforcePartLimits Epilog EpilogMsgTime EpilogSlurmctld
    EpilogTimeout ExtSensorsFreq ExtSensorsType FairShareDampeningFactor FastSchedule FederationParameters FirstJobId
    FrontendName GetEnvTimeout GpuFreqDef GresTypes GroupUpdateForce GroupUpdateTime HashPlugin HealthCheckInterval
    HealthCheckNodeState HealthCheckProgram HealthCheckTimeout HttpParserType InactiveLimit InteractiveStepOptions
    JobAcctGatherFrequency JobAcctGatherParams JobAcctGatherType JobCompHost JobCompLoc JobCompParams JobCompPass
    JobCompPassScript JobCompPort JobCompType JobCompUser JobContainerType JobCredentialPrivateKey
    JobCredentialPublicCertificate JobFileAppend JobRequeue JobSubmitPlugins KeepAliveTime KillOnBadExit KillWait
    LaunchParameters LaunchType LicenseParameters Licenses LogTimeFormat MailDomain MailProg MaxArraySize
    MaxBatchRequeue MaxDBDMsgs MaxJobCount MaxJobId MaxMemPerCPU MaxMemPerNode MaxNodeCount MaxStepCount
    MaxTasksPerNode MCSParameters MCSPlugin MessageTimeout MetricsAuthUsers MetricsParameters MetricsType MinJobAge
    MpiDefault MpiParams NamespaceType NodeFeaturesPlugins NodeName NodeSet OverTimeLimit PartitionName PluginDir
    PlugStackConfig PowerAction PowerParameters PowerPlugin PreemptExemptTime PreemptMode PreemptParameters
    PreemptType PrEpParameters PrEpPlugins PriorityCalcPeriod PriorityDecayHalfLife PriorityFavorSmall PriorityFlags
    PriorityMaxAge PriorityParameters PrioritySiteFactorParameters PrioritySiteFactorPlugin PriorityType
    PriorityUsageResetPeriod PriorityWeightAge PriorityWeightAssoc PriorityWeightFairshare PriorityWeightJobSize
    PriorityWeightPartition PriorityWeightQOS PriorityWeightTRES PrivateData ProctrackType Prolog PrologEpilogTimeout
    PrologFlags PrologSlurmctld PrologTimeout PropagatePrioProcess PropagateResourceLimits
    PropagateResourceLimitsExcept RebootProgram ReconfigFlags RequeueExit RequeueExitHold ResumeFailProgram
    ResumeProgram ResumeRate ResumeTimeout ResvEpilog ResvOverRun ResvProlog ReturnToService RoutePlugin
    SallocDefaultCommand SbcastParameters SchedulerAuth SchedulerParameters SchedulerTimeSlice SchedulerType
    ScronParameters SelectType SelectTypeParameters SlurmctldAddr SlurmctldDebug SlurmctldHost
    SlurmctldHttpAuthParameters SlurmctldLogFile SlurmctldParameters SlurmctldPidFile SlurmctldPlugstack SlurmctldPort
    SlurmctldPrimaryOffProg SlurmctldPrimaryOnProg SlurmctldSyslogDebug SlurmctldTimeout SlurmdDebug
    SlurmdHttpAuthParameters SlurmdLogFile SlurmdParameters SlurmdPidFile SlurmdPort SlurmdSpoolDir SlurmdSyslogDebug
    SlurmdTimeout SlurmdUser SlurmSchedLogFile SlurmSchedLogLevel SlurmUser SrunEpilog SrunPortRange SrunProlog
    StateSaveLocation SuspendExcNodes SuspendExcParts SuspendExcStates SuspendProgram SuspendRate SuspendTime
    SuspendTimeout SwitchParameters SwitchType TaskEpilog TaskPlugin TaskPluginParam TaskProlog TCPTimeout
    TLSParameters TLSType TmpFS TopologyParam TopologyPlugin TrackWCKey TreeWidth UnkillableStepProgram
    UnkillableStepTimeout UrlParserType UsePAM VSizeFactor WaitTime X11Parameters Include
""")

#: The lines that describe one thing each, and the further keys that such a line takes.
RECORDS: Dict[str, Spellings] = {
    "nodename": _names("""
        BcastAddr Boards CoreSpecCount CoresPerSocket CPUs CPUSpecList CpuBind Feature Features Gres GresConf
        MemSpecLimit NodeAddr NodeHostname Parameters Port Procs RealMemory Reason RestrictedCoresPerGPU Sockets
        SocketsPerBoard State SuspendTime ThreadsPerCore TmpDisk Topology TRESWeights Weight
    """),
    "partitionname": _names("""
        AllocNodes AllowAccounts AllowGroups AllowQos Alternate CpuBind DefCPUPerGPU DefMemPerCPU DefMemPerGPU
        DefMemPerNode Default DefaultTime DenyAccounts DenyQos DisableRootJobs Exclusive ExclusiveTopo ExclusiveUser
        GraceTime Hidden LLN MaxCPUsPerNode MaxCPUsPerSocket MaxMemPerCPU MaxMemPerNode MaxTime MaxNodes MinNodes
        Nodes OverSubscribe OverTimeLimit PowerDownOnIdle PreemptMode Priority PriorityJobFactor PriorityTier QOS
        RootOnly ReqResv ResumeTimeout SelectTypeParameters Shared State SuspendTime SuspendTimeout Topology
        TRESBillingWeights
    """),
    "nodeset": _names("Feature Nodes"),
    "downnodes": _names("Reason State"),
    "frontendname": _names("AllowGroups AllowUsers DenyGroups DenyUsers FrontendAddr Port Reason State"),
    "poweraction": _names("Location Program"),
}

GRES = _names("AutoDetect Count CPUs Cores File Files Flags Link Links MultipleFiles Name NodeName Type")

CGROUP = _names("""
    AllowedDevicesFile AllowedKmemSpace AllowedRAMSpace AllowedSwapSpace CgroupAutomount CgroupJobIdPaths
    CgroupMountpoint CgroupPlugin CgroupReleaseAgentDir CgroupSlice ConstrainCores ConstrainDevices ConstrainKmemSpace
    ConstrainRAMSpace ConstrainSwapSpace EnableControllers EnableExtraControllers IgnoreSystemd IgnoreSystemdOnFailure
    MaxKmemPercent MaxRAMPercent MaxSwapPercent MemoryLimitEnforcement MemoryLimitThreshold MemorySwappiness
    MinKmemSpace MinRAMSpace RootOwnedCgroups SignalChildrenProcesses SystemdTimeout TaskAffinity
""")
CGROUP_SINCE: Dict[str, Version] = {
    "cgroupplugin": (21, 8),
    "ignoresystemd": (22, 5),
    "ignoresystemdonfailure": (22, 5),
    "enablecontrollers": (23, 2),
    "rootownedcgroups": (23, 2),
    "signalchildrenprocesses": (23, 11),
    "systemdtimeout": (24, 5),
    "enableextracontrollers": (25, 5),
    "cgroupslice": (25, 11),
    "cgroupjobidpaths": (26, 5),
}
#: The first version that dies of the key.
CGROUP_GONE: Dict[str, Version] = {
    "cgroupreleaseagentdir": (22, 5),
    "taskaffinity": (22, 5),
    "allowedkmemspace": (23, 11),
    "constrainkmemspace": (23, 11),
    "maxkmempercent": (23, 11),
    "minkmemspace": (23, 11),
    "rootownedcgroups": (23, 11),
}

NODE_SCRIPTS = _names("Prolog Epilog TaskProlog TaskEpilog")
CONTROLLER_SCRIPTS = _names("PrologSlurmctld EpilogSlurmctld")
NODE_PROGRAMS = _names("HealthCheckProgram RebootProgram SrunEpilog SrunProlog UnkillableStepProgram")
CONTROLLER_PROGRAMS = _names("""
    JobCompPassScript MailProg ResumeFailProgram ResumeProgram ResvEpilog ResvProlog SlurmctldPrimaryOffProg
    SlurmctldPrimaryOnProg SuspendProgram
""")
#: Scripts whose value is a pattern, and of which newer Slurm takes several.
PATTERN_SCRIPTS = _names("Prolog Epilog PrologSlurmctld EpilogSlurmctld")
#: A list repeats the line for these keys, and is joined with commas for all others.
REPEATED = {"slurmctldhost", "include", *PATTERN_SCRIPTS, *RECORDS}

PARTITION_TIMES = _names("MaxTime DefaultTime")
#: Other keys that take a time such as 48:00:00.
TIMES = _names("PriorityCalcPeriod PriorityDecayHalfLife PriorityMaxAge PreemptExemptTime")
SECRETS = _names("AccountingStoragePass JobCompPass EnergyIPMIPassword ProfileInfluxDBPass")
#: Keys that take OFF, which YAML turns into false, and do not take NO.
TAKES_OFF = _names("AutoDetect CpuBind PreemptMode")

#: Stands among the changed keys for a new slurm.key.
NEW_KEY = "slurm_key"
#: A running slurmd cannot follow a change of these, on any version: each daemon must restart.
REJOIN = _names(f"""
    AuthType BackupAddr BackupController ControlAddr ControlMachine CredType SlurmctldAddr SlurmctldHost SlurmctldPort
    SlurmdPort SlurmdSpoolDir SlurmdUser SlurmUser {NEW_KEY}
""")
#: slurmctld must restart for these, on any version.
CONTROLLER_RESTART = _names("ClusterName SlurmctldPidFile StateSaveLocation")
#: Before FULL_RECONFIGURE, slurmd and slurmctld must restart for these.
OLD_NODE_RESTART = _names("""
    AcctGatherEnergyType AcctGatherProfileType AuthInfo CommunicationParameters CoreSpecPlugin GresTypes
    JobAcctGatherType JobContainerType MaxNodeCount NodeName PluginDir PrEpPlugins ProctrackType SelectType
    SlurmdLogFile SlurmdParameters SwitchType TaskPlugin TopologyPlugin
""")
#: Before FULL_RECONFIGURE, slurmctld must restart for these too. A reconfigure accepts many, and loads none.
OLD_CONTROLLER_RESTART = _names("""
    AccountingStorageEnforce AccountingStorageHost AccountingStoragePort AccountingStorageTRES AccountingStorageType
    AcctGatherFilesystemType AcctGatherInfinibandType AcctGatherInterconnectType AuthAltParameters AuthAltTypes
    BurstBufferType EpilogSlurmctld ExtSensorsType FrontendName JobCompType JobSubmitPlugins MaxJobCount MCSPlugin
    NodeFeaturesPlugins PowerPlugin PreemptType PrioritySiteFactorPlugin PriorityType PrologSlurmctld RoutePlugin
    SchedulerType SelectTypeParameters SlurmctldParameters SlurmctldPlugstack
""")
