"""Writes survey.csv, the made-up survey that docs/example.md works through. It replaces no file."""

from narriva.surveys.synthetic import synthetic_table

if __name__ == "__main__":
    synthetic_table().to_csv("survey.csv", mode="x", index=False)
