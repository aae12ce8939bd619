"""Install the last commit as the README says, and run the README's main job with it.

Each Python gets a fresh environment outside the checkout, for a wheel and for `git+file://`.
It needs the package index, about 7 GB, and some minutes for each.
"""

import argparse
import os
import random
import re
import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

ROOT = Path(__file__).resolve().parents[1]
_MOST_LIGHT_MB = 500
_WORDS = {"good": ["splendid", "superb", "lovely"], "bad": ["dreadful", "tedious", "hollow"]}


def readme_lines(start: str) -> list[str]:
    """The lines of the README's first shell block that begins so."""
    blocks = re.findall(r"```sh\n(.*?)```", (ROOT / "README.md").read_text("utf-8"), re.DOTALL)
    block = next(each for each in blocks if each.startswith(start))
    return [line.partition(" #")[0].strip() for line in block.splitlines()]


def shell(line: str, folder: Path, status: int = 0) -> str:
    """Run a line in the folder's environment, and give its standard error."""
    print(f"  $ {line}", flush=True)
    own = {key: value for key, value in os.environ.items() if key != "PYTHONPATH"}
    own["PATH"] = f"{folder / 'venv' / 'bin'}{os.pathsep}{own['PATH']}"
    run = subprocess.run(line, shell=True, cwd=folder, env=own, capture_output=True, text=True)
    if run.returncode != status:
        sys.exit(f"{run.stdout[-2000:]}{run.stderr[-4000:]}\nIt ended with {run.returncode}.")
    return run.stderr


def write_texts(folder: Path) -> list[str]:
    """Gives the right labels for new.csv."""
    generator = random.Random(0)
    labels, texts = generator.choices(list(_WORDS), k=420), []
    for label in labels:
        words = [f"w{generator.randrange(50)}" for _ in range(15)]
        words += generator.choices(_WORDS[label], k=2)
        texts.append(" ".join(generator.sample(words, len(words))))
    rows = [f"{text},{label}\n" for text, label in zip(texts, labels, strict=True)]
    (folder / "reviews.csv").write_text("text,label\n" + "".join(rows[20:]))
    (folder / "new.csv").write_text("text\n" + "\n".join(texts[:20]))
    return labels[:20]


def check_job(folder: Path) -> None:
    """Run the README's commands, and remove what they leave."""
    wanted = write_texts(folder)
    for line in readme_lines("allennlp-budget train"):
        if noise := re.findall(r".*(?:Warning|Traceback|nltk|C compiler).*", shell(line, folder)):
            sys.exit(f"It printed: {noise}")
    found = [row.partition(",")[0] for row in (folder / "labels.csv").read_text().split()[1:]]
    if found != wanted:
        sys.exit(f"labels.csv has {found}, and not {wanted}")
    shell("rm -r runs report.html", folder)


def check_first_model(folder: Path) -> None:
    """The README's Python must print the output that the README shows."""
    pattern = r"```python\n(.*?)```\s*```console\n(.*?)```"
    [(code, wanted)] = re.findall(pattern, (ROOT / "README.md").read_text("utf-8"), re.DOTALL)
    (folder / "first.py").write_text(code)
    shell("python first.py > first.txt", folder)
    if (found := (folder / "first.txt").read_text()) != wanted:
        sys.exit(f"The first model printed:\n{found}")


def check_light(python: str, requirement: str, folder: Path) -> None:
    """The README's first line alone must do its main job, with no torch."""
    subprocess.run([python, "-m", "venv", folder / "venv"], check=True)
    shell(_from(requirement, "pip install '.[serve]'"), folder)
    files = [each for each in (folder / "venv").rglob("*") if not each.is_symlink()]
    megabytes = sum(each.stat().st_size for each in files) / 1e6
    print(f"  The environment takes {megabytes:.0f} MB")
    if megabytes >= _MOST_LIGHT_MB:
        sys.exit(f"The light install must take under {_MOST_LIGHT_MB} MB.")
    shell(_from(requirement, readme_lines("pip install")[0]), folder)
    shell("python -c 'import torch'", folder, status=1)
    check_first_model(folder)
    check_job(folder)


