import pandas as pd

from hallu.charts import latex
from hallu.charts.marks import marked


def test_latex_keeps_users_text_as_text():
    rows = pd.DataFrame({"a_b": ["[1] 5% & \\input{x}\n\n$y", None], "kl": [-0.12345, None]})
    table = latex.table(rows, "#1 ~ study", {"kl": "%.2f"})
    assert r"\caption{\#1 \textasciitilde{} study}" in table
    assert table.splitlines()[4:11] == [
        r"\begin{tabular}{lr}",
        r"\toprule",
        r"a\_b & kl \\",
        r"\midrule",
        r"{[}1] 5\% \& \textbackslash{}input\{x\} \$y & $-$0.12 \\",
        r"-- & -- \\",
        r"\bottomrule",
    ]


def test_marked_text_stays_text_and_overlapping_marks_lose_nothing():
    html = marked("<b>bold</b> & more", [(0, 3, "keyword"), (1, 7, "unsupported")])
    assert "<b>" not in html
    assert ">&lt;b&gt;</mark>" in html
    assert ">bold</mark>&lt;/b&gt; &amp; more" in html
