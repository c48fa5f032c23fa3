import subprocess
import sys
import textwrap


def run(folder, *arguments, **files):
    for name, source in files.items():
        file = folder / f"{name.replace('__', '/')}.py"
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_text(textwrap.dedent(source))
    command = [sys.executable, "-m", "tensorcompat.paddle", *arguments]
    return subprocess.run(command, cwd=folder, capture_output=True, text=True, check=False)


def test_the_script_and_its_folder_are_ported_and_get_arguments_and_status(tmp_path):
    done = run(
        tmp_path,
        *("job/train.py", "--epochs", "3", "-h", "--", "x"),
        job__train="""
            import os, pickle, sys
            sys.path.append(os.path.join(os.path.dirname(__file__), "venv/site-packages"))
            import installed, paddle, torch
            from parts.model import best

            class Own: ...
            pickle.loads(pickle.dumps(Own()))
            print(__name__, sys.argv, best(torch.tensor([[1, 5]])), installed.best(torch.ones(1, 2)))
            print(isinstance(torch.ones(1), paddle.Tensor), "torch" in sys.modules)
            sys.exit(7)
        """,
        job__parts__model="import torch\ndef best(x): return x.max(1).indices",
        **{"job__venv__site-packages__installed": "def best(x): return x.max(1).shape"},
    )
    assert done.stdout.splitlines() == [
        "__main__ ['job/train.py', '--epochs', '3', '-h', '--', 'x'] tensor([1]) paddle.Size([1])",
        "True False",
    ]
    assert done.returncode == 7


def test_code_that_is_not_installed_is_ported_wherever_it_lies(tmp_path):
    done = run(
        tmp_path,
        "job/train.py",
        job__train="""
            import multiprocessing, runpy, sys
            sys.path.append("lib")
            import sibling

            if __name__ == "__main__":
                with multiprocessing.get_context("spawn").Pool(1) as pool:
                    print(sibling.best(), runpy.run_path("lib/sibling.py")["best"](), pool.apply(sibling.best))
        """,
        job__dl="raise SystemExit('dl.py was run')",
        lib__sibling="import torch\ndef best(): return hasattr(torch.ones(1), '_use_gpudnn'), torch.ones(1, 2).max(1).indices.item()",
    )
    assert (done.stdout, done.stderr) == ("(True, 0) (True, 0) (True, 0)\n", "")


def test_a_traceback_starts_in_the_users_file(tmp_path):
    done = run(tmp_path, "train.py", train="import torch\ntorch.no_such_name")
    _, traceback = done.stderr.split("Traceback (most recent call last):\n")
    assert traceback.startswith(f'  File "{tmp_path / "train.py"}", line 2')
    assert "torch.no_such_name is not covered" in traceback
    assert done.returncode == 1


def test_a_missing_script_is_named(tmp_path):
    done = run(tmp_path, "absent.py")
    assert (done.returncode, "cannot open 'absent.py'" in done.stderr) == (2, True)
