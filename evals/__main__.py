"""Run the outcome trial. evals/README.md gives the method."""

import argparse
import subprocess
import sys
from pathlib import Path

from evals import TrialError, bundles, report
from evals.cases import SPLITS
from evals.trial import Run


def parser() -> argparse.ArgumentParser:
    common = argparse.ArgumentParser(add_help=False)
    common.add_argument("--state", type=Path, default=Path("trial.jsonl"), help="the run's file (trial.jsonl)")
    common.add_argument("--split", choices=(*SPLITS, "all"), default="all")
    common.add_argument("--seed", type=int, default=0, help="orders the questions and options")
    top = argparse.ArgumentParser("python -m evals", description=__doc__)
    verb = top.add_subparsers(dest="verb", required=True).add_parser
    run = verb("run", parents=[common], help="put every prompt to a model, then report")
    run.add_argument("--model", required=True, help="a shell command: prompt on standard input, answer on output")
    export = verb("export", parents=[common], help="write the prompts that are ready and unanswered")
    export.add_argument("folder", type=Path)
    export.add_argument("--batch", type=int, default=1, choices=range(1, 25), metavar="N", help="prompts to a file")
    verb("import", parents=[common], help="take the answers back").add_argument("folder", type=Path)
    verb("report", parents=[common], help="score").add_argument("--misses", action="store_true", help="list them")
    return top


def ask(model: str, run: Run) -> None:
    while tasks := run.ready():
        print(f"Asking {len(tasks)} prompts.", file=sys.stderr)
        for task in tasks:
            prompt = f"{task.instructions}\n\n{task.material}\n"
            done = subprocess.run(model, shell=True, input=prompt, capture_output=True, encoding="utf-8", check=False)
            if done.returncode:
                raise TrialError(f"The model command failed with exit {done.returncode}: {done.stderr.strip()}")
            run.accept(task, done.stdout)


def main(arguments: list[str] | None = None) -> int:
    options = parser().parse_args(arguments)
    try:
        run = Run(options.state, options.split, options.seed)
        if options.verb == "export":
            files = bundles.export(run, options.folder, options.batch)
            print("\n".join(f"{path}\t{count}" for path, count in files) or "All answered. Run `report`.")
        elif options.verb == "import":
            taken, problems = bundles.take(run, options.folder)
            print(f"Took {taken} answers; {len(run.ready())} prompts are ready and unanswered.")
            if problems:
                raise TrialError("\n".join(problems))
        else:
            if options.verb == "run":
                ask(options.model, run)
            print(report.render(run, getattr(options, "misses", False)))
    except (TrialError, OSError, UnicodeError) as error:
        print(error, file=sys.stderr)
        return 2
    return 0


if __name__ == "__main__":
    sys.exit(main())
