"""Generated expressions and queries have Apache Spark's answers."""

import os

from e2e.differential.generator.cases import GRAMMAR
from e2e.differential.generator.firesteel import Firesteel
from e2e.differential.generator.run import CASES, Run, documented_functions, first_cases, supported_recipes
from e2e.differential.generator.spark import Spark

ALWAYS_NULL_OR_AN_ERROR = {"assert_true", "raise_error"}


def test_every_function_has_a_recipe() -> None:
    assert documented_functions() - GRAMMAR.recipes.keys() == set()


def test_a_subset_has_the_cases_of_the_full_run() -> None:
    recipes = supported_recipes()
    full = first_cases(recipes, 2000)
    assert all(case in full for case in first_cases(recipes[::7], 100))


def test_no_case_differs_from_spark() -> None:
    recipes = supported_recipes()
    with Firesteel("local[2]") as firesteel, Spark() as spark:
        run = Run(firesteel, spark)
        differences = run.differences(first_cases(recipes, CASES), threads=min(os.cpu_count() or 1, 4) + 1)
        print(run.report(differences, examples=2))
    assert len(differences) == 0
    assert {recipe.name for recipe in recipes} - run.with_value - ALWAYS_NULL_OR_AN_ERROR == set()
