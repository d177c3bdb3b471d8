"""The commands that installs.py times: cudaenv's builds, their peers, and plain tools."""

import os
import sys
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import inputs
from measure import Contender, shell

CORES = len(os.sched_getaffinity(0))
OURS = ("cudaenv", "portable")
TOOLS = (*OURS, "uv", "pixi", "micromamba", "curl", "plain", "bare")

# Each unpacks the archive "$1" into the current folder, on as many cores as its format allows.
AFTER_HEADER = """tail -n +$(($(grep -am1 ^skip= "$1" | tr -dc 0-9) + 1)) "$1" """
DECODERS = f"""case $1 in
*.conda) unzip -p "$1" 'pkg-*' | zstd -d | tar x;;
*.bz2) lbzip2 -dc "$1" | tar x;;
*.xz) xz -T0 -dc "$1" | tar x;;
*.zip) unzip -qo "$1";;
*.run) {AFTER_HEADER} | igzip -dc | tar x;;
esac"""
PLAIN_TOOLS = f"""case $1 in
*.xz) tar xf "$1";;
*.zip) unzip -qo "$1";;
*.run) {AFTER_HEADER} | tar xz;;
esac"""


@dataclass
class Contenders:
    builds: dict[str, Path]  # by their names in OURS
    work: Path
    port: int

    @property
    def url(self) -> str:
        return f"http://127.0.0.1:{self.port}"

    def out(self, name: str) -> Path:
        return self.work / "out" / name

    def ours(
        self, arguments: Sequence[str], env: dict[str, str], platform: str = "linux-x86_64"
    ) -> list[Contender]:
        machine = str(inputs.machine_file(self.work, platform))
        # No run may turn to NVIDIA's hosts, whatever it finds missing.
        env = {"CUDAENV_MACHINE": machine, "CUDAENV_MIRROR": f"{self.url}/nothing", **env}
        return [
            Contender(
                tool if tool == "cudaenv" else f"cudaenv {tool}",
                [path, "install", *arguments],
                {"CUDAENV_HOME": str(self.out(tool)), **env},
                [self.out(tool)],
                tool=tool,
            )
            for tool, path in self.builds.items()
        ]

    def uv(self, plan: inputs.Plan) -> Contender:
        """It gets the same files and checks the same hashes, and has nothing to resolve."""
        listed, home = self.work / "requirements.txt", self.out("uv")
        listed.write_text(
            "".join(
                f"{a['name']} @ {self.url}/wheels/{a['path']} --hash=sha256:{a['sha256']}\n"
                for a in plan["artifacts"]
            )
        )
        command: list[str | Path] = ["uv", "pip", "install", "-q", "--no-config", "--no-index"]
        command += ["--no-deps", "--require-hashes", "--python", sys.executable]
        command += ["--target", home / "target", "-r", listed]
        env = {"HOME": str(home), "UV_CACHE_DIR": str(home / "cache")}
        return Contender("uv", command, env, [home], tool="uv")

    def transfer_alone(self, archives: list[Path]) -> Contender:
        script = 'curl -fsS --parallel --parallel-immediate "$@" >/dev/null'
        command = shell(script, *self.urls(archives))
        return Contender("the transfer alone (curl)", command, tool="curl", once=True)

    def bare(self, archives: list[Path]) -> Contender:
        script = 'mkdir -p "$1"; cd "$1"; ls -SL "${@:4}" | xargs -d"\n" -n1 -P"$2" sh -c "$3" sh'
        command = shell(script, self.out("bare"), str(CORES), DECODERS, *archives)
        return Contender("bare decoders", command, tool="bare", outputs=[self.out("bare")])

    def plain(self, archives: list[Path]) -> Contender:
        script = """mkdir -p "$1"; cd "$1"
            for url in "${@:3}"; do
                file=${url##*/}; curl -fsSO "$url"; sha256sum "$file"; sh -c "$2" sh "$file"
                rm "$file"
            done"""
        command = shell(script, self.out("plain"), PLAIN_TOOLS, *self.urls(archives))
        return Contender(
            "curl, sha256sum, tar or unzip", command, tool="plain", outputs=[self.out("plain")]
        )

    def urls(self, archives: list[Path]) -> list[str]:
        return [f"{self.url}/{path.relative_to(self.work / 'www')}" for path in archives]

    def peers(self, channel: str, plan: inputs.Plan, name: str) -> list[Contender]:
        """Each makes the environment `name`, with its cache beside it."""
        explicit, project = self.work / "explicit.txt", self.work / "pixi.toml"
        urls = [f"{channel}/{each['path']}#{each['sha256']}\n" for each in plan["artifacts"]]
        explicit.write_text("".join(["@EXPLICIT\n", *urls]))
        project.write_text(
            f'[workspace]\nchannels = ["{channel}"]\nplatforms = ["linux-64"]\n[dependencies]\n'
            + "".join(f'"{inputs.package_record(a)["name"]}" = "*"\n' for a in plan["artifacts"])
        )
        mamba, pixi = self.out("micromamba"), self.out("pixi")
        return [
            Contender(
                "micromamba",
                ["micromamba", "create", "-qy", "--no-rc", "-p", mamba / name, "-f", explicit],
                {"HOME": str(mamba), "MAMBA_ROOT_PREFIX": str(mamba / "root")},
                [mamba],
                tool="micromamba",
            ),
            Contender(
                "pixi",
                ["pixi", "install", "-q", "--manifest-path", pixi / name],
                {"HOME": str(pixi), "PIXI_CACHE_DIR": str(pixi / "cache")},
                [pixi],
                before=["install", "-D", project, pixi / name / "pixi.toml"],
                tool="pixi",
            ),
        ]
