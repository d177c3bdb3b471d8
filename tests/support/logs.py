"""Messages for `explain`, and a way to run it for a described machine."""

import json

NOT_FOUND = "cannot open shared object file: No such file or directory"
NO_IMAGE = "CUDA error: no kernel image is available for execution on the device"
CUDNN = "Loaded runtime CuDNN library: 8.2.1 but source was compiled with: 8.6.0. Upgrade it."


def explain(cudaenv, log, driver=None, gpu=None, platform="linux-x86_64", status=1):
    machine = {"platform": platform}
    if driver:
        machine["driver"] = None if driver == "none" else {"version": driver}
    if gpu:
        machine["gpus"] = [{"name": "GPU", "compute_capability": gpu}]
    path = cudaenv.root / "described.json"
    path.write_text(json.dumps(machine))
    return cudaenv.json("explain", "--machine", path, input=log, status=status)["findings"]


def dry_run(cudaenv, fix):
    """The plan of a fix, for the machine that `explain` was last given."""
    return cudaenv.json(*fix.split()[1:], "--dry-run", "--machine", cudaenv.root / "described.json")
