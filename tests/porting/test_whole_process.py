"""`tensorcompat run`. A process costs seconds, so one script makes many observations."""

import json
import os
import subprocess
import sys
import textwrap
from pathlib import Path

import pytest
import torch

# What `max(1)` gives tells the two meanings apart.
MEANING = "def meaning(x): return 'torch' if isinstance(x.max(1), tuple) else 'paddle'\n"
LIBRARIES = {
    "for_torch.py": "import torch\n" + MEANING,
    "for_both/__init__.py": "import torch\ntry:\n    import paddle\nfinally:\n    pass\n" + MEANING,
    "for_both/on_paddle.py": "import paddle\n" + MEANING,
    "for_neither.py": MEANING,
    "by_name.py": "import torch\n" + MEANING,
    "on_paddle/__init__.py": "",
    "on_paddle/helper.py": MEANING,
    "on_paddle/model.py": """
        import os, paddle
        import numpy as np
        import for_neither
        from . import helper

        def results():
            paddle.seed(0)
            image = paddle.rand([3, 32, 32])
            transforms = paddle.vision.transforms
            crop = transforms.Compose([transforms.Resize(30), transforms.CenterCrop(28)])(image)
            model = paddle.vision.models.LeNet()
            optimizer = paddle.optimizer.Adam(parameters=model.parameters())
            model(crop[:, None]).max(1).sum().backward()
            optimizer.step()
            x = model(crop[:, None])
            meanings = [helper.meaning(x), for_neither.meaning(x)]
            return [repr(x), repr(model), str(x.shape), np.asarray(x).tolist(), *meanings]
    """,
}
SCRIPT = """
    import gettext, importlib.metadata, importlib.util, json, logging, multiprocessing, os, pickle
    import pprint, runpy, subprocess, sys, threading
    from unittest import mock
    import pytest, torch, paddle

    def refusal(source):
        try:
            exec(source, {})
        except ImportError as error:
            return str(error)

    def python(source):
        return subprocess.check_output([sys.executable, "-c", source], text=True).strip()

    def in_worker(x, queue):
        import by_name
        queue.put([meaning(x), by_name.meaning(x), isinstance(x, paddle.Tensor)])

    if __name__ == "__main__":
        x, seen = torch.ones(2, 3), {"argv": sys.argv[1:]}
        sys.path.append("sibling")
        import by_name, for_both.on_paddle, for_neither, for_torch, on_paddle.helper, on_paddle.model, plain
        spec = importlib.util.spec_from_file_location("loaded", "sibling/plain.py")
        loaded = importlib.util.module_from_spec(spec)
        spec.loader.exec_module(loaded)
        cell = {}
        exec(open("sibling/plain.py").read(), cell)
        ways = [meaning, plain.meaning, loaded.meaning, cell["meaning"], runpy.run_path("sibling/other.py")["meaning"]]
        seen["user"] = [way(x) for way in ways]
        seen["libraries"] = [m.meaning(x) for m in (for_torch, for_both, for_neither)]
        seen["native"] = [m.meaning(x) for m in (on_paddle.helper, for_both.on_paddle, by_name)]
        seen["paddle"] = on_paddle.model.results()
        seen["standard"] = pprint.pformat([x[0]])
        seen["pytest"] = pytest.main(["-q", "-p", "no:cacheprovider", "sibling/test_it.py"])

        seen["modules"] = [sys.modules["torch"] is torch, sys.modules["torch.nn"] is torch.nn, isinstance(x, paddle.Tensor)]
        import torch.nn.utils.weight_norm
        seen["modules"].append(callable(torch.nn.utils.weight_norm))
        seen["specs"] = [bool(importlib.util.find_spec(name)) for name in ("torch", "torch.nn.init", "torch.absent")]
        seen["version"] = [importlib.metadata.version("torch"), torch.__version__]
        seen["refusals"] = [refusal("import torch.absent"), refusal("from torch import absent")]
        seen["pickle"] = pickle.loads(b"ctorch.nn.modules.linear\\nLinear\\n.") is torch.nn.Linear
        with mock.patch("torch.cuda.device_count", lambda: 8), mock.patch("builtins.open", mock.mock_open(read_data="mocked")):
            seen["mock"] = [torch.cuda.device_count(), open("absent").read()]
        gettext.install("absent")
        seen["mock"] += [torch.cuda.device_count(), _("translated")]
        logging.basicConfig(level=logging.DEBUG, format="logged %(message)s")
        logging.debug("once")
        logging.disable()

        context = multiprocessing.get_context("spawn")
        queue = context.Queue()
        worker = context.Process(target=in_worker, args=(x, queue))
        worker.start()
        seen["spawned"] = queue.get(timeout=200)
        seen["idle child"] = python("import sys; print({'numpy', 'tensorcompat'} & set(sys.modules), sys.customized)")
        seen["child"] = python("import importlib.metadata as m; v = m.version('torch'); import torch; print(v, torch.ones(1, 2).max(1).indices)")
        seen["extension"] = refusal(f"import importlib.util as u; u.module_from_spec(u.spec_from_file_location('_C', {os.environ['EXTENSION']!r}))")
        print(json.dumps(seen))
        sys.exit(7)
"""


