"""What every Python agent shares: its instructions, its tools and the user's prompts."""

import json
import os

STORY = json.loads(os.environ["STORY"])
PROMPTS = STORY["prompts"]
STREAMED = STORY["mode"] == "streamed"
VARIANT = STORY["variant"]

GPT = "gpt-4.1"
CLAUDE = "claude-sonnet-4-5"
TRIAGE = "Pass each question to the right specialist."
TRAVEL = "You are a travel assistant. Use the tools and answer briefly."
CONVERTER = "You convert between units."


def get_weather(city: str) -> str:
    """Today's weather.

    Args:
        city: The city's name.
    """
    return {"Paris": "18 C, sunny", "Oslo": "7 C, rain"}[city]


def find_train(origin: str, destination: str) -> str:
    """The next train.

    Args:
        origin: Where it leaves.
        destination: Where it arrives.
    """
    raise RuntimeError("timetable service is unavailable")


def to_fahrenheit(celsius: float) -> str:
    """Converts a temperature.

    Args:
        celsius: Degrees Celsius.
    """
    return f"{celsius * 9 / 5 + 32:.1f} F"