def _from(requirement: str, line: str) -> str:
    return re.sub(r"'\.(\[.*\])'", rf"'allennlp-budget\1 @ {requirement}'", line)


def check_whole(version: str, requirement: str, folder: Path) -> None:
    """The README's other lines, in the light install's environment."""
    training, allennlp = readme_lines("pip install '.[train]'")
    shell(_from(requirement, training), folder)
    if version != "3.10":
        named = "allennlp-budget train reviews.csv -o runs/cnn --config cnn_dag"
        if allennlp not in shell(named, folder, status=1):
            sys.exit("Without AllenNLP, the command did not print the line that adds it.")
        shell(allennlp, folder)
    check_job(folder)
    shell("allennlp-budget configs configs", folder)
    data = """'{"train_data_path": "reviews.csv", "validation_data_path": null}'"""
    plugin = "--include-package allennlp_budget"
    shell(f"allennlp train configs/bcn_dag.jsonnet -s bcn -o {data} {plugin}", folder)
    shell("ls venv/lib/*/site-packages/allennlp_budget/py.typed", folder)
    shell("ls venv/lib/*/site-packages/allennlp_budget/serving/page.html", folder)
    shell("find venv/lib/*/site-packages/allennlp_budget-* -name LICENSE | grep .", folder)


def check_without_compiler(python: str, requirement: str, folder: Path) -> None:
    """The package alone, which must still split words, and say once that it is slow.

    As often on Windows, git also writes each symbolic link as a plain file.
    """
    subprocess.run([python, "-m", "venv", folder / "venv"], check=True)
    bare = "CC=false GIT_CONFIG_COUNT=1 GIT_CONFIG_KEY_0=core.symlinks GIT_CONFIG_VALUE_0=false"
    shell(f"{bare} pip install --no-cache-dir 'allennlp-budget @ {requirement}'", folder)
    shell("allennlp-budget configs configs && ls configs/bcn_dag.jsonnet", folder)
    (folder / "a.txt").write_text("superb\n")
    said = shell(f"allennlp-budget classify '{ROOT / 'tests/releases/0.1.0/bcn'}' a.txt", folder)
    if said.count("without a C compiler") != 1:
        sys.exit(f"Without a compiler, it said: {said}")


def wheel_for(python: str, git: str, folder: Path) -> str:
    """It is compiled, so each Python needs its own."""
    build = python, "-m", "pip", "wheel", "--quiet", "--no-deps", "-w", str(folder), git
    subprocess.run(build, check=True)
    return next(folder.glob("*.whl")).as_uri()


def version_of(python: str) -> str:
    """By running it: pyenv puts a name on the path even for a version that is not active."""
    try:
        said = subprocess.check_output([python, "--version"], text=True, stderr=subprocess.DEVNULL)
    except (OSError, subprocess.CalledProcessError):
        sys.exit(f"{python} does not run; give the Pythons' paths to scripts/check_installs.py")
    return said.split()[1].rpartition(".")[0]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    usual = ["python3.10", "python3.11", "python3.12", "python3.13"]
    parser.add_argument("pythons", nargs="*", default=usual, help="names or paths")
    parser.add_argument("--sources", nargs="+", default=["wheel", "git"], choices=["wheel", "git"])
    parser.add_argument("--light", action="store_true", help="install no torch")
    args = parser.parse_args()
    versions = {each: version_of(each) for each in args.pythons}
    # The pip that comes with these Pythons refuses `NAME @ git+file://` without a host.
    git = f"git+{ROOT.as_uri()}".replace("file://", "file://localhost", 1)
    for python, version in versions.items():
        print(f"Python {version}, without a compiler", flush=True)
        with TemporaryDirectory() as folder:
            check_without_compiler(python, git, Path(folder))
        for source in args.sources:
            print(f"Python {version}, from {source}", flush=True)
            with TemporaryDirectory() as folder:
                requirement = git if source == "git" else wheel_for(python, git, Path(folder))
                check_light(python, requirement, Path(folder))
                if not args.light:
                    check_whole(version, requirement, Path(folder))
    print("Every install works.")


if __name__ == "__main__":
    main()