def write(folder, files):
    for name, source in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(textwrap.dedent(source))


@pytest.fixture(scope="module")
def project(tmp_path_factory):
    folder = tmp_path_factory.mktemp("project")
    write(
        folder / "site-packages",
        {**LIBRARIES, "sitecustomize.py": "import sys; sys.customized = 1"},
    )
    write(
        folder,
        {
            "job/train.py": MEANING + textwrap.dedent(SCRIPT),
            "job/dl.py": "raise SystemExit('dl.py was run')",
            "job/cv2.py": "raise SystemExit('cv2.py was run')",
            "sibling/plain.py": MEANING,
            "sibling/other.py": MEANING,
            "sibling/test_it.py": "import torch\ndef test(): assert torch.ones(1, 2).max(1).indices == 0",
        },
    )
    return folder


def python(project, *arguments):
    path = [str(project / "site-packages"), *filter(None, [os.environ.get("PYTHONPATH")])]
    extension = str(Path(torch._C.__file__))
    environment = {**os.environ, "PYTHONPATH": os.pathsep.join(path), "EXTENSION": extension}
    command = [sys.executable, *arguments]
    return subprocess.run(
        command, cwd=project, env=environment, capture_output=True, text=True, timeout=400
    )


@pytest.fixture(scope="module")
def done(project):
    arguments = ["--native", "by_name", "job/train.py", "--native", "-m", "--", "x"]
    return python(project, "-m", "tensorcompat", "run", *arguments)


@pytest.fixture(scope="module")
def seen(done):
    assert done.returncode == 7, done.stderr
    return json.loads(done.stdout.splitlines()[-1])


def test_the_script_gets_its_arguments_and_prints_only_its_own_log(done, seen):
    assert seen["argv"] == ["--native", "-m", "--", "x"]
    assert done.stderr == "logged once\n"


def test_the_users_code_is_ported_however_it_is_loaded(seen):
    assert (seen["user"], seen["pytest"]) == (["torch"] * 5, 0)


def test_libraries_are_ported_unless_built_on_paddle_or_named(seen):
    assert (seen["libraries"], seen["native"]) == (["torch"] * 3, ["paddle"] * 3)
    assert seen["standard"] == "[tensor([1., 1., 1.])]"


def test_a_paddle_library_gives_the_same_results_inside_as_outside(project, seen):
    source = "import json, on_paddle.model as m; print(json.dumps(m.results()))"
    assert seen["paddle"] == json.loads(python(project, "-c", source).stdout)


def test_torch_is_ours_for_the_import_system_and_pickle(seen):
    assert seen["modules"] == [True] * 4 and seen["pickle"]
    assert seen["specs"] == [True, True, False]
    assert seen["version"] == ["2.13.0+cpu"] * 2
    assert all("torch.absent is not covered" in refusal for refusal in seen["refusals"])


def test_patches_of_torch_and_the_builtins_are_seen(seen):
    assert seen["mock"] == [8, "mocked", 0, "translated"]


def test_children_are_ported_and_pay_only_if_they_ask_for_torch(seen):
    assert seen["spawned"] == ["torch", "paddle", True]
    assert (seen["child"], seen["idle child"]) == ("2.13.0+cpu tensor([0])", "set() 1")


def test_a_compiled_extension_is_told_apart(seen):
    assert "is a compiled PyTorch extension" in seen["extension"]


def test_a_module_is_run_and_its_traceback_starts_in_it(project):
    write(project, {"failing.py": "import sys, torch\nprint(__name__, sys.argv[1:])\ntorch.absent"})
    done = python(project, "-m", "tensorcompat", "run", "-m", "failing", "-h")
    assert (done.returncode, done.stdout) == (1, "__main__ ['-h']\n")
    assert done.stderr.splitlines()[1].startswith(f'  File "{project / "failing.py"}", line 3')


def test_a_notebook_may_have_imported_paddle_and_can_uninstall(project):
    source = """
        import os, sys, paddle, tensorcompat.paddle as port
        before = dict(os.environ)
        port.install(whole_process=True)
        port.install(whole_process=True, native="by_name")
        import by_name, torch
        print(meaning(torch.ones(1, 2)), by_name.meaning(torch.ones(1, 2)))
        port.uninstall()
        print(meaning(paddle.ones([1, 2])), "torch" in sys.modules, before == dict(os.environ))
    """
    done = python(project, "-c", MEANING + textwrap.dedent(source))
    assert done.stdout == "torch paddle\npaddle False True\n", done.stderr
