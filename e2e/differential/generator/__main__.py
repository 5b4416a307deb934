"""Compares generated statements with Apache Spark, and prints the smallest that differ. See docs/testing.md."""

import argparse
import os
import re
import sys

from e2e.differential.generator.cases import GRAMMAR
from e2e.differential.generator.firesteel import Firesteel
from e2e.differential.generator.run import CASES, SEED, Run, first_cases, supported_recipes
from e2e.differential.generator.spark import Spark


def main() -> int:
    parser = argparse.ArgumentParser(prog="python -m e2e.differential.generator", description=__doc__)
    parser.add_argument("names", nargs="*", help="functions, files in recipes/, or /REGEX (default: all supported)")
    parser.add_argument(
        "--each", type=int, metavar="N", help=f"cases for each, times its weight (default: {CASES} in all)"
    )
    parser.add_argument("--seed", type=int, default=SEED)
    parser.add_argument("--binary", metavar="PATH", help="the firesteel to test (default: that of $PROFILE)")
    parser.add_argument("--master", default="local[2]", metavar="URL")
    parser.add_argument("--threads", type=int, default=1, metavar="N")
    parser.add_argument("--examples", type=int, default=2, metavar="N", help="statements to print for each function")
    parser.add_argument("--flat", action="store_true", help="skip the cases in which an argument is another call")
    parser.add_argument("--nullability", action="store_true", help="compare it too")
    parser.add_argument("--print", action="store_true", help="print the statements, and run nothing")
    args = parser.parse_args()

    recipes = [] if args.names else supported_recipes()
    for name in args.names:
        pattern = name[1:] if re.match("/.", name) else re.escape(name)
        named = [it for it in GRAMMAR.recipes.values() if re.fullmatch(pattern, it.name) or f"{it.family}.txt" == name]
        if not named:
            parser.error(f"{name} has no recipe")
        recipes += [it for it in named if it not in recipes]
    cases = first_cases(recipes, args.each * sum(it.weight for it in recipes) if args.each else CASES, args.seed)
    cases = [case for case in cases if not (args.flat and case.is_nested)]
    if args.print:
        print(*(case.question(True).sql + ";" for case in cases), sep="\n")
        return 0

    if args.binary:
        os.environ["FIRESTEEL"] = os.path.abspath(args.binary)
    with Firesteel(args.master) as firesteel, Spark() as spark:
        run = Run(firesteel, spark, args.nullability)
        differences = run.differences(cases, args.threads)
        print(run.report(differences, args.examples))
    print(f"{len(differences)} of {len(cases)} cases differ.")
    return 1 if differences else 0


if __name__ == "__main__":
    sys.exit(main())
