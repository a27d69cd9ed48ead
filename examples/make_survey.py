"""Writes survey.csv, the made-up survey that the manual works through. It replaces no file."""

from narriva.surveys.synthetic import synthetic_table

if __name__ == "__main__":
    table = synthetic_table(respondents=120)
    table["respondent"] = table["respondent"].str.replace("synthetic-", "P")
    table["region"] = (table["respondent"] <= "P060").map({True: "North", False: "South"})
    table.to_csv("survey.csv", mode="x", index=False)
