"""Runs the Windows build under Wine."""

import atexit
import fcntl
import functools
import os
import shutil
import struct
import subprocess
from pathlib import Path

from support import target

ELF_FIXED_ADDRESS = 2
SYSTEM_PATH = r"C:\windows\system32;C:\windows"
MACHINE_VARIABLES = (
    r"HKEY_LOCAL_MACHINE\System\CurrentControlSet\Control\Session Manager\Environment"
)
USER_VARIABLES = r"HKEY_CURRENT_USER\Environment"
CONNECTIONS = (
    r"HKEY_CURRENT_USER\Software\Microsoft\Windows\CurrentVersion\Internet Settings\Connections"
)

# Wine takes PATH and TEMP from variables with its own name in front.
LAUNCH = 'WINEPATH=$PATH WINETEMP=$TEMP WINETMP=$TEMP PATH=/usr/bin:/bin exec "$0" "$@"'


def path(host):
    """Wine shows the host's files as drive Z."""
    return ("Z:" if os.path.isabs(host) else "") + str(host).replace("/", "\\")


def command(program):
    wine = shutil.which("wine")
    assert wine, "the Windows build's tests need wine"
    return ["/bin/sh", "-c", LAUNCH, wine, str(program)]


def starts_reliably(process):
    """Wine exits with 1 when Linux happens to put its heap on Windows' shared page, at 0x7ffe0000.

    That takes a loader with a fixed, low address, and no preloader to reserve the page.
    """
    loader = Path(f"/proc/{process.pid}/exe").resolve()
    (kind,) = struct.unpack_from("<H", loader.read_bytes(), 16)
    return kind != ELF_FIXED_ADDRESS or "preloader" in loader.name


def console(terminal):
    """Popen's options for a program on `terminal`, with which Wine gives it a console."""
    return {"start_new_session": True, **terminal.streams}


def proxy_lines(servers="", bypass=""):
    """Network settings, which never have Wine search the network for a proxy."""
    data = struct.pack("<3I", 0x46, 0, 3 if servers else 1)
    for text in (servers, bypass, ""):
        data += struct.pack("<I", len(text)) + text.encode()
    return f"[{CONNECTIONS}]", f'"DefaultConnectionSettings"=hex:{(data + bytes(32)).hex(",")}'


class Prefix:
    """One pretend Windows machine, kept running until `close`."""

    def __init__(self, folder):
        self.folder = folder
        self.variables = {
            "WINEPREFIX": str(folder),
            # Without its memory errors, a Wine that fails to start looks like a silent program.
            "WINEDEBUG": "-all,err+virtual",
            # A desktop or a debugger, once started, would hold a test's pipes open.
            "WINEDLLOVERRIDES": "mscoree,mshtml,explorer.exe,winemenubuilder.exe,winedbg.exe=",
            "LANG": "C.UTF-8",
            "PATH": SYSTEM_PATH,
        }
        # The first program starts Wine's services, which would hold a test's pipes open.
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.DEVNULL}
        self.keeper = subprocess.Popen(command("cmd"), env=self.variables, **pipes)
        assert self.keeper.stdout.read(1), "Wine did not start"
        assert starts_reliably(self.keeper), "Wine needs its preloader: install wine64-preloader"
        self.reset()

    def reset(self):
        """Clears the registry's variables, which would replace those that a test passes."""
        self._import(
            r"[-HKEY_CURRENT_USER\Volatile Environment]",
            f"[-{USER_VARIABLES}]",
            f"[{USER_VARIABLES}]",
            f"[{MACHINE_VARIABLES}]",
            *(f'"{name}"=-' for name in ("PATH", "TEMP", "TMP")),
            *proxy_lines(),
        )

    def set_proxy(self, servers, bypass):
        self._import(*proxy_lines(servers, bypass))

    def _import(self, *lines):
        file = self.folder / f"import-{os.getpid()}.reg"
        file.write_text("\n".join(["REGEDIT4", *lines, ""]))
        self.run("reg", "import", path(file))
        file.unlink()

    def run(self, program, *args):
        return subprocess.run(
            [*command(program), *args], env=self.variables, capture_output=True, check=True
        )

    def write(self, key, name, value, kind="REG_SZ"):
        self.run("reg", "add", key, "/v", name, "/t", kind, "/d", value, "/f")

    def read(self, key):
        """Every text value of a key, as {name: (text, whether it expands)}."""
        file = self.folder / f"export-{os.getpid()}.reg"
        self.run("reg", "export", key, path(file), "/y")
        values = {}
        for line in file.read_text("utf-16").replace("\\\n  ", "").splitlines():
            name, _, data = line.partition('"=')
            if data.startswith("hex(2):"):
                text = bytes.fromhex(data[7:].replace(",", "")).decode("utf-16-le")
                values[name[1:]] = (text.rstrip("\0"), True)
            elif data.startswith('"'):
                values[name[1:]] = (data[1:-1].replace("\\\\", "\\").replace('\\"', '"'), False)
        file.unlink()
        return values

    def copy(self, folder):
        """A machine with the same files and a registry of its own."""
        folder.mkdir()
        for name in ("system.reg", "user.reg", "userdef.reg", ".update-timestamp"):
            shutil.copy(self.folder / name, folder)
        shutil.copytree(self.folder / "dosdevices", folder / "dosdevices", symlinks=True)
        (folder / "drive_c").symlink_to(self.folder / "drive_c")
        return Prefix(folder)

    def close(self):
        self.keeper.stdin.close()
        self.keeper.wait()


@functools.cache
def shared_prefix():
    """The machine that tests share, made on first use in the build folder."""
    folder = target.BUILD / "wine"
    with open(target.BUILD / "wine.lock", "w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not (folder / "user.reg").exists():
            first = Prefix(folder)
            first.close()
            # The server writes the registry's files as it ends.
            subprocess.run(["wineserver", "-w"], env={**os.environ, "WINEPREFIX": str(folder)})
        prefix = Prefix(folder)
    atexit.register(prefix.close)
    return prefix


class Wine:
    """What support.target.Linux is for a native build."""

    platform = "windows-x86_64"
    home_name = "Zoë's cuda 家 home"

    def program(self, name):
        return command(target.BUILD / f"{name}.exe")

    def path(self, host):
        return path(host)

    def host_path(self, text):
        text = text.replace("\\", "/")
        return Path(text[2:] if text[:2].upper() == "Z:" else text)

    def variables(self, root):
        user = root / "user"
        (user / "AppData/Local/Temp").mkdir(parents=True, exist_ok=True)
        return {
            **shared_prefix().variables,
            "USERPROFILE": user,
            "APPDATA": user / "AppData/Roaming",
            "LOCALAPPDATA": user / "AppData/Local",
            "TEMP": user / "AppData/Local/Temp",
        }
