"""How hot loops are compiled and cached."""

import os
import re
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
import platformdirs
import xxhash
from llvmlite import ir
from numba.core import cgutils
from numba.extending import intrinsic
from numpy.typing import NDArray

Function = TypeVar("Function", bound=Callable[..., Any])

_CORE = Path(__file__).resolve().parent
_CORE_IMPORT = re.compile(r"^from wordprior\.core\.?([\w.]*) import (\([^)]*\)|.*)", re.MULTILINE)
_REORDERED = {"reassoc", "contract", "nsz", "arcp"}
CACHE_FOLDER = Path(os.environ.get("WORDPRIOR_CACHE_DIR") or platformdirs.user_cache_dir("wordprior"))


def kernel(function: Function) -> Function:
    """Compiles on first use, releases the GIL, and caches the machine code on disk."""
    return _compiled(function, cache=True)


def fast_kernel(function: Function) -> Function:
    """A kernel whose float sums may be reordered, so that they vectorize. Infinities keep their meaning."""
    return _compiled(function, cache=True, fastmath=_REORDERED)


def lean_kernel(function: Function) -> Function:
    """A fast kernel that allocates and returns no array, and so need not count references to any."""
    return _compiled(function, cache=True, fastmath=_REORDERED, _nrt=False)


def inlined(function: Function) -> Function:
    """A small helper of kernels, which costs no call."""
    return _compiled(function, forceinline=True)


def lean_inlined(function: Function) -> Function:
    """A small helper, under the rules of a lean kernel."""
    return _compiled(function, forceinline=True, fastmath=_REORDERED, _nrt=False)


def _compiled(function: Function, **options: object) -> Function:
    return cast(Function, numba.njit(nogil=True, error_model="numpy", no_cfunc_wrapper=True, **options)(function))


def _prefetch(_: Any, array: Any, index: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        view = context.make_array(array)(context, builder, arguments[0])
        row = context.cast(builder, arguments[1], index, numba.intp)
        offset = builder.mul(row, builder.extract_value(view.strides, 0))
        address = builder.gep(builder.bitcast(view.data, cgutils.voidptr_t), [offset])
        shape = ir.FunctionType(ir.VoidType(), [cgutils.voidptr_t, *[cgutils.int32_t] * 3])
        hint = cgutils.get_or_insert_function(builder.module, shape, "llvm.prefetch.p0")
        read, keep_in_all_caches, data = map(cgutils.int32_t, (0, 3, 1))
        builder.call(hint, [address, read, keep_in_all_caches, data])
        return context.get_dummy_value()

    return numba.void(array, index), generate


prefetch: Callable[[NDArray[Any], Any], None] = intrinsic(_prefetch)
"""In a kernel, starts fetching `array[index]` into the CPU's cache. Any index is safe."""


@cache
def _imported_sources(source: Path) -> list[Path]:
    candidates = []
    for module, names in _CORE_IMPORT.findall(source.read_text("utf-8")):
        path = _CORE.joinpath(*module.split("."))
        candidates += [path.with_suffix(".py"), *(path / f"{name}.py" for name in re.findall(r"\w+", names))]
    return [path for path in candidates if path.is_file()]


@cache
def _fingerprint(source: Path) -> str:
    """A hash of a file and of all that it imports from `core`, since their code is compiled into its kernels."""
    sources = [source]
    for path in sources:
        sources.extend(set(_imported_sources(path)) - set(sources))
    contents = b"".join(sorted(path.read_bytes() for path in sources))
    return xxhash.xxh3_64_hexdigest(contents + f"{numba.__version__} {numba.config.BOUNDSCHECK}".encode())


class FingerprintLocator(numba.core.caching.UserWideCacheLocator):  # type: ignore[misc]
    """Numba's own cache goes stale when a callee in another file changes; this one does not."""

    def __init__(self, function: Any, source: str) -> None:
        super().__init__(function, source)
        self.folder = CACHE_FOLDER / "kernels" / f"{Path(source).stem}-{_fingerprint(Path(source).resolve())}"

    def get_cache_path(self) -> str:
        return str(self.folder)


numba.config.CACHE_LOCATOR_CLASSES = os.environ["NUMBA_CACHE_LOCATOR_CLASSES"] = f"{__name__}.FingerprintLocator"
