"""How the baselines are labelled for people."""

MODEL_ALONE, EMBEDDED_ALONE = "model_alone", "embedded_alone"
_NAMES = {
    "raw_examples": "Raw examples",
    MODEL_ALONE: "Model alone",
    EMBEDDED_ALONE: "Embedded alone",
    "own_most_common": "Own most common",
    "crowd": "Crowd",
    "no_persona": "No persona",
}
# With the embedded engine, no persona is the same as the crowd.
_EMBEDDED_NAMES = {"raw_examples": "All their answers", "own_most_common": "Own most common", "crowd": "Crowd"}
PARTS_OF_THE_MIX = (MODEL_ALONE, EMBEDDED_ALONE)
"""These read the personas, so they are no fair baselines."""


def arm_names(engine: str) -> dict[str, str]:
    """The label of each baseline that is worth showing, in order."""
    return _EMBEDDED_NAMES if engine == "embedded" else _NAMES
