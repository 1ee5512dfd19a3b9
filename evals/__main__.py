"""The trial's command line."""

import argparse
import shutil
import sys
import sysconfig
from collections.abc import Callable
from functools import partial
from pathlib import Path

from evals import TrialError, arms, cases, exam
from evals.model import Due
from evals.report import report

SKILL = Path(__file__).resolve().parent.parent / "src" / "handoff" / "skill" / "SKILL.md"


def parser() -> argparse.ArgumentParser:
    top = argparse.ArgumentParser(prog="python -m evals", description="The recall trial. Any step can be repeated.")
    steps = top.add_subparsers(dest="step", required=True)

    def step(name: str, about: str, role: bool = False) -> argparse.ArgumentParser:
        new = steps.add_parser(name, help=about, description=about)
        new.add_argument("work", type=lambda text: Path(text).resolve(), help="the trial's folder")
        if role:
            new.add_argument("--case", action="append", default=[], help="only this case; can be repeated")
            new.add_argument("--model", default="", metavar="COMMAND", help="without one, prompts are exported")
        return new

    prepare = step("prepare", "Make cases from Claude Code transcripts.")
    prepare.add_argument("sources", type=Path, nargs="+", help="transcripts; with --exam, the folder that holds them")
    prepare.add_argument("--hops", type=int, help="3 for a session and 12 for a week, unless given")
    source = prepare.add_mutually_exclusive_group()
    source.add_argument("--week", metavar="NAME", help="join the transcripts into one case")
    source.add_argument("--exam", type=Path, metavar="FOLDER", help="has cases.txt, questions/ and answers/")
    step("examine", "Have the questions written.", role=True)
    write = step("write", "Hand over, hop after hop.", role=True)
    write.add_argument("--arm", choices=arms.ARMS, required=True)
    write.add_argument("--label", help="the name of this run; by default the arm's")
    write.add_argument("--method", type=Path, metavar="FILE", help="the summary prompt, or another skill text")
    write.add_argument("--handoff", metavar="PROGRAM", default=f"{sysconfig.get_path('scripts')}/handoff")
    write.add_argument("--again", action="store_true", help="save every hop anew, from the existing drafts")
    step("read", "Have the questions answered from the last note.", role=True).add_argument("--label", required=True)
    grade = step("grade", "Have the answers graded, blind.", role=True)
    grade.add_argument("--label", action="append", default=[], help="by default, all that have answers")
    step("report", "Print the results.").add_argument("--case", action="append", default=[], help="add this subset")
    return top


def prepare(given: argparse.Namespace) -> None:
    if given.hops is not None and given.hops < 1:
        raise TrialError("--hops must be at least 1.")
    if given.week:
        cases.add_week(given.work, given.week, given.sources, given.hops or 12)
    elif given.exam:
        cases.add_exam(given.work, given.exam, given.sources[0], given.hops or 3)
    else:
        for transcript in given.sources:
            cases.add_session(given.work, transcript, given.hops or 3)


def role(given: argparse.Namespace) -> Callable[[cases.Case], None]:
    if given.step == "examine":
        return partial(exam.examine, model=given.model)
    if given.step == "read":
        return partial(exam.answer, label=given.label, model=given.model)
    if given.step == "grade":
        return partial(exam.grade, labels=given.label, model=given.model)
    if given.arm == "summary" and not given.method:
        raise TrialError("The summary arm needs its prompt: give --method FILE.")
    if not (program := shutil.which(given.handoff)):
        raise TrialError(f"{given.handoff} is not a program. Install the project, or give --handoff.")
    label = cases.plain_name(given.label or given.arm)
    arm = arms.Arm(given.arm, label, given.method or SKILL, str(Path(program).absolute()), given.model)
    return partial(arms.advance, arm=arm, again=given.again)


def run(given: argparse.Namespace) -> None:
    if given.step == "prepare":
        prepare(given)
    elif given.step == "report":
        subset = cases.select(given.work, given.case)
        print(report("All cases", cases.select(given.work, [])))
        if given.case:
            print(report(", ".join(given.case), subset))
    else:
        play = role(given)
        for case in cases.select(given.work, given.case):
            try:
                play(case)
                print(f"DONE {given.step} {case.name}")
            except Due as due:
                print(f"DUE {due}")


def main(arguments: list[str]) -> int:
    try:
        run(parser().parse_args(arguments))
    except (TrialError, OSError) as error:
        print(f"Error: {error}", file=sys.stderr)
        return 2
    return 0


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
