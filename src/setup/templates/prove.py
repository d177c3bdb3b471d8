"""Imports frameworks and the packages that stand on them, and computes with each on the GPU.

The arguments are `gpu` or `import`, the frameworks' names, `--`, and the packages' names. Each
result is a line that starts with `cudaenv:`. It runs on Python 3.6 and later.
"""

import csv
import importlib
import os
import sys
import traceback
from typing import Any, Callable, Dict, List, Tuple

del sys.path[: sys.path[0] == ""]
load = importlib.import_module
MATRIX = [[1.0, 2.0], [3.0, 4.0]]
SQUARE = [[7.0, 10.0], [15.0, 22.0]]


def expect(result: Any, right: Any = SQUARE) -> None:
    if result.tolist() != right:
        raise ArithmeticError(f"the GPU gave {result.tolist()} instead of {right}")


def matrix() -> Any:
    return load("numpy").array(MATRIX, dtype="float32")


def on_torch(torch: Any) -> None:
    a = torch.tensor(MATRIX, device="cuda")
    expect((a @ a).abs())
    image = a.reshape(1, 1, 2, 2)
    expect(torch.nn.functional.conv2d(image, image).flatten(), [30.0])


def on_tensorflow(tensorflow: Any) -> None:
    tf = getattr(getattr(tensorflow, "compat", None), "v1", tensorflow)
    with tf.Graph().as_default(), tf.device("/gpu:0"):
        a = tf.placeholder(tf.float32, [2, 2])
        product = tf.abs(tf.matmul(a, a))
        image, kernel = tf.reshape(a, [1, 2, 2, 1]), tf.reshape(a, [2, 2, 1, 1])
        total = tf.nn.conv2d(image, kernel, [1, 1, 1, 1], "VALID")
        config = tf.ConfigProto(allow_soft_placement=False)
        config.gpu_options.allow_growth = True
        results = tf.Session(config=config).run([product, total], {a: MATRIX})
    expect(results[0])
    expect(results[1].flatten(), [30.0])


def on_jax(jax: Any) -> None:
    a = jax.device_put(matrix(), jax.devices("gpu")[0])
    expect(load("numpy").asarray(a @ a))


def on_cupy(cupy: Any) -> None:
    a = cupy.asarray(matrix())
    expect(abs(a @ a))


def field(number: int, *values: Any) -> bytes:
    """One field of a protocol buffer that is shorter than 128 bytes."""
    if isinstance(values[0], int):
        return bytes([number << 3, values[0]])
    body = b"".join(values)
    return bytes([number << 3 | 2, len(body)]) + body


def on_onnxruntime(runtime: Any) -> None:
    floats = field(2, field(1, field(1, 1)))
    node = field(1, field(1, b"a"), field(1, b"a"), field(2, b"b"), field(4, b"MatMul"))
    ends = field(11, field(1, b"a"), floats) + field(12, field(1, b"b"), floats)
    model = field(1, 6) + field(7, node, field(2, b"g"), ends) + field(8, field(2, 11))
    session = runtime.InferenceSession(model, providers=["CUDAExecutionProvider"])
    if "CUDAExecutionProvider" not in session.get_providers():
        raise RuntimeError("its CUDA provider does not load")
    expect(session.run(None, {"a": matrix()})[0])


def on_ctranslate2(ctranslate2: Any) -> None:
    """Short of a model, a change of type is the one kernel that it lets Python start."""
    if not ctranslate2.get_cuda_device_count():
        raise RuntimeError("it sees no GPU")
    if hasattr(getattr(ctranslate2, "StorageView", None), "to_device"):
        values, types = matrix(), ctranslate2.DataType
        view = ctranslate2.StorageView.from_array(values).to_device(ctranslate2.Device.cuda)
        view = view.to(types.float16).to(types.float32).to_device(ctranslate2.Device.cpu)
        expect(load("numpy").array(view), MATRIX)


def on_numba(_: Any) -> None:
    cuda = load("numba.cuda")

    def square(a: Any, out: Any) -> None:
        i, j = cuda.grid(2)
        out[i, j] = a[i, 0] * a[0, j] + a[i, 1] * a[1, j]

    square.__annotations__ = {}
    out = cuda.to_device(matrix())
    cuda.jit(square)[1, (2, 2)](cuda.to_device(matrix()), out)
    expect(out.copy_to_host())


def on_pycuda(_: Any) -> None:
    load("pycuda.autoinit")
    a = load("pycuda.gpuarray").to_gpu(matrix())
    expect((a * a).get(), [[1.0, 4.0], [9.0, 16.0]])


PROOFS: Dict[str, Tuple[str, Any]] = {
    "torch": ("torch", on_torch),
    "tensorflow": ("tensorflow", on_tensorflow),
    "jax": ("jax", on_jax),
    "cupy": ("cupy", on_cupy),
    "onnxruntime": ("onnxruntime", on_onnxruntime),
    "ctranslate2": ("ctranslate2", on_ctranslate2),
    "numba": ("numba", on_numba),
    "numba-cuda": ("numba", on_numba),
    "pycuda": ("pycuda", on_pycuda),
    "cuda-python": ("cuda", None),
}


def main_module(info: str) -> str:
    """The module that a package's .dist-info lists first, preferring one of its own name."""
    name = os.path.basename(info).split("-")[0].lower()
    with open(os.path.join(info, "RECORD"), encoding="utf-8") as record:
        paths = [row[0].split("/") for row in csv.reader(record) if row]
    found = [path[0] for path in paths if path[1:] == ["__init__.py"]]
    found += [path[0][:-3] for path in paths if len(path) == 1 and path[0].endswith(".py")]
    found = [each for each in found if each.lower().endswith(name) or name.endswith(each.lower())]
    return found[0] if found else ""


def attempt(verb: str, name: str, action: Callable[[], object]) -> bool:
    print(f"\ncudaenv:tries:{verb}:{name}", flush=True)
    try:
        action()
    except Exception as error:
        traceback.print_exc()
        lines = [line.strip() for line in str(error).splitlines() if line.strip()]
        cause = " ".join([type(error).__name__ + ":", *lines[:2]])
        print(f"\ncudaenv:fails:{verb}:{name}:{ascii(cause)[1:-1]}", flush=True)
        return False
    print(f"\ncudaenv:works:{verb}:{name}", flush=True)
    return True


def prove_framework(name: str, on_gpu: bool) -> None:
    module, compute = PROOFS.get(name, (name, None))
    if attempt("import", module, lambda: load(module)) and on_gpu and compute:
        attempt("compute", module, lambda: compute(load(module)))


def prove_package(info: str) -> None:
    module = main_module(info) if os.path.isfile(os.path.join(info, "RECORD")) else ""
    if module:
        attempt("import", module, lambda: load(module))


def main(arguments: List[str]) -> None:
    split = arguments.index("--")
    for name in arguments[1:split]:
        prove_framework(name, arguments[0] == "gpu")
    for info in arguments[split + 1 :]:
        prove_package(info)
    # Unloading a framework takes up to a second, and can crash after all went well.
    os._exit(0)


main(sys.argv[1:])
