"""A stand-in for a Red Hat system: Debian 13 with real dnf and rpm, and its Slurm packed under the names of others.

As in EPEL, `slurm` brings a slurm.conf and a log directory of root's, and makes no user. OpenHPC's makes the user.
Slurm's libraries and plugins are in the root from the start.
"""

from tests.hosts.images import Image

UNIT = """[Unit]
After=munge.service
[Service]
Type=notify
EnvironmentFile=-/etc/sysconfig/{name}
EnvironmentFile=-/etc/default/{name}
RuntimeDirectory={directory}
ExecStart=/usr/sbin/{name} --systemd ${variable}_OPTIONS
ExecReload=/bin/kill -HUP $MAINPID
KillMode=process
{more}
[Install]
WantedBy=multi-user.target
"""
CLIENTS = "sacct salloc sbatch scancel scontrol sinfo squeue srun"

SETUP = r"""
units=/usr/lib/systemd/system
take() { into=/srv/parts/$1; shift; for path; do mkdir -p "$into${path%/*}"; cp -pL "$path" "$into$path"; done; }
cp /srv/slurmd.service /srv/slurmctld.service $units
take munge /usr/bin/munge /usr/bin/unmunge /usr/sbin/munged $units/munge.service
take slurm $(for name in $CLIENTS; do echo /usr/bin/$name; done)
take slurmctld /usr/sbin/slurmctld $units/slurmctld.service
take slurmd /usr/sbin/slurmd /usr/sbin/slurmstepd /usr/sbin/slurmstepd-wlm $units/slurmd.service
dpkg --purge --force-depends munge slurm-client slurmctld slurmd
userdel slurm
rm -rf /etc/slurm /etc/munge /var/log/slurm /var/lib/slurm /usr/lib/sysusers.d/slurm* /usr/lib/tmpfiles.d/slurm*

pack() {
    printf '%s\n' "Name: $1" 'Version: 24.11.5' 'Release: 1' 'Summary: x' 'License: x' 'AutoReqProv: no' \
        "Requires: ${3:-$1}" '%description' '%install' "cp -a /srv/parts/$2/. %{buildroot}" "$5" \
        '%post' "${4:-:}" 'systemctl daemon-reload || :' '%files' "$(cd /srv/parts/$2; find . -type f | cut -c2-)" \
        "$6" > /srv/$1.spec
    rpmbuild --quiet -bb -D '_rpmdir /srv/rpms' -D '_binary_payload w0.ufdio' -D '__os_install_post %nil' \
        -D '_build_id_links none' -D 'debug_package %nil' /srv/$1.spec
}
pack munge munge '' 'id munge || useradd -r munge; install -d -m 700 -o munge /etc/munge /var/lib/munge /var/log/munge'
pack slurm slurm munge 'mkdir -p /var/log/slurm' \
    'mkdir -p %{buildroot}/etc/slurm; echo SlurmctldHost=localhost > %{buildroot}/etc/slurm/slurm.conf' \
    '%config(noreplace) /etc/slurm/slurm.conf'
pack slurm-ohpc slurm munge 'id slurm || useradd -r -u 202 slurm'
for name in slurmctld slurmd; do
    pack slurm-$name $name slurm
    pack slurm-$name-ohpc $name slurm-ohpc
done
createrepo_c --quiet /srv/rpms
rm -rf /srv/parts /root/rpmbuild /etc/debian_version /etc/os-release

mkdir -p /etc/yum.repos.d /etc/sysconfig /etc/dnf/vars
printf '[lab]\nname=lab\nbaseurl=file:///srv/rpms\ngpgcheck=0\n' > /etc/yum.repos.d/lab.repo
printf 'NAME="Rocky Linux"\nID=rocky\nID_LIKE="rhel centos fedora"\nVERSION_ID=9.4\n' > /etc/os-release
echo 9 > /etc/dnf/vars/releasever
mkdir -p /srv/parts/base/etc; echo 'Rocky Linux release 9.4' > /srv/parts/base/etc/redhat-release
printf '%s\n' 'Name: rocky-release' 'Version: 9' 'Release: 1' 'Summary: x' 'License: x' \
    'Provides: /bin/sh, system-release, system-release(releasever) = 9' '%description' \
    '%install' 'cp -a /srv/parts/base/. %{buildroot}' '%files' /etc/redhat-release > /srv/base.spec
rpmbuild --quiet -bb -D '_rpmdir /srv/base' /srv/base.spec
rpm --install /srv/base/*/*.rpm
"""


def _unit(name, directory, more):
    text = UNIT.format(name=name, directory=directory, variable=name.upper(), more=more)
    return f"cat > /srv/{name}.service <<'END'\n{text}END\n"


IMAGE = Image(
    installed=("dnf", "python3-dnf", "rpm", "createrepo-c", "munge", "slurm-client", "slurmctld", "slurmd"),
    suite="trixie",
    setup=_unit("slurmctld", "slurmctld", "User=slurm\nGroup=slurm")
    + _unit("slurmd", "slurm", "Delegate=yes")
    + f"CLIENTS='{CLIENTS}'\n{SETUP}",
)
