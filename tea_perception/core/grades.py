"""The four grades, and the keypoints that each one has."""

from tea_perception.core.errors import InputError

GRADES = ("1", "1-1", "1-2", "1-3")
"""A grade's index is its number of leaves."""

KEYPOINTS = ("tip", "bud_base", "leaf_1", "leaf_2", "leaf_3")
"""From the top down. A shoot with n leaves has the first n + 2."""

LEAST_BUD = 0.3
"""A bud seen end on counts as this share of its box's long side."""


def grade_named(name: object) -> int:
    """Return the index of a grade. YAML reads an unquoted `1` as a number, so any type will do."""
    text = str(name).strip()
    if text not in GRADES:
        raise InputError(f"class {text[:40]!r} is not a grade; the grades are {', '.join(GRADES)}")
    return GRADES.index(text)
