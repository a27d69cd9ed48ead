from narriva.pilots import files


def question(text, groups=(), compare=None):
    shares = {"shares": [0.5, 0.5], "low": [0.4, 0.4], "high": [0.6, 0.6], "base": 50}
    subgroups = [{"attribute": "region", "group": group, **shares} for group in groups]
    return {"text": text, "options": ["Yes", "No"], "context": {}, "compare": compare, "subgroups": subgroups, **shares}


def test_a_group_keeps_its_colour_and_compared_wordings_show_a_question(monkeypatch, tmp_path):
    charts = {}
    monkeypatch.setattr(
        files,
        "_draw_chart",
        lambda _, title, series: charts.update({title: {bars.label: bars.colour for bars in series}}),
    )
    compared = [question(f"May {who} ask?", compare="asker") for who in ("a gym", "a bank")]
    files.plot([question("A?", ["South"]), question("B?", ["North", "South"]), *compared], tmp_path / "a.png", "")
    assert charts["A?"]["South"] == charts["B?"]["South"] != charts["B?"]["North"]
    assert "May a gym ask?" in list(charts)[2]
