"""The engine as a newer CPython gets it: built without the private API of engine/internals.h."""

import shlex
import subprocess
import sys
import sysconfig
from pathlib import Path

CSRC = Path(__file__).parents[2] / "csrc"

MODULE = """
#include "adapter.cpp"
#include "engine/guard.cpp"
#include "engine/plan.cpp"
#include "engine/plan_cache.cpp"
#include "symbolic.h"

PyMODINIT_FUNC PyInit_public_engine() {
  static PyModuleDef definition = {PyModuleDef_HEAD_INIT, "public_engine", nullptr, -1};
  tensorcompat::Ref module(PyModule_Create(&definition));
  return module && tensorcompat::bind_adapter(module.get()) == 0 ? module.release() : nullptr;
}
"""
SCRIPT = """
import sys, pytest, public_engine, tensorcompat
for name, module in list(sys.modules.items()):
    for member in ("Adapter", "call_untraced"):
        if name.startswith("tensorcompat.") and hasattr(module, member):
            setattr(module, member, getattr(public_engine, member))
assert type(tensorcompat.accepts(x="input")(lambda x: x)) is public_engine.Adapter
sys.exit(pytest.main(["-q", "-p", "no:cacheprovider", *sys.argv[1:]]))
"""


def test_the_engine_builds_and_works_on_the_public_api(tmp_path):
    (tmp_path / "module.cpp").write_text(MODULE)
    library = tmp_path / f"public_engine{sysconfig.get_config_var('EXT_SUFFIX')}"
    link = shlex.split(sysconfig.get_config_var("LDCXXSHARED"))
    flags = ["-std=c++17", "-fPIC", "-DTENSORCOMPAT_PUBLIC_API", f"-I{CSRC}"]
    files = [tmp_path / "module.cpp", CSRC / "symbolic.cpp", "-o", library]
    subprocess.run([*link, *flags, f"-I{sysconfig.get_path('include')}", *files], check=True)
    for private in (b"EvalFrame", b"_PyType_Lookup"):
        assert private not in library.read_bytes()
    tests = [CSRC.parent / "tests/engine" / f"test_{n}.py" for n in ("cases", "whole_operators")]
    subprocess.run([sys.executable, "-c", SCRIPT, *tests], cwd=tmp_path, check=True)
