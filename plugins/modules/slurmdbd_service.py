# Copyright (c) The batchyard.hpc maintainers
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

DOCUMENTATION = r"""
module: slurmdbd_service
short_description: Run slurmdbd and its database from a checked configuration
version_added: 1.1.0
description:
  - Checks and writes slurmdbd.conf, and has slurmdbd enabled and answering. If it does not answer, the former files
    are restored and it is started on those.
  - Dumps the database before a newer slurmdbd converts it. Refuses an older one, and a jump that Slurm cannot make.
  - A slurmdbd that something else has set up is left alone, with a warning, unless O(adopt) is set.
author: The batchyard.hpc maintainers (@batchyard)
extends_documentation_fragment:
  - batchyard.hpc.change
  - batchyard.hpc.change.role
options:
  path:
    description: Where this build of Slurm looks for slurm.conf. slurmdbd.conf goes beside it.
    type: path
    default: /etc/slurm/slurm.conf
  config:
    description:
      - The settings of slurmdbd.conf. Null leaves one out.
      - Unless given, DbdHost is C(localhost), SlurmUser and StorageUser are C(slurm), StorageType is
        C(accounting_storage/mysql) and LogFile is C(/var/log/slurm/slurmdbd.log).
      - StoragePass shows in no log, diff or command line. Without O(manage_database), the one on the host stays
        unless it is given.
    type: dict
  slurm_config:
    description: The settings of slurm.conf. Its SlurmUser, AuthType and AccountingStoragePort hold here too.
    type: dict
  prefix:
    description: Where Slurm is installed, as in C(/opt/slurm). By default, where its systemd units start it from.
    type: path
  key:
    description: The key of C(auth/slurm) in base64, for C(slurm.key). If not given, the host's is left alone.
    type: str
  key_force:
    description: Replace a different key even while slurmdbd uses it. Without this, check mode only warns.
    type: bool
    default: false
  manage_database:
    description:
      - Run the MariaDB that is installed on this host, and make Slurm's database and user in it.
      - With no StoragePass, that user logs in by the socket.
    type: bool
    default: true
  database_config:
    description: That MariaDB's settings, over those that Slurm asks for. Null leaves one out.
    type: dict
  dump_dir:
    description: Where the dump before an upgrade goes. No dump is ever removed.
    type: path
    default: /var/backups/slurmdbd
  adopt:
    description: Take over a slurmdbd that something else has set up. A copy of its file is kept.
    type: bool
    default: false
  force:
    description: Allow a move to an empty database, and an older slurmdbd on a restored dump of its own.
    type: bool
    default: false
  wait:
    description: Seconds that MariaDB and slurmdbd each have to answer. A conversion that takes longer is left running.
    type: int
    default: 60
"""

EXAMPLES = r"""
- name: Run slurmdbd on a local MariaDB
  batchyard.hpc.slurmdbd_service:
    config: {PurgeJobAfter: 24months}

- name: Run it on the site's own database
  batchyard.hpc.slurmdbd_service:
    manage_database: false
    config: {StorageHost: db.example.org, StoragePass: "{{ vault_slurm_db_password }}"}
"""

RETURN = r"""
restarted:
  description: A running slurmdbd was restarted.
  returned: success
  type: bool
foreign:
  description: Something else has set up this slurmdbd, and it was left alone.
  returned: success
  type: bool
dump:
  description: The path of the dump.
  returned: when the database was dumped
  type: str
"""

from ..module_utils import entry
from ..module_utils.slurm.slurmdbd import service


def main() -> None:
    entry.execute(entry.DiscreetModule(service.ARGUMENTS), service.plan)


if __name__ == "__main__":
    main()
