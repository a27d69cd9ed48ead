"""Writes survey.csv, the made-up survey that docs/example.md works through."""

from narriva.surveys.synthetic import synthetic_table

if __name__ == "__main__":
    with open("survey.csv", "x", encoding="utf-8", newline="") as file:
        synthetic_table().to_csv(file, index=False)
