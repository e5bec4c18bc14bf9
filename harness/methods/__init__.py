"""Methods turn an item's readings into its pictures' scores. See docs/extending.md."""

from harness.common.text import Text, phrase_mark
from harness.compute.model_files import Model
from harness.compute.task import Task
from harness.methods.context import Context, Leaning
from harness.methods.protocol import Match, Query, Question, Scorer, Setup, Step, Work, Wrapper
from harness.runs.results import ModelReply

__all__ = [
    "Context",
    "Leaning",
    "Match",
    "Model",
    "ModelReply",
    "Query",
    "Question",
    "Scorer",
    "Setup",
    "Step",
    "Task",
    "Text",
    "Work",
    "Wrapper",
    "phrase_mark",
]
