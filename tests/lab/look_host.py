"""A real sshd on loopback in front of a lab, set up as docs/looking.md says."""

import socket
import subprocess
from pathlib import Path

from bot.collector import script
from tests.lab.lab import IS_ROOT, WORKER_USER, wait_until
from tests.world import COMMAND

SSHD = "/usr/sbin/sshd"


class LookHost:
    def __init__(self, lab, folder, **variables):
        """`folder` is the bot's side. `variables` reach the collector."""
        self.lab, self.folder = lab, folder
        self.collector = lab.root / "collector.sh"
        self.collector.write_text(script())
        self._etc = lab.root / "sshd"
        self._etc.mkdir()
        self.key = self.new_key(folder / "key")
        host_key = self.new_key(self._etc / "host_key")
        self.authorize(lab.app)
        with socket.create_server(("127.0.0.1", 0)) as spare:
            self._port = spare.getsockname()[1]
        self.known_hosts = folder / "known_hosts"
        self.known_hosts.write_text(f"[127.0.0.1]:{self._port} {host_key.with_suffix('.pub').read_text()}")
        (folder / "ssh_config").write_text(
            f"Host web1\nHostName 127.0.0.1\nPort {self._port}\nUser {WORKER_USER}\nIdentityFile {self.key}\n"
            f"IdentitiesOnly yes\nUserKnownHostsFile {self.known_hosts}\nGlobalKnownHostsFile /dev/null\n"
        )
        self.command = f"ssh -F {folder}/ssh_config web1"
        self._start(host_key, lab.environment | variables)

    def new_key(self, path):
        path.unlink(missing_ok=True)
        subprocess.run(["ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-f", path], check=True)
        return path

    def authorize(self, app_folder):
        command = [COMMAND, "authorized-key", f"{self.key}.pub", app_folder, "--collector", self.collector]
        (self._etc / "authorized_keys").write_bytes(subprocess.run(command, check=True, capture_output=True).stdout)

    def _start(self, host_key, environment):
        config = self._etc / "sshd_config"
        config.write_text(
            f"ListenAddress 127.0.0.1:{self._port}\nHostKey {host_key}\nPidFile none\nUsePAM no\nStrictModes no\n"
            f"AuthorizedKeysFile {self._etc}/authorized_keys\nPasswordAuthentication no\n"
            "KbdInteractiveAuthentication no\nSubsystem sftp internal-sftp\n"
            f"SetEnv {' '.join(f'{name}={value}' for name, value in environment.items())}\n"
        )
        self.lab.give_to_workers(self._etc)
        log = self._etc / "log"
        command = [SSHD, "-D", "-f", config, "-E", log]
        if IS_ROOT:
            # The workers' user has no login shell. It gets one in a copy of /etc/passwd that only this sshd sees.
            passwd = self._etc / "passwd"
            passwd.write_text(Path("/etc/passwd").read_text().replace("/usr/sbin/nologin", "/bin/sh"))
            as_worker = f"setpriv --reuid {WORKER_USER} --regid {WORKER_USER} --clear-groups"
            inside = f'mount --bind {passwd} /etc/passwd && exec {as_worker} "$@"'
            command = ["unshare", "--mount", "sh", "-c", inside, "sh", *command]
        self.lab.start(*command)
        wait_until(lambda: log.exists() and "Server listening" in log.read_text(), "sshd")
