"""The kinds of value that a metric can take."""

from enum import StrEnum


class Value(StrEnum):
    """Those that a list can mean are also the choices for a metric's key `lists`."""

    CLASS = "class"
    SET = "set"  # of classes, in any order
    SEQUENCE = "sequence"  # of classes, in order
    MULTI_HOT = "multi_hot"  # a 0 or 1 for each class
    ANSWERS = "answers"  # in a label: any one of them is right
    NUMBER = "number"
    PROBABILITY = "probability"
    TEXT = "text"
    BOXES = "boxes"
    POINTS = "points"
    MASKS = "masks"
    RANKING = "ranking"  # of ids, beside the relevant ones


WHOLE_ANSWERS = (Value.CLASS, Value.SET, Value.SEQUENCE, Value.MULTI_HOT, Value.ANSWERS)
CLASSES = (Value.CLASS, Value.SET, Value.SEQUENCE, Value.MULTI_HOT)
ONE_CLASS = (Value.CLASS, Value.SET, Value.MULTI_HOT)  # a row is in the positive class, or is not
TEXTS = (Value.TEXT, Value.ANSWERS)
NUMBERS = (Value.NUMBER,)

MEANINGS = {
    Value.SET: "classes, in any order",
    Value.SEQUENCE: "classes, in order",
    Value.MULTI_HOT: "a 0 or 1 for each class",
    Value.ANSWERS: "any one of the label's answers is right",
    Value.TEXT: "text that only looks like a list",
}


def meanings(takes: tuple[Value, ...]) -> list[Value]:
    """What a list can mean to a metric. The first holds unless the config says otherwise."""
    return [kind for kind in takes if kind in MEANINGS]
