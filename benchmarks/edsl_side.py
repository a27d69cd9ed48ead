"""EDSL's side of `peer.py`: reads the job on standard input, and prints how many answers it got."""

import json
import os
import sys
from typing import Any

address, concurrency = sys.argv[1:]
os.environ |= {
    "OPENAI_COMPATIBLE_BASE_URL": address,
    "OPENAI_COMPATIBLE_API_KEY": "none",
    "EXPECTED_PARROT_URL": address.replace("http:", "https:"),  # it accepts no other scheme
    "EDSL_FETCH_TOKEN_PRICES": "False",
    "EDSL_MAX_CONCURRENT_TASKS": concurrency,
    "EDSL_SERVICE_RPM_BASELINE": "10000000",
    "EDSL_SERVICE_TPM_BASELINE": "10000000000",
}


def loopback_only(event: str, arguments: tuple[Any, ...]) -> None:
    """Refuse any host but the scripted server's, in case a remote feature of EDSL is still on."""
    if event == "socket.getaddrinfo":
        host = arguments[0]
    elif event == "socket.connect":
        host = arguments[1][0]
    else:
        return
    if host not in (None, "127.0.0.1", b"127.0.0.1"):
        raise OSError(f"{host!r} is not the scripted server.")


def main() -> None:
    from edsl import Agent, Model, QuestionMultipleChoice, Survey

    job = json.load(sys.stdin)
    questions = [
        QuestionMultipleChoice(
            question_name=f"q{number}", question_text=text, question_options=options, include_comment=False
        )
        for number, (text, options) in enumerate(job["questions"])
    ]
    people = [Agent(traits={"persona": persona}) for persona in job["personas"]]
    model = Model("scripted", service_name="openai_compatible", rpm=10**7, tpm=10**10)
    local_only = {
        "disable_remote_inference": True,
        "disable_remote_cache": True,
        "offload_execution": False,
        "cache": False,
    }
    results = Survey(questions).by(people).by(model).run(verbose=False, max_concurrency=int(concurrency), **local_only)
    print(sum(answer is not None for result in results for answer in result.answer.values()))


if __name__ == "__main__":
    sys.addaudithook(loopback_only)
    main()
