"""Written by cudaenv: gives this interpreter a CUDA environment as it starts.

As _cudaenv_link it lies in a linked virtual environment, and `cudaenv unlink` removes it. As
_cudaenv_boot it lies in a CUDA environment, and activation brings it in. It runs at every start of
Python 3.6 and later, so it imports only what is loaded already.
"""

import os
import sys

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable

HERE = os.path.dirname(os.path.abspath(__file__))
LINUX_FOLDERS = ("lib64", "nvvm/lib64", "extras/CUPTI/lib64")
WINDOWS_FOLDERS = (
    "bin",
    "bin/x64",
    "bin/arm64",
    "nvvm/bin",
    "nvvm/bin/x64",
    "nvvm/bin/arm64",
    "extras/CUPTI/lib64",
)
RESTARTED = "CUDAENV_RESTARTED"
IGNORES_PATH = "roaming"  # the table's word for a module that ignores the loader's path
applied = False


def read_bytes(path: str) -> bytes:
    try:
        with open(path, "rb") as file:
            return file.read()
    except OSError:
        return b""


def read_table(path: str, header: str) -> "list[list[str]]":
    """Rows of kind, name and value; none when the file is gone."""
    lines = os.fsdecode(read_bytes(path)).split("\n")
    if lines[0] and lines[0] != header:
        sys.stderr.write(f"cudaenv: {path} has a newer format; run `cudaenv link` again\n")
        return []
    rows = [line.split("\t", 2) for line in lines[1:] if line.count("\t") >= 2]
    return [[a, b, value.replace("%0A", "\n").replace("%25", "%")] for a, b, value in rows]


def read_variables(folder: str) -> "list[list[str]]":
    return read_table(os.path.join(folder, ".cudaenv", "variables"), "cudaenv-variables 1")


def values(rows: "list[list[str]]", kind: str) -> "list[str]":
    return [row[2] for row in rows if row[0] == kind]


def list_folder(folder: str) -> "list[str]":
    try:
        return os.listdir(folder)
    except OSError:
        return []


class Watcher:
    """Calls a function just before the first import of each of some modules."""

    def __init__(self, modules: "set[str]", action: "Callable[[str], None]") -> None:
        self.modules, self.action = modules, action
        sys.meta_path.insert(0, self)

    def find_spec(self, name: str, path: object = None, target: object = None) -> None:
        if name in self.modules:
            self.modules.remove(name)
            if not self.modules:
                # A new list, since the import is still walking the old one.
                sys.meta_path = [finder for finder in sys.meta_path if finder is not self]
            self.action(name)


def add_bindings(folder: str) -> None:
    """The bindings go in front of site-packages, and their dependencies behind everything."""
    major, minor = sys.version_info[:2]
    threaded = "t" if "free-threading" in sys.version else ""
    root = os.path.join(folder, "python", f"cp{major}{minor}{threaded}")
    if sys.implementation.name != "cpython" or sys.maxsize < 2**32 or not os.path.isdir(root):
        return
    import site

    sites = [i for i, path in enumerate(sys.path) if path.endswith("-packages")]
    front = sites[0] if sites else len(sys.path)
    for name in ("bindings", f"conda/lib/python{major}.{minor}/site-packages"):
        path = os.path.normpath(os.path.join(root, name))
        if os.path.isdir(path) and path not in sys.path:
            sys.path.insert(front, path)
            site.addsitedir(path)
    if os.path.isdir(os.path.join(root, "dependencies")):
        site.addsitedir(os.path.join(root, "dependencies"))


def libraries_in(folders: "list[str]") -> "dict[str, str]":
    """Each library's path by its stem. Of its names, the shortest with a version is asked for."""
    found = {}  # type: dict[str, str]
    for folder in folders:
        for name in sorted(list_folder(folder), key=len):
            stem, _, version = name[len("lib") :].lower().partition(".so.")
            if version:
                found.setdefault(stem, os.path.join(folder, name))
    return found


def wheel_folders() -> "list[str]":
    folders = []
    for entry in sys.path:
        nvidia = os.path.join(entry, "nvidia")
        folders += [os.path.join(nvidia, name, "lib") for name in list_folder(nvidia)]
        folders.append(os.path.join(entry, "torch", "lib"))
    return folders


def load_libraries(prefix: str, ignores_path: bool, stems: "list[str]") -> None:
    """Loads libraries by path, so that the loader finds them by name from then on.

    Only one of a name can be loaded, so a wheel's own copy is taken where there is one. A module
    that ignores the loader's path uses whichever version is loaded, so it is left to a wheel's
    other version too.
    """
    import ctypes
    from fnmatch import fnmatch

    wheels = libraries_in(wheel_folders())
    own, ours = [], []
    for stem, path in libraries_in([os.path.join(prefix, name) for name in LINUX_FOLDERS]).items():
        if not any(fnmatch(stem, known) for known in stems):
            continue
        if os.path.basename(wheels.get(stem, "")) == os.path.basename(path):
            own.append(wheels[stem])
        elif not (ignores_path and stem in wheels):
            ours.append(path)
    # One that failed for want of another gets a second try.
    for path in own * 2 + ours * 2:
        try:
            ctypes.CDLL(path)
        except OSError:
            continue


