"""How the baselines are labelled for people."""


def arm_names(engine: str) -> dict[str, str]:
    shared = {"own_most_common": "Own most common", "crowd": "Crowd"}
    if engine == "embedded":
        return {"raw_examples": "All their answers", **shared}
    mixed = {"model_alone": "Model alone", "embedded_alone": "Embedded alone"}
    return {"raw_examples": "Raw examples", **mixed, **shared, "no_persona": "No persona"}
