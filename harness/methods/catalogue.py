"""The methods known by name. A new one is a file and a line; it is imported when it is used."""

METHODS = {
    "plain": "harness.methods.plain:Plain",
    "prompts": "harness.methods.prompts:Prompts",
    "gloss": "harness.methods.gloss:Gloss",
    "prior": "harness.methods.prior:Prior",
    "retrieve": "harness.methods.retrieve:Retrieve",
    "imagine": "harness.methods.imagine:Imagine",
    "judge": "harness.methods.judge:Judge",
    "rerank": "harness.methods.rerank:Rerank",
    "alone": "harness.methods.alone:Alone",
    "learned": "harness.methods.learned:learned",
}
ALIASES = {"best": "gloss+prior"}