def load_on_import(prefix: str, on_loader_path: bool) -> None:
    """The loader's path serves all modules but those that would prefer a newer system toolkit."""
    rows = read_table(os.path.join(HERE, "libraries"), "cudaenv-libraries 1")
    modules = {
        module: (kind == IGNORES_PATH, stems.split())
        for kind, module, stems in rows
        if kind == IGNORES_PATH or not on_loader_path
    }
    Watcher(set(modules), lambda module: load_libraries(prefix, *modules[module]))


def add_dll_folders(prefix: str) -> None:
    """Since Python 3.8 an extension's DLLs are not looked for on the PATH."""
    for name in WINDOWS_FOLDERS:
        folder = os.path.normpath(os.path.join(prefix, name))
        if hasattr(os, "add_dll_directory") and os.path.isdir(folder):
            os.add_dll_directory(folder)


def names_a_file(name: str, value: str) -> bool:
    """XLA reads its flags from a file when the value does not start with one."""
    return name == "XLA_FLAGS" and value.lstrip()[:1] not in ("", "-")


def changed_variables(rows: "list[list[str]]") -> "dict[str, str]":
    changes = {}  # type: dict[str, str]
    for action, name, value in rows:
        old = changes.get(name, os.environ.get(name, ""))
        if action == "set" or (action == "default" and not old):
            changes[name] = value
        elif action in ("prepend", "library"):
            others = [item for item in old.split(os.pathsep) if old and item != value]
            changes[name] = os.pathsep.join([value, *others])
        elif action == "flag" and value not in old and not names_a_file(name, old):
            changes[name] = f"{old} {value}".strip()
    return {name: value for name, value in changes.items() if os.environ.get(name) != value}


def is_starting() -> bool:
    """Whether none of the program's own code has run yet."""
    frame = sys._getframe()
    while frame.f_back:
        frame = frame.f_back
    return frame.f_code.co_filename.startswith("<frozen importlib")


def restart(changes: "dict[str, str]") -> None:
    """Starts over with the same arguments, since the loader reads its path only at the start.

    Returns when that is not safe: Python may be embedded in another program.
    """
    program = os.path.realpath("/proc/self/exe")
    arguments = read_bytes("/proc/self/cmdline").split(b"\0")[:-1]
    if not (
        arguments
        and is_starting()
        and os.path.basename(program).startswith(("python", "pypy"))
        and program == os.path.realpath(sys.executable)
    ):
        return
    # Python has changed its own locale variables by now, so take them as they came.
    pairs = [item.partition(b"=") for item in read_bytes("/proc/self/environ").split(b"\0")]
    variables = {name: value for name, _, value in pairs if name} or dict(os.environb)
    variables.update({os.fsencode(name): os.fsencode(value) for name, value in changes.items()})
    variables[RESTARTED.encode()] = read_bytes("/proc/self/comm").rstrip(b"\n")
    try:
        os.execve(sys.executable, arguments, variables)
    except (OSError, ValueError):
        return


def set_process_name(name: str) -> None:
    try:
        with open("/proc/self/comm", "wb") as file:
            file.write(os.fsencode(name))
    except OSError:
        return


def has_own_libraries(link: "list[list[str]]") -> bool:
    marks = tuple(values(link, "mark"))
    names = list_folder(os.path.dirname(HERE))
    return bool(values(link, "own")) or any(name.startswith(marks) for name in names)


def start_linked() -> None:
    global applied
    name_before = os.environ.pop(RESTARTED, None)
    if name_before:
        set_process_name(name_before)
    link = read_table(os.path.join(HERE, "link"), "cudaenv-link 1")
    folder = "".join(values(link, "folder"))
    rows = read_variables(folder) if folder and not os.environ.get("CUDAENV_NO_LINK") else []
    if not rows:
        return
    applied = True
    prefix = "".join(values(rows, "prefix"))
    own = has_own_libraries(link)
    rows = [row for row in rows if row[1] != "PYTHONPATH" and not (own and row[0] == "library")]
    changes = changed_variables(rows)
    if "LD_LIBRARY_PATH" in changes and name_before is None:
        restart(changes)
    os.environ.update(changes)
    if sys.platform == "win32":
        add_dll_folders(prefix)
    else:
        load_on_import(prefix, bool(values(rows, "library")) and "LD_LIBRARY_PATH" not in changes)
    if is_starting():
        # site imports this module last, when every folder of the user's is on the path.
        Watcher({"sitecustomize"}, lambda _: add_bindings(folder))
    else:
        add_bindings(folder)


def start_activated() -> None:
    if getattr(sys.modules.get("_cudaenv_link"), "applied", False):
        return
    folder = os.path.dirname(os.path.dirname(HERE))
    libraries = values(read_variables(folder), "library")
    if sys.platform == "win32":
        add_dll_folders(folder)
    # With --no-libs the environment has library folders, and they are not on the path.
    elif not libraries or libraries[-1] in os.environ.get("LD_LIBRARY_PATH", ""):
        load_on_import(folder, bool(libraries))
    add_bindings(folder)


if __name__ == "_cudaenv_link":
    start_linked()
elif __name__ == "_cudaenv_boot":
    start_activated()
