"""A small table of answers about capitals: right ones repeat, wrong ones vary."""

import numpy as np
import pandas as pd

CAPITALS = {
    "France": "Paris", "Spain": "Madrid", "Italy": "Rome", "Japan": "Tokyo", "Egypt": "Cairo",
    "Peru": "Lima", "Norway": "Oslo", "Kenya": "Nairobi", "Cuba": "Havana", "Greece": "Athens",
}  # fmt: skip
OTHER_CITIES = ["Lyon", "Osaka", "Milan", "Bergen", "Cusco", "Seville", "Luxor", "Mombasa", "Porto"]
RIGHT = [
    "{city}.",
    "It is {city}.",
    "The capital of {country} is {city}.",
    "{city} is the capital.",
]
WRONG = [
    "{city}.",
    "Probably {city}.",
    "The capital of {country} is {city}.",
    "I think it is {city}.",
]


def quiz(per_question=6):
    rng = np.random.default_rng(0)
    rows = []
    for country, capital in CAPITALS.items():
        cities = rng.permutation(OTHER_CITIES)
        for sample in range(per_question):
            wrong = sample % 3 == 2
            template = (WRONG if wrong else RIGHT)[rng.integers(4)]
            rows.append(
                {
                    "question": f"What is the capital of {country}?",
                    "response": template.format(
                        city=cities[sample % 9] if wrong else capital, country=country
                    ),
                    "label": int(wrong),
                    "model": "ab"[sample % 2],
                    "reference": capital,
                }
            )
    return pd.DataFrame(rows)
